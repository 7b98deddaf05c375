"""A conversation with one agent, whose questions are not known beforehand."""

import contextlib
from collections.abc import AsyncIterator
from dataclasses import dataclass
from datetime import date

from green_agent.assessment.attempt import World, checked_answer, report_without_secrets, tools_granted
from green_agent.participants import Participant
from green_agent.participants.asking import Asking, Conversation, Usage
from green_agent.participants.clock import Clock
from tieout.ask.view import View


@dataclass(frozen=True)
class ShownConversation:
    participant: Participant
    agents_side: Conversation
    asking: Asking
    world: World
    view: View
    as_of: date | None

    async def ask(self, question: str) -> None:
        """Shows the answer, or raises `AgentFailure`. Each question has its own time limit and budget of calls."""
        asking, spec = self.asking, self.participant.spec
        asking.clock = Clock(self.world.config.timeout)
        asking.usage, asking.self_reported, asking.submitted = Usage(), {}, None
        mode = "none" if asking.mcp_url else spec.tool_mode
        answer = None
        try:
            async with tools_granted(asking, mode, spec, self.world, self.as_of, self.view.observed_call):
                answer = self.participant.hide_secrets(await checked_answer(self.agents_side.say(question), asking))
        finally:
            report = report_without_secrets(asking, self.participant)
            self.view.close(answer, report, asking.usage, asking.clock.seconds)


@contextlib.asynccontextmanager
async def open_conversation(
    participant: Participant, world: World, view: View, as_of: date | None, mcp_url: str | None
) -> AsyncIterator[ShownConversation]:
    asking = Asking([], Clock(world.config.timeout), mcp_url=mcp_url, on_step=world.on_step)
    async with participant.conversation(asking) as conversation:
        yield ShownConversation(participant, conversation, asking, world, view, as_of)
