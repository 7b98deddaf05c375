"""A real Dask scheduler and its workers, each a process on loopback with a working and a state folder of its own."""

import contextlib
import os
import subprocess
import sys
from types import SimpleNamespace

from agent_kit.paths import ROOT
from tests.support.servers import wait_until

_ON_LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@contextlib.contextmanager
def dask_cluster(folder, workers, **variables):
    """Yields its `address`, `scheduler` and `workers`. Only the workers have `variables`."""

    def start(name, *arguments, **more):
        (own := folder / name).mkdir(parents=True)
        env = os.environ | {"PYTHONPATH": str(ROOT), "TIEOUT_HOME": str(own), "TMPDIR": str(own)} | more
        with (own / "log").open("w") as log:
            command = [sys.executable, "-m", "dask", *arguments, *_ON_LOOPBACK]
            process = stack.enter_context(subprocess.Popen(command, cwd=own, env=env, stdout=log, stderr=log))
        stack.callback(process.kill)
        return process

    def said(name, words):
        return wait_until(lambda: (folder / name / "log").read_text().partition(words)[2].split(), 90)[0]

    with contextlib.ExitStack() as stack:
        scheduler = start("scheduler", "scheduler", "--port", "0")
        address = said("scheduler", "Scheduler at:")
        flags = ["worker", address, "--no-nanny", "--nthreads", "1"]
        started = [start(f"worker{number}", *flags, **variables) for number in range(workers)]
        for number in range(workers):
            said(f"worker{number}", "Registered to:")
        yield SimpleNamespace(address=address, scheduler=scheduler, workers=started)
