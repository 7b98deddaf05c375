"""Starting the router, and the local models behind it, for the roles that need a model."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from agent_kit.model_client import ModelInfo, Role
from agent_kit.settings import Settings
from model_router.check import check
from model_router.choice import Local, choose
from model_router.local import prepare
from tieout.background import run_blocking
from tieout.processes.supervisor import Supervisor

LOOPBACK = "127.0.0.1"


@dataclass(frozen=True)
class Router:
    url: str
    models: dict[Role, ModelInfo]


def start_router(supervisor: Supervisor, settings: Settings, roles: Sequence[Role]) -> Router | None:
    """A router whose models have each answered a test call, or None if no role has a model."""
    choices = {role: choice for role in roles if (choice := choose(settings, role))}
    if not choices:
        return None
    url = settings.router_url
    if url is None:
        servers = {}
        for role, choice in choices.items():
            if isinstance(choice, Local):
                prepare(choice, settings)  # here and not in the child, so that the user sees its progress
                flags = ["--for-judge"] if role == "judge" else []
                servers[role] = supervisor.start("model", settings, LOOPBACK, supervisor.reserve("model"), *flags)
        behind = settings.model_copy(update={f"{role}_server_url": child.url for role, child in servers.items()})
        router = supervisor.start("router", behind, LOOPBACK, supervisor.reserve("router"))
        for child in (*servers.values(), router):
            supervisor.wait_for(child)
        url = router.url
    return Router(url, {role: run_blocking(check, url, role) for role in choices})


@contextlib.contextmanager
def judge_router(settings: Settings) -> Iterator[str | None]:
    """The address of a router that serves the judge's model, or None if the judge is offline."""
    with Supervisor() as supervisor:
        router = start_router(supervisor, settings, ["judge"])
        yield router.url if router else None
