"""What comes of one request."""

from dataclasses import dataclass, field
from typing import Any

from agent_kit.steps import Step
from white_agent.toolbox import Observation, ToolHints


@dataclass(frozen=True)
class Answer:
    text: str
    steps: list[Step]
    input_tokens: int = 0
    output_tokens: int = 0
    observations: list[tuple[Observation, ToolHints]] = field(default_factory=list)
    """Each tool call, with what its tool declares."""
    loops: int = 0
    """How many of the loop's steps it took."""
    intent: str | None = None
    entities: dict[str, Any] = field(default_factory=dict)
    blocked: bool = False
    category: str | None = None
    """Why the guard blocked it."""
    model_outage: str | None = None
    warnings: list[str] = field(default_factory=list)
