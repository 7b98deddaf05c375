"""Grades language with one structured call to a model."""

import json
from importlib.resources import files
from typing import TYPE_CHECKING, Literal

from pydantic import BaseModel, ValidationError

from agent_kit.errors import ServiceError, describe
from green_agent.judge.verdict import Verdict

if TYPE_CHECKING:
    from agent_kit.model_client import ModelClient

_ANSWER_BYTES = 6000
"""No token is shorter than a byte, so this much of any answer fits the default context."""


class _Reply(BaseModel):
    reason: str
    verdict: Literal["correct", "incorrect", "refusal"]


async def grade_language(model: "ModelClient", question: str, reference: str, answer: str) -> Verdict | None:
    """The model's verdict, or None if this answer alone defeats it.

    A failure is `unscored` only if the model also fails on the reference itself. Otherwise an answer could earn an
    exemption by tripping a content filter or derailing the reply.
    """
    try:
        return await _ask(model, question, reference, answer)
    except ServiceError:
        pass
    try:
        await _ask(model, question, reference, reference)
    except ServiceError as error:
        return Verdict(verdict="unscored", reason=f"The judge's model failed: {describe(error)}", step="model")
    try:
        return await _ask(model, question, reference, answer)
    except ServiceError:
        return None


async def _ask(model: "ModelClient", question: str, reference: str, answer: str) -> Verdict:
    fenced = f"Question: {_quote(question)}\nReference: {_quote(reference)}\nAnswer: {_clip(_quote(answer))}"
    instructions = files(__package__).joinpath("language.txt").read_text(encoding="utf-8")
    messages = [{"role": "system", "content": instructions}, {"role": "user", "content": fenced}]
    text = (await model.complete(messages, schema=_Reply.model_json_schema(), temperature=0)).text
    try:
        reply = _Reply.model_validate_json(text[text.find("{") : text.rfind("}") + 1])
    except ValidationError:
        raise ServiceError("its reply is not a verdict.") from None
    return Verdict(verdict=reply.verdict, reason=" ".join(reply.reason.split())[:300], step="model")


def _quote(text: str) -> str:
    """A JSON string in which neither a quotation mark nor a chat template's control token can end the text."""
    return json.dumps(text, ensure_ascii=False).replace("<", "\\u003c")


def _clip(quoted: str) -> str:
    """The start and the end, where answers commit themselves."""
    data, half = quoted.encode(errors="replace"), _ANSWER_BYTES // 2
    if len(data) > _ANSWER_BYTES:
        data = data[:half] + b" [...] " + data[-half:].lstrip(b'\\"')
    return data.decode(errors="ignore")
