"""One company's reported figures, as the tools read them. The checker has the last word on each."""

import functools
from collections import defaultdict
from datetime import date
from typing import Literal

from green_agent.generate.wording import WORDING
from green_agent.suites.task import SourceFact
from tools.sec.accounts import Accounts
from tools.sec.companies import Company
from tools.sec.facts import Fact
from tools.sec.fiscal import DAY, SLACK_DAYS
from tools.sec.metrics import METRICS

YEARS_ASKED = 10


class NoTaskError(Exception):
    """The figures that were drawn make no fair task. Another draw may."""


class Books:
    def __init__(self, company: Company, facts: list[Fact]) -> None:
        self.cik = company.cik
        self.symbol = company.ticker or f"CIK {company.cik}"
        self.short_name = WORDING.names.get(self.symbol, company.name)
        self.name = WORDING.names.get(self.symbol, f"{company.name} ({self.symbol})")
        self.last_filed = max((fact.filed for fact in facts), default=date.min)
        accounts = Accounts(facts, None)
        self._figure = functools.cache(accounts.figure)
        self.calendar = accounts.calendar
        self.years = sorted(self.calendar.years)[-YEARS_ASKED:]
        self._facts: dict[tuple[str, date], list[Fact]] = defaultdict(list)
        for fact in sorted(facts, key=lambda fact: fact.filed):
            self._facts[fact.tag, fact.end].append(fact)

    def reported(
        self,
        metric: str,
        year: int,
        quarter: int | None = None,
        *,
        year_to_date: bool = False,
        version: Literal["first", "latest"] | None = None,
    ) -> SourceFact:
        """A figure that a filing states itself. Raises NoTaskError if none does."""
        figure = self._figure(METRICS[metric], year, quarter, first_reported=version == "first")
        if figure is None:
            raise NoTaskError
        start = self.calendar.year_start(year) if year_to_date else figure.start
        for fact in self._facts.get((figure.fact.tag, figure.end), []):
            same_period = abs((fact.start - start).days) <= SLACK_DAYS if fact.start and start else fact.start == start
            if same_period and fact.unit == figure.fact.unit and (year_to_date or fact.value == figure.value):
                return SourceFact(
                    company=self.symbol,
                    cik=self.cik,
                    metric=metric,
                    fiscal_year=year,
                    fiscal_quarter=quarter,
                    year_to_date=year_to_date,
                    version=version,
                    **{name: getattr(fact, name) for name in ("tag", "value", "unit", "start", "end", "accession")},
                )
        raise NoTaskError

    def has_unclear_year_names(self, year: int) -> bool:
        """Companies disagree on what to call a year that ends in January or February."""
        start = self.calendar.year_start(year)
        return start is None or (start - DAY).month <= 2
