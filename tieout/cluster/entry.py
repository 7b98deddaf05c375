"""The functions that Dask calls. A scheduler imports this module too, so it imports little."""

import asyncio
import json
import sys

from agent_kit import __version__


def run_batch(version: str, batch: bytes) -> bytes:
    """A `Batch` in, and its `Receipt` out. It writes no log, so Dask may run it twice."""
    from distributed import get_worker, secede

    if version != __version__:
        refusal = f"A worker has Tieout {__version__}, and the launcher {version}. Install the same on all."
        return json.dumps({"refusal": refusal}).encode()
    # It only waits, so it need not hold one of the worker's few threads.
    secede()  # type: ignore[no-untyped-call]

    from tieout.cluster.stations import STATIONS

    return STATIONS.run(batch, get_worker().ip).result()


async def end_launch(launch_id: str) -> bytes:
    """Drops the launch's attempts and closes its tools. The receipt has the last of its pins."""
    if stations := getattr(sys.modules.get("tieout.cluster.stations"), "STATIONS", None):
        return bytes(await asyncio.wrap_future(stations.end(launch_id)))
    return b"{}"
