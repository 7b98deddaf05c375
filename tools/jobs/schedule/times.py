"""The minute and hour of a schedule in words."""

import re
from typing import NamedTuple

from agent_kit.errors import InputError
from tools.jobs.schedule.cron import listed

_CLOCK = r"(?:\d{1,2}(?:[:.]\d\d)? ?[ap]m|\d{1,2}:\d\d|(?:12 )?(?:noon|midday|midnight))"
_TIMES = re.compile(rf"\b(?:(?:at )?({_CLOCK}(?: (?:and )?(?:at )?{_CLOCK})*)|at (\d{{1,2}}))\b")
_INTERVAL = re.compile(r"\bevery (?:(\d{1,4}) ?)?(minute|min|hour|hr|h)s?\b")
_WINDOW = re.compile(rf"\b(?:from |between )?({_CLOCK})(?: (?:to|until|and|through) | ?- ?)({_CLOCK})\b")
_PAST = re.compile(r"\bat (?::(\d\d)|(\d{1,2}) (?:minutes )?past(?: the hour)?)\b|\bon the hour\b")
_PART = re.compile(r"\b(?:in the |at )?(morning|afternoon|evening|night)(s)?\b")
_HOURS_OF = {"morning": range(1, 12), "afternoon": range(12, 19), "evening": range(16, 24), "night": range(19, 24)}
_SMALL_HOURS = range(6)  # on a named day's night they would fall on the next day, but every night has them
_SURELY_MORNING = 7  # 9:30 is read on the 24-hour clock, but whoever writes 4:30 may well mean the afternoon


class Times(NamedTuple):
    minute: str
    hour: str
    rest: str
    """The words that were not about the time of day."""
    repeats: bool = False


def take_times(text: str) -> Times:
    if interval := _INTERVAL.search(text):
        count, in_minutes = int(interval[1] or 1), interval[2].startswith("m")
        rest = _without(interval, text)
        if in_minutes and (count < 60 or count % 60):
            return _every_minutes(count, rest)
        return _every_hours(count // 60 if in_minutes else count, rest)
    if part := _PART.search(text):
        every_day = part[2] or text[: part.start()].endswith("every ")
        text = _without(part, text) + (" daily" if every_day else "")
    if not (found := _TIMES.search(text)):
        raise InputError("It gives no time of day.")
    clocks = re.findall(_CLOCK, found[1]) if found[1] else [found[2]]
    mixed = any(clock.endswith(("am", "pm")) for clock in clocks)
    rest, part_name = _without(found, text), part[1] if part else None
    times = {_read(clock, part_name, mixed) for clock in clocks}
    hours, minutes = {hour for hour, _ in times}, {minute for _, minute in times}
    if part_name:
        nightly = part_name == "night" and set(rest.split()) <= {"every", "daily"}
        if not hours <= {*_HOURS_OF[part_name], *(_SMALL_HOURS if nightly else ())}:
            raise InputError(f"The time and `{part_name}` do not clearly agree. Give the time with am or pm alone.")
    if len(hours) * len(minutes) != len(times):
        raise InputError("One cron line cannot hold those times, as their minutes differ. Register a job for each.")
    return Times(listed(minutes), listed(hours), rest)


def _every_minutes(count: int, text: str) -> Times:
    if not count or 60 % count:
        raise InputError(f"{count} minutes do not divide an hour evenly.")
    hour = "*"
    if window := _WINDOW.search(text):
        start, end = _window(window)
        if start[1] or end[1]:
            raise InputError("With an interval in minutes, the period must start and end on the hour.")
        hour, text = listed(list(range(start[0], end[0]))), _without(window, text)
    return Times("*" if count == 1 else f"*/{count}", hour, text, repeats=True)


def _every_hours(count: int, text: str) -> Times:
    if window := _WINDOW.search(text):
        start, end = _window(window)
        if count:
            hours = [hour for hour in range(start[0], 24, count) if (hour, start[1]) <= end]
            return Times(str(start[1]), listed(hours), _without(window, text), repeats=True)
    if not count or 24 % count:
        raise InputError(f"{count} hours do not divide a day evenly.")
    if count == 24:
        raise InputError("It gives no time of day. Say `every day at` a time.")
    minute = 0
    if past := _PAST.search(text):
        minute, text = int(past[1] or past[2] or 0), _without(past, text)
    return Times(str(minute), "*" if count == 1 else f"*/{count}", text, repeats=True)


def _window(window: re.Match[str]) -> tuple[tuple[int, int], tuple[int, int]]:
    start, end = _read(window[1]), _read(window[2])
    end = (24, 0) if end == (0, 0) else end
    if start >= end:
        raise InputError("The period must end after it starts, on the same day.")
    return start, end


def _read(clock: str, part: str | None = None, mixed: bool = False) -> tuple[int, int]:
    """The hour and minute. `mixed` says that another time beside it has an am or pm, which might be meant for both."""
    digits = "12am" if "midnight" in clock else "12pm" if clock.endswith(("noon", "midday")) else clock
    numbers = re.findall(r"\d+", digits)
    hour, minute = int(numbers[0]), int(numbers[1]) if len(numbers) > 1 else 0
    half = digits[-2:] if digits.endswith("m") else None
    if minute > 59 or hour > 23 or (half and not 1 <= hour <= 12):
        raise InputError(f"{clock} is not a time of day.")
    if half:
        hour = hour % 12 + (12 if half == "pm" else 0)
    elif 1 <= hour <= 12 and not digits.startswith("0"):
        if part:
            hour = hour % 12 + (0 if part == "morning" else 12)
        elif mixed or len(numbers) == 1 or hour < _SURELY_MORNING:
            raise InputError(f"{clock} could be am or pm.")
    return hour, minute


def _without(match: re.Match[str], text: str) -> str:
    return " ".join(f"{text[: match.start()]} {text[match.end() :]}".split())
