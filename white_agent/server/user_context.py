"""Checking the user's context, whichever way it came. What is in a portfolio is for the tools to judge."""

import json
from typing import Any

from agent_kit.errors import InputError
from agent_kit.user_context import MAX_USER_CONTEXT_DEPTH, UserContext, is_too_deep

MAX_BYTES = 128 * 1024


def checked_context(value: Any) -> UserContext | None:
    if value is None:
        return None
    if not isinstance(value, dict):
        raise InputError('user_context must be an object, such as {"portfolio": [{"symbol": "AAPL", "value": 5000}]}.')
    if is_too_deep(value):
        raise InputError(f"user_context is nested more than {MAX_USER_CONTEXT_DEPTH} deep.")
    try:
        size = len(json.dumps(value, allow_nan=False, ensure_ascii=False, separators=(",", ":")).encode())
    except ValueError:
        raise InputError("user_context holds a number that is not finite.") from None
    if size > MAX_BYTES:
        raise InputError(f"user_context is over the limit of {MAX_BYTES // 1024} KiB.")
    return value
