"""Generates the starter suite from the starter figures. The same figures and seed give the same suite."""

import itertools
import random
from collections import Counter
from collections.abc import Iterable, Sequence
from decimal import ROUND_HALF_UP, Decimal

from agent_kit.errors import InputError
from green_agent.suites import starter_wording as wording
from green_agent.suites.starter_figures import ClearFigure, Key, clear_figures
from green_agent.suites.task import Task
from tools.amounts import MILLION, write_amount
from tools.calculator import calculate
from tools.sec.metrics import METRICS
from tools.sec.starter import StarterFigures
from tools.sec.tools import get_financial_metric

ANNUAL_LOOKUPS = 19
QUARTERLY_LOOKUPS = 5
GROWTHS = 14
RATIOS = 14
COMPARISONS = 10
_FLOWS = ("revenue", "net_income", "operating_income", "operating_cash_flow", "research_and_development")

Group = tuple[ClearFigure, ...]
"""The figures behind one task."""


async def generate_suite(starter: StarterFigures, seed: int) -> list[Task]:
    return _Generator(await clear_figures(starter), seed).suite()


class _Generator:
    def __init__(self, figures: dict[Key, ClearFigure], seed: int) -> None:
        self._figures = figures
        self._annual = [figure for figure in figures.values() if figure.quarter is None]
        self._random = random.Random(seed)
        self._uses: Counter[str] = Counter()
        self._used: set[Key] = set()

    def suite(self) -> list[Task]:
        tasks = [
            *(self._lookup(metric, False) for metric in _cycle(wording.METRIC_WORDS, ANNUAL_LOOKUPS)),
            *(self._lookup(metric, True) for metric in _cycle(("revenue", "net_income"), QUARTERLY_LOOKUPS)),
            *(self._growth(metric) for metric in _cycle(_FLOWS, GROWTHS)),
            *(self._ratio(*ratio) for ratio in itertools.islice(itertools.cycle(wording.RATIOS), RATIOS)),
            *(self._comparison(metric) for metric in _cycle(_FLOWS, COMPARISONS)),
            *(_unanswerable(*entry) for entry in wording.UNANSWERABLE),
        ]
        return [
            task.model_copy(update={"id": f"{kind}-{number:02d}"})
            for kind, group in itertools.groupby(tasks, key=lambda task: task.kind)
            for number, task in enumerate(group, start=1)
        ]

    def _lookup(self, metric: str, quarterly: bool) -> Task:
        (figure,) = self._pick(
            (each,) for each in self._figures.values() if each.metric == metric and bool(each.quarter) == quarterly
        )
        value = _value(figure) if METRICS[metric].kind == "per_share" else _to_millions(_value(figure))
        return _task("lookup", self._ask(wording.LOOKUPS, figure), write_amount(value, "USD"), (figure,))

    def _growth(self, metric: str) -> Task:
        before, after = self._pick(
            (before, after)
            for after in self._annual
            if after.metric == metric and (before := self._figures.get((after.ticker, metric, after.year - 1, None)))
            # Growth from or to a loss has no agreed meaning, and growth near zero could be guessed.
            if min(_value(before), _value(after)) > 0 and abs(_value(after) / _value(before) - 1) >= Decimal("0.01")
        )
        style = self._random.choice(wording.YEARS)
        question = self._ask(
            wording.GROWTHS, after, before=style.format(year=before.year), after=_year_name(style, after)
        )
        growth = _rounded((_value(after) / _value(before) - 1) * 100, "0.1")
        formula = f"({_value(after)} / {_value(before)} - 1) * 100"
        return _task("growth", question, f"{growth}%", (before, after), formula)

    def _ratio(self, name: str, numerator: str, denominator: str, percentage: bool) -> Task:
        top, bottom = self._pick(
            (top, bottom)
            for top in self._annual
            if top.metric == numerator and (bottom := self._figures.get((top.ticker, denominator, top.year, None)))
        )
        question = self._ask(wording.PERCENTAGES if percentage else wording.MULTIPLES, top, ratio=name)
        ratio = _value(top) / _value(bottom)
        reference = f"{_rounded(ratio * 100, '0.1')}%" if percentage else str(_rounded(ratio, "0.01"))
        formula = f"{_value(top)} / {_value(bottom)}" + (" * 100" if percentage else "")
        return _task("ratio", question, reference, (top, bottom), formula)

    def _comparison(self, metric: str) -> Task:
        # A year that ends in January or February needs its date spelt out, which two companies cannot share.
        figures = [each for each in self._annual if each.metric == metric and each.year_end.month > 2]
        larger, smaller = self._pick(
            (larger, smaller)
            for larger, smaller in itertools.permutations(figures, 2)
            # Neither figure alone comes close to the difference, and rounding first or last gives the same answer.
            if larger.year == smaller.year and Decimal("0.1") < _value(smaller) / _value(larger) < Decimal("0.9")
            if _value(smaller) > 0 and not Decimal("0.45") < _value(smaller) / _value(larger) < Decimal("0.55")
            if _to_millions(_value(larger) - _value(smaller))
            == _to_millions(_value(larger)) - _to_millions(_value(smaller))
        )
        other = wording.NAMES[smaller.ticker]
        question = self._ask(wording.COMPARISONS, larger, other=other, other_owner=_possessive(other))
        reference = write_amount(_to_millions(_value(larger) - _value(smaller)), "USD")
        return _task("comparison", question, reference, (larger, smaller), f"{_value(larger)} - {_value(smaller)}")

    def _pick(self, groups: Iterable[Group]) -> Group:
        """Figures that no task has used, from the companies that have been asked about least."""
        unused = [group for group in groups if self._used.isdisjoint(map(_key, group))]
        if not unused:
            raise InputError("The snapshot has too few clear figures for the starter suite. Use a fuller one.")
        self._random.shuffle(unused)
        group = min(unused, key=lambda group: max(self._uses[figure.ticker] for figure in group))
        self._used.update(map(_key, group))
        self._uses.update({figure.ticker for figure in group})
        return group

    def _ask(self, templates: Sequence[str], figure: ClearFigure, **words: str) -> str:
        template = min(templates, key=lambda template: (self._uses[template], self._random.random()))
        self._uses[template] += 1
        period = _year_name(self._random.choice(wording.YEARS), figure)
        if figure.quarter:
            ordinal = wording.ORDINALS[figure.quarter]
            period = self._random.choice(wording.QUARTERS).format(quarter=figure.quarter, ordinal=ordinal, year=period)
        company = wording.NAMES[figure.ticker]
        return template.format(
            company=company,
            owner=_possessive(company),
            metric=self._random.choice(wording.METRIC_WORDS.get(figure.metric, ("",))),
            when=f"at the end of {period}" if METRICS[figure.metric].kind == "balance" else f"in {period}",
            **words,
        )


def _task(kind: str, question: str, reference: str, figures: Group, formula: str | None = None) -> Task:
    return Task(
        id="",
        question=question,
        reference=reference,
        kind=kind,
        company=figures[0].ticker,
        expected_tools=(get_financial_metric.name,) * len(figures) + ((calculate.name,) if formula else ()),
        sources=tuple(figure.source for figure in figures),
        formula=formula,
    )


def _unanswerable(ticker: str | None, question: str, reason: str) -> Task:
    reference = f"This cannot be answered. {reason}"
    return Task(id="", question=question, reference=reference, expects="refusal", kind="unanswerable", company=ticker)


def _year_name(style: str, figure: ClearFigure) -> str:
    """Companies disagree on what to call a year that ends in January or February, so its end is given too."""
    name = style.format(year=figure.year)
    return f"{name} (the year ended {figure.year_end:%B %Y})" if figure.year_end.month <= 2 else name


def _possessive(name: str) -> str:
    if name.endswith("'s"):
        return name
    return f"{name}'" if name.endswith("s") else f"{name}'s"


def _cycle(metrics: Iterable[str], count: int) -> Iterable[str]:
    return itertools.islice(itertools.cycle(metrics), count)


def _key(figure: ClearFigure) -> Key:
    return figure.ticker, figure.metric, figure.year, figure.quarter


def _value(figure: ClearFigure) -> Decimal:
    return Decimal(str(figure.source.value).removesuffix(".0"))


def _rounded(value: Decimal, step: str) -> Decimal:
    return value.quantize(Decimal(step), ROUND_HALF_UP)


def _to_millions(value: Decimal) -> Decimal:
    return _rounded(value / MILLION, "1") * MILLION
