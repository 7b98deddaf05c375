"""Whether a run's tools have data to work on."""

from agent_kit.errors import InputError
from tools.sources import Sources


def check_sources(sources: Sources, snapshot: str | None, profile: str) -> bool:
    """Refuses tools that have nothing to work on. True if they have only the starter figures, for want of more."""
    if sources.starter and profile not in {"full", "none"}:
        raise InputError(f"The {profile} tools cannot work on the starter figures. Give a --snapshot, or set SNAPSHOT.")
    return sources.starter and snapshot is None and profile != "none"
