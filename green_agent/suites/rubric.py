"""A task's rubric: what an answer in words must say, and must not contradict."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field


class Criterion(BaseModel):
    model_config = ConfigDict(frozen=True)

    text: str = Field(min_length=1)
    kind: Literal["correctness", "contradiction"] = "correctness"
    weight: float = Field(1, ge=0)
    must_pass: bool = False
