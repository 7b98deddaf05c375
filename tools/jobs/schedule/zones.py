"""Time zones, by the names that people use."""

import functools
import re
import time
import zoneinfo

from agent_kit.errors import InputError

# CST, IST, BST and MST are missing on purpose: each stands for several zones.
_ALIASES = {
    "UTC": "utc, gmt",
    "America/New_York": "et, est, edt, eastern, us eastern, eastern standard, eastern daylight, nyc",
    "America/Chicago": "ct, cdt, central, us central, central daylight",
    "America/Denver": "mt, mdt, mountain, us mountain",
    "America/Los_Angeles": "pt, pst, pdt, pacific, us pacific, pacific standard, pacific daylight, san francisco",
    "Europe/London": "uk",
    "Europe/Berlin": "cet, cest, central european, frankfurt",
    "Asia/Kolkata": "india, mumbai, delhi",
    "Asia/Shanghai": "china, beijing",
    "Asia/Hong_Kong": "hkt",
    "Asia/Singapore": "sgt",
    "Asia/Tokyo": "jst, japan",
    "Asia/Seoul": "kst, korea, korean, korea standard",
    "Australia/Sydney": "aedt",
}
_REGIONS = ("Africa/", "America/", "Asia/", "Atlantic/", "Australia/", "Europe/", "Indian/", "Pacific/")
_NOT_CITIES = {"christmas", "easter", "wake", "midway", "center", "north", "south", "west", "act", "victoria"}
_HINT = "Name it like America/New_York, London time or UTC."


def find_zone(name: str) -> str:
    zone, rest = take_zone(name.lower())
    if zone is None or rest.strip():
        raise InputError(f"The time zone {name[:60]!r} is unknown, or could mean several. {_HINT}")
    return zone


def take_zone(text: str) -> tuple[str | None, str]:
    """The zone that the lower-case `text` names, and the text without it."""
    words = list(re.finditer(r"[^\s,()]+", text))
    for length in (3, 2, 1):
        for first, last in zip(words, words[length - 1 :], strict=False):
            if zone := _names().get(text[first.start() : last.end()]):
                before = re.sub(r"(\bin |\()+$", "", text[: first.start()])
                after = re.sub(r"^( time\b)?( ?zone\b)?\)?", "", text[last.end() :])
                return zone, f"{before} {after}"
    return None, text


def default_zone(setting: str | None) -> str:
    """`JOB_TIME_ZONE`, else this machine's."""
    import tzlocal

    try:
        if setting:
            return find_zone(setting)
    except InputError as error:
        raise InputError(f"JOB_TIME_ZONE is not valid. {error}") from None
    try:
        name = tzlocal.get_localzone_name()
    except (LookupError, ValueError, OSError):
        name = None
    if zone := _names().get((name or "").lower()):
        return zone
    if time.timezone == time.altzone == 0:
        return "UTC"
    raise InputError(f"This machine's time zone has no name. Set JOB_TIME_ZONE, or give the job a zone. {_HINT}")


@functools.cache
def _names() -> dict[str, str]:
    zones = [zone for zone in zoneinfo.available_timezones() if zone.startswith((*_REGIONS, "US/", "Canada/", "Etc/"))]
    cities: dict[str, set[str]] = {}
    for zone in zones:
        if zone.startswith(_REGIONS):
            cities.setdefault(zone.rpartition("/")[2].replace("_", " ").lower(), set()).add(zone)
    names = {city: min(found) for city, found in cities.items() if len(found) == 1 and city not in _NOT_CITIES}
    names |= {zone.lower(): zone for zone in zones if not zone.startswith("Etc/GMT")}
    for hours in (*range(-12, 0), *range(1, 15)):
        spellings = (f"{hours:+d}", f"{hours:+03d}", f"{hours:+d}:00", f"{hours:+03d}:00")
        names |= {base + offset: f"Etc/GMT{-hours:+d}" for base in ("utc", "gmt") for offset in spellings}
        names[f"etc/gmt{-hours:+d}"] = f"Etc/GMT{-hours:+d}"  # the database's signs are the reverse of everyone's
    names |= {alias: zone for zone, aliases in _ALIASES.items() for alias in aliases.split(", ")}
    return names | {"etc/utc": "UTC", "istanbul": "Europe/Istanbul"}
