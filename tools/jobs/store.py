"""Jobs and their latest runs, in SQLite."""

import contextlib
import json
import sqlite3
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from filelock import BaseFileLock, FileLock, Timeout
from pydantic import BaseModel, Json

from agent_kit.database import transaction
from agent_kit.errors import InputError
from agent_kit.user_context import UserContext
from tools.jobs.schedule.cron import Schedule

FORMAT = 1
MAX_JOBS = 50
RUNS_KEPT = 20
_SCHEMA = """
CREATE TABLE IF NOT EXISTS jobs (
    id INTEGER PRIMARY KEY AUTOINCREMENT, question TEXT NOT NULL, cron TEXT NOT NULL, time_zone TEXT NOT NULL,
    destination TEXT NOT NULL, user_context TEXT NOT NULL, next_run TEXT NOT NULL
);
CREATE TABLE IF NOT EXISTS runs (
    id INTEGER PRIMARY KEY AUTOINCREMENT, job INTEGER NOT NULL, due TEXT NOT NULL, status TEXT NOT NULL,
    error TEXT, answer TEXT
);
"""

Status = Literal["running", "sent", "failed", "undelivered", "missed", "interrupted"]


class Job(BaseModel):
    id: int
    question: str
    cron: str
    time_zone: str
    destination: str
    """A name. Its address is looked up in the settings at each run, and is never stored."""
    user_context: Json[UserContext]
    next_run: datetime

    @property
    def schedule(self) -> Schedule:
        return Schedule(self.cron, self.time_zone)


class JobRun(BaseModel):
    id: int
    due: datetime
    status: Status
    error: str | None
    answer: str | None


class JobStore:
    """Each call is one transaction on a connection of its own, so threads and processes may share the file."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / "jobs.sqlite3"

    def add(
        self, question: str, schedule: Schedule, destination: str, user: UserContext, now: datetime
    ) -> tuple[Job, bool]:
        """The job, and whether it is new: a model that repeats its call must not double the messages."""
        values = (question, schedule.cron, schedule.time_zone, destination, json.dumps(user, sort_keys=True))
        columns = "question, cron, time_zone, destination, user_context"
        with self._open(create=True) as db:
            if row := db.execute(f"SELECT * FROM jobs WHERE ({columns}) = (?, ?, ?, ?, ?)", values).fetchone():
                return Job(**row), False
            if db.execute("SELECT count(*) FROM jobs").fetchone()[0] >= MAX_JOBS:
                raise InputError(f"There are already {MAX_JOBS} jobs. Remove one with `tieout jobs remove`.")
            insert = f"INSERT INTO jobs ({columns}, next_run) VALUES (?, ?, ?, ?, ?, ?)"
            number = db.execute(insert, (*values, _text(schedule.next_run(now)))).lastrowid
            return Job(**db.execute("SELECT * FROM jobs WHERE id = ?", (number,)).fetchone()), True

    def jobs(self) -> list[Job]:
        with self._open() as db:
            return [Job(**row) for row in db.execute("SELECT * FROM jobs ORDER BY id")]

    def job(self, number: int) -> Job:
        if found := [job for job in self.jobs() if job.id == number]:
            return found[0]
        raise InputError(f"There is no job {number}. `tieout jobs` lists them.")

    def most_overdue(self, now: datetime) -> Job | None:
        with self._open() as db:
            query = "SELECT * FROM jobs WHERE next_run <= ? ORDER BY next_run, id"
            return Job(**row) if (row := db.execute(query, (_text(now),)).fetchone()) else None

    def runs(self, job: Job) -> list[JobRun]:
        """The latest first."""
        with self._open() as db:
            return [JobRun(**row) for row in db.execute("SELECT * FROM runs WHERE job = ? ORDER BY id DESC", (job.id,))]

    def remove(self, job: Job) -> None:
        with self._open() as db:
            db.execute("DELETE FROM jobs WHERE id = ?", (job.id,))
            db.execute("DELETE FROM runs WHERE job = ?", (job.id,))

    def bring_forward(self, job: Job, due: datetime) -> None:
        with self._open() as db:
            db.execute("UPDATE jobs SET next_run = ? WHERE id = ?", (_text(due), job.id))

    def claim(self, job: Job, next_run: datetime, status: Status, error: str | None = None) -> int | None:
        """Record the run that is due and move the job on. None if it has been moved or removed since it was read."""
        due = _text(job.next_run)
        with self._open() as db:
            move = "UPDATE jobs SET next_run = ? WHERE id = ? AND next_run = ?"
            if not db.execute(move, (_text(next_run), job.id, due)).rowcount:
                return None
            insert = "INSERT INTO runs (job, due, status, error) VALUES (?, ?, ?, ?)"
            number = db.execute(insert, (job.id, due, status, error)).lastrowid
            kept = "SELECT id FROM runs WHERE job = :job ORDER BY id DESC LIMIT :kept"
            db.execute(f"DELETE FROM runs WHERE job = :job AND id NOT IN ({kept})", {"job": job.id, "kept": RUNS_KEPT})
            return number

    def update(self, run: int, status: Status, error: str | None, answer: str | None) -> bool:
        """False if the job has been removed."""
        with self._open() as db:
            update = "UPDATE runs SET status = ?, error = ?, answer = ? WHERE id = ?"
            return bool(db.execute(update, (status, error, answer, run)).rowcount)

    def close_unfinished_runs(self) -> None:
        with self._open() as db:
            why = "The server stopped during the run. It is not repeated, as its answer may have been sent."
            db.execute("UPDATE runs SET status = 'interrupted', error = ? WHERE status = 'running'", (why,))

    def lock(self) -> BaseFileLock:
        """Held by the one server that runs these jobs. The system releases it if that server dies."""
        return FileLock(self.path.with_suffix(".lock"), blocking=False, thread_local=False)

    def has_scheduler(self) -> bool:
        try:
            with self.lock():
                return False
        except OSError as error:
            return isinstance(error, Timeout)

    @contextlib.contextmanager
    def _open(self, create: bool = False) -> Iterator[sqlite3.Connection]:
        """Without a file, this is an empty database in memory: only a new job makes one."""
        try:
            with transaction(self.path, FORMAT, _SCHEMA, create=create) as db:
                db.row_factory = sqlite3.Row
                db.execute("BEGIN IMMEDIATE")  # several calls read before they write
                yield db
        except (sqlite3.Error, OSError) as error:
            raise InputError(f"Cannot use the jobs in {self.path}: {error}.") from None


def _text(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="seconds")
