"""Facts: single figures, as single filings reported them."""

import json
from datetime import date
from typing import NamedTuple

from tools.sec.metrics import TAGS

ANNUAL_FORMS = frozenset({"10-K", "10-K/A", "20-F", "20-F/A", "40-F", "40-F/A"})
FORMS = ANNUAL_FORMS | {"10-Q", "10-Q/A", "10-KT"}
"""Proxy statements and 8-Ks carry facts too, but not the financial statements of record."""


class Fact(NamedTuple):
    tag: str
    unit: str
    start: date | None
    end: date
    value: int | float
    form: str
    filing_year: int | None
    """The SEC's `fy`: the fiscal year of the filing, which also repeats figures of earlier years."""
    filed: date
    accession: str

    @property
    def days(self) -> int:
        """The length of the period; 0 for a balance."""
        return (self.end - self.start).days + 1 if self.start else 0


class CompanyFacts(NamedTuple):
    name: str
    facts: list[Fact]


def parse_company_facts(body: bytes) -> CompanyFacts:
    """The facts behind the standard metrics, from a reply of the SEC's company facts API."""
    reply = json.loads(body)
    concepts = reply.get("facts", {}).get("us-gaap", {})
    facts = [
        Fact(
            tag,
            unit,
            date.fromisoformat(row["start"]) if "start" in row else None,
            date.fromisoformat(row["end"]),
            row["val"],
            row["form"],
            row.get("fy"),
            date.fromisoformat(row["filed"]),
            row["accn"],
        )
        for tag in sorted(TAGS & concepts.keys())
        for unit, rows in concepts[tag]["units"].items()
        for row in rows
        if row["form"] in FORMS
    ]
    return CompanyFacts(reply.get("entityName") or "", facts)
