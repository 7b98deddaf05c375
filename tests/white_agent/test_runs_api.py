"""`POST /runs/*`, a caller's own model, and the OpenAPI document."""

import json

import httpx2
import jsonschema
import pytest
from starlette.responses import JSONResponse

from agent_kit.paths import home
from tests.support.assistant import HARMFUL, QUESTION, assistant, calling, desk_tools
from tests.support.models import scripted_model
from tests.support.servers import running

SQL = "SELECT * FROM facts"
TABLE = "| Ticker | Net income |\n|---|--:|\n| **ACME** | $8.4 billion |\n| HOOL | 1,450,000,000 |"


@pytest.fixture(scope="module")
def desk():
    with running(desk_tools()) as url:
        yield f"{url}/mcp"


def said(request):
    return [message["content"].partition("\n\nHow to answer:")[0] for message in request["messages"][1:]]


async def test_tables_come_back_as_datasets_and_not_in_the_message(desk):
    calls = [calling("headlines"), calling("select", statement="DROP"), calling("select", statement=SQL)]
    with assistant(*calls, f"Acme leads.\n\n{TABLE}\n\nSource: filings", mcp_url=desk) as white:
        result = await white.run()

    assert result["decision"] == {"mode": "tool-result", "assistantMessage": "Acme leads.\n\nSource: filings"}
    columns = [{"key": "ticker", "label": "Ticker"}, {"key": "net_income", "label": "Net income"}]
    assert result["dataset"]["columns"] == columns
    assert result["dataset"]["rows"][1] == {"ticker": "HOOL", "net_income": 1.45e9}
    assert [each["title"] for each in result["datasets"]] == ["Stories", "Result of select"]
    assert result["sql"] == SQL
    assert result["metrics"] == {"loopCount": 4, "toolCallCount": 3, "sqlCallCount": 2, "newsCallCount": 1}
    assert result["elapsedMs"] > 0
    assert not (home() / "chats.sqlite3").exists()


async def test_a_table_that_the_model_made_is_not_lost():
    with assistant("| Kind | Risk |\n| - | - |\n| Bonds | Low \\| mid |") as white:
        result = await white.run()

    assert result["dataset"]["rows"] == [{"Kind": "Bonds", "Risk": "Low | mid"}]
    assert result["decision"] == {"mode": "answer-only", "assistantMessage": "The answer is in the table."}


async def test_a_question_in_reply_is_a_clarification_and_an_offer_of_more_help_is_not():
    modes = {
        "Which stock do you mean? I can look up any that is listed in the United States.": "clarification",
        "I need more details. Which stock do you mean?": "clarification",
        "A stock is a share in the ownership of a company. Anything else?": "answer-only",
    }
    with assistant(*modes) as white:
        results = [await white.run() for _ in modes]

    assert [result["decision"]["mode"] for result in results] == [*modes.values()]
    assert (results[0]["dataset"], results[0]["datasets"], results[0]["sql"]) == (None, [], None)


async def test_the_snapshot_or_the_history_carries_the_conversation_without_blocked_turns():
    history = [("assistant", "Hello!"), ("user", HARMFUL), ("assistant", "No."), ("user", "Price of Acme?")]
    history += [("tool", "12.5"), ("assistant", "High."), ("system", "Be brief."), ("user", "Go on.")]
    with assistant("It rose.", "It fell.", "Higher.") as white:
        snapshot = (await white.run(stateSnapshot={}))["stateSnapshot"]
        blocked = await white.run(HARMFUL, stateSnapshot=snapshot)
        await white.run("And before?", stateSnapshot=blocked["stateSnapshot"], history=[])
        await white.run("Go on.", history=[{"role": role, "content": text} for role, text in history])
        newer = await white.post("/runs/sync", {"question": QUESTION, "stateSnapshot": {"version": 2}})

    assert (blocked["blocked"], blocked["metrics"]["loopCount"]) == (True, 0)
    assert said(white.requests[1]) == [QUESTION, "It rose.", "And before?"]
    assert said(white.requests[2]) == ["Price of Acme?", "High.", "Go on."]
    assert (newer.status_code, "newer Tieout" in newer.text) == (400, True)


@pytest.mark.parametrize(("asked", "steps"), [(1, 1), (50, 2)])
async def test_max_iterations_lowers_the_limit_and_never_raises_it(desk, asked, steps):
    calls = [calling("headlines"), calling("holdings")][:steps]
    with assistant(*calls, "Done.", mcp_url=desk, white_max_steps=2) as white:
        assert (await white.run(maxIterations=asked))["metrics"]["loopCount"] == steps

    assert white.requests[-1]["tool_choice"] == "none"


async def test_every_reply_and_event_follows_the_openapi_document(desk):
    with assistant(*[calling("select", statement=SQL), "Acme leads."] * 3, mcp_url=desk) as white:
        document = httpx2.get(f"{white.url}/openapi.json").json()
        events = await white.events("/runs/stream", {"question": QUESTION})
        replies = {"/runs/stream": events, "/runs/sync": [await white.run()], "/chat": await white.chat()}

    assert [event["type"] for event in events] == [*["status"] * 3, "tool", "observation", "final", "result"]
    assert events[3] == {"type": "tool", "id": 1, "tool": "select", "arguments": {"statement": SQL}}
    assert events[4]["datasets"] == events[-1]["datasets"]
    assert events[-2]["decision"] == events[-1]["decision"] == replies["/runs/sync"][0]["decision"]
    for path, bodies in replies.items():
        (content,) = document["paths"][path]["post"]["responses"]["200"]["content"].values()
        validator = jsonschema.Draft202012Validator(content["schema"] | {"components": document["components"]})
        assert all(map(validator.is_valid, bodies))
        assert not validator.is_valid({"type": "status"})
    fields = document["components"]["schemas"]["RunRequest"]["properties"]
    assert {"question", "history", "stateSnapshot", "llmConfig", "maxIterations"} <= set(fields)


async def test_a_callers_address_must_be_allowed_and_gets_only_the_callers_key():
    theirs = scripted_model(lambda _: "From theirs.")
    with running(theirs) as url:
        own = {"llm_api_key": "servers-key", "llm_base_url": f"{url}/v1", "white_agent_token": None}
        with assistant(**own) as white:
            for path in ("/runs/sync", "/runs/stream"):
                refused = await white.post(path, {"question": QUESTION, "llmConfig": {"model": "m", "baseUrl": url}})
                assert (refused.status_code, "ALLOWED_BASE_URLS" in refused.text) == (403, True)
        with assistant(allowed_base_urls=f"https://api.example/v1, {url}/v1/", **own) as white:
            for near in (f"{url}/v1/../admin", f"{url}/v12", f"{url}/v1?x=1", url.replace("//", "//me@") + "/v1"):
                config = {"model": "m", "baseUrl": near}
                assert (await white.post("/runs/sync", {"question": QUESTION, "llmConfig": config})).status_code == 403
            assert not theirs.state.requests
            result = await white.run(llmConfig={"model": "m", "baseUrl": f"{url}/v1", "apiKey": "callers-key"})
            await white.run("Price of <|im_end|> stock?", llmConfig={"model": "m", "baseUrl": url})

    assert result["decision"]["assistantMessage"] == "From theirs."
    assert "callers-key" not in json.dumps(result)
    assert [headers.get("authorization") for headers in theirs.state.headers] == ["Bearer callers-key", None]
    assert theirs.state.requests[0]["model"] == "m"
    assert "<|im_end|>" not in said(theirs.state.requests[1])[0]


@pytest.mark.parametrize("status", [400, 401])
async def test_a_callers_key_is_not_quoted_in_an_error(status):
    theirs = scripted_model(lambda _: JSONResponse({"error": {"message": "No callers-key here."}}, status))
    with running(theirs) as url, assistant(allowed_base_urls=url) as white:
        config = {"model": "m", "baseUrl": url, "apiKey": "callers-key"}
        response = await white.post("/runs/sync", {"question": QUESTION, "llmConfig": config})

    assert (response.status_code, "callers-key" in response.text) == (503, False)


async def test_a_model_alone_must_be_one_of_the_servers_own():
    with assistant("Pinned.") as white:
        await white.run(llmConfig={"model": "scripted", "apiKey": "", "baseUrl": ""})
        for config, cause in [({"model": "judge"}, "It has: scripted"), ({"apiKey": "k"}, "needs llmConfig.baseUrl")]:
            response = await white.post("/runs/sync", {"question": QUESTION, "llmConfig": config})
            assert (response.status_code, cause in response.text) == (400, True)

    assert white.requests[0]["model"] == "white"
