"""The one loop: the model calls tools until it has an answer."""

import asyncio
import re

from agent_kit.figures import unsupported
from agent_kit.templates import render_prompt
from white_agent.conversation import Conversation
from white_agent.dialects import Wanted
from white_agent.toolbox import Call, Observation, Toolbox

MAX_STEPS = 25


async def draft_answer(conversation: Conversation, toolbox: Toolbox, first: Wanted) -> str:
    """The model's answer, which is also added to the conversation."""
    answer = await _act(conversation, toolbox, first)
    if not answer:
        conversation.tell(render_prompt("white_agent", "conclude", question=conversation.question))
        answer = (await conversation.next_action("answer")).answer
    conversation.add_answer(answer)
    return answer


async def _act(conversation: Conversation, toolbox: Toolbox, first: Wanted) -> str:
    """Nothing, if the model runs out of steps, goes round in circles or falls silent."""
    for step in range(MAX_STEPS):
        action = await conversation.next_action("any" if step else first)
        if not action.calls:
            return action.answer
        made = [observation.call for observation in conversation.observations]
        if all(made.count(call) > 1 for call in action.calls):
            break
        conversation.add_observations(await asyncio.gather(*(_call(c, conversation, toolbox) for c in action.calls)))
    return ""


async def _call(call: Call, conversation: Conversation, toolbox: Toolbox) -> Observation:
    """A repeat is refused, and so is a calculation on made-up figures, whose result would pass for a tool's."""
    if any(each.call == call and not each.failed for each in conversation.observations):
        return Observation(call, render_prompt("white_agent", "repeated", question=conversation.question), failed=True)
    if toolbox.kind_of(call.tool) == "calculation":
        inputs = " ; ".join(map(str, call.arguments.values()))
        if invented := [f.text for f in unsupported(inputs, conversation.evidence) if not _is_constant(f.text)]:
            return Observation(call, render_prompt("white_agent", "unsupported", figures=invented[:5]), failed=True)
    return await toolbox.call(call)


def _is_constant(number: str) -> bool:
    """A count of periods, a rate, or a power of ten for a change of scale."""
    return re.fullmatch(r"\d{1,2}(\.\d+)?%?|252|36[05]|1[0,]+", number) is not None
