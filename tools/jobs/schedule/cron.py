"""A cron line in a time zone."""

import itertools
import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from agent_kit.errors import InputError

WEEKDAYS = ("sun", "mon", "tue", "wed", "thu", "fri", "sat")
"""In cron's order. APScheduler counts from Monday, so it is only ever given names."""
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKS = {"#1": "1st", "#2": "2nd", "#3": "3rd", "#4": "4th", "l": "last"}
_ITEM = re.compile(r"(?:\*|([0-9]{1,2})(?:-([0-9]{1,2}))?)(?:/([0-9]{1,2}))?")
_LONGEST_WAIT = timedelta(days=9 * 366)  # 29 February can be eight years away
_LARGEST_CLOCK_CHANGE = timedelta(hours=2)


@dataclass(frozen=True)
class Schedule:
    cron: str
    time_zone: str

    def next_run(self, after: datetime) -> datetime:
        """The first run later than `after`, in UTC.

        A time that the clocks repeat runs at its first occurrence, and one that they skip runs that much later.
        APScheduler would do neither, so it is asked about the wall clock alone, as if that were UTC.
        """
        from apscheduler.triggers.cron import CronTrigger  # type: ignore[import-untyped]

        zone = ZoneInfo(self.time_zone)
        wall = after.astimezone(zone).replace(tzinfo=UTC, fold=0) - _LARGEST_CLOCK_CHANGE
        trigger = CronTrigger(**self._fields(), timezone=UTC, end_date=wall + _LONGEST_WAIT)
        runs: list[datetime] = []
        while wall := trigger.get_next_fire_time(None, wall + timedelta(seconds=1)):
            if (run := wall.replace(tzinfo=zone).astimezone(UTC)) > after:
                runs.append(run)
                if run.astimezone(zone).replace(tzinfo=UTC) == wall:  # a skipped time may land after the next one
                    return min(runs)
        raise InputError(f"The cron line `{self.cron}` names no date that exists.")

    def shortest_gap(self) -> timedelta:
        """Between two runs, if it ran every day."""
        minutes, hours = self._clock()
        times = [hour * 60 + minute for hour in hours for minute in minutes]
        return timedelta(minutes=min(later - one for one, later in itertools.pairwise([*times, times[0] + 24 * 60])))

    def local(self, moment: datetime) -> datetime:
        return moment.astimezone(ZoneInfo(self.time_zone))

    def show(self, moment: datetime) -> str:
        return f"{self.local(moment):%a %Y-%m-%d %H:%M %Z}"

    def _clock(self) -> tuple[list[int], list[int]]:
        minute, hour = self.cron.split()[:2]
        return _values(minute, "minute", 0, 59), _values(hour, "hour", 0, 23)

    def _fields(self) -> dict[str, Any]:
        day, month, weekday = self.cron.lower().split()[2:]
        if day != "*" and weekday != "*":
            raise InputError(
                "The cron line names both days of the month and weekdays, which may mean either or both. "
                "Register a job for each."
            )
        minutes, hours = self._clock()
        fields = {
            "minute": listed(minutes),
            "hour": listed(hours),
            "day": "last" if day == "l" else listed(_values(day, "day", 1, 31)),
            "month": listed(_values(_numbered(month, MONTHS, 1), "month", 1, 12)),
        }
        weekday = _numbered(re.sub(r"(?<!sun)-sun", "-7", weekday), WEEKDAYS, 0)
        if nth := re.fullmatch(r"([0-7])(#[1-4]|l)", weekday):
            return fields | {"day": f"{_WEEKS[nth[2]]} {WEEKDAYS[int(nth[1]) % 7]}"}
        return fields | {"day_of_week": ",".join(WEEKDAYS[each % 7] for each in _values(weekday, "weekday", 0, 7))}


def listed(values: list[int] | set[int]) -> str:
    """As a cron field, such as `1-5` or `9,17`."""
    ordered = sorted(values)
    unbroken = len(ordered) > 2 and ordered[-1] - ordered[0] == len(ordered) - 1
    return f"{ordered[0]}-{ordered[-1]}" if unbroken else ",".join(map(str, ordered))


def _numbered(field: str, names: tuple[str, ...], first: int) -> str:
    return re.sub(rf"\b({'|'.join(names)})\b", lambda name: str(names.index(name[0]) + first), field)


def _values(field: str, name: str, low: int, high: int) -> list[int]:
    values: set[int] = set()
    for item in field.split(","):
        if match := _ITEM.fullmatch(item):
            first, step = int(match[1] or low), int(match[3] or 1)
            last = int(match[2] or match[1] or high)
            open_ended = match[1] and match[3] and not match[2]  # as in 5/15, on which crons disagree
            if low <= first <= last <= high and 1 <= step <= high and not open_ended:
                values.update(range(first, last + 1, step))
                continue
        raise InputError(f"`{item}` is not valid as a cron line's {name}, which goes from {low} to {high}.")
    return sorted(values)
