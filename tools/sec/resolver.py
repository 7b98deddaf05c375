"""From whatever an agent calls a company to one SEC filer: listed, delisted or misspelt."""

import contextlib
import json
import re
from typing import Annotated, NamedTuple
from urllib.parse import quote

from pydantic import Field

from tools.errors import ToolError
from tools.sec.companies import Company, Directory, name_words, not_found, only
from tools.sources import Sources

EXCHANGES_URL = "https://www.sec.gov/files/company_tickers_exchange.json"
NAME_SEARCH_URL = "https://efts.sec.gov/LATEST/search-index?keysTyped={words}"

CompanyQuery = Annotated[str, Field(min_length=1, max_length=200, description="Name or ticker")]


class Match(NamedTuple):
    company: Company
    note: str | None = None
    """Set when the company is not quite what was asked for. A result has to show it."""


async def resolve_company(sources: Sources, query: str) -> Match:
    """The one filer that `query` means. If there are several or none, the ToolError lists candidates."""
    if matches := await matching_companies(sources, query):
        return Match(only(query, matches))
    directory = await sources.sec.directory()
    if company := directory.misspelt(query):
        return Match(company, f"No company is called {query!r}; this is the nearest, {company}.")
    raise not_found(query, directory.similar(query))


async def matching_companies(sources: Sources, query: str) -> list[Company]:
    """Listed companies that `query` names; failing those, any filer with exactly that name or ticker."""
    if listed := (await sources.sec.directory()).matches(query):
        return listed
    if not (words := " ".join(name_words(query))):
        return []
    for url, parse in ((EXCHANGES_URL, _parse_exchanges), (NAME_SEARCH_URL.format(words=quote(words)), _parse_search)):
        # Any made-up name leads here, so a failure is a miss and never an outage that excuses the attempt.
        with contextlib.suppress(ToolError):
            others = await sources.sec.parsed(url, parse)
            if others and (found := others.matches(query, partial=False)):
                return found
    return []


def _parse_exchanges(body: bytes) -> Directory:
    """The SEC's second list of tickers, which is not always as new as the first."""
    reply = json.loads(body)
    rows = (dict(zip(reply["fields"], row, strict=True)) for row in reply["data"])
    return Directory(Company(name=row["name"], ticker=row["ticker"], cik=row["cik"]) for row in rows)


def _parse_search(body: bytes) -> Directory:
    """Filers whose names begin with the words, whether or not they are still listed."""
    return Directory(
        Company(
            name=re.sub(r"\([^()]*\)", "", hit["_source"]["entity"]).strip(),
            ticker=(hit["_source"].get("tickers") or "").partition(",")[0].strip() or None,
            cik=hit["_id"],
        )
        for hit in json.loads(body)["hits"]["hits"]
    )
