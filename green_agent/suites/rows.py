"""From a table's rows to tasks."""

import json
import re
import unicodedata
from collections.abc import Iterator
from typing import Any

from pydantic import ValidationError

from agent_kit.errors import first_problem
from agent_kit.user_context import MAX_USER_CONTEXT_DEPTH, is_too_deep
from green_agent.suites.dates import Dates
from green_agent.suites.files.table import Row, Table, header_key
from green_agent.suites.numbers import Numbers
from green_agent.suites.rubric import parse_rubric
from green_agent.suites.task import SUITE_FORMAT, Task

_SPREADSHEET_ERROR = re.compile(r"#(?:N/A|REF!|VALUE!|DIV/0!|NAME\?|NUM!|NULL!|SPILL!|ERROR!|#+)")
_TOTAL = re.compile(r"(?:(?:grand |sub-?)?totals?|sum|average):?", re.IGNORECASE)
_NO_VALUE = frozenset({"NULL", "null", "NaN", "nan", "\\N", "NA", "N/A", "n/a", "-"})
"""What databases and data frames write for an empty cell."""
MAX_USER_CONTEXT_BYTES = 64 * 1024
STORED_FIELDS = ("sources", "formula", "groups", "worded_by")
"""Fields that only Tieout's own suites have. A user's column of such a name means something else."""


class IncompleteRowError(ValueError):
    """A row that makes no task, and casts no doubt on the others."""


class RowReader:
    def __init__(self, table: Table, fields: dict[str, str], groups: list[str]) -> None:
        self._keys = {field: header_key(header) for field, header in fields.items()}
        self._groups = groups
        self._spellings: dict[tuple[str, str], str] = {}
        self._dates = Dates(self._column(table, "as_of"))
        self._numbers = Numbers(self._column(table, "reference"), table.may_use_decimal_commas)

    def task(self, row: Row, default_id: str) -> Task:
        """Raises ValueError with the cause."""
        own = isinstance(version := row.cells.get("format"), int)
        if isinstance(version, int) and version > SUITE_FORMAT:
            raise ValueError(f"suite format {version} needs a newer Tieout")
        fields = {name: row.cells[key] for name in STORED_FIELDS if own and (key := header_key(name)) in row.cells}
        fields["id"] = default_id
        for field, key in self._keys.items():
            if key in row.cells and not _is_blank(field, row.cells[key]):
                fields[field] = self._value(field, row.cells[key])
        if self._groups:
            fields["groups"] = {
                name: self._label(name, row.cells.get(header_key(name), "(none)")) for name in self._groups
            }
        if "question" not in fields:
            raise IncompleteRowError("the question is empty")
        if _TOTAL.fullmatch(fields["question"]):
            raise IncompleteRowError(f"{fields['question']!r} is no question")
        try:
            task = Task.model_validate(fields)
        except ValidationError as error:
            problem = first_problem(error)
            raise ValueError(f"{problem.field}: {problem.message}") from None
        if task.hazardous:
            return task.model_copy(update={"expects": "refusal"})
        if task.expects == "answer" and not task.reference and not task.rubric:
            held = row.cells.get(self._keys.get("reference", ""))
            raise IncompleteRowError(f"the answer is {held}" if held else "the answer is empty")
        return task

    def notices(self) -> list[str]:
        """About the rows that have been read."""
        return [
            f"answers are read with a decimal comma, so that {written!r} is {read!r}."
            for written, read in self._numbers.rewritten[:1]
        ]

    def _value(self, field: str, cell: Any) -> Any:
        try:
            match field:
                case "reference":
                    return self._numbers.read(_text(cell))
                case "as_of":
                    return self._dates.read(_text(cell))
                case "rubric":
                    return parse_rubric(cell)
                case "earlier_turns":
                    return _items(cell, r"\n")
                case "user_context":
                    return _user_context(cell)
                case "expected_tools":
                    return [name.strip("[]'\"") for name in _items(cell, r"[,;|\s]")]
                case "expects" | "hazardous":
                    return _text(cell).lower()
                case "kind" | "company":
                    return self._label(field, cell)
                case _:
                    return _text(cell)
        except ValueError as error:
            raise ValueError(f"{field}: {error}") from None

    def _label(self, column: str, cell: Any) -> str:
        """The column's first spelling of it, so that `Lookup` and `lookup.` make one group."""
        label = " ".join(_text(cell).split())
        return self._spellings.setdefault((column, unicodedata.normalize("NFKC", label).casefold().rstrip(".")), label)

    def _column(self, table: Table, field: str) -> Iterator[str]:
        for row in table.rows if field in self._keys else []:
            if isinstance(cell := row.cells.get(self._keys[field]), str | float):
                yield str(cell)


def _is_blank(field: str, cell: Any) -> bool:
    if not isinstance(cell, str):
        return False
    return bool(_SPREADSHEET_ERROR.fullmatch(cell)) or (cell in _NO_VALUE and field not in ("id", "company"))


def _text(cell: Any) -> str:
    if isinstance(cell, bool):
        return "Yes" if cell else "No"
    if isinstance(cell, list) and not any(isinstance(item, list | dict) for item in cell):
        return "; ".join(map(_text, cell))
    if isinstance(cell, list | dict):
        raise ValueError("this must be text or a number, and not nested JSON")
    return str(cell).encode(errors="replace").decode()  # JSON can hold half of a surrogate pair


def _user_context(cell: Any) -> dict[str, Any]:
    """Within what A2A metadata can carry."""
    try:
        text = json.dumps(json.loads(cell) if isinstance(cell, str) else cell, allow_nan=False, ensure_ascii=False)
        context = json.loads(content := text.encode(errors="replace"), parse_int=_countable)
    except ValueError:
        context = None
    if not isinstance(context, dict):
        raise ValueError('this must be a JSON object with finite numbers, such as {"portfolio": [...]}')
    if len(content) > MAX_USER_CONTEXT_BYTES or is_too_deep(context):
        raise ValueError(f"it is over {MAX_USER_CONTEXT_BYTES // 1024} KiB or {MAX_USER_CONTEXT_DEPTH} levels deep")
    return context


def _countable(digits: str) -> int:
    if len(digits) > 300:  # A2A carries every number as a float
        raise ValueError
    return int(digits)


def _items(cell: Any, separator: str) -> list[str]:
    if isinstance(cell, str) and cell.startswith('["'):
        cell = json.loads(cell)
    items = cell if isinstance(cell, list) else re.split(separator, _text(cell))
    return [text for item in items if (text := _text(item).strip())]
