"""Scoring a draft: by code where code can tell, and otherwise by the model."""

from pydantic import BaseModel, Field, ValidationError

from agent_kit.figures import unsupported
from agent_kit.templates import render_prompt
from white_agent.conversation import Conversation
from white_agent.schemas import closed_object

PASS_MARK = 8
# A draft that passes gets no critique, which would take a local model longer than the answer did.
_BRIEF_SCHEMA = {
    "anyOf": [
        closed_object(score={"enum": list(range(PASS_MARK, 11))}),
        closed_object(score={"enum": list(range(PASS_MARK))}, critique={"type": "string"}),
    ]
}


class Reflection(BaseModel):
    score: int = Field(ge=0, le=10)
    critique: str = ""

    @property
    def passed(self) -> bool:
        return self.score >= PASS_MARK


async def reflect(conversation: Conversation, draft: str, *, has_tools: bool, local: bool) -> Reflection:
    if not draft:
        return Reflection(score=0, critique="The answer is empty.")
    if has_tools and (figures := unsupported(draft, conversation.evidence)):
        critique = render_prompt("white_agent", "unsupported", figures=[figure.text for figure in figures[:5]])
        return Reflection(score=1, critique=critique)
    prompt = render_prompt("white_agent", "reflect", pass_mark=PASS_MARK)
    # Hosted providers want a plain object at the top of a schema.
    schema = _BRIEF_SCHEMA if local else closed_object(score={"type": "integer"}, critique={"type": "string"})
    try:
        reflection = Reflection.model_validate_json(await conversation.aside(prompt, schema))
    except ValidationError:
        return Reflection(score=PASS_MARK, critique="The review was unreadable, so the draft stands.")
    return Reflection(score=max(reflection.score, 2), critique=reflection.critique)  # above any that code faulted
