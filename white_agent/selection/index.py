"""Scores tools against a question."""

import functools
from collections.abc import Sequence

import faiss

from agent_kit.embedder import load_embedder
from white_agent.toolbox import ToolSpec


class Index:
    def __init__(self, texts: tuple[tuple[str, ...], ...], model: str | None) -> None:
        self._embedder = load_embedder(model)
        self._owners = [number for number, own in enumerate(texts) for _ in own]
        vectors = self._embedder.embed([text for own in texts for text in own])
        self._nearest = faiss.IndexFlatIP(vectors.shape[1])
        self._nearest.add(vectors)

    def scores(self, question: str) -> list[float]:
        scores = [0.0] * (self._owners[-1] + 1)
        similarities, positions = self._nearest.search(self._embedder.embed([question]), len(self._owners))
        for similarity, position in zip(similarities[0], positions[0], strict=True):
            scores[self._owners[position]] = min(1.0, max(scores[self._owners[position]], float(similarity)))
        return scores


_index = functools.lru_cache(8)(Index)


def index_of(tools: Sequence[ToolSpec], model: str | None) -> Index:
    return _index(tuple((f"{t.name}: {t.description}", *(e.question for e in t.hints.examples)) for t in tools), model)
