"""Tool selection: which of a server's tools the model is given for a question."""

import asyncio
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from white_agent.toolbox import ToolSpec

DEFAULT_THRESHOLD = 0.7
MOST = 6
FEWEST = 2
MOST_FOUND = 3
ALL_BOUND = 4
"""With no more tools than this, nothing is ranked."""


@dataclass(frozen=True)
class Selection:
    tools: list[ToolSpec]
    """In the server's own order, so that the same set always makes the same prompt."""
    scores: dict[str, float]
    """Every tool, best first, from 0 to 1."""


class Selector:
    def __init__(self, threshold: float | None = None, embedding_model: str | None = None) -> None:
        """`threshold` is the share of the best tool's score that another needs."""
        self._threshold = DEFAULT_THRESHOLD if threshold is None else threshold
        self._embedding_model = embedding_model

    async def select(self, question: str, tools: Sequence[ToolSpec], *, earlier: Sequence[str] = ()) -> Selection:
        """`earlier` holds the conversation's earlier questions, oldest first."""
        if len(tools) <= ALL_BOUND:
            return Selection(list(tools), {tool.name: 1.0 for tool in tools})
        scores = await asyncio.to_thread(self._scores, question, tools, earlier)
        ranked = list(scores)
        chosen = [tool.name for tool in tools if tool.hints.kind == "calculation"][:1]
        for name in ranked:
            near = scores[name] >= self._threshold * scores[ranked[0]]
            if name not in chosen and len(chosen) < (MOST if near else FEWEST):
                chosen.append(name)
        return Selection([tool for tool in tools if tool.name in chosen], scores)

    async def find(self, need: str, tools: Sequence[ToolSpec], bound: Collection[str]) -> list[ToolSpec]:
        """The tools not yet bound that best meet a need which the model has put in words, best first."""
        others = {tool.name: tool for tool in tools if tool.name not in bound}
        if not others:
            return []
        scores = await asyncio.to_thread(self._scores, need, tools, ())
        return [others[name] for name in scores if name in others][:MOST_FOUND]

    def _scores(self, question: str, tools: Sequence[ToolSpec], earlier: Sequence[str]) -> dict[str, float]:
        from white_agent.selection.index import index_of

        scores = index_of(tools, self._embedding_model).scores(" ".join([*earlier[-1:], question]))
        return dict(sorted(zip((tool.name for tool in tools), scores, strict=True), key=lambda pair: -pair[1]))
