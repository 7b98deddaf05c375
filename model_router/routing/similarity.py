"""Embedding signals. The embedder loads at the first need, and routing goes on without it if it cannot."""

import threading
import time
from typing import TYPE_CHECKING

from agent_kit.embedder import load_embedder
from agent_kit.errors import ServiceError
from agent_kit.notices import say
from model_router.routing.schema import EmbeddingSignal

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

EMBEDDED_CHARACTERS = 240  # a request says what it wants at its start, and the embedder's time grows with the length
_RETRY_SECONDS = 300


class Similarity:
    def __init__(self, signals: list[EmbeddingSignal]) -> None:
        self._signals = signals
        self._candidates: list[NDArray[np.float32]] = []
        self._loading = threading.Lock()
        self._next_try = 0.0

    def load(self) -> bool:
        """Whether the candidates are embedded. It blocks."""
        with self._loading:
            if self._signals and not self._candidates and time.monotonic() >= self._next_try:
                try:
                    self._candidates = [load_embedder().embed(signal.candidates) for signal in self._signals]
                except ServiceError as error:
                    self._next_try = time.monotonic() + _RETRY_SECONDS
                    say(f"Warning: routing by keywords alone. {error}")
        return bool(self._candidates)

    def scores(self, text: str) -> dict[str, float] | None:
        """The signals that reach their thresholds. None without an embedder."""
        if not self.load():
            return None
        vector = load_embedder().embed([text[:EMBEDDED_CHARACTERS]])[0]
        scores = {}
        for signal, candidates in zip(self._signals, self._candidates, strict=True):
            cosines = sorted((candidates @ vector).tolist(), reverse=True)
            counted = cosines[: {"max": 1, "top3": 3, "mean": None}[signal.aggregation_method]]
            if (score := sum(counted) / len(counted)) >= signal.threshold:
                scores[signal.name] = score
        return scores
