"""`tieout serve model`. The engine takes over this process, so that nothing can outlive it."""

import os
import re
import signal
import sys

from agent_kit import serving
from agent_kit.errors import InputError
from agent_kit.model_client import Role
from agent_kit.notices import say
from agent_kit.settings import Settings
from model_router.choice import Local, choose
from model_router.local.build import install_command
from model_router.local.engine import ensure_engine
from model_router.local.hardware import cores, nvidia_memory, output_of
from model_router.local.model import LocalModel
from model_router.local.store import prepare

_GPU_SLOTS = 4
_SLOT_BYTES_PER_TOKEN = 150_000
"""Roughly what a token of context takes on a GPU, for models of the defaults' size."""
_DEVICE = re.compile(r"^\s+(?!BLAS|CPU)\w+: .*, (\d+) MiB free\)", re.MULTILINE)


def serve(settings: Settings, role: Role, host: str, port: int) -> None:
    """Serve the role's local model until SIGINT or SIGTERM."""
    choice = choose(settings, role)
    if not isinstance(choice, Local):
        what = choice.name if choice else "offline"
        raise InputError(f"The {role} model ({what}) is not local. Name a GGUF file or a hub repository to serve.")
    serving.listen(host, port).close()  # a busy port is reported before the downloads, not after
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))  # unwinding stops a build's compilers
    model = prepare(choice, settings)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    # OpenMP's threads otherwise spin for so long that speed collapses when another process wants a core.
    os.environ.setdefault("GOMP_SPINCOUNT", "3000")
    context = min(settings.llm_context_size, model.trained_context)
    if ensure_engine() == "llama-server":
        _become_llama_server(model, context, host, port)
    else:
        _serve_in_process(model, context, host, port)


def _become_llama_server(model: LocalModel, context: int, host: str, port: int) -> None:
    if not output_of("llama-server", "--version"):
        raise InputError("The llama-server on PATH does not run. Reinstall it, or take it off PATH.")
    free = sum(map(int, _DEVICE.findall(output_of("llama-server", "--list-devices")))) * 2**20
    layers = _offload(model, context, free, "llama-server", "Put a CUDA build of llama-server on PATH.")
    spare = (free - model.path.stat().st_size - 2**30) // (context * _SLOT_BYTES_PER_TOKEN)
    slots = max(1, min(_GPU_SLOTS, spare))  # on a CPU, requests in parallel only slow each other
    options = {
        "--model": model.path,
        "--alias": model.name.replace(",", " "),
        "--host": host,
        "--port": port,
        "--ctx-size": context * slots,
        "--parallel": slots,
        "--n-gpu-layers": layers,
        "--threads": cores(),
    }
    arguments = [str(part) for option in options.items() for part in option]
    os.execvp("llama-server", ["llama-server", "--jinja", "--no-webui", *arguments])


def _serve_in_process(model: LocalModel, context: int, host: str, port: int) -> None:
    try:
        from model_router.local.generation import Generator, can_offload
    except (ImportError, OSError, RuntimeError):
        raise InputError(f"llama-cpp-python does not load. Uninstall it, then run: {install_command()}") from None
    from model_router.local.server import create_app

    # A GPU that nvidia-smi does not know, such as Apple's, gets every layer.
    free = (nvidia_memory("free") or sys.maxsize) if can_offload() else 0
    layers = _offload(model, context, free, "llama-cpp-python", f"With the CUDA toolkit, run: {install_command()}")
    serving.serve(create_app(Generator(model, context, layers)), serving.listen(host, port))


def _offload(model: LocalModel, context: int, free: int, engine: str, fix: str) -> int:
    """How many layers fit in `free` bytes of GPU memory, which the user is told."""
    needed = model.path.stat().st_size + context * _SLOT_BYTES_PER_TOKEN
    layers = max(0, min(model.layers, model.layers * (free - 2**30) // needed))
    say(f"Serving {model.name} with {engine} on {cores()} threads; {layers} of {model.layers} layers offloaded to GPU.")
    if not free and nvidia_memory():
        say(f"Warning: the NVIDIA GPU will sit idle, because this {engine} cannot use it. {fix}")
    elif free and layers < model.layers:
        say(f"Warning: the GPU has only {free / 2**30:.1f} GiB free, so the other layers run slowly on the CPU.")
    return layers
