"""Ranks passages: BM25 picks the candidates, embeddings order them a second way, and the two are added."""

import re
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import bm25s
import faiss
import numpy as np
from numpy.typing import NDArray

from agent_kit.embedder import Embedder, Reranker
from tools.filings.index import Index
from tools.filings.passages import Passage
from tools.filings.terms import terms

CANDIDATES = 64
RERANKED = 20
KEYWORD_WEIGHT = 0.5


class Hit(NamedTuple):
    document: int
    """The position of its index among those searched."""
    passage: Passage


class Corpus:
    """The passages of the documents that one question searches."""

    def __init__(self, indexes: Sequence[Index]) -> None:
        self._indexes = indexes
        self._hits = [Hit(number, passage) for number, index in enumerate(indexes) for passage in index.passages]
        self._bm25 = bm25s.BM25()
        if self._hits:
            self._bm25.index([terms(_in_context(hit.passage)) or ["-"] for hit in self._hits], show_progress=False)

    def search(self, query: str, embedder: Embedder | None, reranker: Reranker | None) -> list[Hit]:
        """The candidates, best first. Their order never depends on which vectors were cached."""
        words = terms(query)
        if not words or not self._hits:
            return []
        keyword = self._bm25.get_scores(words)
        chosen = np.sort(np.argsort(-keyword, kind="stable")[: min(CANDIDATES, np.count_nonzero(keyword))])
        hits = [self._hits[position] for position in chosen]
        if not hits:
            return []
        scores = _standardised(keyword[chosen])
        if embedder:
            meaning = _standardised(self._similarities(query, hits, embedder))
            scores = KEYWORD_WEIGHT * scores + (1 - KEYWORD_WEIGHT) * meaning
        order = np.argsort(-scores, kind="stable")
        if reranker:
            order = order[:RERANKED]
            judged = np.array(reranker.score(query, [_in_context(hits[position].passage) for position in order]))
            order = order[np.argsort(-_standardised(judged) - _standardised(scores[order]), kind="stable")]
        return [hits[position] for position in order]

    def _similarities(self, query: str, hits: list[Hit], embedder: Embedder) -> NDArray[np.float32]:
        vectors = [
            vector
            for document, group in groupby(hits, key=lambda hit: hit.document)
            for vector in self._indexes[document].vectors([_to_embed(hit.passage) for hit in group], embedder)
        ]
        nearest = faiss.IndexFlatIP(len(vectors[0]))
        nearest.add(np.array(vectors))
        similarities, positions = nearest.search(embedder.embed([query]), len(vectors))
        return np.asarray(similarities[0][np.argsort(positions[0])], dtype=np.float32)


def _in_context(passage: Passage) -> str:
    return passage.text if passage.heading in passage.text else f"{passage.heading}\n{passage.text}"


def _to_embed(passage: Passage) -> str:
    """A table's figures mean nothing to the model and would fill its window, so only the labels go in."""
    text = _in_context(passage)
    if not passage.is_table:
        return text
    cells = (cell.strip() for cell in re.split(r"[|\n]", text))
    return "; ".join(dict.fromkeys(cell for cell in cells if any(map(str.isalpha, cell))))


def _standardised(scores: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.asarray((scores - scores.mean()) / (scores.std() or 1), dtype=np.float32)
