"""A participant that speaks A2A."""

import uuid
from collections.abc import Callable
from typing import ClassVar

from a2a.helpers import new_text_message
from a2a.types import Role, SendMessageConfiguration, SendMessageRequest, TaskState
from a2a.utils.errors import A2AError
from google.protobuf.struct_pb2 import Struct

from agent_kit.steps import METADATA_KEY
from agent_kit.templates import render_prompt
from agent_kit.user_context import USER_CONTEXT_KEY
from green_agent.participants import relaying, self_report
from green_agent.participants.a2a_channel import Channel, denies_route
from green_agent.participants.a2a_client import Exchange
from green_agent.participants.answers import answer_in_exchange
from green_agent.participants.asking import Asking
from green_agent.participants.cards import FoundCard
from green_agent.participants.failures import AgentDownError, AgentFailure, diagnose
from green_agent.participants.line import Line
from green_agent.participants.spec import ParticipantSpec

MAX_RELAY_LISTINGS = 10


class A2ADialect:
    fatal_statuses: ClassVar[frozenset[int]] = frozenset()

    def __init__(self, spec: ParticipantSpec, card: FoundCard) -> None:
        self.spec = spec
        self._routes = card.routes()
        self._card_url = card.url

    def converse(self, line: Line, asking: Asking) -> "A2AConversation":
        return A2AConversation(self, line, asking)

    async def check(self, line: Line) -> None:
        """A card may be open to all, or served by a gateway, so this asks the agent itself for a task."""
        try:
            await Channel(line, self._routes[0]).get("tieout-check", Exchange())
        except A2AError as error:
            if diagnose(error).cause == "crashed":
                await line.get(self._card_url)  # one that drops every call but serves its card is broken, not absent

    async def send(self, line: Line, request: SendMessageRequest, on_update: Callable[[Struct], None]) -> Exchange:
        """Until one route has worked, each that the agent denies is followed by the next."""
        denials = []
        for route in self._routes:
            exchange = Exchange(on_update=on_update)
            try:
                await Channel(line, route).send(request, exchange)
            except (A2AError, AgentFailure) as error:
                if exchange.task_id or not denies_route(error):
                    raise
                denials.append(error)
            else:
                self._routes = [route]
                return exchange
        raise denials[0]


class A2AConversation:
    def __init__(self, dialect: A2ADialect, line: Line, asking: Asking) -> None:
        self._dialect = dialect
        self._spec = dialect.spec
        self._line = line
        self._asking = asking
        self._context_id = uuid.uuid4().hex if len(asking.turns) != 1 else ""  # a bare message may not name one

    async def say(self, question: str) -> str:
        bare = self._spec.question_format == "bare"
        exchange = await self._relay(await self._send(question if bare else self._as_json(question)))
        if _wants_input(exchange) and not exchange.artifacts and self._asking.submitted is None:
            exchange = await self._relay(await self._send(render_prompt(__package__, "no_more_input"), exchange))
        self._note_self_report(exchange)
        if exchange.completed or _wants_input(exchange):
            return answer_in_exchange(exchange)
        if self._spec.supervised and exchange.error == "ModelError":
            raise AgentDownError(f"White's model is down: {exchange.message_text}")
        state = TaskState.Name(exchange.state).removeprefix("TASK_STATE_").lower()
        raise AgentFailure("agent_error", f"The agent's task ended as {state}. {exchange.message_text}".strip())

    def _as_json(self, question: str) -> str:
        return relaying.pose(question, self._asking, self._spec.tool_mode).model_dump_json(exclude_defaults=True)

    async def _relay(self, exchange: Exchange) -> Exchange:
        """Serve the agent's requests for tools, until it says something else."""
        listings = 0
        while self._asking.tools and _wants_input(exchange) and (request := relaying.request_in(exchange.message)):
            listings += request.type == "list_tools"
            if listings > MAX_RELAY_LISTINGS:
                raise AgentFailure("tool_flood", f"The agent asked for the tools over {MAX_RELAY_LISTINGS} times.")
            reply = await relaying.serve(request, self._asking.tools)
            exchange = await self._send(reply.model_dump_json(), exchange)
        return exchange

    async def _send(self, text: str, replying_to: Exchange | None = None) -> Exchange:
        message = new_text_message(text, role=Role.ROLE_USER)
        message.context_id = self._context_id
        configuration = SendMessageConfiguration()
        if replying_to:
            message.task_id = replying_to.task_id
            configuration.history_length = 1  # or every reply would repeat every tool result
        request = SendMessageRequest(message=message, configuration=configuration)
        if self._asking.on_step:
            request.metadata.update({METADATA_KEY: {"live_steps": True}})
        if self._asking.user_context and not replying_to:
            request.metadata.update({USER_CONTEXT_KEY: self._asking.user_context})
        exchange = await self._dialect.send(self._line, request, self._pass_on_steps)
        self._context_id = exchange.context_id or self._context_id
        return exchange

    def _pass_on_steps(self, metadata: Struct) -> None:
        if on_step := self._asking.on_step:
            for step in self_report.steps_in(self_report.report_in(metadata) or {}):
                on_step(step)

    def _note_self_report(self, exchange: Exchange) -> None:
        for artifact in exchange.artifacts.values():
            if (report := self_report.report_in(artifact.metadata)) is not None:
                self._asking.usage.add(*map(report.get, ("input_tokens", "output_tokens", "cost")))
                self._asking.self_reported = self_report.joined(self._asking.self_reported, report)
                return


def _wants_input(exchange: Exchange) -> bool:
    return exchange.state == TaskState.TASK_STATE_INPUT_REQUIRED
