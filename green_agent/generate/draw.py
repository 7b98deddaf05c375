"""The seeded choices behind one task: a company, a year and the words."""

import random
from collections import Counter
from collections.abc import Sequence
from decimal import ROUND_HALF_UP, Decimal

from green_agent.generate.books import Books, NoTaskError
from green_agent.generate.wording import WORDING
from green_agent.suites.task import SourceFact
from tools.amounts import MILLION, write_amount
from tools.sec.metrics import METRICS


class Draw:
    def __init__(self, companies: Sequence[Books], seed: str) -> None:
        self.random = random.Random(seed)
        self._companies = {books.symbol: books for books in companies}
        self.company_count = len(self._companies)
        self._uses: Counter[str | None] = Counter()

    def company(self, *besides: Books) -> Books:
        """Most likely one that has been asked about least."""
        others = [books for books in self._companies.values() if books not in besides]
        require(bool(others))
        least = min(self._uses[books.symbol] for books in others)
        return self.random.choices(others, [1 / min(1 + self._uses[b.symbol] - least, 5) ** 2 for b in others])[0]

    def company_year(self, *, in_progress: bool = False) -> tuple[Books, int]:
        books = self.company()
        return books, self.random.choice(books.years + ([books.years[-1] + 1] if in_progress else []))

    def count_use(self, symbol: str | None) -> None:
        self._uses[symbol] += 1

    def ask(self, form: str, source: SourceFact, before: SourceFact | None = None, **words: str) -> str:
        """A question of the given form about `source`, in the currency of its filing."""
        books, style = self._companies[source.company], self.random.choice(WORDING.phrases["year"])
        period = self._period(source, style)
        question = self.random.choice(WORDING.questions[form]).format(
            company=books.name,
            owner=possessive(books.name),
            metric=self.random.choice(WORDING.metrics.get(source.metric, [""])),
            period=period,
            before=before and style.format(year=before.fiscal_year),
            when=f"at the end of {period}" if METRICS[source.metric].kind == "balance" else f"in {period}",
            **words,
        )
        return question if currency(source) == "USD" else f"{question} Work in {currency(source)}, as reported."

    def _period(self, source: SourceFact, style: str) -> str:
        name, quarter = style.format(year=source.fiscal_year), source.fiscal_quarter
        if quarter:
            ordinal = WORDING.phrases["ordinal"][quarter - 1]
            name = self.random.choice(WORDING.phrases["quarter"]).format(quarter=quarter, ordinal=ordinal, year=name)
        if self._companies[source.company].has_unclear_year_names(source.fiscal_year):
            return f"{name} (the {'quarter' if quarter else 'year'} ended {source.end:%B %Y})"
        return name


def require(condition: bool) -> None:
    if not condition:
        raise NoTaskError


def possessive(name: str) -> str:
    if name.endswith("'s"):
        return name
    return f"{name}'" if name.endswith("s") else f"{name}'s"


def currency(source: SourceFact) -> str:
    return source.unit.partition("/")[0]


def exact(source: SourceFact) -> Decimal:
    return Decimal(str(source.value))


def rounded(value: Decimal, step: str) -> Decimal:
    return value.quantize(Decimal(step), ROUND_HALF_UP)


def to_millions(value: Decimal) -> Decimal:
    """As statements show it, but never to fewer than three digits."""
    if abs(value) < 10 * MILLION:
        return value
    return rounded(value / MILLION, "1" if abs(value) >= 100 * MILLION else "0.1") * MILLION


def amount(value: Decimal, source: SourceFact) -> str:
    require(value != 0)
    return write_amount(to_millions(value), currency(source))


def percent(value: Decimal) -> str:
    require(abs(value) >= 1)  # near zero, a guess would do
    return f"{rounded(value, '0.1')}%"
