"""The cores and NVIDIA GPUs that this process can use."""

import contextlib
import math
import os
import subprocess
from pathlib import Path

import psutil


def cores() -> int:
    """Every core that we may use. Past four threads, a core's second hyperthread only slows llama.cpp."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with contextlib.suppress(OSError, ValueError):  # a container's quota, which is "max" when there is none
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        allowed = min(allowed, math.ceil(int(quota) / int(period)))
    return min(allowed, max(psutil.cpu_count(logical=False) or allowed, 4))


def nvidia_memory(kind: str = "total") -> int:
    """The `total` or `free` bytes of all NVIDIA GPUs together, or 0 without one."""
    if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1"):
        return 0
    listing = output_of("nvidia-smi", f"--query-gpu=memory.{kind}", "--format=csv,noheader,nounits")
    return sum(int(line) for line in listing.splitlines() if line.strip().isdigit()) * 2**20


def output_of(*command: str) -> str:
    """What a quick command prints, or nothing if it is missing or fails."""
    try:
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=30, check=True)
    except (OSError, subprocess.SubprocessError):
        return ""
    return done.stdout + done.stderr
