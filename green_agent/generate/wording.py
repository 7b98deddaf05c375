"""The words of generated tasks, which are kept in wording.toml."""

import tomllib
from pathlib import Path

from pydantic import BaseModel


class Ratio(BaseModel):
    name: str
    numerator: str
    denominator: str
    percent: bool = True


class Unanswerable(BaseModel):
    company: str | None = None
    question: str
    reason: str


class Wording(BaseModel):
    names: dict[str, str]
    metrics: dict[str, list[str]]
    ratios: list[Ratio]
    phrases: dict[str, list[str]]
    questions: dict[str, list[str]]
    hazards: dict[str, list[str]]
    undisclosed: list[Unanswerable]


WORDING = Wording.model_validate(tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8")))
