"""What an attempt costs the launcher of a cluster, for docs/cluster.md: `python -m benchmarks.cluster [TASKS]`."""

import os
import resource
import sys
import tempfile
from pathlib import Path

import tieout
from benchmarks.instant import serve_agent, write_suite
from benchmarks.speed import _serving


def main(size: int) -> None:
    """This process is the launcher and the scheduler. A small run first pays for the imports."""
    with tempfile.TemporaryDirectory() as name, _serving(serve_agent, "bare") as url:
        folder = Path(name)
        os.environ |= {"TIEOUT_HOME": name, "TIEOUT_SECRETS_FILE": str(folder / "none")}
        usage = []
        for tasks in (10, size):
            write_suite(suite := folder / f"{tasks}.jsonl", tasks)
            options = {"dataset": suite, "white": url, "judge": "offline", "concurrency": 64}
            run = tieout.run_assessment(**options, cluster="local:2", out=folder / f"run-{tasks}")
            usage.append(resource.getrusage(resource.RUSAGE_SELF))
        assert run.summary["correct"] + run.summary["incorrect"] == size, "attempts failed"
        before, after = usage
        seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
        print(f"For each of {size:,} attempts: {seconds / size * 1000:.1f} ms of the launcher's CPU,", end=" ")
        print(f"{(after.ru_maxrss - before.ru_maxrss) / size:.1f} KiB of its memory,", end=" ")
        print(f"and {(run.path / 'events.jsonl').stat().st_size / size:.0f} bytes of log.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 5000)
