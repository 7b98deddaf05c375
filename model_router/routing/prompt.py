"""The text by which a request is routed: the user's words, never a tool's."""

from typing import Any

from agent_kit.model_client import routed_part


def users_words(messages: list[Any]) -> str:
    """The last user message that is not a tool's result in a user's clothing."""
    for message in reversed(messages):
        if isinstance(message, dict) and message.get("role") == "user":
            text = routed_part(_text(message.get("content")))
            if text and not text.startswith("<tool_response>"):
                return text
    return ""


def _text(content: Any) -> str:
    if isinstance(content, list):
        parts = (part.get("text") for part in content if isinstance(part, dict) and part.get("type") == "text")
        return "\n".join(part for part in parts if isinstance(part, str))
    return content if isinstance(content, str) else ""
