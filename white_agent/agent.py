"""Generate, reflect, revise."""

from collections.abc import Sequence

from pydantic import BaseModel

from agent_kit.model_client import ModelClient, ModelInfo
from agent_kit.templates import render_prompt
from white_agent.conversation import Conversation, Turn
from white_agent.dialects import Dialect
from white_agent.dialects.constrained import ConstrainedDialect
from white_agent.dialects.native import NativeDialect
from white_agent.loop import draft_answer
from white_agent.reflection import Reflection, reflect
from white_agent.toolbox import Toolbox

MAX_REVISIONS = 3


class Draft(BaseModel):
    text: str
    reflection: Reflection


class Answer(BaseModel):
    text: str
    drafts: list[Draft]
    input_tokens: int
    output_tokens: int


class Agent:
    def __init__(self, model: ModelClient, info: ModelInfo) -> None:
        self._model = model
        self.info = info

    async def aclose(self) -> None:
        await self._model.aclose()

    async def answer(self, question: str, toolbox: Toolbox, history: Sequence[Turn] = ()) -> Answer:
        """The best of the drafts. Of two that score alike, the earlier wins."""
        dialect = self._dialect(toolbox, [*(turn.question for turn in history), question])
        conversation = Conversation(self._model, dialect, history, question)
        drafts: list[Draft] = []
        for _ in range(1 + MAX_REVISIONS):
            text = await draft_answer(conversation, toolbox, "any" if history and not drafts else "call")
            if drafts and text == drafts[-1].text:
                break
            reflection = await reflect(conversation, text, has_tools=bool(toolbox.tools), local=self.info.local)
            drafts.append(Draft(text=text, reflection=reflection))
            if reflection.passed:
                break
            conversation.tell(render_prompt("white_agent", "revise", critique=reflection.critique, question=question))
        return Answer(
            text=max(drafts, key=lambda draft: draft.reflection.score).text,
            drafts=drafts,
            input_tokens=conversation.input_tokens,
            output_tokens=conversation.output_tokens,
        )

    def _dialect(self, toolbox: Toolbox, questions: Sequence[str]) -> Dialect:
        if self.info.native_tools or not toolbox.tools:
            return NativeDialect(toolbox)
        return ConstrainedDialect(toolbox, questions)
