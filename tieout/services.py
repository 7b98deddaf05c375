"""Starting the router, and the local models behind it, for the roles that need a model."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from agent_kit.model_client import ModelInfo, Role
from agent_kit.settings import Settings
from model_router.check import check_all
from model_router.choice import HUB_PREFIX, Choice, Local, Seat, seats
from model_router.local import prepare
from tieout.background import run_blocking
from tieout.processes.child import Child
from tieout.processes.supervisor import Supervisor

LOOPBACK = "127.0.0.1"


@dataclass(frozen=True)
class Router:
    url: str
    models: dict[Role, ModelInfo]
    """Each role's model, or a jury's first."""
    judges: list[ModelInfo]
    """Empty if the judge is offline."""


def start_router(supervisor: Supervisor, settings: Settings, roles: Sequence[Role]) -> Router | None:
    """A router whose models have each answered a test call, or None if no role has a model."""
    chosen = {role: found for role in roles if (found := seats(settings, role))}
    if not chosen:
        return None
    url = settings.router_url or _start(supervisor, settings, chosen)
    models = {role: run_blocking(check_all, url, role) for role in chosen}
    return Router(url, {role: infos[0] for role, infos in models.items()}, models.get("judge", []))


def _start(supervisor: Supervisor, settings: Settings, chosen: dict[Role, list[Seat]]) -> str:
    servers: dict[Choice, Child] = {}
    wiring: dict[str, str] = {"router_role": next(iter(chosen))} if len(chosen) == 1 else {}
    for role, found in chosen.items():
        for seat in found:
            if isinstance(seat.choice, Local) and seat.choice not in servers:
                model = prepare(seat.choice, settings)  # here and not in the child, so that the user sees its progress
                settled = {} if seat.choice.named else {"llm_model": HUB_PREFIX + model.name}
                own = seat.settings.model_copy(update=settled)
                flags = ["--for-judge"] if role == "judge" else []
                port = supervisor.reserve("model")
                servers[seat.choice] = supervisor.start("model", own, LOOPBACK, port, *flags)
        wiring[f"{role}_server_url"] = ",".join(servers[s.choice].url if s.choice in servers else "" for s in found)
    router = supervisor.start("router", settings.model_copy(update=wiring), LOOPBACK, supervisor.reserve("router"))
    for child in (*servers.values(), router):
        supervisor.wait_for(child)
    return router.url


@contextlib.contextmanager
def judge_router(settings: Settings) -> Iterator[str | None]:
    """The address of a router that serves the judge's models, or None if the judge is offline."""
    with Supervisor() as supervisor:
        router = start_router(supervisor, settings, ["judge"])
        yield router.url if router else None
