"""An agent's card, and the routes that serve it."""

import email.utils
import re
import tomllib

from a2a.server.routes import create_agent_card_routes
from a2a.types import AgentCard
from google.protobuf.json_format import ParseDict
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from agent_kit import __version__
from agent_kit.http import CARD_PATHS, is_loopback
from agent_kit.paths import shipped

_BEARER = {
    "security_schemes": {"bearer": {"http_auth_security_scheme": {"scheme": "bearer"}}},
    "security_requirements": [{"schemes": {"bearer": {}}}],
}
_HOST = re.compile(r"(?:[\w.-]{1,253}|\[[0-9a-f:]{2,45}\])(?::\d{1,5})?", re.ASCII)


def load_card(agent: str, url: str, *, needs_token: bool = False) -> AgentCard:
    """The card in `cards/AGENT_card.toml`, advertising `url` in both protocol versions."""
    card = tomllib.loads(shipped("cards", f"{agent}_card.toml").read_text(encoding="utf-8"))
    interfaces = [{"url": url, "protocol_binding": "JSONRPC", "protocol_version": v} for v in ("1.0", "0.3")]
    card |= {"version": __version__, "capabilities": {"streaming": True}, "supported_interfaces": interfaces}
    return ParseDict(card | (_BEARER if needs_token else {}), AgentCard())


def card_routes(card: AgentCard, *, follow_host: bool) -> list[Route]:
    """With `follow_host`, a caller from another machine is told the address by which it asked."""
    modified = email.utils.formatdate(usegmt=True)

    async def serve(request: Request) -> Response:
        shown, host = card, request.headers.get("host", "")
        if follow_host and _HOST.fullmatch(host) and not is_loopback(f"http://{host}"):
            shown = AgentCard.FromString(card.SerializeToString())
            for interface in shown.supported_interfaces:
                interface.url = f"http://{host}"
        (route,) = create_agent_card_routes(shown, cache_control="max-age=60")
        response: Response = await route.endpoint(request)
        response.headers["Last-Modified"] = modified
        return response

    return [Route(path, serve) for path in CARD_PATHS]
