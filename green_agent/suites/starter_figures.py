"""The figures that a starter task may rest on: those that leave no room for a second right answer."""

from dataclasses import dataclass
from datetime import date

from green_agent.suites.task import SourceFact
from tools.sec.accounts import Accounts, Figure
from tools.sec.facts import Fact
from tools.sec.metrics import METRICS
from tools.sec.starter import FIRST_QUARTERLY_YEAR, StarterFigures


@dataclass(frozen=True)
class ClearFigure:
    ticker: str
    metric: str
    year: int
    quarter: int | None
    year_end: date
    source: SourceFact


Key = tuple[str, str, int, int | None]
"""Ticker, metric, fiscal year and quarter."""


async def clear_figures(starter: StarterFigures) -> dict[Key, ClearFigure]:
    found = {}
    for company in starter.companies:
        facts = (await starter.company_facts(company)).facts
        accounts = Accounts(facts, None)
        ticker = company.ticker or company.name
        for year, period in sorted(accounts.calendar.years.items()):
            for name, metric in METRICS.items():
                for quarter in (None, 1, 2, 3):
                    figure = accounts.figure(metric, year, quarter)
                    if figure and _is_clear(figure, name, year, facts):
                        source = SourceFact(
                            company=ticker,
                            metric=name,
                            value=figure.value,
                            unit=figure.fact.unit,
                            start=figure.start,
                            end=figure.end,
                            accession=figure.fact.accession,
                        )
                        found[ticker, name, year, quarter] = ClearFigure(
                            ticker, name, year, quarter, period.end, source
                        )
    return found


def _is_clear(figure: Figure, metric: str, year: int, facts: list[Fact]) -> bool:
    if figure.formula:
        return False
    # A stock split shows as a restatement only in the years that later filings repeat.
    if METRICS[metric].kind == "per_share" and year < FIRST_QUARTERLY_YEAR:
        return False
    # A second value is a restatement or a rival definition, such as net income with and without minority interests.
    tags = {tag for tier in METRICS[metric].tags for tag in tier}
    same_period = (fact for fact in facts if (fact.start, fact.end) == (figure.start, figure.end))
    return all(fact.value == figure.value for fact in same_period if fact.tag in tags)
