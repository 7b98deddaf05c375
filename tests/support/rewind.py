"""A snapshot as it would be if nothing had been filed, traded or published after a day."""

import functools
import json
from dataclasses import dataclass
from datetime import UTC, date, datetime

from tools.snapshot import Snapshot
from tools.snapshot.store import Reply


@dataclass(frozen=True)
class Rewound(Snapshot):
    day: date = date.max
    later_accessions: frozenset[str] = frozenset()
    """Without dashes. Their documents are gone."""

    def read(self, url, max_age=0):
        if self._is_later(url):
            return None
        reply = super().read(url)
        if reply is None or not (reply.body or b"").startswith(b"{"):
            return reply
        return Reply(_rewound(reply.body, self.day))

    def urls(self, prefix):
        return {url for url in super().urls(prefix) if not self._is_later(url)}

    def _is_later(self, url):
        return not self.later_accessions.isdisjoint(url.split("/"))


@functools.lru_cache(maxsize=64)
def _rewound(body, day):
    return json.dumps(without_later(json.loads(body), day.isoformat())).encode()


def without_later(value, last):
    """Any source's JSON, less its records that are dated after `last`."""
    if isinstance(value, list):
        return [without_later(item, last) for item in value if _day_of(item) <= last]
    if not isinstance(value, dict):
        return value
    if "filingDate" in value:  # the SEC's parallel arrays
        return _columns(value, [day <= last for day in value["filingDate"]])
    if "timestamp" in value and "indicators" in value:  # Yahoo's
        kept = [_day(moment) <= last for moment in value["timestamp"]]
        indicators = {name: [_columns(arrays[0], kept)] for name, arrays in value["indicators"].items()}
        value = {**value, **_columns({"timestamp": value["timestamp"]}, kept), "indicators": indicators}
    value = {key: without_later(item, last) for key, item in value.items() if _day_of(item) <= last}
    if "units" in value:  # an XBRL concept lists no unit that has no facts
        value["units"] = {unit: rows for unit, rows in value["units"].items() if rows}
    return {key: item for key, item in value.items() if not (isinstance(item, dict) and item.get("units") == {})}


def _columns(arrays, kept):
    return {name: [cell for cell, keep in zip(cells, kept, strict=True) if keep] for name, cells in arrays.items()}


def _day_of(record):
    if not isinstance(record, dict):
        return ""
    record = record.get("node", {}).get("asset", {}).get("contentAttributes") or record
    keys = ("filed", "filingFrom", "date", "epochGradeDate", "providerPublishTime", "publishTime", "page_age")
    return next((_day(record[key]) for key in keys if isinstance(record.get(key), str | int)), "")


def _day(moment):
    return moment[:10] if isinstance(moment, str) else datetime.fromtimestamp(moment, UTC).date().isoformat()
