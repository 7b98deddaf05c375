"""The one way in which agents and judges call a model: OpenAI chat completions, through the router."""

import re
from typing import Any, Literal

import httpx2
from pydantic import BaseModel, ValidationError

from agent_kit.errors import ServiceError, describe
from agent_kit.http import http_client

Role = Literal["white", "judge"]
"""The router serves each role's model under the role's name."""
Message = dict[str, Any]

_THINKING = re.compile(r"\A\s*<think>.*?(?:</think>|\Z)", re.DOTALL)


class ModelError(ServiceError):
    """The router or its back end gave no completion."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status
        """The router's HTTP status, or None if it could not be reached."""


class ModelInfo(BaseModel):
    """What the router knows of a role's model: the `tieout` field of an entry in `GET /v1/models`."""

    name: str
    host: str
    """The host that receives the prompts."""
    local: bool = False
    native_tools: bool = True
    slots: int = 4
    """How many requests it usefully serves at once."""
    context_size: int | None = None
    seed: int | None = None
    temperature: float | None = None
    max_tokens: int | None = None
    sha256: str | None = None
    server: str | None = None
    """The serving program and its version."""


class FunctionCall(BaseModel):
    name: str
    arguments: str = "{}"


class RequestedCall(BaseModel):
    id: str = ""
    type: Literal["function"] = "function"
    function: FunctionCall


class Completion(BaseModel):
    text: str
    """The reply, without a leading thinking block."""
    tool_calls: list[RequestedCall] = []
    finish_reason: str | None = None
    input_tokens: int = 0
    output_tokens: int = 0


def seat_name(role: Role, seat: int) -> str:
    """The router's name for a role's model. A jury is `judge`, `judge-2`, `judge-3` and so on."""
    return f"{role}-{seat + 1}" if seat else role


class ModelClient:
    """One role's model behind the router at `router_url`. `seat` counts a jury's models from 0."""

    def __init__(self, router_url: str, role: Role, *, seat: int = 0, timeout: float = 600) -> None:
        self._url = router_url.rstrip("/").removesuffix("/v1")
        self._role, self._name = role, seat_name(role, seat)
        self._http = http_client(router_url, timeout=timeout)

    async def aclose(self) -> None:
        await self._http.aclose()

    async def info(self) -> ModelInfo:
        entries = await self._entries()
        if self._name not in entries:
            raise ModelError(f"The router has no {self._name} model.", 404)
        if "tieout" not in (entry := entries[self._name]):
            raise ModelError(entry.get("error", {}).get("message", f"The {self._name} model does not answer."), 503)
        return ModelInfo.model_validate(entry["tieout"])

    async def seats(self) -> int:
        """How many models the router has for this role."""
        entries = await self._entries()
        return sum(seat_name(self._role, seat) in entries for seat in range(len(entries)))

    async def complete(
        self,
        messages: list[Message],
        *,
        tools: list[dict[str, Any]] | None = None,
        schema: dict[str, Any] | None = None,
        **options: Any,
    ) -> Completion:
        """One completion. With `schema`, the text is JSON that follows it. The router fills in sampling settings."""
        body = {"model": self._name, "messages": messages, **options}
        if tools:
            body["tools"] = tools
        if schema:
            body["response_format"] = {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}}
        reply = await self._request("POST", "/v1/chat/completions", body)
        try:
            choice, usage = reply["choices"][0], reply.get("usage") or {}
            return Completion(
                text=_THINKING.sub("", choice["message"].get("content") or "").strip(),
                tool_calls=choice["message"].get("tool_calls") or [],
                finish_reason=choice.get("finish_reason"),
                input_tokens=usage.get("prompt_tokens") or 0,
                output_tokens=usage.get("completion_tokens") or 0,
            )
        except (LookupError, TypeError, AttributeError, ValidationError):
            raise ModelError("The model's reply is not a chat completion.", 502) from None

    async def _entries(self) -> dict[str, dict[str, Any]]:
        return {entry.get("id"): entry for entry in (await self._request("GET", "/v1/models")).get("data", [])}

    async def _request(self, method: str, path: str, body: dict[str, Any] | None = None) -> dict[str, Any]:
        try:
            response = await self._http.request(method, self._url + path, json=body)
        except httpx2.HTTPError as error:
            raise ModelError(f"The router does not answer: {describe(error)}") from None
        try:
            reply: dict[str, Any] = response.json()
            if response.is_success:
                return reply
            message = str(reply["error"]["message"])
        except (ValueError, LookupError, TypeError):
            message = f"The router answered HTTP {response.status_code} with an unreadable body."
        raise ModelError(message, response.status_code)
