"""A company's figures as they stood on a date: the choice of the right fact for a metric and a period."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import date

from tools.sec.facts import Fact
from tools.sec.fiscal import DAY, SLACK_DAYS, FiscalCalendar, Period
from tools.sec.metrics import Metric


@dataclass(frozen=True)
class Figure:
    value: int | float
    start: date | None
    end: date
    fact: Fact
    """The fact that reports the value, or the longer of the two that it is derived from."""
    first_reported: int | float | None = None
    """The value that was published first, if it has been restated since."""
    formula: str | None = None


class Accounts:
    def __init__(self, facts: list[Fact], as_of: date | None) -> None:
        visible = [fact for fact in facts if as_of is None or fact.filed <= as_of]
        self.calendar = FiscalCalendar(visible)
        self._by_end: dict[date, list[Fact]] = defaultdict(list)
        for fact in visible:
            self._by_end[fact.end].append(fact)
        self._units = Counter(fact.unit for fact in visible)

    def figure(self, metric: Metric, year: int, quarter: int | None = None) -> Figure | None:
        """The latest reported value, or for a quarter that was not reported alone, a difference of two."""
        period = self.calendar.period(year, quarter)
        if period is None:
            return None
        if history := self._history(metric, period):
            return _reported(history)
        year_start = self.calendar.year_start(year)
        if metric.kind == "flow" and year_start and year_start < period.start:
            return self._derived(metric, year_start, period)
        return None

    def _history(self, metric: Metric, period: Period) -> list[Fact]:
        """What each filing said of the period, oldest first. Tags change over time, so each period picks its own."""
        candidates = [fact for fact in self._by_end.get(period.end, []) if _covers(fact, metric, period)]
        for tier in metric.tags:
            if facts := [fact for fact in candidates if fact.tag in tier]:
                # Foreign filers add a translation into dollars beside their own currency.
                unit = max(sorted({fact.unit for fact in facts}), key=lambda unit: self._units[unit])
                facts.sort(key=lambda fact: (fact.filed, fact.accession, fact.value))
                return list({fact.accession: fact for fact in facts if fact.unit == unit}.values())
        return []

    def _derived(self, metric: Metric, year_start: date, quarter: Period) -> Figure | None:
        through = self._history(metric, Period(year_start, quarter.end))
        before = self._history(metric, Period(year_start, quarter.start - DAY))
        if not through or not before or through[0].unit != before[0].unit:
            return None
        # The two must be on one basis: a restated year less nine months as first reported is no quarter.
        part = _reported([fact for fact in before if fact.filed <= through[-1].filed] or before).fact
        whole = next((fact for fact in through if fact.filed >= part.filed), through[-1])
        formula = f"{whole.value} (year to {whole.end}) - {part.value} (year to {part.end}, {part.accession})"
        return Figure(whole.value - part.value, quarter.start, quarter.end, whole, formula=formula)


def _covers(fact: Fact, metric: Metric, period: Period) -> bool:
    if fact.start is None:
        return metric.kind == "balance"
    return metric.kind != "balance" and abs((fact.start - period.start).days) <= SLACK_DAYS


def _reported(history: list[Fact]) -> Figure:
    """The latest value, credited to the first filing that gave it."""
    fact = next(fact for fact in history if fact.value == history[-1].value)
    first = history[0].value
    return Figure(fact.value, fact.start, fact.end, fact, first_reported=None if first == fact.value else first)
