"""Proving that a role's model answers, before a run depends on it."""

import contextlib

from agent_kit.errors import InputError, ServiceError
from agent_kit.model_client import ModelClient, ModelError, ModelInfo, Role

_SECONDS = 45


async def check(router_url: str, role: Role, seat: int = 0) -> ModelInfo:
    """Ask for one token. A bad key, an unknown model or a dead endpoint is an InputError."""
    async with contextlib.aclosing(ModelClient(router_url, role, seat=seat, timeout=_SECONDS)) as client:
        try:
            await _one_token(client)
            return await client.info()
        except ModelError as error:
            if error.status == 429:
                raise ServiceError(str(error)) from None
            if error.status is None:
                raise InputError(f"The {role} model gave no reply. {error}") from None
            raise InputError(str(error)) from None


async def check_all(router_url: str, role: Role) -> list[ModelInfo]:
    """Check each model that the router has for the role, which for a jury is several."""
    first = await check(router_url, role)
    async with contextlib.aclosing(ModelClient(router_url, role, timeout=_SECONDS)) as client:
        seats = await client.seats()
    return [first, *[await check(router_url, role, seat) for seat in range(1, seats)]]


async def _one_token(client: ModelClient) -> None:
    try:
        await client.complete([{"role": "user", "content": "Say OK."}], max_tokens=1)
    except ModelError as error:
        # Some reasoning models refuse so low a limit, which they do only for a good key and name.
        if not (error.status == 400 and any(word in str(error) for word in ("max_tokens", "max_output_tokens"))):
            raise
