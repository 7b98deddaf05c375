"""What a table's headings, or a section's, say about the figures under them."""

import re
from bisect import bisect_right
from typing import NamedTuple

from green_agent.judge.words import years

_TABLE = re.compile(r"^([^|\n]*+\|.*+)\n(?=[ :|]*+-)[ :|-]{3,}+\n((?:[^|\n]*+\|.*+\n?)++)", re.M)
_CELL = re.compile(r"[^|]++")
_AMOUNT = re.compile(r"[$%€£¥]|\d[.,]\d|\A\W*(?!(?:19|20)\d\d\b)\d++\W*\Z")
_SECTION = re.compile(r"^(?:#{1,6} .{1,80}|(?i:fy ?|fiscal (?:year )?)?(?:19|20)\d\d:? ?)$", re.M)
_LONGEST = 80


class Cell(NamedTuple):
    start: int
    end: int
    heading: str
    """The words of its row and of its column, as `Revenue FY2024:`."""


class Layout:
    def __init__(self, text: str) -> None:
        self._cells = [cell for table in _TABLE.finditer(text) for cell in _cells(table)] if "|" in text else []
        sections = [(match.start(), frozenset(years(match[0]))) for match in _SECTION.finditer(text)]
        # A title that names a year covers the comparisons with other years too. Sections by year do not.
        self._sections = sections if len({found for _, found in sections if found}) > 1 else []

    def cell_at(self, place: int) -> Cell | None:
        index = bisect_right(self._cells, place, key=lambda cell: cell.start)
        return self._cells[index - 1] if index and place < self._cells[index - 1].end else None

    def years_at(self, place: int) -> frozenset[str]:
        index = bisect_right(self._sections, place, key=lambda section: section[0])
        return self._sections[index - 1][1] if index else frozenset()


def _cells(table: re.Match[str]) -> list[Cell]:
    columns = [" ".join(re.sub(r"[(),;]", " ", name).split()) for name in _CELL.findall(table[1].strip(" "))]
    cells, start = [], table.start(2)
    for line in table[2].split("\n"):
        row = ""
        indent = len(line) - len(line.lstrip(" "))
        for column, cell in zip(columns, _CELL.finditer(line, indent), strict=False):
            cells.append(Cell(start + cell.start(), start + cell.end(), f"{row} {column[:_LONGEST]}:".strip()))
            if not _AMOUNT.search(cell[0]):
                row = f"{row} {cell[0].strip()}"[:_LONGEST]
        start += len(line) + 1
    return cells
