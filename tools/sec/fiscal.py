"""A company's fiscal years and quarters, worked out from the periods of its facts."""

from collections import Counter
from datetime import date, timedelta
from typing import NamedTuple

from tools.sec.facts import ANNUAL_FORMS, Fact

DAY = timedelta(days=1)
YEAR_DAYS = range(350, 381)  # 52 or 53 weeks, or 12 months
QUARTER_DAYS = range(77, 121)  # 12 to 17 weeks
SLACK_DAYS = 7
"""Filings disagree by a few days on when the same period began."""


class Period(NamedTuple):
    start: date
    end: date


class FiscalCalendar:
    def __init__(self, facts: list[Fact]) -> None:
        self._facts = facts
        self.years = _name_years([fact for fact in facts if fact.form in ANNUAL_FORMS and fact.days in YEAR_DAYS])
        """The years that an annual report covers, by the company's own name for each."""

    def year_start(self, year: int) -> date | None:
        """The first day of a reported year, or of the year in progress."""
        if year in self.years:
            return self.years[year].start
        return self.years[year - 1].end + DAY if year - 1 == max(self.years, default=None) else None

    def period(self, year: int, quarter: int | None) -> Period | None:
        if quarter is None:
            return self.years.get(year)
        before, end = self._quarter_end(year, quarter - 1), self._quarter_end(year, quarter)
        return Period(before + DAY, end) if before and end else None

    def _quarter_end(self, year: int, quarter: int) -> date | None:
        start = self.year_start(year)
        if start is None:
            return None
        if quarter == 0:
            return start - DAY
        if quarter == 4:
            return self.years[year].end if year in self.years else None
        earliest, latest = (start + timedelta(days=91 * quarter + days) for days in (-30, 30))
        ends = Counter(
            fact.end for fact in self._facts if earliest <= fact.end <= latest and fact.days >= QUARTER_DAYS[0]
        )
        return ends.most_common(1)[0][0] if ends else None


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
