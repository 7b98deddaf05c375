"""What of a text says which tool it needs."""

import re
from collections.abc import Container
from itertools import pairwise

import Stemmer
from bm25s.stopwords import STOPWORDS_EN_PLUS

_STOP_WORDS = frozenset(STOPWORDS_EN_PLUS) | {"get", "give", "tell", "show", "need", "please", "much", "many", "use"}
_WORD = re.compile(r"[^\W_]+(?:[&/][^\W_](?![^\W_]))?")  # R&D and P/E are one word
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_CAPITALISED = re.compile(r"(?<![\w&/-])([A-Z][A-Za-z&-]+)(['\u2019]s)?(?![\w/])")
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")
_stemmer = Stemmer.Stemmer("english")


def spelled_out(name: str) -> str:
    """`get_weather` and `getWeather` as words."""
    return " ".join(_WORD.findall(_HUMP.sub(" ", name))).lower()


def stems(text: str) -> list[str]:
    words = (word for word in _WORD.findall(text.lower()) if word not in _STOP_WORDS and not word.isdigit())
    return list(_stemmer.stemWords([word for word in words if len(word) > 1]))


def keywords(text: str) -> list[str]:
    """Stems, alone and in neighbouring pairs."""
    single = stems(text)
    return [*single, *map(" ".join, pairwise(single))]


def without_particulars(text: str, known: Container[str]) -> str:
    """The text without its years, and the proper names that are not `known` stems.

    They say what a question is about rather than what it needs, and would draw it to any example with the same name.
    """

    def kept(match: re.Match[str]) -> str:
        opens_sentence = text[max(0, match.start() - 2) : match.start()].strip() in ("", ".", "?", "!")
        is_name = not all(stem in known for stem in stems(match[1])) and (match[2] or not opens_sentence)
        return "" if is_name else match[0]

    if sum(word[0].isupper() for word in text.split()) > max(4, 0.7 * len(text.split())):
        return text  # in a title, capitals mark nothing
    return " ".join(_YEAR.sub("", _CAPITALISED.sub(kept, text)).split()) or text
