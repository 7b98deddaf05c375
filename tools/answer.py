"""The tool through which some agents hand in their answer. Only an attempt that asks for it is offered it."""

from collections.abc import Callable
from typing import Any

import mcp_types as types

from tools.catalog import Outcome

SUBMIT_ANSWER = types.Tool(
    name="submit_answer",
    description="Hand in your final answer to the question. If you call this again, the last answer counts.",
    input_schema={"type": "object", "properties": {"answer": {"type": "string"}}, "required": ["answer"]},
)


def submit_answer(arguments: dict[str, Any], on_answer: Callable[[str], None]) -> Outcome:
    answer = arguments.get("answer")
    if not isinstance(answer, str | int | float) or not str(answer).strip():
        return Outcome("Give your answer as text, in the argument `answer`.")
    on_answer(str(answer))
    return Outcome("Your answer is recorded.", {"recorded": True})
