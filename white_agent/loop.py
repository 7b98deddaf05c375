"""The one loop: the model calls tools until it has an answer."""

import asyncio

from agent_kit.templates import render_prompt
from white_agent.conversation import Conversation
from white_agent.toolbox import Toolbox

MAX_STEPS = 25


async def draft_answer(conversation: Conversation, toolbox: Toolbox) -> str:
    """The model's answer, which is also added to the conversation."""
    answer = await _act(conversation, toolbox)
    if not answer:
        conversation.tell(render_prompt("white_agent", "conclude", question=conversation.question))
        answer = (await conversation.next_action(answer_only=True)).answer
    conversation.add_answer(answer)
    return answer


async def _act(conversation: Conversation, toolbox: Toolbox) -> str:
    """Nothing, if the model runs out of steps, goes round in circles or falls silent."""
    for _ in range(MAX_STEPS):
        action = await conversation.next_action()
        if not action.calls:
            return action.answer
        made = [observation.call for observation in conversation.observations]
        if all(call in made for call in action.calls):
            break
        conversation.add_observations(await asyncio.gather(*map(toolbox.call, action.calls)))
    return ""
