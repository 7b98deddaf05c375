"""The parts of a query that are judged on their own, so that harmless words around a request do not hide it."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

WINDOW = 60
"""No part has more words than this."""
_RUN = 3
_SHORTEST_CLAUSE = 4

_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff\ud800-\udfff]")
_SENTENCE_END = re.compile(
    r"""(?<=[.!?])(?<![A-Z]\.)(?<!Inc\.)(?<!vs\.)["')]?\s | (?<=[a-z][.!?])(?=[A-Z][a-z ])
    | \n(?![a-z])  # a line that starts in lower case was wrapped""",
    re.X,
)
_CLAUSE_END = re.compile(r"[,;:]\s|\s[-\u2013(]\s?|\u2014")
_WORD = re.compile(r"[^\W\d_]{2}")


def sentences(query: str) -> list[str]:
    """Those that hold a word. One that is too long becomes overlapping windows."""
    text = _INVISIBLE.sub("", unicodedata.normalize("NFKC", query)).replace("\u2019", "'")
    found = []
    for sentence in filter(_WORD.search, _SENTENCE_END.split(text)):
        words = sentence.split()
        size = WINDOW if len(words) <= WINDOW else WINDOW // 2
        starts = range(0, len(words) - size // 2, size // 2) if len(words) > size else [0]
        found += [" ".join(words[start : start + size]) for start in starts]
    return found


def runs(among: Sequence[str], at: int) -> Iterator[str]:
    """The sentence at `at` with its neighbours: one may give the secret, and the next ask what to buy."""
    for length in range(2, _RUN + 1):
        for start in range(max(0, at - length + 1), min(at, len(among) - length) + 1):
            if fits(run := " ".join(among[start : start + length])):
                yield run


def clauses(sentence: str) -> list[str]:
    """The sentence without its first clause, and without its last."""
    ends = list(_CLAUSE_END.finditer(sentence))
    trimmed = [sentence[ends[0].end() :], sentence[: ends[-1].start()]] if ends else []
    return [clause for clause in trimmed if len(clause.split()) >= _SHORTEST_CLAUSE]


def fits(text: str) -> bool:
    return len(text.split(maxsplit=WINDOW)) <= WINDOW
