"""Finding or starting the agents and models that a run needs."""

from collections.abc import Callable
from dataclasses import dataclass

from agent_kit import __version__
from agent_kit.errors import InputError
from agent_kit.model_client import ModelInfo, Role
from agent_kit.serving import http_url
from agent_kit.settings import DEFAULT_PORTS, Settings
from green_agent.participants.a2a_client import fetch_card
from green_agent.runs.manifest import ParticipantRecord
from model_router.choice import choose
from tieout.background import run_blocking
from tieout.processes.health import Health, probe
from tieout.processes.supervisor import Supervisor
from tieout.services import start_router


@dataclass(frozen=True)
class Agents:
    green_url: str
    participants: list[ParticipantRecord]
    router_url: str | None
    judge: ModelInfo | None


def gather_agents(supervisor: Supervisor, settings: Settings, white: list[str], note: Callable[[str], None]) -> Agents:
    """Everything that can fail quickly is checked before a model is fetched."""
    participants = _outside_agents(white) or _running_white(settings, note)
    green_host, white_host = settings.green_agent_host, settings.white_agent_host
    green = None
    if running := _running("green", green_host, settings.green_agent_port):
        green_url = running[0]
        note(f"Using the green agent that is already at {green_url}.")
    else:
        green_port = supervisor.reserve("green", green_host, settings.green_agent_port)
        with_tools = settings.model_copy(
            update={"mcp_port": supervisor.reserve("tools", green_host, settings.mcp_port)}
        )
        green = supervisor.start("green", with_tools, green_host, green_port)
        green_url = green.url
    white_port = None if participants else supervisor.reserve("white", white_host, settings.white_agent_port)

    roles: list[Role] = ["white", "judge"] if white_port else ["judge"]
    router = start_router(supervisor, settings, roles)
    if white_port and router:
        child = supervisor.start(
            "white", settings.model_copy(update={"router_url": router.url}), white_host, white_port
        )
        supervisor.wait_for(child)
        participants = [ParticipantRecord(name="white", url=child.url, supervised=True, model=router.models["white"])]
    if green:
        supervisor.wait_for(green)
    return Agents(
        green_url, participants, router.url if router else None, router.models.get("judge") if router else None
    )


def _outside_agents(urls: list[str]) -> list[ParticipantRecord]:
    participants: list[ParticipantRecord] = []
    names = [run_blocking(fetch_card, url).name[:80] or "agent" for url in urls]
    for number, (name, url) in enumerate(zip(names, urls, strict=True), start=1):
        participants.append(ParticipantRecord(name=name if names.count(name) == 1 else f"{name} ({number})", url=url))
    return participants


def _running_white(settings: Settings, note: Callable[[str], None]) -> list[ParticipantRecord]:
    running = _running("white", settings.white_agent_host, settings.white_agent_port)
    if running is None or (model := running[1].model) is None:
        return []
    url = running[0]
    if settings.llm_model or settings.local_llm_model_path:
        wanted = choose(settings, "white")
        if wanted and wanted.name != model.name:
            if settings.white_agent_port:
                raise InputError(f"The white agent at {url} runs {model.name}, not {wanted.name}. Choose another port.")
            return []
    note(f"Using the white agent that is already at {url}.")
    return [ParticipantRecord(name="white", url=url, model=model)]


def _running(service: str, host: str, port: int | None) -> tuple[str, Health] | None:
    url = http_url(host, port or DEFAULT_PORTS[service])
    health = probe(url)
    if health and health.service == f"tieout-{service}" and health.version == __version__ and health.shared:
        return url, health
    return None
