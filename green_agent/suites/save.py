"""Writing a suite."""

from collections.abc import Iterable
from pathlib import Path

from agent_kit.errors import InputError
from agent_kit.paths import write_atomically
from green_agent.suites.task import Task


def save_suite(tasks: Iterable[Task], path: Path) -> None:
    try:
        write_atomically(path, "".join(f"{task.as_line()}\n" for task in tasks).encode())
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Choose another folder.") from None
