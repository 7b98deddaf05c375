"""From a name, a ticker or a CIK to one company."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable

from pydantic import BaseModel
from rapidfuzz import fuzz, process

from tools.errors import ToolError

MAX_CANDIDATES = 5
_FILLER = frozenset(
    {"the", "and", "inc", "incorporated", "corp", "corporation", "co", "company", "com", "ltd", "limited", "plc", "nv"}
)
_BRANDS = {"google": "alphabet", "facebook": "meta platforms"}
"""Companies that are better known by a name that is not in the SEC's list."""


class Company(BaseModel):
    name: str
    ticker: str | None = None
    cik: int

    def __str__(self) -> str:
        return f"{self.name} ({self.ticker})" if self.ticker else self.name


class Directory:
    def __init__(self, listings: Iterable[Company]) -> None:
        self._by_cik: dict[int, Company] = {}
        self._by_ticker: dict[str | None, Company] = {}
        for listing in listings:  # a company is listed once for each class of its shares
            self._by_ticker[listing.ticker] = self._by_cik.setdefault(listing.cik, listing)
        self._by_name: dict[str, list[Company]] = defaultdict(list)
        self._by_word: dict[str, list[Company]] = defaultdict(list)
        for company in self._by_cik.values():
            words = _words(company.name)
            self._by_name["".join(words)].append(company)
            for word in set(words):
                self._by_word[word].append(company)

    def resolve(self, query: str) -> Company:
        """The one company that `query` means. A near miss is suggested and never assumed."""
        matches = self.matches(query)
        if len(matches) > 1:
            names = "; ".join(map(str, matches[:MAX_CANDIDATES]))
            raise ToolError(f"Several companies match {query!r}: {names}. Give the ticker.")
        return matches[0]

    def matches(self, query: str) -> list[Company]:
        """At least one company, in the order of the SEC's list, which puts the largest first."""
        if found := self._find(query.strip()):
            return found
        name = "".join(_words(query))
        close = [known for known in self._by_name if len(name) >= 4 and known.startswith(name)][:3] or [
            known
            for known, _, _ in process.extract(name, list(self._by_name), scorer=fuzz.ratio, score_cutoff=75, limit=3)
        ]
        if close:
            names = "; ".join(str(self._by_name[known][0]) for known in close)
            raise ToolError(f"No company matches {query!r}. Similar names: {names}.")
        raise ToolError(f"No company matches {query!r}. Try its ticker; if it has none, there is no data on it.")

    def _find(self, query: str) -> list[Company]:
        if number := re.fullmatch(r"(?:CIK ?)?([0-9]{1,10})", query, re.IGNORECASE):
            cik = int(number[1])  # a delisted company leaves the list and keeps its facts
            return [self._by_cik.get(cik) or Company(name=f"CIK {cik}", cik=cik)]
        listed = self._by_ticker.get(query.upper().removeprefix("$").replace(".", "-"))
        if listed and query.isupper():
            return [listed]
        named = self._named(re.sub(r"\([^()]*\)", " ", query))
        if listed and (not named or listed in named):
            return [listed]
        bracketed = re.search(r"\(([A-Z.-]{1,7})\)$", query)  # as in "Walt Disney (DIS)"
        if bracketed and (listed := self._by_ticker.get(bracketed[1].replace(".", "-"))) in named:
            return [listed]
        return named

    def _named(self, query: str) -> list[Company]:
        words = _words(query)
        words = _BRANDS.get(" ".join(words), " ".join(words)).split()
        if not words:
            return []
        return self._by_name.get("".join(words)) or [
            company for company in self._by_word.get(words[0], []) if set(words) <= set(_words(company.name))
        ]


def parse_tickers(body: bytes) -> Directory:
    """The directory in the SEC's `company_tickers.json`."""
    rows = json.loads(body).values()
    return Directory(Company(name=row["title"], ticker=row["ticker"], cik=row["cik_str"]) for row in rows)


def _words(name: str) -> list[str]:
    name = re.sub(r"\s/\w{2,3}/?$|/\w{2,3}/$", "", name.lower())  # the state, as in "TJX COMPANIES INC /DE/"
    name = re.sub(r"['\u2019]|(?<=\b\w)\.", "", name)
    return [word for word in re.findall(r"[^\W_]+", name) if word not in _FILLER]
