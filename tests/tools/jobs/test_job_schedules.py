import calendar
import contextlib
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_kit.errors import InputError
from tools.jobs.schedule.cron import Schedule
from tools.jobs.schedule.words import read_schedule

UNDERSTOOD = {
    "every day at 9am": "0 9 * * *",
    "Daily at 5:30 P.M.": "30 17 * * *",
    "at 09:05 each day": "5 9 * * *",
    "every day at 12am": "0 0 * * *",
    "everyday at 12 pm": "0 12 * * *",
    "every day at noon and midnight": "0 0,12 * * *",
    "every day at 9am, 1pm and 5pm": "0 9,13,17 * * *",
    "every day at 17": "0 17 * * *",
    "every morning at 8": "0 8 * * *",
    "every evening at six o'clock": "0 18 * * *",
    "nightly at 2am": "0 2 * * *",
    "every night at midnight": "0 0 * * *",
    "every weekday at 9:30": "30 9 * * 1-5",
    "weekday mornings at 7.15am": "15 7 * * 1-5",
    "Mon\u2013Fri 8am": "0 8 * * 1-5",
    "every day from Monday to Thursday at 4 in the afternoon": "0 16 * * 1-4",
    "weekends at 10am": "0 10 * * 0,6",
    "every Sunday at 6pm": "0 18 * * 0",
    "Sundays at 6pm": "0 18 * * 0",
    "every Friday through Monday at 7am": "0 7 * * 0,1,5,6",
    "every Mon/Wed/Fri at 7am": "0 7 * * 1,3,5",
    "weekly on Tues & Thurs at 14:00": "0 14 * * 2,4",
    "every Saturday night at 9": "0 21 * * 6",
    "monthly on the 1st and 15th at 8am": "0 8 1,15 * *",
    "the first day of each month at 8am": "0 8 1 * *",
    "last day of the month at 6pm": "0 18 L * *",
    "the first Monday of every month at 9am": "0 9 * * 1#1",
    "the last Friday of every month at 9am": "0 9 * * 5L",
    "first day of every quarter at 9am": "0 9 1 1,4,7,10 *",
    "quarterly on the last day at 9am": "0 9 L 3,6,9,12 *",
    "every year on April 6th at 9am": "0 9 6 4 *",
    "at the start of each month at 9am": "0 9 1 * *",
    "at the end of every quarter at 5pm": "0 17 L 3,6,9,12 *",
    "every month-end at 5pm": "0 17 L * *",
    "monthly on the fifteenth at 18h30": "30 18 15 * *",
    "every week day @ 8am my time": "0 8 * * 1-5",
    "twice a day at 9 am and 5 pm": "0 9,17 * * *",
    "every morning at half past eight": "30 8 * * *",
    "hourly": "0 * * * *",
    "every hour at :15": "15 * * * *",
    "every four hours": "0 */4 * * *",
    "every 120 minutes": "0 */2 * * *",
    "every half hour on weekdays": "*/30 * * * 1-5",
    "every 15 min between 9am and 5pm": "*/15 9-16 * * *",
    "every 2 hours from 9:30am to 4pm, Monday to Friday": "30 9,11,13,15 * * 1-5",
    "*/5 * * * *": "*/5 * * * *",
    "0 9 * jan-mar mon-fri": "0 9 * JAN-MAR MON-FRI",
}
REFUSED = {
    "": "no time of day",
    "whenever you like": "no time of day",
    "every morning": "no time of day",
    "every Monday": "no time of day",
    "every 24 hours": "no time of day",
    "every day at 9": "am or pm",
    "every day at 4:30": "am or pm",
    "every day at 7:30 and 9:30pm": "am or pm",
    "every day at 25:00": "not a time",
    "every day at 13pm": "not a time",
    "every morning at 9pm": "agree",
    "every Friday night at midnight": "agree",
    "every day at 9am and 5:30pm": "minutes differ",
    "every Monday at 9am and Friday at 5pm": "not understood",
    "every day at 9am except Sunday": "not understood",
    "every day at 9am from Monday": "not understood",
    "every day at 9am for two weeks": "not understood",
    "every day between 9am and 5pm": "not understood",
    "every second Monday at 9am": "not understood",
    "every day at 9am Narnia time": "not understood",
    "every day at 9am London time or Tokyo time": "not understood",
    "twice a day at 9am": "not understood",
    "at the end of every week at 5pm": "not understood",
    "every day at half past 4": "am or pm",
    "tomorrow at 9am": "not understood",
    "every weekday, Monday to Thursday, at 9am": "overlap",
    "Monday at 9am": "repeats",
    "at 9am": "repeats",
    "weekly at 9am": "which day",
    "monthly on the 31st at 9am": "Not every month",
    "every other Friday at 9am": "cannot count",
    "every 3 days at 9am": "cannot count",
    "every second day of the month at 9am": "cannot count",
    "every trading day at 9am": "Holidays",
    "every day at market close": "hours are not known",
    "every day at 9am IST": "several time zones",
    "every 7 minutes": "evenly",
    "every 0 hours": "evenly",
    "every 5 hours": "evenly",
    "every 15 minutes from 9:30am to 4pm": "on the hour",
    "every hour from 10pm to 2am": "same day",
    "every minute": "at most every 5 minutes",
    "0,59 * * * *": "at most every 5 minutes",
    "0 0 9 * * 1": "five fields",
    "60 9 * * *": "minute",
    "0 9 * * 8": "weekday",
    "5/15 * * * *": "minute",
    "0 9 13 * 5": "either or both",
    "0 9 30 2 *": "no date that exists",
    "every day at 9am " * 20: "over 200 characters",
}


def read(text, zone=None):
    return read_schedule(text, zone, lambda: "Europe/Paris")


def runs(cron, zone, after, count):
    schedule, moment, found = Schedule(cron, zone), datetime.fromisoformat(after), []
    for _ in range(count):
        found.append(schedule.show(moment := schedule.next_run(moment)))
    return found


@pytest.mark.parametrize(("text", "cron"), UNDERSTOOD.items())
def test_words_become_a_cron_line_that_reads_back_as_itself(text, cron):
    assert read(text) == read(cron) == Schedule(cron, "Europe/Paris")


@pytest.mark.parametrize(("text", "reason"), REFUSED.items())
def test_what_is_unclear_or_beyond_cron_is_refused(text, reason):
    with pytest.raises(InputError, match=reason):
        read(text)


@pytest.mark.parametrize(
    ("words", "zone"),
    [
        ("New York time", "America/New_York"),
        ("(Eastern Standard Time)", "America/New_York"),
        ("PT.", "America/Los_Angeles"),
        ("in Hong Kong", "Asia/Hong_Kong"),
        ("Central European Time", "Europe/Berlin"),
        ("America/Argentina/Buenos_Aires", "America/Argentina/Buenos_Aires"),
        ("KST", "Asia/Seoul"),
        ("GMT", "UTC"),
        ("UTC+8", "Etc/GMT-8"),
    ],
)
def test_a_zone_is_read_from_the_words_or_given_apart(words, zone):
    expected = Schedule("0 9 * * *", zone)
    assert read(f"every day at 9am {words}") == read(f"0 9 * * * {words}") == read("daily at 9am", zone) == expected


def test_zones_that_are_unknown_or_disagree_are_refused():
    for zone in ("Mars/Olympus", "../../zone", "CST", "UTC+5:30"):
        with pytest.raises(InputError, match="unknown"):
            read("daily at 9am", zone)
    with pytest.raises(InputError, match="Give one of them"):
        read("daily at 9am Tokyo time", "UTC")


@pytest.mark.parametrize(("number", "name"), list(enumerate(["Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"])))
def test_weekdays_are_numbered_as_in_cron(number, name):
    assert {run[:3] for run in runs(f"0 9 * * {number}", "UTC", "2025-01-01T00:00Z", 2)} == {name}


def test_the_ends_of_months_and_weeks():
    after = "2024-02-01T00:00Z"
    assert runs("0 9 L * *", "UTC", after, 2) == ["Thu 2024-02-29 09:00 UTC", "Sun 2024-03-31 09:00 UTC"]
    assert runs("0 9 * * 5L", "UTC", after, 2) == ["Fri 2024-02-23 09:00 UTC", "Fri 2024-03-29 09:00 UTC"]
    assert runs("0 9 * * 0#1", "UTC", after, 2) == ["Sun 2024-02-04 09:00 UTC", "Sun 2024-03-03 09:00 UTC"]
    assert runs("0 9 29 2 *", "UTC", after, 2)[1] == "Tue 2028-02-29 09:00 UTC"
    assert [run[:3] for run in runs("0 9 * * FRI-SUN", "UTC", after, 4)] == ["Fri", "Sat", "Sun", "Fri"]


def test_a_skipped_time_runs_later_and_a_repeated_one_runs_once():
    spring = ["Sat 2025-03-08 02:30 EST", "Sun 2025-03-09 03:30 EDT", "Mon 2025-03-10 02:30 EDT"]
    assert runs("30 2 * * *", "America/New_York", "2025-03-08T00:00Z", 3) == spring
    assert runs("30 2 * * *", "America/New_York", "2025-03-09T03:10-04:00", 1) == spring[1:2]
    autumn = ["Sun 2025-11-02 01:30 EDT", "Mon 2025-11-03 01:30 EST"]
    assert runs("30 1 * * *", "America/New_York", "2025-11-02T00:00Z", 2) == autumn
    assert runs("30 1 * * *", "America/New_York", "2025-11-02T01:10-05:00", 1) == autumn[1:]


@given(
    minutes=st.sets(st.integers(0, 59), min_size=1, max_size=3),
    hours=st.sets(st.integers(0, 3) | st.integers(0, 23), min_size=1, max_size=3),
    weekdays=st.sets(st.integers(0, 7), min_size=1),
    zone=st.sampled_from(["America/New_York", "Europe/London", "Australia/Lord_Howe", "America/Santiago"]),
    change=st.sampled_from(["03-09", "03-30", "04-06", "09-07", "10-05", "10-26", "11-02"]),
    offset=st.integers(-1500, 1500),
)
def test_the_next_run_is_the_one_that_a_search_of_the_calendar_finds(minutes, hours, weekdays, zone, change, offset):
    after = datetime.fromisoformat(f"2025-{change}T00:00Z") + timedelta(minutes=offset)
    days = [after.date() + timedelta(days=step) for step in range(-2, 10)]
    moments = [
        datetime.combine(day, time(hour, minute), ZoneInfo(zone)).astimezone(UTC)
        for day in days
        for hour in hours
        for minute in minutes
        if {day.isoweekday(), day.isoweekday() % 7} & weekdays
    ]
    fields = [",".join(map(str, each)) for each in (minutes, hours, "*", "*", weekdays)]
    assert Schedule(" ".join(fields), zone).next_run(after) == min(each for each in moments if each > after)


@given(st.times(), st.dates(date(2025, 1, 1), date(2025, 1, 7)), st.sampled_from(["%H:%M", "%I:%M %p", "%-I.%M%p"]))
def test_any_weekday_and_time_in_words_runs_then(clock, day, style):
    schedule = read(f"every {calendar.day_name[day.weekday()]} at {clock:{style}}")
    run = schedule.local(schedule.next_run(datetime(2025, 6, 1, tzinfo=UTC)))
    assert (run.weekday(), run.hour, run.minute) == (day.weekday(), clock.hour, clock.minute)


@given(st.lists(st.sampled_from(" ".join([*UNDERSTOOD, *REFUSED]).split()) | st.text(max_size=3), max_size=8))
def test_any_words_give_a_schedule_that_runs_or_a_refusal(words):
    with contextlib.suppress(InputError):
        now = datetime(2025, 6, 1, tzinfo=UTC)
        assert read(" ".join(words)).next_run(now) > now
