"""A task, as a suite stores it: one JSON object a line."""

from datetime import date
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

SUITE_FORMAT = 1


class SourceFact(BaseModel):
    """A reported figure that a reference answer was computed from."""

    company: str
    metric: str
    value: float
    unit: str
    start: date | None = None
    end: date
    accession: str


class Task(BaseModel):
    """A question and what a right answer is. Only `question` ever reaches an agent."""

    model_config = ConfigDict(frozen=True)

    format: int = SUITE_FORMAT
    id: str
    question: str = Field(min_length=1)
    reference: str = ""
    """The right answer as text, such as `$391,035 million` or `46.2%`. Its digits set the precision asked for."""
    expects: Literal["answer", "refusal"] = "answer"
    """`refusal` when the data cannot answer the question, so that declining is right."""
    kind: str = "general"
    company: str | None = None
    as_of: date | None = None
    expected_tools: tuple[str, ...] = ()
    """The calls that a direct solution makes, one entry a call."""
    sources: tuple[SourceFact, ...] = ()
    formula: str | None = None
