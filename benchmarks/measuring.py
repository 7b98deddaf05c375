"""A command's wall time, and the CPU time and memory of its whole process tree. Linux only."""

import contextlib
import os
import re
import subprocess
import tempfile
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import psutil


class Measurement(NamedTuple):
    seconds: float
    cpu_seconds: float
    mebibytes: float
    """The sum of each process's own peak of resident memory, so pages that processes share count once for each."""
    output: str

    def cells(self) -> str:
        return f"{self.seconds:.1f} s | {self.cpu_seconds:.1f} s | {self.mebibytes:.0f} MiB"


def measure(command: Sequence[object], environment: dict[str, str]) -> Measurement:
    peaks: dict[int, int] = {}
    ended = threading.Event()

    def watch(root: psutil.Process) -> None:
        while not ended.wait(0.1):
            with contextlib.suppress(psutil.Error, OSError):
                for each in (root, *root.children(recursive=True)):
                    if peak := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{each.pid}/status").read_text()):
                        peaks[each.pid] = int(peak[1])

    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        began = time.perf_counter()
        process = subprocess.Popen([*map(str, command)], env=environment, stdout=output, stderr=errors)
        threading.Thread(target=watch, args=(psutil.Process(process.pid),), daemon=True).start()
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - began, os.waitstatus_to_exitcode(status)
        ended.set()
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            raise SystemExit(f"{command} ended with {process.returncode}:\n{errors.read()[-2000:]}")
        return Measurement(seconds, usage.ru_utime + usage.ru_stime, sum(peaks.values()) / 1024, output.read())
