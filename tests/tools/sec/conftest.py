import gzip
import json

import pytest

from agent_kit.settings import Settings
from tools.snapshot import Snapshot
from tools.sources import open_sources


@pytest.fixture(scope="session")
def sec(shared_data):
    """One for all of these tests, which would otherwise spend their time parsing the same replies."""
    return open_sources(Settings(), str(shared_data / "sec"), offline=True)


@pytest.fixture
def real_reply(shared_data):
    return lambda url: json.loads(gzip.decompress((shared_data / "sec" / f"{url[len('https://') :]}.gz").read_bytes()))


@pytest.fixture
def replaying(tmp_path):
    """Sources that hold only the given JSON replies, by URL."""

    def replay(replies):
        folder = tmp_path / f"snapshot{len(list(tmp_path.iterdir()))}"
        folder.mkdir()
        for url, reply in replies.items():
            Snapshot(folder).record(url, None if reply is None else json.dumps(reply).encode())
        return open_sources(Settings(), str(folder), offline=True)

    return replay
