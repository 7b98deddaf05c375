"""Finding or starting the agents and models that a run needs."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass

from agent_kit.model_client import ModelInfo
from agent_kit.settings import Settings
from green_agent.judge import open_judge
from green_agent.participants import check_route, connect
from green_agent.participants.policy import UrlPolicy
from green_agent.participants.spec import ParticipantSpec
from green_agent.runs.manifest import ParticipantRecord
from green_agent.server.tickets import tool_settings
from tieout.background import run_blocking
from tieout.launch.white import running_white, start_whites
from tieout.processes.child import Child
from tieout.processes.health import find_shared
from tieout.processes.supervisor import Supervisor
from tieout.services import start_router


@dataclass(frozen=True)
class Agents:
    green_url: str
    participants: list[ParticipantRecord]
    router_url: str | None
    judges: list[ModelInfo]


def gather_agents(
    supervisor: Supervisor,
    settings: Settings,
    white: list[ParticipantSpec],
    models: list[str],
    note: Callable[[str], None],
) -> Agents:
    """Everything that can fail quickly is checked before a model is fetched."""
    participants = run_blocking(outside_agents, white) if white else []
    if not white and len(models) < 2 and (running := running_white(settings, note)):
        participants = [running]
    green_url, green = _green(supervisor, settings, white, note)
    if participants:
        router = start_router(supervisor, settings, ["judge"])
    else:
        participants, router = start_whites(supervisor, settings, models, ["white", "judge"])
    _number_namesakes(participants)
    if router and router.judges:
        run_blocking(_qualify, router.url)
    if green:
        supervisor.wait_for(green)
    return Agents(green_url, participants, router.url if router else None, router.judges if router else [])


def check_routes(agents: Agents, settings: Settings) -> None:
    for participant in agents.participants:
        run_blocking(check_route, participant.spec, settings.tool_base_url or agents.green_url)


async def outside_agents(specs: list[ParticipantSpec]) -> list[ParticipantRecord]:
    found = []
    for spec in specs:
        async with contextlib.aclosing(await connect(spec, UrlPolicy())) as participant:
            found.append(ParticipantRecord.of(participant.spec))
    return found


def _number_namesakes(found: list[ParticipantRecord]) -> None:
    names = [record.name for record in found]
    for number, record in enumerate(found, start=1):
        if names.count(record.name) > 1:
            record.name = f"{record.name[:190]} ({number})"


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
    if running := find_shared("green", host, settings.green_agent_port):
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
