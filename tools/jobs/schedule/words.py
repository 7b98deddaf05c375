"""A schedule in words, or as a cron line. Every word must be understood."""

import re
import unicodedata
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

from agent_kit.errors import InputError
from tools.jobs.schedule.cron import Schedule
from tools.jobs.schedule.days import read_days
from tools.jobs.schedule.times import take_times
from tools.jobs.schedule.zones import find_zone, take_zone

MAX_CHARACTERS = 200
SHORTEST_GAP_MINUTES = 5
_EXAMPLES = (
    "Write it like `every weekday at 9:30am New York time`, `the 1st of every month at 18:00` or `every 2 hours`, "
    "or as a cron line. If the user's meaning is unclear, ask."
)
_CRON = re.compile(r"([\d*][\d*,/-]* ){2}[\d*l][\d*,/-]* [\w*,/-]+ [\w*,/#-]+")
_NUMBERS = "one two three four five six seven eight nine ten eleven twelve"
_SPELLINGS = {
    r"[\u2010-\u2015]": "-",
    r"(?<![a-z])([ap])\.m\b\.?": r"\1m",
    r"[,;()]|\.(?!\d)|!| o['\u2019]?clock\b": " ",
    r"&": " and ",
    r"(?<=.)@": " at ",
    r"\b(\d\d?)h(\d\d)\b": r"\1:\2",
    r"(?<=[a-z])/(?=[a-z])": " and ",
    r"\s+": " ",
    r"\beach\b": "every",
    r"\b(in )?(my|local) (local )?time( ?zone)?\b|\b(please|sharp)\b": "",
    r"\bweek[- ](?=days?\b|ends?\b)": "week",
    r"\b(start|beginning) of\b": "first day of",
    r"\bend of\b": "last day of",
    r"\b(every )?(month|quarter)[- ]end\b": r"last day of every \2",
    r"\btwice (a day|per day|daily)(?= at \S+( [ap]m)? and \S)": "daily",
    r"\beveryday\b": "daily",
    r"\bnightly\b": "every night",
    r"\bannually\b": "yearly",
    r"\b(every half (an )?hour|half[- ]hourly)\b": "every 30 minutes",
    r"\b(hourly|once (an|per) hour)\b": "every hour",
    **{rf"\b{word}\b": str(number) for number, word in enumerate(_NUMBERS.split(), 1)},
    r"\bfifteen\b": "15",
    r"(?<=every )twenty\b": "20",
    r"(?<=every )thirty\b": "30",
    r"\bhalf past (\d\d?)": r"\1:30",
    **{rf"\b{word}\b": f"{day}th" for word, day in {"fifth": 5, "tenth": 10, "fifteenth": 15, "twentieth": 20}.items()},
}
_BEYOND_CRON = {
    r"\*|^@": "A cron line has five fields: minute, hour, day, month and weekday.",
    r"\b(trading|business|working|market) ?days?\b|\bholidays?\b": "Holidays are not known. Say `weekday`.",
    r"\b(market|bell)\b": "Markets' hours are not known. Give the time and its zone.",
    r"\bevery (other|\d+ (day|week|month)s|(second|third|\d(nd|rd|th)) day)\b|\b(bi-?weekly|fortnight(ly)?)\b": (
        "A cron line cannot count days, weeks or months from a start. Name weekdays, or days of the month."
    ),
    r"\b(cst|ist|bst|mst)\b": "That abbreviation stands for several time zones. Name a city.",
}


def read_schedule(text: str, time_zone: str | None, default_zone: Callable[[], str]) -> Schedule:
    """The zone is the one in `text` or `time_zone`, which must agree, and otherwise the default."""
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"The schedule is over {MAX_CHARACTERS} characters. {_EXAMPLES}")
    named, rest = take_zone(" ".join(unicodedata.normalize("NFKC", text).lower().split()).rstrip("."))
    given = find_zone(time_zone) if time_zone else None
    if named and given and named != given:
        raise InputError(f"The schedule is in {named}, but the time zone given is {given}. Give one of them.")
    rest = " ".join(rest.split())
    try:
        schedule = Schedule(rest.upper() if _CRON.fullmatch(rest) else _as_cron(rest), "UTC")
        schedule.next_run(datetime.now(UTC))
    except InputError as error:
        raise InputError(f"Cannot use that schedule. {error} {_EXAMPLES}") from None
    if schedule.shortest_gap() < timedelta(minutes=SHORTEST_GAP_MINUTES):
        raise InputError(f"A job may run at most every {SHORTEST_GAP_MINUTES} minutes.")
    return Schedule(schedule.cron, named or given or default_zone())


def _as_cron(text: str) -> str:
    for spelling, usual in _SPELLINGS.items():
        text = re.sub(spelling, usual, text)
    for pattern, reason in _BEYOND_CRON.items():
        if re.search(pattern, text):
            raise InputError(reason)
    times = take_times(" ".join(text.split()))
    return f"{times.minute} {times.hour} {read_days(times.rest, times.repeats)}"
