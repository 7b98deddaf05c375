"""Creating and opening a run's folder."""

import hashlib
import json
import secrets
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Self

from agent_kit.errors import InputError
from agent_kit.paths import write_atomically
from green_agent.runs.attempts import Attempt, fold
from green_agent.runs.events import AttemptKey
from green_agent.runs.log import LogReader
from green_agent.runs.manifest import RUN_FORMAT, Manifest, SuiteRecord
from green_agent.suites.reading import Reading
from green_agent.suites.task import Task


class RunFolder:
    """A manifest, the tasks that the run took, and the log. Every other file in the folder is derived from them."""

    def __init__(self, path: Path, manifest: Manifest, tasks: Sequence[Task]) -> None:
        self.path = path
        self.manifest = manifest
        self.tasks = {task.id: task for task in tasks}

    @classmethod
    def create(cls, path: Path, manifest: Manifest, tasks: Sequence[Task]) -> Self:
        check_unused(path)
        run = cls(path.resolve(), manifest, tasks)
        try:
            path.mkdir(parents=True, exist_ok=True)
            with (path / "tasks.jsonl").open("xb") as file:  # of two runs that chose one folder, only one gets it
                file.writelines(_line(task) for task in tasks)
            run.save_manifest()
        except OSError as error:
            raise InputError(f"Cannot write the run to {path}: {error.strerror}.") from None
        return run

    @classmethod
    def open(cls, path: Path) -> Self:
        try:
            stored = json.loads((path / "manifest.json").read_bytes())
            if stored["format"] > RUN_FORMAT:
                raise InputError(f"The run in {path} has format {stored['format']}, which needs a newer Tieout.")
            with (path / "tasks.jsonl").open("rb") as file:
                tasks = [Task.model_validate_json(line) for line in file]
            return cls(path.resolve(), Manifest.model_validate(stored), tasks)
        except OSError as error:
            raise InputError(f"{path} is not a run's folder: cannot read {Path(error.filename).name}.") from None
        except (ValueError, LookupError, TypeError):
            raise InputError(f"The manifest or the tasks of the run in {path} are damaged.") from None

    def save_manifest(self) -> None:
        write_atomically(self.path / "manifest.json", self.manifest.model_dump_json(indent=2).encode() + b"\n")

    @property
    def size(self) -> int:
        """How many attempts the run has when it is finished."""
        return len(self.tasks) * self.manifest.config.epochs * len(self.manifest.participants)

    def attempts(self) -> Iterator[Attempt]:
        """Every attempt of the run in its planned order, started or not."""
        started = fold(LogReader(self.path).read())
        for epoch in range(1, self.manifest.config.epochs + 1):
            for task in self.tasks:
                for participant in self.manifest.participants:
                    key = AttemptKey(participant.name, task, epoch)
                    yield started.get(key) or Attempt(key)


def describe_suite(name: str, tasks: Sequence[Task], reading: Reading | None = None) -> SuiteRecord:
    digest = hashlib.sha256()
    for task in tasks:
        digest.update(_line(task))
    return SuiteRecord(name=name, size=len(tasks), sha256=digest.hexdigest(), reading=reading or Reading())


def new_run_path(parent: Path) -> Path:
    return parent / f"{datetime.now():%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"


def check_unused(path: Path) -> None:
    """A run never overwrites anything."""
    if path.exists() and not path.is_dir():
        raise InputError(f"{path} is a file. Choose a folder for the run.")
    if (path / "manifest.json").exists():
        raise InputError(f"{path} already holds a run. Choose another folder, or finish that run with --resume.")
    for name in ("tasks.jsonl", "events.jsonl", "summary.json", "results.csv", "report.html"):
        if (path / name).exists():
            raise InputError(f"The run would overwrite {path / name}. Choose another folder.")


def _line(task: Task) -> bytes:
    return task.model_dump_json(exclude_defaults=True).encode() + b"\n"
