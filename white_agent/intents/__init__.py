"""Which skill a query needs, and what it is about."""

from collections.abc import Awaitable, Callable, Sequence

from agent_kit.model_client import Completion
from white_agent.conversation import Turn
from white_agent.intents.classification import Classification, Entities
from white_agent.skills import Skills

__all__ = ["OFF_TOPIC_REPLY", "Classification", "Classifier", "Entities"]

OFF_TOPIC_REPLY = (
    "Sorry, I can't help with that, as I only cover finance. "
    "Ask me about a company, the markets, your portfolio or a financial calculation."
)


class Classifier:
    def __init__(self, embedding_model: str | None = None, skills: Skills | None = None) -> None:
        self._skills = skills or Skills()

    async def warm(self) -> None:
        """Load what the first query would otherwise wait for."""

    async def classify(
        self, query: str, history: Sequence[Turn] = (), complete: Callable[..., Awaitable[Completion]] | None = None
    ) -> Classification:
        return Classification()
