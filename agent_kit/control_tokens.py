"""Keeps a chat template's control tokens as text when a message quotes them.

Local servers render the template to one string and then tokenize it, so `<|im_end|>` in a filing or an answer would
end the turn and could begin another in the system's name.
"""

import re
from typing import Any

from agent_kit.model_client import Message

_CONTROL = re.compile(
    r"<(?=[|\uff5c][^\s<>]{1,60}>|\w{1,30}\|>"
    r"|/?(?:s|bos|eos|(?:start|end)_of_\w{1,12}|tool_call|tool_response|think|<SYS>)>)"
    r"|\[(?=/?(?:INST|SYSTEM_PROMPT|TOOL_CALLS|TOOL_RESULTS|AVAILABLE_TOOLS)\])"
)
_MODELS_OWN = re.compile(r"</?(?:think|tool_call)>")


def as_text(message: Message) -> Message:
    """The message with a zero-width space inside each control token, which no tokenizer then takes for one."""
    is_own = message.get("role") in ("system", "assistant")

    def split(match: re.Match[str]) -> str:
        return match[0] if is_own and _MODELS_OWN.match(match.string, match.start()) else f"{match[0]}\u200b"

    def clean(value: Any, depth: int) -> Any:
        if isinstance(value, str):
            return _CONTROL.sub(split, value)
        if isinstance(value, list) and depth:
            return [clean(item, depth - 1) for item in value]
        if isinstance(value, dict) and depth:
            return {name: clean(item, depth - 1) for name, item in value.items()}
        return value

    return {name: clean(value, 3) for name, value in message.items()}
