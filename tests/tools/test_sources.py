import asyncio
import json
import os

import pytest
from starlette.applications import Starlette
from starlette.responses import Response
from starlette.routing import Route

from agent_kit.errors import InputError
from agent_kit.settings import Settings
from tests.support.servers import running
from tools.catalog import call_tool
from tools.sec.client import SecClient
from tools.sec.edgar import TICKERS_URL, Edgar
from tools.sec.starter import StarterFigures
from tools.snapshot import Snapshot
from tools.sources import Sources, open_sources
from tools.tool import Context

AGENT = "Example Ltd test@example.com"
TICKERS = json.dumps({"0": {"cik_str": 1, "ticker": "ACME", "title": "Acme Corp"}})


class LoopbackClient(SecClient):
    """The real client, with the SEC's addresses sent to a server of ours."""

    def __init__(self, url):
        super().__init__(AGENT)
        self.url = url

    async def get(self, url):
        return await super().get(f"{self.url}/{url.partition('://')[2]}")


async def find_acme(snapshot, status, body, times=1):
    """The outcomes of `times` look-ups at once, and the requests that reached the server."""
    requests = []

    def reply(request):
        requests.append(request)
        return Response(body, status)

    with running(Starlette(routes=[Route("/{path:path}", reply)])) as url:
        context = Context(Sources(Edgar(snapshot, LoopbackClient(url)), "test"))
        outcomes = await asyncio.gather(
            *(call_tool(context, "find_company", {"company": "Acme"}) for _ in range(times))
        )
        await context.sources.aclose()
    return outcomes, requests


@pytest.mark.parametrize(
    ("user_agent", "snapshot", "offline", "description"),
    [
        (None, None, False, "the starter figures"),
        (AGENT, None, True, "the starter figures"),
        (AGENT, "starter", False, "the starter figures"),
        (AGENT, None, False, "live SEC EDGAR"),
    ],
)
async def test_the_choice_of_source(user_agent, snapshot, offline, description):
    sources = open_sources(Settings(sec_user_agent=user_agent), snapshot, offline)
    await sources.aclose()
    assert sources.description == description


def test_bad_input_is_named(tmp_path):
    with pytest.raises(InputError, match="not a folder"):
        open_sources(Settings(), str(tmp_path / "missing"), offline=True)
    with pytest.raises(InputError, match="SEC_USER_AGENT"):
        open_sources(Settings(sec_user_agent="two\nlines"), None, offline=False)
    with pytest.raises(InputError, match="newer Tieout"):
        StarterFigures(b'{"format": 2}')


async def test_a_reply_is_fetched_once_then_replayed_until_it_expires(tmp_path):
    cache = Snapshot(tmp_path, max_age=60)
    outcomes, requests = await find_acme(cache, 200, TICKERS, times=5)
    assert {outcome.text for outcome in outcomes} == {"Acme Corp (ACME), CIK 1"}
    assert [request.headers["user-agent"] for request in requests] == [AGENT]
    assert (await find_acme(cache, 200, TICKERS))[1] == []
    os.utime(tmp_path / "www.sec.gov/files/company_tickers.json.gz", (0, 0))
    assert len((await find_acme(cache, 200, TICKERS))[1]) == 1


@pytest.mark.parametrize(
    ("status", "body", "down", "message", "sent"),
    [
        (404, "<Error><Code>NoSuchKey</Code></Error>", False, "No company matches", 1),
        (503, "", True, "HTTP 503", 2),
        (200, "<html>Maintenance</html>", True, "a page in place of data", 2),
        (403, "Undeclared Automated Tool", True, "SEC_USER_AGENT", 2),
        (403, "Request Rate Threshold Exceeded", True, "limiting", 1),
        (429, "", True, "limiting", 1),
    ],
)
async def test_an_outage_is_told_from_a_miss(tmp_path, status, body, down, message, sent):
    outcomes, requests = await find_acme(Snapshot(tmp_path), status, body, times=2)
    assert [(outcome.source_down, message in outcome.text) for outcome in outcomes] == [(down, True)] * 2
    assert len(requests) == sent
    assert not list(tmp_path.rglob("*.gz"))


async def test_a_damaged_snapshot_is_no_outage(tmp_path):
    Snapshot(tmp_path).record(TICKERS_URL, b"{ cut short")
    outcome = await call_tool(Context(open_sources(Settings(), str(tmp_path), True)), "find_company", {"company": "A"})
    assert "malformed" in outcome.text
    assert not outcome.source_down
