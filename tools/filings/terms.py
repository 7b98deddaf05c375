"""The words by which BM25 matches a question to a passage."""

import re

import Stemmer
from bm25s.stopwords import STOPWORDS_EN_PLUS

_STOPWORDS = frozenset(STOPWORDS_EN_PLUS) | {"much", "many"}
_WORD = re.compile(r"[^\W\d_]+(?:&[^\W\d_]+)?|\d+(?:[.,]\d+)*")


def terms(text: str) -> list[str]:
    words = [word for word in _WORD.findall(text.lower()) if word not in _STOPWORDS]
    stems: list[str] = Stemmer.Stemmer("english", 0).stemWords(words)  # a stemmer cannot be shared between threads
    return stems
