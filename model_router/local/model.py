"""A GGUF file on this machine. Reading its hash and shape takes seconds, so they are remembered."""

import contextlib
import hashlib
from pathlib import Path

from pydantic import BaseModel, ValidationError

from agent_kit.errors import InputError
from agent_kit.paths import home, write_atomically

_FORMAT = 1


class LocalModel(BaseModel, frozen=True):
    path: Path
    name: str
    sha256: str
    layers: int
    """As llama.cpp counts them for offloading: the blocks and the output layer."""
    trained_context: int


def inspect(path: Path, name: str) -> LocalModel:
    """The model in the file at `path`. Anything but a whole GGUF language model is an InputError."""
    try:
        status = path.stat()
        identity = repr((_FORMAT, str(path.resolve()), status.st_size, status.st_mtime_ns))
        note = home() / "models" / "inspected" / f"{hashlib.sha256(identity.encode()).hexdigest()[:32]}.json"
        with contextlib.suppress(OSError, ValidationError):
            return LocalModel.model_validate_json(note.read_bytes()).model_copy(update={"name": name, "path": path})
        model = _read(path, name)
    except OSError as error:
        raise InputError(f"Cannot read the model file {path}: {error.strerror}.") from None
    with contextlib.suppress(OSError):
        write_atomically(note, model.model_dump_json().encode())
    return model


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _read(path: Path, name: str) -> LocalModel:
    from gguf import GGUFReader

    try:
        fields = GGUFReader(path).fields
        architecture = fields["general.architecture"].contents()
        blocks, context = (fields[f"{architecture}.{key}"].contents() for key in ("block_count", "context_length"))
    except (ValueError, LookupError):
        raise InputError(f"{path} is not a whole GGUF model. Download it again, or name another file.") from None
    return LocalModel(path=path, name=name, sha256=sha256_of(path), layers=blocks + 1, trained_context=context)
