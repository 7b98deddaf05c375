"""Compiling llama-cpp-python for this machine. The build resumes, and its wheel serves every environment."""

import contextlib
import hashlib
import importlib.util
import os
import platform
import re
import shlex
import shutil
import subprocess
import sys
import tarfile
from collections.abc import Callable
from pathlib import Path

import psutil

from agent_kit.errors import InputError
from agent_kit.notices import say
from agent_kit.paths import ROOT, home
from model_router.local.hardware import cores, nvidia_memory
from model_router.local.progress import progress, working_in

_CUDA = "-DGGML_CUDA=on"
_STEP = re.compile(r"\[(\d+)/(\d+)\] ")
_BUILD_TOOLS = ("pip", "scikit-build-core", "cmake", "ninja")


def requirement() -> str:
    """llama-cpp-python, at the locked version where there is a lock."""
    with contextlib.suppress(OSError):
        lock = (ROOT / "requirements.txt").read_text(encoding="utf-8")
        if locked := re.search(r"^llama[-_]cpp[-_]python(?:\[\w+\])?==([\w.]+)", lock, re.MULTILINE):
            return f"llama-cpp-python=={locked[1]}"
    return "llama-cpp-python>=0.3.38"


def install_command() -> str:
    """What a user types to install the engine here, replacing a build without CUDA if there is a GPU."""
    if not nvidia_memory():
        return shlex.join([*_installer(), requirement()])
    again = ["--no-cache-dir", "--force-reinstall", *(["--no-deps"] if importlib.util.find_spec("llama_cpp") else [])]
    return f"CMAKE_ARGS={_CUDA} {shlex.join([*_installer(), *again, requirement()])}"


def build_and_install() -> None:
    options = ["-DLLAVA_BUILD=OFF", *os.environ.get("CMAKE_ARGS", "").split()]
    if nvidia_memory():
        if shutil.which("nvcc"):
            options.append(_CUDA)
        else:
            say(f"No nvcc, so this build cannot use the GPU. Install the CUDA toolkit, then run: {install_command()}")
    identity = repr((requirement(), options, sys.platform, platform.machine(), platform.libc_ver(), _cpu_features()))
    folder = home() / "engine" / hashlib.sha256(identity.encode()).hexdigest()[:16]
    with working_in(folder):
        if not any(folder.glob("*.whl")):
            _build(folder, options)
        _run([*_installer(), str(next(folder.glob("*.whl")))], folder)


def _installer(python: str = sys.executable) -> list[str]:
    if not importlib.util.find_spec("pip") and shutil.which("uv"):
        return ["uv", "pip", "install", "--python", python]
    return [python, "-m", "pip", "install"]


def _cpu_features() -> str:
    """The build is tuned to them, and a home folder may be shared between machines."""
    with contextlib.suppress(OSError), Path("/proc/cpuinfo").open() as lines:
        return next((line for line in lines if line.startswith(("flags", "Features"))), "")
    return platform.processor()


def _build(folder: Path, options: list[str]) -> None:
    """Tools, source and objects all keep their paths between tries, so ninja carries on where it stopped."""
    if not (os.environ.get("CXX") or any(map(shutil.which, ("c++", "g++", "clang++")))):
        raise InputError("Building llama.cpp needs a C++ compiler. Install one, or put llama-server on PATH.")
    say(f"Building llama.cpp once, which takes some minutes. If interrupted, it resumes. Log: {folder / 'build.log'}")
    work = folder / "work"
    tools, source = work / "tools" / "bin", work / "source"
    pip = [str(tools / "python"), "-m", "pip"]
    variables = {
        "PATH": f"{tools}{os.pathsep}{os.environ.get('PATH', '')}",
        "CMAKE_ARGS": " ".join(options),
        "CMAKE_GENERATOR": "Ninja",
        "CMAKE_BUILD_PARALLEL_LEVEL": str(cores()),
        "SKBUILD_BUILD_DIR": str(work / "objects"),
    }
    if not (source.exists() and (tools / "python").exists()):
        shutil.rmtree(work, ignore_errors=True)
        _run([sys.executable, "-m", "venv", str(tools.parent)], folder)
        _run([*pip, "install", *_BUILD_TOOLS], folder)
        only_source = ["--no-deps", "--no-build-isolation", "--no-binary", "llama-cpp-python"]
        _run([*pip, "download", *only_source, "--dest", str(work), requirement()], folder, variables)
        with tarfile.open(next(work.glob("*.tar.gz"))) as archive:
            archive.extraction_filter = getattr(tarfile, "data_filter", None)  # Python has it from 3.11.4
            archive.extractall(work / "unpacked")
        next((work / "unpacked").iterdir()).replace(source)
    with progress("Compiling llama.cpp") as report:
        command = [*pip, "wheel", "-v", "--no-deps", "--no-build-isolation", "--wheel-dir", str(work), str(source)]
        _run(command, folder, variables, report)
    wheel = next(work.glob("*.whl"))
    wheel.replace(folder / wheel.name)
    shutil.rmtree(work)


def _run(
    command: list[str],
    folder: Path,
    variables: dict[str, str] | None = None,
    report: Callable[[float, float], None] | None = None,
) -> None:
    log_path, environment = folder / "build.log", os.environ | (variables or {})
    with (
        log_path.open("a", buffering=1, encoding="utf-8") as log,
        subprocess.Popen(
            command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace"
        ) as process,
    ):
        try:
            for line in process.stdout or ():
                log.write(line)
                if report and (step := _STEP.search(line)):
                    report(int(step[1]), int(step[2]))
        except BaseException:
            _stop(process.pid)
            raise
    if process.returncode:
        raise InputError(f"Installing llama-cpp-python failed: see {log_path}. Or put llama-server on PATH.")


def _stop(pid: int) -> None:
    """Stop a build with its compilers, which ninja keeps in process groups of their own."""
    with contextlib.suppress(psutil.Error):
        root = psutil.Process(pid)
        for process in [root, *root.children(recursive=True)]:
            with contextlib.suppress(psutil.Error):
                process.terminate()
