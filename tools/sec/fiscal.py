"""A company's fiscal years and quarters, worked out from the periods of its facts."""

from collections import Counter
from datetime import date, timedelta
from typing import NamedTuple

from tools.sec.facts import ANNUAL_FORMS, Fact

DAY = timedelta(days=1)
YEAR_DAYS = range(350, 381)  # 52 or 53 weeks, or 12 months
QUARTER_DAYS = range(77, 121)  # 12 to 17 weeks
NINE_MONTHS_DAYS = 290
SLACK_DAYS = 7
"""Filings disagree by a few days on when the same period began."""


class Period(NamedTuple):
    start: date
    end: date


class FiscalCalendar:
    def __init__(self, facts: list[Fact]) -> None:
        self.years = _name_years([fact for fact in facts if fact.form in ANNUAL_FORMS and fact.days in YEAR_DAYS])
        """The years that an annual report covers, by the company's own name for each."""
        self._starts = {year: period.start for year, period in self.years.items()} or _first_year(facts)
        if self.years:
            self._starts[max(self.years) + 1] = self.years[max(self.years)].end + DAY
        self._ends = Counter(fact.end for fact in facts if fact.days >= QUARTER_DAYS[0] and fact.end <= fact.filed)

    def year_start(self, year: int) -> date | None:
        """The first day of a reported year, or of the year in progress."""
        return self._starts.get(year)

    def end(self, year: int, quarter: int | None) -> date | None:
        """The last day of a year or of one of its quarters, if a filing covers it."""
        if quarter is None or quarter == 4:
            return self.years[year].end if year in self.years else None
        if (start := self.year_start(year)) is None:
            return None
        earliest, latest = (start + timedelta(days=91 * quarter + days) for days in (-30, 30))
        ends = [(count, end) for end, count in self._ends.items() if earliest <= end <= latest]
        return max(ends)[1] if ends else None

    def period(self, year: int, quarter: int | None) -> Period | None:
        if quarter is None:
            return self.years.get(year)
        start, end = self.year_start(year), self.end(year, quarter)
        if quarter > 1:
            before = self.end(year, quarter - 1)
            start = before + DAY if before else None
        return Period(start, end) if start and end else None

    def twelve_months(self, year: int, quarter: int) -> Period | None:
        """The four quarters that end with this one."""
        before, end = self.end(year - 1, quarter), self.end(year, quarter)
        known = year - 1 in self.years
        return Period(before + DAY, end) if known and before and end and (end - before).days in YEAR_DAYS else None


def _first_year(facts: list[Fact]) -> dict[int, date]:
    """The name and start of the year in progress at a company that has filed only quarterly reports so far."""
    interim = [fact for fact in facts if fact.form == "10-Q" and QUARTER_DAYS[0] <= fact.days <= NINE_MONTHS_DAYS]
    to_date = max(interim, key=lambda fact: (fact.filed, fact.end, fact.days), default=None)
    return {to_date.filing_year: to_date.start} if to_date and to_date.filing_year and to_date.start else {}


def _name_years(annual: list[Fact]) -> dict[int, Period]:
    reports: dict[str, Fact] = {}  # a fact of each annual report's own year, which is the latest that it covers
    for fact in annual:
        if fact.end <= fact.filed and fact.end >= reports.get(fact.accession, fact).end:
            reports[fact.accession] = fact
    own = {fact.end: fact for fact in sorted(reports.values(), key=lambda fact: fact.filed)}
    periods = Counter(Period(fact.start, fact.end) for fact in annual if fact.start)

    years: dict[int, Period] = {}
    following: Period | None = None
    for period in sorted(periods, key=lambda period: (period.end, periods[period]), reverse=True):
        gap = (following.start - period.end).days if following else None
        is_own = period.end in own and (gap is None or gap > -SLACK_DAYS)
        if is_own or (gap is not None and abs(gap) <= SLACK_DAYS):
            years.setdefault(_calendar_year(period.end) + _naming_offset(period.end, own), period)
            following = period
    return years


def _calendar_year(end: date) -> int:
    return (end - timedelta(days=14)).year  # a 52-week year that ends on 2 January belongs to the year before


def _naming_offset(end: date, own: dict[date, Fact]) -> int:
    """0 if the company names a year after the calendar year in which it ends, as Walmart does; -1 for Home Depot.

    Single filings get their own year wrong, so the latest three with this year end vote.
    """
    votes = [
        fact.filing_year - _calendar_year(other)
        for other, fact in sorted(own.items(), reverse=True)
        if fact.filing_year and (other.month - end.month) % 12 in (0, 1, 11)
    ]
    winners = Counter([vote for vote in votes if vote in (0, -1)][:3]).most_common(1)
    return winners[0][0] if winners else 0
