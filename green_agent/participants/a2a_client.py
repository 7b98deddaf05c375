"""One exchange with an A2A agent, in whichever protocol version its card names."""

import asyncio
import contextlib
from dataclasses import dataclass, field
from urllib.parse import urlsplit

import httpx2
from a2a.client import A2ACardResolver, Client, ClientConfig, ClientFactory
from a2a.helpers import get_message_text, new_text_message
from a2a.types import (
    AgentCard,
    Artifact,
    CancelTaskRequest,
    Message,
    Role,
    SendMessageRequest,
    StreamResponse,
    TaskState,
    TaskStatus,
)
from google.protobuf.json_format import MessageToDict

from agent_kit.errors import InputError, describe
from agent_kit.http import http_client

CARD_SECONDS = 5


@dataclass
class Exchange:
    """What an agent has sent back so far."""

    task_id: str = ""
    state: int = TaskState.TASK_STATE_UNSPECIFIED
    message: Message = field(default_factory=Message)
    """The last message, whether a direct reply or part of a status."""
    artifacts: dict[str, Artifact] = field(default_factory=dict)

    @property
    def completed(self) -> bool:
        return self.state == TaskState.TASK_STATE_COMPLETED

    @property
    def message_text(self) -> str:
        return get_message_text(self.message)

    @property
    def error(self) -> str | None:
        """The kind of error with which one of our own agents ended the task."""
        return MessageToDict(self.message.metadata).get("error")

    def add(self, event: StreamResponse) -> None:
        match event.WhichOneof("payload"):
            case "message":
                self.state, self.message = TaskState.TASK_STATE_COMPLETED, event.message
            case "task":
                self._set_status(event.task.id, event.task.status)
                self.artifacts |= {artifact.artifact_id: artifact for artifact in event.task.artifacts}
            case "status_update":
                self._set_status(event.status_update.task_id, event.status_update.status)
            case "artifact_update":
                artifact = event.artifact_update.artifact
                if event.artifact_update.append and artifact.artifact_id in self.artifacts:
                    self.artifacts[artifact.artifact_id].parts.extend(artifact.parts)
                else:
                    self.artifacts[artifact.artifact_id] = artifact

    def _set_status(self, task_id: str, status: TaskStatus) -> None:
        self.task_id, self.state, self.message = task_id, status.state, status.message


async def fetch_card(url: str) -> AgentCard:
    """The card of the agent at `url`, pointing at `url`: the address in a card is often one that only it can reach."""
    if urlsplit(url).scheme not in {"http", "https"}:
        raise InputError(f"{url} is not an agent's address. It must start with http:// or https://.")
    try:
        async with asyncio.timeout(CARD_SECONDS), http_client(url, timeout=None) as http:
            card = await A2ACardResolver(http, url).get_agent_card()
    except Exception as error:
        cause = f"no reply in {CARD_SECONDS} s" if isinstance(error, TimeoutError) else _cause(error)
        raise InputError(f"No A2A agent answers at {url}: {cause}. Is it running?") from None
    for interface in card.supported_interfaces:
        path = urlsplit(interface.url).path if urlsplit(url).path in {"", "/"} else urlsplit(url).path
        interface.url = urlsplit(url)._replace(path=path).geturl()
    return card


def create_client(card: AgentCard, http: httpx2.AsyncClient) -> Client:
    return ClientFactory(ClientConfig(httpx_client=http)).create(card)


async def send(client: Client, text: str) -> Exchange:
    """Send one message and gather the whole reply. If the caller gives up, the agent is asked to stop."""
    exchange = Exchange()
    request = SendMessageRequest(message=new_text_message(text, role=Role.ROLE_USER))
    try:
        async for event in client.send_message(request):
            exchange.add(event)
    except asyncio.CancelledError:
        if exchange.task_id:
            with contextlib.suppress(Exception):
                await asyncio.wait_for(client.cancel_task(CancelTaskRequest(id=exchange.task_id)), 2)
        raise
    return exchange


def _cause(error: Exception) -> str:
    status = getattr(error, "status_code", None)
    return f"its card gives HTTP {status}" if status else describe(error.__cause__ or error).rstrip(".")
