"""Who may call an agent."""

import hmac
import ipaddress
from collections.abc import Collection
from dataclasses import dataclass
from urllib.parse import urlsplit

from pydantic import SecretStr
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from agent_kit.http import CARD_PATHS

_PUBLIC = {*CARD_PATHS, "/health"}
_TOOL_URLS = "/t/"  # each holds a token of its own


@dataclass(frozen=True)
class Listing:
    """Where and how an agent is offered."""

    url: str
    """The address in its card."""
    follow_host: bool = False
    """It listens on every interface and was given no address, so `url` suits only callers on this machine."""
    shared: bool = True
    """Started by hand, so a launcher may reuse it."""


def guarded(app: ASGIApp, token: SecretStr | None) -> ASGIApp:
    """`app`, with all but its card and its health behind the bearer token, if there is one."""
    if token is None:
        return app
    expected = token.get_secret_value().encode()

    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and scope["path"] not in _PUBLIC and not scope["path"].startswith(_TOOL_URLS):
            scheme, _, given = Headers(scope=scope).get("authorization", "").partition(" ")
            if scheme.lower() != "bearer" or not hmac.compare_digest(given.strip().encode("latin-1"), expected):
                error = {"error": "This agent needs its token. Send the header Authorization: Bearer TOKEN."}
                await JSONResponse(error, 401, {"WWW-Authenticate": "Bearer"})(scope, receive, send)
                return
        await app(scope, receive, send)

    return guard


def same_site_only(app: ASGIApp, names: Collection[str]) -> ASGIApp:
    """`app`, closed to what a browser posts from another site. `names` are its own, as `HOST` or `HOST:PORT`."""
    own = {name.lower() for name in names}

    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        if (
            scope["type"] == "http"
            and scope["method"] not in ("GET", "HEAD")
            and _is_foreign(Headers(scope=scope), own)
        ):
            error = {"error": "Pages of another site may not call this agent. ALLOWED_HOSTS lists its own names."}
            await JSONResponse(error, 403)(scope, receive, send)
        else:
            await app(scope, receive, send)

    return guard


def _is_foreign(headers: Headers, own: set[str]) -> bool:
    """That `Origin` equals `Host` proves nothing of a name, whose owner can point it at this machine."""
    if "origin" not in headers:
        return headers.get("sec-fetch-site") in ("cross-site", "same-site")
    try:
        origin = urlsplit(headers["origin"].lower())
        if origin.netloc in own:
            return False
        if origin.hostname not in own | {"localhost"}:
            ipaddress.ip_address(origin.hostname or "")
    except ValueError:
        return True
    return origin.netloc != headers.get("host", "").lower()
