"""What each filing said of one metric for one period."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal

from tools.sec.facts import FOREIGN_INTERIM_FORMS, Fact
from tools.sec.fiscal import QUARTER_DAYS, SLACK_DAYS, Period
from tools.sec.metric import Metric, Number, terms

_ROUNDED_TO = 10**8
"""A filing's prose repeats figures in round terms: $1.2 billion."""
_NEARLY = 0.995
"""A line above this share of the total may be the total, rounded."""


@dataclass(frozen=True)
class Figure:
    value: Number
    unit: str
    start: date | None
    end: date
    fact: Fact
    """The fact that reports the value, or the first term of its formula."""
    first_reported: Number | None = None
    """The value that was published first, if it has been restated since."""
    formula: str | None = None


Statement = dict[str, Fact]
"""One filing's facts for one period, by tag."""


class Histories:
    def __init__(self, facts: list[Fact]) -> None:
        self._facts: dict[tuple[date, str], list[Fact]] = defaultdict(list)
        self._filings: dict[tuple[str, str], list[Fact]] = defaultdict(list)
        for fact in facts:
            self._facts[fact.end, fact.tag].append(fact)
            self._filings[fact.accession, fact.tag].append(fact)
        self._units = Counter(fact.unit for fact in facts)

    def of(self, metric: Metric, period: Period) -> list[Figure]:
        """A figure for each filing, oldest first. Tags change over time, so each period picks its own."""
        statements = self._statements(metric, period)
        for tier in metric.tags:
            whole = statements
            if metric.kind == "flow" and (period.end - period.start).days <= QUARTER_DAYS[-1]:
                whole = [each for each in statements if not self._has_only_a_part(metric, tier, each)]
            if history := _read(metric, tier, whole):
                # A 6-K is not audited and may follow home rules, so it yields to the annual report.
                return [each for each in history if each.fact.form not in FOREIGN_INTERIM_FORMS] or history
        return []

    def _has_only_a_part(self, metric: Metric, tier: tuple[str, ...], statement: Statement) -> bool:
        """A table of quarters in a note may have one line, which the same filing elsewhere shows below the total."""
        readings = _readings(tier, statement)
        if len(readings) != 1:
            return False
        ((name, figure),) = readings.items()
        periods: dict[tuple[date | None, date], Statement] = defaultdict(dict)
        for tag in metric.tag_names:
            for fact in self._filings.get((figure.fact.accession, tag), ()):
                if fact.unit == figure.unit:
                    periods[fact.start, fact.end][tag] = fact
        for other in periods.values():
            values = {each: reading.value for each, reading in _readings(tier, other).items()}
            if name in values and (chosen := metric.choose(values)) and 0 < values[name] < _NEARLY * values[chosen]:
                return True
        return False

    def _statements(self, metric: Metric, period: Period) -> list[Statement]:
        facts = [
            fact
            for tag in metric.tag_names
            for fact in self._facts.get((period.end, tag), ())
            if _covers(fact, metric, period)
        ]
        # Foreign filers add a translation into dollars beside their own currency.
        unit = max(sorted({fact.unit for fact in facts}), key=self._units.__getitem__, default=None)
        statements: dict[str, Statement] = defaultdict(dict)
        for fact in sorted(facts, key=lambda fact: (fact.filed, fact.accession, fact.value, fact.days)):
            if fact.unit == unit:
                statements[fact.accession][fact.tag] = fact
        return list(statements.values())


def latest(history: list[Figure]) -> Figure:
    """The last value, credited to the first filing that gave it."""
    return next(figure for figure in history if figure.value == history[-1].value)


def total(*values: Number) -> Number:
    """A sum without the noise of binary fractions."""
    exact = sum(Decimal(str(value)) for value in values)
    return int(exact) if exact == int(exact) else float(exact)


def _covers(fact: Fact, metric: Metric, period: Period) -> bool:
    if fact.start is None:
        return metric.kind == "balance"
    return metric.kind != "balance" and abs((fact.start - period.start).days) <= SLACK_DAYS


def _read(metric: Metric, tier: tuple[str, ...], statements: list[Statement]) -> list[Figure]:
    history: list[Figure] = []
    parts: set[str] = set()
    for statement in statements:
        readings = _readings(tier, statement)
        chosen = metric.choose({name: figure.value for name, figure in readings.items()})
        # A later filing may repeat a part in a note, without the total.
        if chosen is None or (chosen in parts and len(readings) == 1):
            continue
        figure = readings[chosen]
        parts = {name for name, other in readings.items() if other.value != figure.value} or parts - {chosen}
        if history and _is_rounding(figure.value, history[-1].value):
            figure = replace(figure, value=history[-1].value)
        history.append(figure)
    return history


def _readings(tier: tuple[str, ...], statement: Statement) -> dict[str, Figure]:
    return {name: figure for name in tier if (figure := _reading(name, statement))}


def _reading(name: str, statement: Statement) -> Figure | None:
    if any(term.tag not in statement and not term.optional for term in terms(name)):
        return None
    (_, fact), *rest = [(term.sign, statement[term.tag]) for term in terms(name) if term.tag in statement]
    rest = [(sign, other) for sign, other in rest if other.value]
    if not rest:
        return Figure(fact.value, fact.unit, fact.start, fact.end, fact)
    value = total(fact.value, *(sign * other.value for sign, other in rest))
    others = " ".join(f"{'+' if sign > 0 else '-'} {other.value} ({other.tag})" for sign, other in rest)
    return Figure(value, fact.unit, fact.start, fact.end, fact, formula=f"{fact.value} ({fact.tag}) {others}")


def _is_rounding(value: Number, exact: Number) -> bool:
    return abs(value) >= 10 * _ROUNDED_TO and value % _ROUNDED_TO == 0 and abs(value - exact) <= _ROUNDED_TO / 2
