"""A task's rubric: what an answer in words must say, and must not contradict."""

import ast
import json
import re
import warnings
from collections.abc import Mapping
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from agent_kit.errors import first_problem

_MAX_CRITERIA = 200
_MAX_CHARACTERS = 200_000
_BULLET = re.compile(r"\A(?:[-*•]|\d{1,3}[.)])\s+")
_LOOKS_STRUCTURED = re.compile(r"""\{|\[\s*(?:[{\["'\]]|\Z)""")
_OPERATORS = {"finance_agent_v2_operator": "correctness"}


class Criterion(BaseModel):
    model_config = ConfigDict(frozen=True)

    text: str = Field(min_length=1)
    kind: Literal["correctness", "contradiction"] = "correctness"
    """An answer must say a `correctness` text. It must not contradict a `contradiction` text, and earns no credit."""
    weight: float = Field(1, ge=0, allow_inf_nan=False)
    must_pass: bool = False
    """Failing it makes the partial credit zero."""


def parse_rubric(raw: object) -> tuple[Criterion, ...]:
    """Vals v1, Vals v2, points per line or Tieout's own form, as a list, JSON or a Python literal.

    Other text is one criterion a line. A rubric that cannot be read raises ValueError with the cause.
    """
    items = _decode(raw) if isinstance(raw, str) else raw
    if items is None:
        return ()
    if isinstance(items, Mapping):
        items = [items]
    if not isinstance(items, list | tuple):
        raise ValueError("the rubric is not a list of criteria")
    if len(items) > _MAX_CRITERIA:
        raise ValueError(f"the rubric has more than {_MAX_CRITERIA} criteria")
    criteria = tuple(_criterion(item, number) for number, item in enumerate(items, 1))
    scored = [criterion.weight for criterion in criteria if criterion.kind == "correctness"]
    if scored and not any(scored):
        raise ValueError("every criterion of the rubric is worth 0 points")
    return criteria


def _decode(text: str) -> object:
    text = text.strip()
    if len(text) > _MAX_CHARACTERS:
        raise ValueError(f"the rubric is longer than {_MAX_CHARACTERS:,} characters")
    if not _LOOKS_STRUCTURED.match(text):
        return [_BULLET.sub("", line.strip()) for line in text.splitlines() if line.strip()]
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        try:
            with warnings.catch_warnings(action="ignore"):  # a stray backslash is only text
                return ast.literal_eval(text)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            raise ValueError("the rubric begins like a list, but is neither JSON nor a Python literal") from None


def _criterion(item: Any, number: int) -> Criterion:
    if isinstance(item, Criterion):
        return item
    if isinstance(item, str):
        item = {"text": item}
    if not isinstance(item, Mapping) or not isinstance(modifiers := item.get("modifiers") or {}, Mapping):
        raise ValueError(f"criterion {number} of the rubric is neither text nor an object of the known forms")
    fields = {str(name).lower(): value for name, value in {**item, **modifiers}.items() if value is not None}

    def first(*names: str, default: Any) -> Any:
        return next((fields[name] for name in names if name in fields), default)

    text = first("text", "criteria", "criterion", default="")
    kind = str(first("kind", "operator", default="correctness")).strip().lower()
    try:
        return Criterion.model_validate(
            {
                "text": str(text).strip() if isinstance(text, str | int | float) else text,
                "kind": _OPERATORS.get(kind, kind),
                "weight": first("weight", "points", "severity", default=1),
                "must_pass": first("must_pass", default=fields.get("category") == "must_pass"),
            }
        )
    except ValidationError as error:
        problem = first_problem(error)
        raise ValueError(f"criterion {number} of the rubric has a bad {problem.field}: {problem.message}") from None
