"""A child process ends with its launcher, even one that was killed outright."""

import ctypes
import os
import signal
import sys
import threading
import time

PARENT_VARIABLE = "TIEOUT_PARENT_PID"
"""Internal: only a launcher sets it."""
_PR_SET_PDEATHSIG = 1


def is_supervised() -> bool:
    return PARENT_VARIABLE in os.environ


def follow_parent() -> None:
    if not is_supervised():
        return
    parent = int(os.environ[PARENT_VARIABLE])
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)  # unlike the thread, this outlasts an exec
    threading.Thread(target=_watch, args=(parent,), daemon=True).start()


def _watch(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os.kill(os.getpid(), signal.SIGKILL)
