"""EDGAR's replies, from a snapshot or else from the SEC, parsed once and kept in memory."""

import asyncio
import time
from collections import OrderedDict
from collections.abc import Callable
from typing import Any, Protocol, TypeVar, cast
from weakref import WeakValueDictionary

from tools.errors import SourceDownError, ToolError
from tools.sec.client import SecClient
from tools.sec.companies import Company, Directory, parse_tickers
from tools.sec.facts import CompanyFacts, parse_company_facts
from tools.snapshot import Snapshot

TICKERS_URL = "https://www.sec.gov/files/company_tickers.json"
FACTS_URL = "https://data.sec.gov/api/xbrl/companyfacts/CIK{cik:010d}.json"
MEMORY_REPLIES = 128
MEMORY_SECONDS = 3600
_MALFORMED = (ValueError, LookupError, TypeError, AttributeError)

Parsed = TypeVar("Parsed")


class SecSource(Protocol):
    """What the tools need of the SEC. `Edgar` and the starter figures both provide it."""

    async def directory(self) -> Directory: ...

    async def company_facts(self, company: Company) -> CompanyFacts: ...

    async def aclose(self) -> None: ...


class Edgar:
    """Without a client, it only replays the snapshot. With one, it fetches and records what the snapshot lacks."""

    def __init__(self, snapshot: Snapshot, client: SecClient | None = None) -> None:
        self._snapshot = snapshot
        self._client = client
        self._memory: OrderedDict[str, tuple[float, Any]] = OrderedDict()
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def aclose(self) -> None:
        if self._client:
            await self._client.aclose()

    async def directory(self) -> Directory:
        # Without the list, a CIK still finds a company's facts.
        return await self._reply(TICKERS_URL, parse_tickers) or Directory([])

    async def company_facts(self, company: Company) -> CompanyFacts:
        if facts := await self._reply(FACTS_URL.format(cik=company.cik), parse_company_facts):
            return facts
        holder = "The SEC" if self._client else "The snapshot"
        raise ToolError(f"{holder} has no figures for {company}. Check the company, or say that there is no data.")

    async def _reply(self, url: str, parse: Callable[[bytes], Parsed]) -> Parsed | None:
        async with self._locks.setdefault(url, asyncio.Lock()):  # however many calls want a reply, one loads it
            if url not in self._memory or self._memory[url][0] < time.monotonic():
                self._memory[url] = (time.monotonic() + MEMORY_SECONDS, await self._load(url, parse))
            self._memory.move_to_end(url)
            if len(self._memory) > MEMORY_REPLIES:
                self._memory.popitem(last=False)
            return cast("Parsed | None", self._memory[url][1])

    async def _load(self, url: str, parse: Callable[[bytes], Parsed]) -> Parsed | None:
        if (body := await asyncio.to_thread(self._snapshot.read, url)) is not None:
            try:
                return await asyncio.to_thread(parse, body)
            except _MALFORMED:
                raise ToolError(f"The snapshot's copy of {url} is malformed. Delete or replace it.") from None
        if self._client is None or (body := await self._client.get(url)) is None:
            return None
        if not body.lstrip().startswith(b"{"):
            raise SourceDownError("The SEC sent a page in place of data. Try again later.")
        try:
            parsed = await asyncio.to_thread(parse, body)
        except _MALFORMED:  # one filer's odd data is no outage, and an agent could ask for it at will
            raise ToolError(f"The SEC's reply at {url} is malformed. Say that there is no data.") from None
        await asyncio.to_thread(self._snapshot.record, url, body)
        return parsed
