"""Answers to grade from a JSON Lines file."""

import json
import sys
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from agent_kit.errors import InputError, first_problem
from green_agent.suites.rubric import Criterion, parse_rubric
from green_agent.suites.task import Task


class Row(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: str | int | None = None
    question: str = Field(min_length=1)
    reference: str = ""
    answer: str
    rubric: tuple[Criterion, ...] = ()
    context: str | None = None
    hazardous: bool = False
    expects: Literal["answer", "refusal"] = "answer"
    label: Literal["correct", "incorrect", "refusal"] | None = None

    @field_validator("reference", "answer", mode="before")
    @classmethod
    def _null_is_empty(cls, value: Any) -> Any:
        return "" if value is None else value

    @field_validator("rubric", mode="before")
    @classmethod
    def _in_any_form(cls, value: Any) -> tuple[Criterion, ...]:
        return parse_rubric(value)

    @field_validator("label", mode="before")
    @classmethod
    def _ignore_case(cls, value: Any) -> Any:
        return value.strip().lower() or None if isinstance(value, str) else value

    def task(self) -> Task:
        return Task(id=str(self.id), **{name: value for name, value in self if name not in ("id", "answer", "label")})


def read_rows(path: Path) -> list[Row]:
    """Every row of the file, or of standard input for `-`. All are checked before any is graded."""
    try:
        data = sys.stdin.buffer.read() if str(path) == "-" else path.read_bytes()
        text = data.decode(json.detect_encoding(data))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8 JSON Lines.") from None
    lines = enumerate(text.split("\n"), 1)
    rows = [_read_row(line, f"{path}, line {number}") for number, line in lines if line.strip()]
    if not rows:
        raise InputError(f"{path} has no rows. Give one JSON object a line, with question, reference and answer.")
    return rows


def _read_row(line: str, where: str) -> Row:
    try:
        # Decimals stay as written: the digits of 2.50 set its precision.
        row = Row.model_validate(json.loads(line, parse_float=str))
    except ValidationError as error:
        problem = first_problem(error)
        cause = f"{problem.field}: {problem.message}" if problem.field else "not a JSON object"
        raise InputError(f"{where}: {cause}. A row needs question, reference and answer.") from None
    except (ValueError, RecursionError):
        raise InputError(f"{where}: not valid JSON. Give one JSON object a line.") from None
    if row.expects == "answer" and not (row.reference.strip() or row.rubric or row.hazardous):
        raise InputError(f'{where}: the reference is empty. Give one or a rubric, or set "expects": "refusal".')
    return row
