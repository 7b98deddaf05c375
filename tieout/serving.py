"""What each `tieout serve` command does. Each imports only the service that it runs."""

import contextlib
import socket
from collections.abc import Iterator

from agent_kit.model_client import Role
from agent_kit.serving import http_url, listen_or_move, serve
from agent_kit.settings import DEFAULT_PORTS, load_settings
from tieout.processes.lifeline import is_supervised
from tieout.processes.supervisor import Supervisor, notify_on_stderr
from tieout.services import LOOPBACK, start_router


def serve_green(host: str | None, port: int | None, card_url: str | None) -> None:
    settings = load_settings(green_agent_host=host, green_agent_port=port)
    host = settings.green_agent_host
    with (
        _listening("green", host, settings.green_agent_port) as (listener, url),
        _listening("tools", host, settings.mcp_port) as (tools_listener, _),
        Supervisor() as supervisor,
    ):
        from green_agent.server.app import create_app

        # A launcher names the judge's router with each run that it hands over.
        router = None if is_supervised() else start_router(supervisor, settings, ["judge"])
        tools_port = tools_listener.getsockname()[1]
        app = create_app(
            settings, card_url or url, router.url if router else None, tools_port, shared=not is_supervised()
        )
        serve(app, listener, tools_listener)


def serve_white(host: str | None, port: int | None, card_url: str | None, model: str | None) -> None:
    settings = load_settings(white_agent_host=host, white_agent_port=port, llm_model=model)
    with (
        _listening("white", settings.white_agent_host, settings.white_agent_port) as (listener, url),
        Supervisor() as supervisor,
    ):
        from white_agent.server.app import create_app

        router = start_router(supervisor, settings, ["white"])
        assert router
        serve(create_app(card_url or url, router.url, router.models["white"], shared=not is_supervised()), listener)


def serve_router(host: str | None, port: int | None, model: str | None) -> None:
    from model_router.app import create_app

    app = create_app(load_settings(llm_model=model))
    with _listening("router", host or LOOPBACK, port) as (listener, _):
        serve(app, listener)


def serve_model(host: str | None, port: int | None, model: str | None, role: Role) -> None:
    from model_router import local

    settings = load_settings(llm_model=model)
    with _listening("model", host or LOOPBACK, port) as (listener, _):
        port = listener.getsockname()[1]
    local.serve(settings, role, host or LOOPBACK, port)


@contextlib.contextmanager
def _listening(service: str, host: str, port: int | None) -> Iterator[tuple[socket.socket, str]]:
    with listen_or_move(host, port, DEFAULT_PORTS[service]) as listener:
        url = http_url(host, listener.getsockname()[1])
        if not is_supervised():
            notify_on_stderr(f"Tieout {service}: {url}")
        yield listener, url
