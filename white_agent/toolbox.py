"""The tools on offer, however they are reached."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any, Self

from pydantic import BaseModel, ValidationError


class Example(BaseModel):
    question: str
    arguments: dict[str, Any]


class Step(BaseModel):
    tool: str
    arguments: dict[str, Any]
    result: str
    failed: bool = False


class Walkthrough(BaseModel):
    """A question worked through to its answer."""

    question: str
    steps: list[Step]
    answer: str


class ToolHints(BaseModel):
    """What a tool may declare in its MCP `_meta`."""

    kind: str | None = None
    examples: list[Example] = []
    walkthroughs: list[Walkthrough] = []
    cues: dict[str, list[str]] = {}
    """For an optional argument, the words by which a question asks for it."""


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    schema: dict[str, Any]
    hints: ToolHints

    @classmethod
    def of(cls, name: str, description: str | None, schema: dict[str, Any], meta: dict[str, Any] | None) -> Self:
        try:
            hints = ToolHints.model_validate(meta or {})
        except ValidationError:
            hints = ToolHints()
        return cls(name, " ".join((description or "").split()), schema, hints)


@dataclass(frozen=True)
class Call:
    tool: str
    arguments: dict[str, Any]
    id: str = field(default="", compare=False)


@dataclass(frozen=True)
class Observation:
    call: Call
    text: str
    failed: bool = False


@dataclass(frozen=True)
class Toolbox:
    tools: list[ToolSpec] = field(default_factory=list)
    instructions: str = ""
    send: Callable[[Call], Awaitable[Observation]] | None = None

    def kind_of(self, name: str) -> str | None:
        return next((tool.hints.kind for tool in self.tools if tool.name == name), None)

    async def call(self, call: Call) -> Observation:
        """A failure is an observation too, so that the model can try something else."""
        if self.send is None or all(tool.name != call.tool for tool in self.tools):
            return Observation(call, f"There is no tool named {call.tool}.", failed=True)
        return await self.send(call)
