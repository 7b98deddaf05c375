"""Reading a suite: a shipped one by name, or the user's CSV or JSON Lines file."""

import csv
import io
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from agent_kit.errors import InputError
from agent_kit.paths import shipped
from green_agent.suites.reading import Reading
from green_agent.suites.task import SUITE_FORMAT, Task

NAMED_SUITES = {"starter": ("data", "starter", "suite.jsonl")}
MAX_SUITE_BYTES = 256 * 1024 * 1024


def load_suite(dataset: str, reading: Reading = Reading()) -> list[Task]:
    """The tasks of a named suite or of a file, in order."""
    path = shipped(*NAMED_SUITES[dataset]) if dataset in NAMED_SUITES else Path(dataset).expanduser()
    text = _read(path)
    rows = _json_rows(path, text) if text.lstrip().startswith("{") else _csv_rows(path, text)
    tasks: dict[str, Task] = {}
    for line, row in rows:
        task = _task(row, f"{path}, line {line}", default_id=str(len(tasks) + 1))
        if tasks.setdefault(task.id, task) is not task:
            raise InputError(f"{path}, line {line}: the id {task.id!r} is used twice.")
    if not tasks:
        raise InputError(f"{path} holds no tasks.")
    return list(tasks.values())


def _read(path: Path) -> str:
    if not path.is_file():
        raise InputError(f"There is no file or suite named {path}. The named suites are: {', '.join(NAMED_SUITES)}.")
    if path.stat().st_size > MAX_SUITE_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_SUITE_BYTES // 2**20} MiB. Split it.")
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as CSV UTF-8.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def _json_rows(path: Path, text: str) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, line in enumerate(text.split("\n"), start=1):
        if not line.strip():
            continue
        try:
            row = json.loads(line)
        except (ValueError, RecursionError):
            row = None
        if not isinstance(row, dict):
            raise InputError(f"{path}, line {number}: this is not a JSON object.")
        yield number, row


def _csv_rows(path: Path, text: str) -> Iterator[tuple[int, dict[str, Any]]]:
    reader = csv.reader(io.StringIO(text), strict=True)
    try:
        header = [name.strip().lower() for name in next(reader, [])]
        if "question" not in header or not {"answer", "reference"} & set(header):
            raise InputError(f"{path} needs the columns question and answer; it has: {', '.join(header)[:200]}.")
        for cells in reader:
            if any(cells[len(header) :]):
                raise InputError(f"{path}, line {reader.line_num}: too many cells. Quote a value that holds a comma.")
            if row := {name: cell.strip() for name, cell in zip(header, cells, strict=False) if cell.strip()}:
                yield reader.line_num, row
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}.") from None


def _task(row: dict[str, Any], place: str, default_id: str) -> Task:
    reference = row.get("reference", row.get("answer"))
    fields = row | {"id": str(row.get("id", default_id)), "reference": "" if reference is None else str(reference)}
    try:
        task = Task.model_validate(fields)
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(f"{place}: {problem['loc'][0]}: {problem['msg']}.") from None
    if task.format > SUITE_FORMAT:
        raise InputError(f"{place}: suite format {task.format} needs a newer Tieout.")
    if task.expects == "answer" and not task.reference.strip():
        raise InputError(f"{place}: the answer is empty.")
    return task
