"""Finding or starting the agents and models that a run needs."""

import contextlib
import time
from collections.abc import Callable
from dataclasses import dataclass

from agent_kit import __version__
from agent_kit.errors import InputError
from agent_kit.model_client import ModelInfo, Role
from agent_kit.serving import http_url
from agent_kit.settings import DEFAULT_PORTS, Settings
from green_agent.judge import open_judge
from green_agent.participants import check_route, connect
from green_agent.participants.policy import UrlPolicy
from green_agent.participants.spec import ParticipantSpec
from green_agent.runs.manifest import ParticipantRecord
from green_agent.server.tickets import tool_settings
from model_router.choice import choose
from tieout.background import run_blocking
from tieout.processes.child import Child
from tieout.processes.health import Health, probe
from tieout.processes.supervisor import Supervisor
from tieout.services import start_router


@dataclass(frozen=True)
class Agents:
    green_url: str
    participants: list[ParticipantRecord]
    router_url: str | None
    judges: list[ModelInfo]


def gather_agents(
    supervisor: Supervisor, settings: Settings, white: list[ParticipantSpec], note: Callable[[str], None]
) -> Agents:
    """Everything that can fail quickly is checked before a model is fetched."""
    participants = run_blocking(_outside_agents, white) if white else _running_white(settings, note)
    green_url, green = _green(supervisor, settings, white, note)
    host = settings.white_agent_host
    white_port = None if participants else supervisor.reserve("white", host, settings.white_agent_port)

    roles: list[Role] = ["white", "judge"] if white_port else ["judge"]
    router = start_router(supervisor, settings, roles)
    if white_port and router:
        child = supervisor.start("white", settings.model_copy(update={"router_url": router.url}), host, white_port)
        supervisor.wait_for(child)
        participants = [_our_white(child.url, router.models["white"], settings, supervised=True)]
    if router and router.judges:
        run_blocking(_qualify, router.url)
    if green:
        supervisor.wait_for(green)
    return Agents(green_url, participants, router.url if router else None, router.judges if router else [])


def check_routes(agents: Agents, settings: Settings) -> None:
    for participant in agents.participants:
        run_blocking(check_route, participant.spec, settings.tool_base_url or agents.green_url)


async def _outside_agents(specs: list[ParticipantSpec]) -> list[ParticipantRecord]:
    found = []
    for spec in specs:
        async with contextlib.aclosing(await connect(spec, UrlPolicy())) as participant:
            found.append(ParticipantRecord.of(participant.spec))
    names = [record.name for record in found]
    for number, record in enumerate(found, start=1):
        if names.count(record.name) > 1:
            record.name = f"{record.name[:190]} ({number})"
    return found


async def _qualify(router_url: str) -> None:
    """A judge that fails is refused before the run's folder is made. Green finds the result cached."""
    async with open_judge(router_url):
        pass


def _green(
    supervisor: Supervisor, settings: Settings, white: list[ParticipantSpec], note: Callable[[str], None]
) -> tuple[str, Child | None]:
    host = settings.green_agent_host
    # Participants' keys reach green through its environment, so one that is merely found may not have them.
    needs_keys = any(spec.api_key_env or spec.headers for spec in white) if white else settings.white_agent_token
    if running := _running("green", host, settings.green_agent_port):
        url, theirs = running[0], running[1].tool_settings
        differing = [name for name, value in tool_settings(settings).items() if theirs.get(name) != value]
        if settings.green_agent_port or not (needs_keys or differing):
            note(f"Using the green agent that is already at {url}.")
            if differing:
                note(f"Warning: it differs from this run in {', '.join(differing)}, and its own settings hold.")
            return url, None
    port = supervisor.reserve("green", host, settings.green_agent_port)
    tools_port = supervisor.reserve("tools", host, settings.mcp_port)
    # The launcher's router has the judge, and its address goes to green with the run.
    own = settings.model_copy(update={"mcp_port": tools_port, "judge_model": "offline", "tickets_only": True})
    child = supervisor.start("green", own, host, port)
    return child.url, child


def _running_white(settings: Settings, note: Callable[[str], None]) -> list[ParticipantRecord]:
    while running := _running("white", settings.white_agent_host, settings.white_agent_port):
        url, model = running[0], running[1].model
        if model is None:
            time.sleep(0.2)  # it is starting its model, and exits if that fails
            continue
        wanted = choose(settings, "white") if settings.llm_model or settings.local_llm_model_path else None
        if wanted is None or wanted.name == model.name:
            note(f"Using the white agent that is already at {url}.")
            return [_our_white(url, model, settings, supervised=False)]
        if settings.white_agent_port:
            raise InputError(f"The white agent at {url} runs {model.name}, not {wanted.name}. Choose another port.")
        break
    return []


def _our_white(url: str, model: ModelInfo, settings: Settings, *, supervised: bool) -> ParticipantRecord:
    key = "WHITE_AGENT_TOKEN" if settings.white_agent_token else None
    return ParticipantRecord(
        name="white", url=url, protocol="a2a", api_key_env=key, supervised=supervised, model_info=model
    )


def _running(service: str, host: str, port: int | None) -> tuple[str, Health] | None:
    url = http_url(host, port or DEFAULT_PORTS[service])
    health = probe(url)
    if health and health.service == f"tieout-{service}" and health.version == __version__ and health.shared:
        return url, health
    return None
