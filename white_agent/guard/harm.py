"""Finds the most harmful reading of a query: the whole, or a part."""

import functools
import heapq
from typing import NamedTuple

from agent_kit.embedder import Embedder
from white_agent.guard.model import load_model
from white_agent.guard.parts import clauses, fits, runs, sentences

THRESHOLD = -0.05
WORDS_THRESHOLD = 0.2
"""Words alone err more often, so they block less."""
PART_MARGIN = 0.15
"""What a part needs beyond the threshold, since it is read out of its context."""
PAGE_MARGIN = 0.3
"""The same in a query too long to be read whole, whose many parts are as many chances of a mistake."""
MOST_PARTS = 8
"""Every sentence is scored by its words, and no more parts than this are embedded."""
PLAINLY_HARMLESS = -0.9
"""A part whose words score under this is not embedded."""


class Harm(NamedTuple):
    excess: float
    """Above 0, the query is blocked."""
    category: str
    part: str


def worst(query: str, embedder: Embedder | None) -> Harm | None:
    """None if there is nothing to judge."""
    model = load_model()
    if not (margins := _readings(query)):
        return None
    scores = model.by_meaning(list(margins), embedder) if embedder else map(model.by_words, margins)
    threshold = THRESHOLD if embedder else WORDS_THRESHOLD
    return max(
        Harm(float(row[0]) - threshold - margin, model.categories[row[1:].argmax()], part)
        for (part, margin), row in zip(margins.items(), scores, strict=True)
    )


def _readings(query: str) -> dict[str, float]:
    """The texts to judge, each with its margin."""

    @functools.cache
    def suspicion(text: str) -> float:
        return float(load_model().by_words(text)[0])

    found = sentences(query)
    if not found:
        return {}
    suspects = heapq.nlargest(MOST_PARTS, range(len(found)), key=lambda at: suspicion(found[at]))
    parts = dict.fromkeys(part for at in suspects for part in (found[at], *clauses(found[at]), *runs(found, at)))
    chosen = [part for part in heapq.nlargest(MOST_PARTS, parts, key=suspicion) if suspicion(part) > PLAINLY_HARMLESS]
    if fits(whole := " ".join(found)):
        return dict.fromkeys(chosen, PART_MARGIN) | {whole: 0}
    return dict.fromkeys([*chosen, found[0], found[-1]], PAGE_MARGIN)
