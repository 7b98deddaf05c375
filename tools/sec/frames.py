"""Frames: one XBRL tag for one calendar period, across all companies."""

import json
from datetime import date
from typing import NamedTuple


class FrameRow(NamedTuple):
    company: str
    cik: int
    start: date | None
    end: date
    value: int | float
    accession: str


class Frame(NamedTuple):
    label: str
    rows: list[FrameRow]


def frame_url(taxonomy: str, tag: str, unit: str, period: str) -> str:
    return f"https://data.sec.gov/api/xbrl/frames/{taxonomy}/{tag}/{unit.replace('/', '-per-')}/{period}.json"


def parse_frame(body: bytes) -> Frame:
    reply = json.loads(body)
    rows = [
        FrameRow(
            row["entityName"],
            int(row["cik"]),
            date.fromisoformat(row["start"]) if "start" in row else None,
            date.fromisoformat(row["end"]),
            row["val"],
            row["accn"],
        )
        for row in reply["data"]
    ]
    return Frame(reply.get("label") or reply["tag"], rows)
