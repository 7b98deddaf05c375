"""The agents under assessment, as green calls them."""

from dataclasses import dataclass, field
from typing import Any, Protocol

from agent_kit.errors import ServiceError


@dataclass(frozen=True)
class Reply:
    text: str
    self_reported: dict[str, Any] = field(default_factory=dict)


class AgentFailure(Exception):
    """The agent got the question and delivered no answer. That counts against it."""

    def __init__(self, cause: str, detail: str) -> None:
        super().__init__(detail)
        self.cause = cause


class AgentDownError(ServiceError):
    """The agent cannot be reached, so the run cannot go on."""


class Participant(Protocol):
    async def ask(self, question: str, tool_url: str | None) -> Reply:
        """One question in a new conversation. Raises `AgentFailure` or `AgentDownError`."""

    async def aclose(self) -> None: ...
