"""Taking Markdown tables out of an answer, for a client that shows tables itself."""

import bisect
import re
from collections.abc import Sequence

from agent_kit.figures import Figure, find_figures
from white_agent.server.bodies import Dataset
from white_agent.server.datasets import MAX_COLUMNS, tabulated

_BAR = re.compile(r"(?<!\\)\|")
_RULE = re.compile(r":?-+:?")
_ONLY_TABLES = "The answer is in the table."


def without_tables(text: str, shown: Sequence[Dataset]) -> tuple[str, list[Dataset]]:
    """The text without its tables, and those of them that hold more than the datasets that are `shown` anyway."""
    lines, kept, tables = text.split("\n"), [], []
    at, in_code = 0, False
    while at < len(lines):
        in_code ^= lines[at].lstrip().startswith("```")
        if in_code or not _begins_table(lines[at : at + 2]):
            kept.append(lines[at])
            at += 1
            continue
        end = next((n for n in range(at + 2, len(lines)) if "|" not in lines[n]), len(lines))
        tables.append(tabulated("Table", _cells(lines[at]), [_cells(line) for line in lines[at + 2 : end]]))
        at = end
    if not tables:
        return text, []
    known = _Known(shown)
    prose = re.sub(r"\n{3,}", "\n\n", "\n".join(kept)).strip()
    return prose or _ONLY_TABLES, [table for table in tables if not (shown and known.covers(table))]


def _begins_table(lines: list[str]) -> bool:
    if len(lines) < 2 or not all("|" in line for line in lines):
        return False
    names, rules = map(_cells, lines)
    return len(names) == len(rules) <= MAX_COLUMNS and all(map(_RULE.fullmatch, rules))


def _cells(line: str) -> list[str]:
    cells = _BAR.split(line.strip().removeprefix("|"))
    return [cell.replace("\\|", "|").strip(" \t*`") for cell in (cells if cells[-1] else cells[:-1] or cells)]


class _Known:
    def __init__(self, datasets: Sequence[Dataset]) -> None:
        values = [value for dataset in datasets for row in dataset.rows for value in row.values()]
        self._texts = {str(value).casefold() for value in values} | {""}
        numbers = [float(value) for value in values if isinstance(value, int | float) and abs(value) < 1e300]
        self._numbers = sorted([*numbers, *(100 * number for number in numbers)])  # a share may be shown in percent

    def covers(self, table: Dataset) -> bool:
        return all(self._has(str(cell or "")) for row in table.rows for cell in row.values())

    def _has(self, cell: str) -> bool:
        if cell.casefold() in self._texts:
            return True
        return any(len(each.text) >= len(cell) - 1 and self._rounds_to(each) for each in find_figures(cell))

    def _rounds_to(self, figure: Figure) -> bool:
        at = bisect.bisect(self._numbers, figure.value)
        return any(map(figure.is_rounding_of, self._numbers[max(0, at - 1) : at + 1]))
