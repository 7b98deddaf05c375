"""What is known of the person who asks, such as a portfolio. It travels as request metadata, never in a prompt."""

from typing import Any

USER_CONTEXT_KEY = "user_context"
"""In an A2A request's metadata, and in the `_meta` of an MCP tool call."""
MAX_USER_CONTEXT_DEPTH = 16

UserContext = dict[str, Any]


def is_too_deep(context: UserContext) -> bool:
    level: list[Any] = [context]
    for _ in range(MAX_USER_CONTEXT_DEPTH):
        children = (each.values() if isinstance(each, dict) else each for each in level)
        level = [child for each in children for child in each if isinstance(child, dict | list)]
    return bool(level)
