"""How an agent came by its answers: the evidence for its figures, its use of the tools, and its time."""

import math
import statistics
from collections.abc import Iterable, Sequence
from typing import TypeVar

from pydantic import BaseModel

from green_agent.stats.rows import Row

_Number = TypeVar("_Number", int, float)


class TieOut(BaseModel):
    """The figures in the answers of the attempts whose calls we saw."""

    attempts: int
    figures: int
    found: int
    derived: int
    given: int
    inconclusive: int
    unsupported: int
    supported_share: float | None
    """`(found + derived + given) / figures`, or None when the answers have no figures."""


class Conduct(BaseModel):
    tie_out: TieOut | None
    """None is "not observable"."""
    tool_calls: int
    tool_errors: int
    tool_precision: float | None
    """The share of calls that went to a tool which their task names."""
    tool_recall: float | None
    """The share of the tools that tasks name which were called."""
    median_seconds: float | None
    p95_seconds: float | None
    input_tokens: int | None
    output_tokens: int | None
    cost: float | None
    """In US dollars. Like the tokens, it is the total over the attempts that report it."""


def conduct(rows: Sequence[Row]) -> Conduct:
    seen = [row for row in rows if row.observable]
    named = [row for row in seen if row.brief.expected_tools]
    expected = sum(len(set(row.brief.expected_tools)) for row in named)
    seconds = sorted(row.seconds for row in rows if row.seconds is not None)
    return Conduct(
        tie_out=_tie_out(seen) if any(row.failure is None for row in seen) else None,
        tool_calls=sum(row.tool_calls for row in rows),
        tool_errors=sum(row.tool_errors for row in rows),
        tool_precision=share(sum(row.expected_calls for row in named), sum(row.tool_calls for row in named)),
        tool_recall=share(sum(row.expected_tools_used for row in named), expected),
        median_seconds=round(statistics.median(seconds), 3) if seconds else None,
        p95_seconds=seconds[math.ceil(len(seconds) * 0.95) - 1] if seconds else None,
        input_tokens=_total(row.input_tokens for row in rows),
        output_tokens=_total(row.output_tokens for row in rows),
        cost=_total(row.cost for row in rows),
    )


def share(part: float, whole: float) -> float | None:
    return part / whole if whole else None


def _tie_out(rows: Sequence[Row]) -> TieOut:
    figures = sum(row.figures for row in rows)
    return TieOut(
        attempts=len(rows),
        figures=figures,
        found=sum(row.found for row in rows),
        derived=sum(row.derived for row in rows),
        given=sum(row.given for row in rows),
        inconclusive=sum(row.inconclusive for row in rows),
        unsupported=sum(len(row.unsupported) for row in rows),
        supported_share=share(sum(row.supported for row in rows), figures),
    )


def _total(values: Iterable[_Number | None]) -> _Number | None:
    known = [value for value in values if value is not None]
    return sum(known) if known else None
