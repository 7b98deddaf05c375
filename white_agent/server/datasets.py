"""The tables in a tool's structured result, whatever the tool."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any

from white_agent.server.bodies import Column, Dataset, Scalar
from white_agent.toolbox import Observation, ToolHints

MAX_DATASETS_A_CALL = 20
MAX_COLUMNS = 200
_MAX_DEPTH = 6

_Table = tuple[str, list[str], Sequence[Sequence[Any]]]
"""A path, the columns' names, and rows."""


def datasets_in(observation: Observation, hints: ToolHints) -> list[Dataset]:
    """Each list of flat objects, and each object with `columns` and `rows`."""
    tool, datasets = observation.call.tool, []
    tables = () if observation.failed else _tables(observation.data, "", 0)
    for path, names, rows in itertools.islice(tables, MAX_DATASETS_A_CALL):
        title = _label(path.replace(".", " ")) or f"Result of {tool}"
        about = {"tool": tool, "path": path, "sql": statement_of(observation, hints)}
        datasets.append(tabulated(title, names, rows).model_copy(update=about))
    return datasets


def statement_of(observation: Observation, hints: ToolHints) -> str | None:
    statement = observation.call.arguments.get(hints.sql_argument) if hints.sql_argument else None
    return statement if isinstance(statement, str) and not observation.failed else None


def tabulated(title: str, names: Sequence[str], rows: Sequence[Sequence[Any]]) -> Dataset:
    """Columns of the same name get keys of their own, and a short row is filled with nulls."""
    columns: dict[str, Column] = {}
    for name in names:
        keys = itertools.chain([name or "column"], (f"{name or 'column'}_{number}" for number in itertools.count(2)))
        key = next(key for key in keys if key not in columns)
        columns[key] = Column(key=key, label=_label(name))
    padded = (itertools.chain(map(_scalar, row), itertools.repeat(None)) for row in rows)
    return Dataset(title=title, columns=[*columns.values()], rows=[dict(zip(columns, r, strict=False)) for r in padded])


def _tables(value: Any, path: str, depth: int) -> Iterator[_Table]:
    children: list[tuple[Any, Any]] = []
    if isinstance(value, dict):
        if table := _columns_and_rows(value):
            yield path, *table
        children = [(key, child) for key, child in value.items() if not (table and key in ("columns", "rows"))]
    elif isinstance(value, list) and value and all(map(_is_flat, value)):
        names = list(dict.fromkeys(name for row in value for name in row))
        if len(names) <= MAX_COLUMNS:
            yield path, names, [[row.get(name) for name in names] for row in value]
    elif isinstance(value, list):
        children = list(enumerate(value))
    for key, child in children if depth < _MAX_DEPTH else ():
        if isinstance(child, dict | list):
            yield from _tables(child, f"{path}.{key}" if path else str(key), depth + 1)


def _columns_and_rows(value: dict[str, Any]) -> tuple[list[str], list[list[Any]]] | None:
    columns, rows = value.get("columns"), value.get("rows")
    if not (isinstance(columns, list) and 0 < len(columns) <= MAX_COLUMNS and isinstance(rows, list)):
        return None
    if not all(isinstance(row, dict | list) for row in rows):
        return None
    names = [str(each.get("key", each.get("name", "")) if isinstance(each, dict) else each) for each in columns]
    return names, [[row.get(name) for name in names] if isinstance(row, dict) else row for row in rows]


def _is_flat(value: Any) -> bool:
    return isinstance(value, dict) and bool(value) and not any(isinstance(each, dict | list) for each in value.values())


def _scalar(value: Any) -> Scalar:
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value if value is None or isinstance(value, int | float | str) else str(value)


def _label(name: str) -> str:
    return name[:1].upper() + name[1:].replace("_", " ")
