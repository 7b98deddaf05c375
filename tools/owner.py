"""Whether callers are the user. Green never says so: whoever visits its tools may be an agent under test."""

from tools.sources import Sources
from tools.tool import Context


class _Ownership:
    def __init__(self, _: Sources) -> None:
        self.claimed = False


def serve_the_owner(sources: Sources) -> None:
    """Let calls on these sources read the imported holdings, and keep backtests in the home folder."""
    sources.shared(_Ownership).claimed = True


def is_owner(context: Context) -> bool:
    return context.scratch is None and context.sources.shared(_Ownership).claimed
