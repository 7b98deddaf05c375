"""The pieces of a document's text."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Block:
    kind: Literal["paragraph", "heading", "link", "table"]
    """A `link` is a paragraph that leads elsewhere in the document, such as a line of its table of contents."""
    text: str
    """For a table, its rows, one a line."""
    header: str = ""
    """A table's column headings, on one line."""
    linked: bool = False
    """Whether a link elsewhere in the document leads here."""

    def __str__(self) -> str:
        return f"{self.header}\n{self.text}" if self.header else self.text
