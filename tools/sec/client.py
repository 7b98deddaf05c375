"""Requests to the SEC, within its rules of fair access."""

import asyncio
import time

import httpx2

from agent_kit.errors import describe
from agent_kit.http import http_client
from tools.errors import SourceDownError

REQUESTS_PER_SECOND = 8  # the SEC allows 10
BLOCK_SECONDS = 600  # how long the SEC blocks a client that went too fast; asking again extends it


class SecClient:
    def __init__(self, user_agent: str) -> None:
        self._http = http_client("https://www.sec.gov", timeout=20, headers={"User-Agent": user_agent})
        self._next_turn = 0.0
        self._blocked_until = 0.0

    async def aclose(self) -> None:
        await self._http.aclose()

    async def get(self, url: str) -> bytes | None:
        """The reply's body, or None if the SEC has nothing at `url`."""
        await self._wait_for_turn()
        if time.monotonic() >= self._blocked_until:
            response = await self._send(url)
            if response.status_code == 200:
                return response.content
            if response.status_code == 404:
                return None
            if response.status_code == 403 and "Rate Threshold" not in response.text:
                raise SourceDownError("The SEC refused us. Set SEC_USER_AGENT to 'Company Name you@example.com'.")
            if response.status_code not in (403, 429):
                raise SourceDownError(f"The SEC answered HTTP {response.status_code}. Try again later.")
            wait = response.headers.get("Retry-After", "")
            self._blocked_until = time.monotonic() + (int(wait) if wait.isdecimal() else BLOCK_SECONDS)
        raise SourceDownError("The SEC is limiting our requests. Try again later.")

    async def _send(self, url: str) -> httpx2.Response:
        try:
            return await self._http.get(url)
        except httpx2.HTTPError as error:
            raise SourceDownError(f"The SEC does not answer ({describe(error)}). Try again later.") from None

    async def _wait_for_turn(self) -> None:
        now = time.monotonic()
        turn = max(now, self._next_turn)
        self._next_turn = turn + 1 / REQUESTS_PER_SECOND
        await asyncio.sleep(turn - now)
