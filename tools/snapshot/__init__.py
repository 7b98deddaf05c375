"""Record and replay: every reply of an outside source passes through `Replies` into a `Snapshot`."""

from tools.snapshot.replies import Replies
from tools.snapshot.store import Snapshot

__all__ = ["Replies", "Snapshot"]
