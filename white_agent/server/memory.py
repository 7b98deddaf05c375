"""The recent turns of each A2A context, for follow-up questions."""

from collections import OrderedDict, deque
from dataclasses import dataclass, field

from agent_kit.user_context import UserContext
from white_agent.conversation import Turn

CONTEXTS_KEPT = 1000
TURNS_KEPT = 6


@dataclass
class Chat:
    turns: deque[Turn] = field(default_factory=lambda: deque(maxlen=TURNS_KEPT))
    tool_url: str | None = None
    """A follow-up that names no tools gets the ones named last."""
    user: UserContext = field(default_factory=dict)
    """And likewise the user's context."""


class Memory:
    def __init__(self) -> None:
        self._chats: OrderedDict[str, Chat] = OrderedDict()

    def chat(self, context_id: str) -> Chat:
        chat = self._chats.setdefault(context_id, Chat())
        self._chats.move_to_end(context_id)
        if len(self._chats) > CONTEXTS_KEPT:
            self._chats.popitem(last=False)
        return chat
