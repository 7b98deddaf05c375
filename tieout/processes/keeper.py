"""Runs a program that knows nothing of the launcher, and ends it and its children when the launcher is gone."""

import os
import signal
import subprocess
import sys

from tieout.processes.lifeline import PARENT_VARIABLE

KEEPER = [sys.executable, "-P", "-m", __name__]


def keep(command: list[str]) -> int:
    parent = int(os.environ[PARENT_VARIABLE])
    signal.signal(signal.SIGTERM, lambda *_: None)  # it goes to the whole group, and the program decides when to end
    program = subprocess.Popen(command, env=os.environ | {PARENT_VARIABLE: str(os.getpid())})
    while os.getppid() == parent:
        try:
            code = program.wait(0.2)
        except subprocess.TimeoutExpired:
            continue
        return code if code >= 0 else 128 - code
    os.killpg(0, signal.SIGKILL)
    return 1


if __name__ == "__main__":
    sys.exit(keep(sys.argv[1:]))
