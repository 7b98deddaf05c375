"""What a participant is given in one attempt, and what is learnt on the way to its answer."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar, Protocol

from agent_kit.steps import Step
from agent_kit.user_context import UserContext
from green_agent.participants.clock import Clock
from green_agent.participants.line import Line
from tools.grant import OpenGrant


@dataclass(slots=True)
class Usage:
    """As the agent reports it. None is unknown."""

    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None

    def add(self, input_tokens: object, output_tokens: object, cost: object) -> None:
        """Ignores whatever is not a plausible number."""
        if isinstance(input_tokens, int | float) and 0 <= input_tokens < 1e12:
            self.input_tokens = (self.input_tokens or 0) + int(input_tokens)
        if isinstance(output_tokens, int | float) and 0 <= output_tokens < 1e12:
            self.output_tokens = (self.output_tokens or 0) + int(output_tokens)
        if isinstance(cost, int | float) and 0 <= cost < 1e6:
            self.cost = (self.cost or 0) + cost


@dataclass(slots=True)
class Asking:
    turns: list[str]
    """Empty for a conversation whose questions are not known beforehand."""
    clock: Clock
    tools: OpenGrant | None = None
    tool_base: str | None = None
    """The URL under which `/mcp` and `/sse` serve `tools`, if the agent is to be told."""
    mcp_url: str | None = None
    """Another MCP server, of which the agent is told in place of `tools`."""
    on_step: Callable[[Step], None] | None = None
    """If given, the agent is asked to report each step as it happens."""
    user_context: UserContext = field(default_factory=dict)
    submitted: str | None = None
    """What the agent last gave to `submit_answer` in reply to the last turn."""
    usage: Usage = field(default_factory=Usage)
    self_reported: dict[str, Any] = field(default_factory=dict)


class Conversation(Protocol):
    async def say(self, question: str) -> str:
        """The agent's answer to one turn."""


class Dialect(Protocol):
    """One way of talking to an agent. Any error that it raises is the agent's."""

    fatal_statuses: ClassVar[frozenset[int]]
    """Besides the usual ones, the statuses of `check` that show that no question would be answered."""

    def converse(self, line: Line, asking: Asking) -> Conversation: ...

    async def check(self, line: Line) -> None:
        """Make a request that holds no task's question, and that works if the agent is up and lets us in."""
