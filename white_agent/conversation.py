"""What the model has seen and said while it works on one question."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from agent_kit.figures.trace import Evidence, ToolResult
from agent_kit.model_client import Completion, Message, ModelClient
from white_agent.dialects import Action, Dialect, Wanted
from white_agent.toolbox import Observation

MAX_RESULT_CHARACTERS = 6000


@dataclass(frozen=True)
class Turn:
    """An earlier question in the same context, and the answer that it got."""

    question: str
    answer: str


class Conversation:
    def __init__(self, model: ModelClient, dialect: Dialect, history: Sequence[Turn], question: str) -> None:
        self.question = question
        self.observations: list[Observation] = []
        self.input_tokens = self.output_tokens = 0
        self._model = model
        self._dialect = dialect
        self._history = history
        self._messages = dialect.opening()
        for turn in history:
            self.tell(turn.question)
            self.add_answer(turn.answer)
        self.tell(question)

    @property
    def evidence(self) -> list[Evidence]:
        """The texts from which an answer may take its figures."""
        earlier = [text for turn in self._history for text in (turn.question, turn.answer)]
        results = [ToolResult(o.call.tool, o.call.arguments, [o.text]) for o in self.observations if not o.failed]
        return [*earlier, self.question, *results]

    def tell(self, text: str) -> None:
        self._messages.append({"role": "user", "content": text})

    def add_answer(self, answer: str) -> None:
        self._messages.append(self._dialect.answer_message(answer))

    def add_observations(self, observations: list[Observation]) -> None:
        self.observations += observations
        self._messages += self._dialect.call_messages([_shortened(each) for each in observations])

    async def next_action(self, wanted: Wanted) -> Action:
        completion = await self._complete(self._messages, **self._dialect.options(wanted, self.observations))
        return self._dialect.parse(completion)

    async def aside(self, text: str, schema: dict[str, Any]) -> str:
        """The model's JSON reply to `text`. Neither stays in the conversation."""
        return (await self._complete([*self._messages, {"role": "user", "content": text}], schema=schema)).text

    async def _complete(self, messages: list[Message], **options: Any) -> Completion:
        completion = await self._model.complete(messages, **options)
        self.input_tokens += completion.input_tokens
        self.output_tokens += completion.output_tokens
        return completion


def _shortened(observation: Observation) -> Observation:
    if len(observation.text) <= MAX_RESULT_CHARACTERS:
        return observation
    return replace(observation, text=observation.text[:MAX_RESULT_CHARACTERS] + " [cut short]")
