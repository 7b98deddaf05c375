"""`--cluster local`: a scheduler in the launcher, and workers as its children. As a program, this is one worker."""

import asyncio
import contextlib
import json
import logging
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import dask.config
from distributed import LocalCluster, Security, Worker

from agent_kit.paths import runtime_folder
from agent_kit.settings import Settings
from tieout.processes.lifeline import follow_parent
from tieout.processes.supervisor import Supervisor

_LOOPBACK = "127.0.0.1"
_HTTP = f"{_LOOPBACK}:0"  # Dask always opens this port, and by default on every interface
_NO_PAGES: dict[str, object] = {"distributed.scheduler.http.routes": [], "distributed.worker.http.routes": []}
_WORKERS_PART = ("tls_ca_file", "tls_worker_cert", "tls_worker_key")


@contextlib.contextmanager
def local_cluster(supervisor: Supervisor, settings: Settings, workers: int) -> Iterator[tuple[str, Security]]:
    """Whoever reaches a scheduler can run code, so even on loopback it asks for a certificate made for this launch."""
    security = Security.temporary()  # type: ignore[no-untyped-call]
    with (
        tempfile.NamedTemporaryFile("w", prefix="cluster-", dir=runtime_folder()) as file,
        dask.config.set(_NO_PAGES),
        LocalCluster(  # type: ignore[no-untyped-call]
            n_workers=0,
            host=_LOOPBACK,
            security=security,
            dashboard_address=_HTTP,
            scheduler_kwargs={"dashboard": False},
            silence_logs=False,
        ) as cluster,
    ):
        json.dump({name: getattr(security, name) for name in _WORKERS_PART}, file)
        file.flush()
        command = [sys.executable, "-P", "-m", __name__, cluster.scheduler_address, file.name]
        for _ in range(workers):
            supervisor.spawn("worker", "", command, settings)
        yield cluster.scheduler_address, security


async def _work(scheduler: str, certificate: Path) -> None:
    parts = json.loads(certificate.read_bytes())
    security = Security(require_encryption=True, **parts)  # type: ignore[no-untyped-call]
    async with Worker(
        scheduler, host=_LOOPBACK, nthreads=1, memory_limit=0, security=security, dashboard_address=_HTTP
    ) as worker:
        await worker.finished()


if __name__ == "__main__":
    follow_parent()
    logging.getLogger("distributed").setLevel(logging.ERROR)
    with dask.config.set(_NO_PAGES):
        asyncio.run(_work(sys.argv[1], Path(sys.argv[2])))
