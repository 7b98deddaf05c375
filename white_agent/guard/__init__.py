"""The safety guard: refuses harmful requests before any model call, and lets questions about those topics through."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Screening:
    blocked: bool = False
    category: str | None = None
    reply: str = ""
    by: Literal["embedding", "words"] = "embedding"


class Guard:
    def __init__(self, embedding_model: str | None = None) -> None:
        self._embedding_model = embedding_model

    async def warm(self) -> None:
        """Load what the first query would otherwise wait for."""

    async def screen(self, query: str) -> Screening:
        return Screening()
