"""Finding the answer among the places where agents put one."""

import contextlib
import json
from collections.abc import Iterable
from decimal import Decimal

from a2a.helpers import get_data_parts, get_text_parts
from a2a.types import Part

from green_agent.participants.a2a_client import Exchange

_KEYS = ("final_answer", "answer", "response")
_UNIT_KEYS = ("scale", "unit", "units")
_OPENING, _CLOSING = "<FINAL_ANSWER>", "</FINAL_ANSWER>"


def answer_in_exchange(exchange: Exchange) -> str:
    """Tags anywhere come first, then artifacts, the last status or message, and the task's history."""
    artifacts = list(exchange.artifacts.values())
    named = [artifact for artifact in artifacts if "answer" in artifact.name.lower()]
    places = [
        [artifact.parts for artifact in named],
        [artifact.parts for artifact in artifacts],
        [exchange.message.parts],
        [exchange.last_said.parts],
    ]
    texts = ["\n".join(filter(None, map(_answer_in_parts, place))) for place in places]
    tagged = next(filter(None, map(_tagged, texts[:3])), None)
    if answer := tagged or next(filter(None, texts), ""):
        return _tagged(answer) or answer
    data = get_data_parts([part for place in places[1:3] for parts in place for part in parts])
    return json.dumps(data[-1], ensure_ascii=False) if data else ""


def answer_in_text(text: str) -> str:
    """What is inside the last FINAL_ANSWER tags, or else all of the text."""
    return _tagged(text) or text


def answer_in_data(data: object) -> str | None:
    """A bare number keeps the unit that stands beside it."""
    text = _keyed(data)
    if isinstance(data, dict) and text and _is_number(text):
        return " ".join([text, *(unit for key in _UNIT_KEYS if isinstance(unit := data.get(key), str))])
    return text


def _keyed(data: object) -> str | None:
    if isinstance(data, dict):
        for key in _KEYS:
            value = data.get(key)
            if isinstance(value, float):  # A2A turns every number into one
                return format(Decimal(repr(value)).normalize(), "f")
            if value is not None and value != "":
                return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return None


def _is_number(text: str) -> bool:
    return text.lstrip("-$").replace(".", "").replace(",", "").isdecimal()


def _answer_in_parts(parts: Iterable[Part]) -> str:
    parts = list(parts)
    text = "".join(get_text_parts(parts)).strip()
    data = get_data_parts(parts)
    if text.startswith("{"):
        with contextlib.suppress(ValueError, RecursionError):
            text = answer_in_data(json.loads(text)) or text
    last = next(filter(_keyed, reversed(data)), None)
    if _OPENING in text or (_is_number(_keyed(last) or "") and any(map(str.isdecimal, text))):  # the text has the unit
        return text
    return answer_in_data(last) or text


def _tagged(text: str) -> str | None:
    before, closed, _ = text.rpartition(_CLOSING)
    _, opened, answer = (before if closed else text).rpartition(_OPENING)
    return answer.strip() if opened else None
