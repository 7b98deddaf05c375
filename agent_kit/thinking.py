"""Separates a reply from the thinking that models such as Qwen3 write around it."""

import json
import re

_OPEN, _CLOSE = "<think>", "</think>"
_BLOCK = re.compile(rf"{_OPEN}.*?(?:{_CLOSE}|\Z)", re.DOTALL)


def without_thinking(reply: str) -> str:
    """The reply without its thinking blocks, even one that the chat template opened or that was never closed.

    A tag inside a JSON reply is a quotation, perhaps of an answer under judgement, and stays.
    """
    if _is_json(reply):
        return reply.strip()
    before, _, rest = reply.partition(_CLOSE)
    opened_at_start = _OPEN not in before or before.lstrip().startswith(_OPEN)
    if opened_at_start and _is_json(rest):
        return rest.strip()
    return _BLOCK.sub("", reply).rpartition(_CLOSE)[2].strip()


def _is_json(text: str) -> bool:
    try:
        return isinstance(json.loads(text), dict | list)
    except (ValueError, RecursionError):
        return False
