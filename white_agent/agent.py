"""Select tools, generate, reflect, revise."""

from collections.abc import Sequence

from agent_kit import telemetry
from agent_kit.model_client import EVALUATE, ModelClient, ModelError, ModelInfo
from agent_kit.settings import Settings
from agent_kit.steps import ModelCalled, Reflected, ToolsSelected
from agent_kit.templates import render_prompt
from white_agent.answer import Answer
from white_agent.binding import bind
from white_agent.conversation import Conversation, Turn
from white_agent.dialects import Dialect
from white_agent.dialects.constrained import ConstrainedDialect
from white_agent.dialects.native import NativeDialect
from white_agent.grounding import cited, fault, ground
from white_agent.journal import Journal
from white_agent.loop import Loop
from white_agent.reflection import reflect
from white_agent.selection import FAINT, Selector
from white_agent.toolbox import Toolbox

MAX_REVISIONS = 3
NO_ANSWER = "I cannot answer: the model gave no reply."


class Agent:
    def __init__(self, model: ModelClient, info: ModelInfo, settings: Settings | None = None) -> None:
        """`info` is of the model that serves white unless the router chooses another."""
        self.info = info
        self.model = model
        self._settings = settings or Settings()
        self._selector = Selector(self._settings.tool_rag_threshold, self._settings.embedding_model)

    async def aclose(self) -> None:
        await self.model.aclose()

    async def answer(
        self,
        question: str,
        toolbox: Toolbox,
        history: Sequence[Turn] = (),
        journal: Journal | None = None,
        *,
        guidance: str = "",
        max_steps: int | None = None,
    ) -> Answer:
        """`max_steps` can only lower the limit that the settings give."""
        journal = journal or Journal(self.model, question)
        questions = [*(turn.question for turn in history), question]
        toolbox, best = await self._bind(toolbox, questions, journal)
        info = await self._routed(question)
        dialect = _dialect(info, toolbox, questions)
        # A small model follows a walkthrough best with nothing else to heed.
        guidance = "" if best and dialect.demonstrates(best) else guidance
        conversation = Conversation(journal, info, dialect, history, question, guidance)
        steps = min(max_steps or self._settings.white_max_steps, self._settings.white_max_steps)
        loop = Loop(conversation, toolbox, steps)
        text = await loop.draft("call" if best and not history else "any")
        if self._settings.white_strategy == "reflexive":
            text = await self._best_draft(text, loop, conversation, toolbox)
        calls = [step for step in journal.steps if isinstance(step, ModelCalled)]
        return Answer(
            text=cited(text, ground(text, conversation, toolbox)).encode(errors="replace").decode() or NO_ANSWER,
            steps=journal.steps,
            input_tokens=sum(call.input_tokens for call in calls),
            output_tokens=sum(call.output_tokens for call in calls),
            observations=[(each, toolbox.hints_of(each.call.tool)) for each in conversation.observations],
            loops=steps - loop.steps_left,
            model_outage=journal.outage,
        )

    async def _bind(self, toolbox: Toolbox, questions: Sequence[str], journal: Journal) -> tuple[Toolbox, str | None]:
        """Also the tool that matches best, if any matches. Where none are ranked, the server's first stands in."""
        selected, best = toolbox.tools, next((tool.name for tool in toolbox.tools), None)
        if self._settings.tool_rag and toolbox.tools:
            with telemetry.span("select_tools") as span:
                selection = await self._selector.select(questions[-1], toolbox.tools, earlier=questions[:-1])
                selected = selection.tools
                span.result(step := ToolsSelected(selected=[tool.name for tool in selected], scores=selection.scores))
            best = next((name for name, score in selection.scores.items() if score >= FAINT), None)
            journal.record(step)
        return await bind(toolbox, selected, self._selector), best

    async def _best_draft(self, draft: str, loop: Loop, conversation: Conversation, toolbox: Toolbox) -> str:
        """Of two drafts that score alike, the earlier wins."""
        reviewer = await self._routed(EVALUATE)
        reflections: list[Reflected] = []
        while all(draft != each.draft for each in reflections):
            found = fault(ground(draft, conversation, toolbox), conversation) if toolbox.tools else None
            with telemetry.span("reflect") as span:
                reflections.append(reflection := await reflect(conversation, draft, found, reviewer))
                span.result(reflection)
            conversation.journal.record(reflection)
            if reflection.passed or len(reflections) > MAX_REVISIONS or not loop.steps_left:
                break
            revise = render_prompt(
                "white_agent", "revise", critique=reflection.critique, question=conversation.question
            )
            conversation.tell(revise)
            conversation.journal.listener.retract("revision")
            try:
                draft = await loop.draft("call")
            except ModelError as error:
                conversation.journal.note(f"{error} The best draft so far stands.")
        return max(reflections, key=lambda each: each.score).draft

    async def _routed(self, text: str) -> ModelInfo:
        try:
            return await self.model.info(text)
        except ModelError:
            return self.info  # the call itself then falls back, or says what is wrong


def _dialect(info: ModelInfo, toolbox: Toolbox, questions: Sequence[str]) -> Dialect:
    if info.native_tools or not toolbox.tools:
        return NativeDialect(toolbox)
    return ConstrainedDialect(toolbox, questions)
