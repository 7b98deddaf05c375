"""What is known of the person who asks, such as a portfolio. It travels as request metadata, never in a prompt."""

from typing import Any

USER_CONTEXT_KEY = "user_context"
"""In an A2A request's metadata, and in the `_meta` of an MCP tool call."""
MAX_USER_CONTEXT_DEPTH = 16

UserContext = dict[str, Any]
