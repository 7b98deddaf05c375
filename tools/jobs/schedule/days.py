"""The day, month and weekday of a schedule in words."""

import re

from agent_kit.errors import InputError
from tools.jobs.schedule.cron import MONTHS, WEEKDAYS, listed

_NAME = r"(?:sun|mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?)(?:days?)?"
_SPAN = rf"(?:({_NAME})(?:(?: ?- ?| (?:to|through|thru) )({_NAME}))?|week(day|end)s?)"
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?"
    r"|(?:nov|dec)(?:ember)?)"
)
_DATE = r"\d{1,2}(?:st|nd|rd|th)?"
_ORDINALS = {"first": "1st", "second": "2nd", "third": "3rd", "fourth": "4th"}
_ADVERBS = {"daily": "day", "weekly": "week", "monthly": "month", "quarterly": "quarter", "yearly": "year"}
_PERIOD = re.compile(
    r"\b(?:every|once a|once per|(?:of )?(?:the|a)(?= month| quarter)) (day|week|month|quarter|year)\b"
)
_FILLERS = {"every", "on", "the", "of", "at", "during"}
_DAYS_IN_EVERY_MONTH = 28


def read_days(text: str, repeats: bool) -> str:
    """Cron's last three fields, from all of `text`. `repeats` says that the time of day already implies a repeat."""
    text = " ".join(f"every {_ADVERBS[word]}" if word in _ADVERBS else word for word in text.split())
    text = re.sub(rf"\bfrom (?={_NAME} (to|through|thru) )", "", text)  # "from Monday" alone is a start, not a day
    periods = set(_PERIOD.findall(text))
    repeats = repeats or bool(periods or re.search(r"\bevery\b|days\b|ends\b|-|\b(to|through|thru)\b", text))
    words = [_ORDINALS.get(word, word) for word in _PERIOD.sub(" ", text).split() if word not in _FILLERS]
    rest = " ".join(words)
    if not rest:
        if periods - {"day"}:
            raise InputError(f"It does not say on which day of the {min(periods - {'day'})}.")
        fields = "* * *" if periods or "every" not in text else None
    elif periods <= {"day", "week"} and re.fullmatch(rf"{_SPAN}(?: (?:and )?{_SPAN})*", rest):
        fields = f"* * {_weekdays(rest)}"
    elif periods == {"month"}:
        fields = _monthly(rest)
    elif periods == {"quarter"}:
        fields = {"1st day": "1 1,4,7,10 *", "last day": "L 3,6,9,12 *"}.get(rest)
    else:
        fields = _yearly(rest) if periods <= {"year"} else None
    if fields is None:
        raise InputError(f"The words `{text[:80]}` were not understood.")
    if not repeats:
        raise InputError("It does not say that it repeats, and a job cannot run just once.")
    return fields


def _weekdays(text: str) -> str:
    spans: set[frozenset[int]] = set()
    for first, last, kind in re.findall(rf"\b{_SPAN}\b", text):
        if kind:
            spans.add(frozenset(range(1, 6) if kind == "day" else (6, 0)))
        else:
            start, end = WEEKDAYS.index(first[:3]), WEEKDAYS.index((last or first)[:3])
            if last and start == end:
                raise InputError(f"`{first} to {last}` could be one day or all seven.")
            spans.add(frozenset((start + step) % 7 for step in range((end - start) % 7 + 1)))
    days = {day for span in spans for day in span}
    if len(days) < sum(map(len, spans)):
        raise InputError("Its days overlap, so one part may be meant to narrow the other. Name each day once.")
    return "*" if len(days) == 7 else listed(days)


def _monthly(text: str) -> str | None:
    if text in ("last day", "last"):
        return "L * *"
    if nth := re.fullmatch(rf"(1st|2nd|3rd|4th|last) ({_NAME})", text):
        return f"* * {WEEKDAYS.index(nth[2][:3])}{'L' if nth[1] == 'last' else '#' + nth[1][0]}"
    if not re.fullmatch(rf"(?:days? )?{_DATE}(?: (?:and )?{_DATE})*(?: days?)?", text):
        return None
    if re.fullmatch(r"\d+ days?", text):  # "30 days of the month" is no date
        return None
    days = {int(day) for day in re.findall(r"\d+", text)}
    if max(days) > _DAYS_IN_EVERY_MONTH:
        raise InputError(f"Not every month has a day {max(days)}. Say `the last day of every month`.")
    return f"{listed(days)} * *"


def _yearly(text: str) -> str | None:
    if not (found := re.fullmatch(rf"{_DATE} ({_MONTH})|({_MONTH}) {_DATE}", text)):
        return None
    day = int(re.sub(r"\D", "", text))
    return f"{day} {MONTHS.index((found[1] or found[2])[:3]) + 1} *"
