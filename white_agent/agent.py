"""Select tools, generate, reflect, revise."""

from collections.abc import Callable, Sequence

from pydantic import BaseModel

from agent_kit.model_client import EVALUATE, ModelClient, ModelError, ModelInfo
from agent_kit.settings import Settings
from agent_kit.steps import ModelCalled, Reflected, Step, ToolsSelected
from agent_kit.templates import render_prompt
from white_agent.binding import bind
from white_agent.conversation import Conversation, Turn
from white_agent.dialects import Dialect
from white_agent.dialects.constrained import ConstrainedDialect
from white_agent.dialects.native import NativeDialect
from white_agent.grounding import cited, fault, ground
from white_agent.journal import Journal
from white_agent.loop import Loop
from white_agent.reflection import reflect
from white_agent.selection import Selector
from white_agent.toolbox import Toolbox

MAX_REVISIONS = 3
NO_ANSWER = "I cannot answer: the model gave no reply."


class Answer(BaseModel):
    text: str
    steps: list[Step]
    input_tokens: int
    output_tokens: int


class Agent:
    def __init__(self, model: ModelClient, info: ModelInfo, settings: Settings | None = None) -> None:
        """`info` is of the model that serves white unless the router chooses another."""
        self.info = info
        self._model = model
        self._settings = settings or Settings()
        self._selector = Selector(self._settings.tool_rag_threshold, self._settings.embedding_model)

    async def aclose(self) -> None:
        await self._model.aclose()

    async def answer(
        self,
        question: str,
        toolbox: Toolbox,
        history: Sequence[Turn] = (),
        *,
        on_step: Callable[[Step], None] | None = None,
    ) -> Answer:
        journal = Journal(self._model, question, on_step)
        questions = [*(turn.question for turn in history), question]
        toolbox = await self._bind(toolbox, questions, journal)
        info = await self._routed(question)
        conversation = Conversation(journal, info, _dialect(info, toolbox, questions), history, question)
        loop = Loop(conversation, toolbox, self._settings.white_max_steps)
        text = await loop.draft("any" if history else "call")
        if self._settings.white_strategy == "reflexive":
            text = await self._best_draft(text, loop, conversation, toolbox)
        calls = [step for step in journal.steps if isinstance(step, ModelCalled)]
        return Answer(
            text=cited(text, ground(text, conversation, toolbox)) or NO_ANSWER,
            steps=journal.steps,
            input_tokens=sum(call.input_tokens for call in calls),
            output_tokens=sum(call.output_tokens for call in calls),
        )

    async def _bind(self, toolbox: Toolbox, questions: Sequence[str], journal: Journal) -> Toolbox:
        selected = toolbox.tools
        if self._settings.tool_rag and toolbox.tools:
            selection = await self._selector.select(questions[-1], toolbox.tools, earlier=questions[:-1])
            selected = selection.tools
            journal.record(ToolsSelected(selected=[tool.name for tool in selected], scores=selection.scores))
        return await bind(toolbox, selected, self._selector)

    async def _best_draft(self, draft: str, loop: Loop, conversation: Conversation, toolbox: Toolbox) -> str:
        """Of two drafts that score alike, the earlier wins."""
        reviewer = await self._routed(EVALUATE)
        reflections: list[Reflected] = []
        while all(draft != each.draft for each in reflections):
            found = fault(ground(draft, conversation, toolbox), conversation) if toolbox.tools else None
            reflections.append(reflection := await reflect(conversation, draft, found, reviewer))
            conversation.journal.record(reflection)
            if reflection.passed or len(reflections) > MAX_REVISIONS or not loop.steps_left:
                break
            revise = render_prompt(
                "white_agent", "revise", critique=reflection.critique, question=conversation.question
            )
            conversation.tell(revise)
            try:
                draft = await loop.draft("call")
            except ModelError as error:
                conversation.journal.note(f"{error} The best draft so far stands.")
        return max(reflections, key=lambda each: each.score).draft

    async def _routed(self, text: str) -> ModelInfo:
        try:
            return await self._model.info(text)
        except ModelError:
            return self.info  # the call itself then falls back, or says what is wrong


def _dialect(info: ModelInfo, toolbox: Toolbox, questions: Sequence[str]) -> Dialect:
    if info.native_tools or not toolbox.tools:
        return NativeDialect(toolbox)
    return ConstrainedDialect(toolbox, questions)
