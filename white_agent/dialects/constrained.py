"""For models without native tool calls: each reply is one JSON object, decoded under a schema."""

import json
from typing import Any

from agent_kit.model_client import Completion, Message
from agent_kit.templates import render_prompt
from white_agent.dialects import Action
from white_agent.toolbox import Call, Observation, Toolbox, ToolSpec


def _object(**properties: Any) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


_ANSWER = _object(answer={"type": "string"})


class ConstrainedDialect:
    def __init__(self, toolbox: Toolbox) -> None:
        self._toolbox = toolbox

    def opening(self) -> list[Message]:
        """Small models learn more from seeing the tools used than from reading about them."""
        prompt = render_prompt("white_agent", "system_constrained", toolbox=self._toolbox, signature=_signature)
        messages = [{"role": "system", "content": prompt}]
        names = {tool.name for tool in self._toolbox.tools}
        for walkthrough in (each for tool in self._toolbox.tools for each in tool.hints.walkthroughs):
            if all(step.tool in names for step in walkthrough.steps):
                steps = [Observation(Call(s.tool, s.arguments), s.result, s.failed) for s in walkthrough.steps]
                question = {"role": "user", "content": walkthrough.question}
                messages += [question, *self.call_messages(steps), self.answer_message(walkthrough.answer)]
        return messages

    def options(self, *, answer_only: bool) -> dict[str, Any]:
        calls = [_object(tool={"const": tool.name}, arguments=_closed(tool.schema)) for tool in self._toolbox.tools]
        return {"schema": _ANSWER if answer_only else {"anyOf": [*calls, _ANSWER]}}

    def parse(self, completion: Completion) -> Action:
        try:
            reply = json.loads(completion.text, strict=False)
        except (ValueError, RecursionError):
            return Action()  # cut off at the output limit
        match reply:
            case {"tool": str(tool), "arguments": dict(arguments)}:
                return Action([Call(tool, arguments)])
            case {"answer": answer}:
                return Action(answer=str(answer).strip())
        return Action()

    def answer_message(self, answer: str) -> Message:
        return _assistant({"answer": answer})

    def call_messages(self, observations: list[Observation]) -> list[Message]:
        messages = []
        for observation in observations:
            messages.append(_assistant({"tool": observation.call.tool, "arguments": observation.call.arguments}))
            messages.append({"role": "user", "content": render_prompt("white_agent", "result", result=observation)})
        return messages


def _assistant(reply: dict[str, Any]) -> Message:
    return {"role": "assistant", "content": json.dumps(reply, ensure_ascii=False)}


def _closed(schema: dict[str, Any]) -> dict[str, Any]:
    """A tool's schema, fit to be nested in another: no further properties, and its own references written out."""

    def inline(node: Any, depth: int) -> Any:
        if isinstance(node, list):
            return [inline(item, depth) for item in node]
        if not isinstance(node, dict):
            return node
        if isinstance(reference := node.get("$ref"), str):
            target = schema.get("$defs", {}).get(reference.rpartition("/")[2], {})
            return inline(target, depth + 1) if depth < 3 else {}
        return {key: inline(value, depth) for key, value in node.items() if key != "$defs"}

    return {"type": "object", "properties": {}, "additionalProperties": False, **inline(schema, 0)}


def _signature(tool: ToolSpec) -> str:
    """`name(a, b: x|y, c?)`, which takes far fewer tokens than the schema."""
    arguments = []
    for name, about in tool.schema.get("properties", {}).items():
        optional = "" if name in tool.schema.get("required", ()) else "?"
        choices = "|".join(map(str, about.get("enum", ()))) if isinstance(about, dict) else ""
        arguments.append(f"{name}{optional}: {choices}" if choices else f"{name}{optional}")
    return f"{tool.name}({', '.join(arguments)})"
