"""Putting a streamed chat completion together again."""

from dataclasses import dataclass, field
from typing import Any


@dataclass
class _Call:
    id: str = ""
    name: str = ""
    arguments: list[str] = field(default_factory=list)


class Assembly:
    def __init__(self) -> None:
        self.finish_reason: str | None = None
        self._texts: list[str] = []
        self._calls: list[_Call] = []
        self._by_index: dict[int, _Call] = {}
        self._rest: dict[str, Any] = {}

    def add(self, chunk: dict[str, Any]) -> str:
        """Returns the text that the chunk adds."""
        self._rest |= {name: chunk[name] for name in ("model", "usage") if chunk.get(name)}
        choice = (chunk.get("choices") or [{}])[0]
        delta = choice.get("delta") or {}
        self.finish_reason = choice.get("finish_reason") or self.finish_reason
        for part in delta.get("tool_calls") or []:
            self._add_to_call(part)
        self._texts.append(text := "" + (delta.get("content") or ""))
        return text

    def reply(self) -> dict[str, Any]:
        """As it would have been without streaming."""
        calls = [
            {"id": call.id, "function": {"name": call.name, "arguments": "".join(call.arguments) or "{}"}}
            for call in self._calls
        ]
        message = {"content": "".join(self._texts), "tool_calls": calls}
        return self._rest | {"choices": [{"message": message, "finish_reason": self.finish_reason}]}

    def _add_to_call(self, part: dict[str, Any]) -> None:
        """Some servers give every call the same index, so a new id begins a new call too."""
        index, call_id, function = part.get("index") or 0, part.get("id"), part.get("function") or {}
        call = self._by_index.get(index)
        if call is None or (call_id and call.id not in ("", call_id)):
            self._calls.append(call := _Call())
            self._by_index[index] = call
        call.id = call_id or call.id
        call.name = function.get("name") or call.name
        call.arguments.append(function.get("arguments") or "")
