"""A text as words and families of words. These show who asks for what, where an embedding mostly shows the topic."""

import functools
import re
import tomllib
from collections import defaultdict
from itertools import combinations, pairwise
from pathlib import Path

_STEM = 6
_LONGEST_STEM = 12
_TOKEN = re.compile(r"[^\W\d_]{1,30}|\d[\d,.]*|%|[,:;.?!](?= )")


def features(text: str) -> set[str]:
    """Stems, alone and in neighbouring pairs."""
    stems = ["0" if token[0].isdigit() else token[:_STEM] for token in _tokens(text)]
    return {*stems, *map(" ".join, pairwise(stems))} - {"^"}


def concepts(text: str) -> set[str]:
    """The families that the text's words belong to."""
    tokens, found = _tokens(text), set()
    for at, pair in enumerate(pairwise([*tokens, ""])):
        for rest, family in _entries_from(*pair):
            following = tokens[at + 2 : at + 2 + len(rest)]
            if not rest or (len(following) == len(rest) and all(map(_matches, following, rest))):
                found.add(family)
    return found


def weighted(text: str) -> dict[str, float]:
    """Both as one sparse vector, with each family alone and beside each other one."""
    stems, found = features(text), sorted(concepts(text))
    related = [f"#{family}" for family in found] + [f"#{one} #{other}" for one, other in combinations(found, 2)]
    return dict.fromkeys(stems, (len(stems) + 1) ** -0.5) | dict.fromkeys(related, 0.7 * (len(related) + 3) ** -0.5)


@functools.cache
def families() -> dict[str, str]:
    return tomllib.loads(Path(__file__).with_name("concepts.toml").read_text(encoding="utf-8"))


@functools.lru_cache(16)
def _tokens(text: str) -> list[str]:
    return ["^", *("^" if token in ",:;.?!" else token for token in _TOKEN.findall(text.lower().replace("'", "")))]


def _matches(token: str, pattern: str) -> bool:
    return token.startswith(pattern[:-1]) if pattern[-1] == "*" else token == pattern


@functools.lru_cache(50_000)
def _entries_from(token: str, following: str) -> list[tuple[list[str], str]]:
    """The entries that may start with these two tokens, each with its words after them."""
    stems = (f"{token[:length]}*" for length in range(1, min(len(token), _LONGEST_STEM) + 1))
    entries = (entry for first in (token, *stems) for entry in _entries().get(first, ()))
    return [(rest[1:], family) for rest, family in entries if not rest or _matches(following, rest[0])]


@functools.cache
def _entries() -> dict[str, list[tuple[list[str], str]]]:
    """By its first word, the rest of each entry and its family."""
    entries = defaultdict(list)
    for family, listed in families().items():
        for first, *rest in (entry.split("_") for entry in listed.split()):
            entries[first].append((rest, family))
    return entries
