"""A participant that speaks A2A."""

import json
from typing import Any, Self

import httpx2
from a2a.helpers import get_data_parts, get_text_parts
from a2a.types import AgentCard, TaskState
from google.protobuf.json_format import MessageToDict

from agent_kit.errors import describe
from agent_kit.http import http_client
from green_agent.participants import AgentDownError, AgentFailure, Reply
from green_agent.participants.a2a_client import Exchange, create_client, fetch_card, send
from green_agent.runs.manifest import ParticipantRecord


class A2AParticipant:
    def __init__(self, record: ParticipantRecord, card: AgentCard) -> None:
        self._record = record
        self._card = card
        # One shared connection pool is slow with many calls at once, so each call in flight has a client to itself.
        self._idle: list[httpx2.AsyncClient] = []

    @classmethod
    async def connect(cls, record: ParticipantRecord) -> Self:
        return cls(record, await fetch_card(record.url))

    async def aclose(self) -> None:
        while self._idle:
            await self._idle.pop().aclose()

    async def ask(self, question: str, tool_url: str | None) -> Reply:
        request = {"question": question, "mcp_url": tool_url} if tool_url else {"question": question}
        exchange = await self._send(json.dumps(request, ensure_ascii=False))
        if exchange.completed:
            return Reply(_answer_in(exchange), _self_reported(exchange))
        if self._record.supervised and exchange.error == "ModelError":
            raise AgentDownError(f"White's model is down: {exchange.message_text}")
        state = TaskState.Name(exchange.state).removeprefix("TASK_STATE_").lower()
        raise AgentFailure("agent_error", f"The agent's task ended as {state}. {exchange.message_text[:500]}".strip())

    async def _send(self, text: str) -> Exchange:
        http = self._idle.pop() if self._idle else http_client(self._record.url, timeout=None)
        try:
            return await send(create_client(self._card, http), text)
        except Exception as error:
            cause = error.__cause__
            undelivered = isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout)
            if undelivered or (self._record.supervised and isinstance(cause, httpx2.TransportError)):
                raise AgentDownError(f"The agent at {self._record.url} stopped answering.") from None
            raise AgentFailure("protocol_error", describe(error)) from None
        finally:
            self._idle.append(http)


def _answer_in(exchange: Exchange) -> str:
    texts = ["".join(get_text_parts(artifact.parts)) for artifact in exchange.artifacts.values()]
    if any(texts):
        return "\n".join(filter(None, texts))
    parts = [part for artifact in exchange.artifacts.values() for part in artifact.parts]
    for data in get_data_parts([*parts, *exchange.message.parts]):
        for key in ("answer", "response"):
            if isinstance(data, dict) and data.get(key) is not None:
                return str(data[key])
    return exchange.message_text


def _self_reported(exchange: Exchange) -> dict[str, Any]:
    for artifact in exchange.artifacts.values():
        steps = MessageToDict(artifact.metadata).get("tieout")
        if isinstance(steps, dict) and artifact.metadata.ByteSize() <= 65536:
            return steps
    return {}
