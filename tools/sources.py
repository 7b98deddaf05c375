"""Where the tools get their data."""

from dataclasses import dataclass
from pathlib import Path

from agent_kit.errors import InputError
from agent_kit.paths import home, shipped
from agent_kit.settings import Settings
from tools.sec.client import SecClient
from tools.sec.edgar import Edgar, SecSource
from tools.sec.starter import StarterFigures
from tools.snapshot import Snapshot

STARTER = "starter"
CACHE_SECONDS = 24 * 3600


@dataclass(frozen=True)
class Sources:
    sec: SecSource
    description: str

    async def aclose(self) -> None:
        await self.sec.aclose()


def open_sources(settings: Settings, snapshot: str | None, offline: bool) -> Sources:
    """The named snapshot; else the live SEC, if it may be contacted; else the starter figures."""
    user_agent = None if offline else settings.sec_user_agent
    if snapshot == STARTER or (snapshot is None and not user_agent):
        return Sources(StarterFigures(shipped("data", "starter", "figures.json").read_bytes()), "the starter figures")
    if user_agent and not (user_agent.isascii() and user_agent.isprintable()):
        raise InputError("SEC_USER_AGENT must be one line of ASCII, such as 'Company Name you@example.com'.")
    if snapshot is None:
        store, description = Snapshot(home() / "cache", CACHE_SECONDS), "live SEC EDGAR"
    else:
        folder = Path(snapshot).expanduser().absolute()
        if not snapshot or not folder.is_dir():
            raise InputError(f"The snapshot {snapshot} is not a folder. Give a folder, or `{STARTER}`.")
        store, description = (
            Snapshot(folder),
            f"the snapshot {folder}" + (", then live SEC EDGAR" if user_agent else ""),
        )
    return Sources(Edgar(store, SecClient(user_agent.strip()) if user_agent else None), description)
