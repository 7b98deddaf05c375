"""Whether an answer says yes or no, and whether it says beat or miss."""

import re

from green_agent.judge.sentences import CONCLUDES, denied, split
from green_agent.judge.words import BRACKETED, NEGATION, direction, names, stems

_YES_OR_NO = re.compile(
    r"(?:\A\W{0,3}|\banswer(?: is|:) |[,:] )\"?(yes|no)(?=[,.!:;\"]|\s*\Z| (?:the|it|-)| ?[\u2013\u2014])", re.I
)
_ON_TOPIC = 0.4
_GOOD = re.compile(r"\b(?:healthy|strong|good|positive|adequate|sufficient|consistent|stable|high)\b", re.I)
_BAD = re.compile(
    r"\b(?:unhealthy|weak\w{0,4}|poor|negative|inadequate|insufficient|inconsistent|unstable|volatile|low|struggl\w+"
    r"|difficult(?:y|ies))\b",
    re.I,
)
_BOTH = re.compile(r"\bbeat\w{0,2}\W{1,4}(?:or\W{1,2})?miss\w{0,2}|\bmiss\w{0,2}\W{1,4}(?:or\W{1,2})?beat", re.I)
_GUIDANCE = r"[^.;\n]{0,50}?\b(?:guid\w+|consensus|estimates?|expectations?|forecast|midpoint|(?:high|low) end)\b"
_RESULTS = {
    "beat": re.compile(rf"\bbeat(?:s|en|ing)?\b|\b(?:exceed\w*|surpass\w*|topped|above|ahead of){_GUIDANCE}", re.I),
    "miss": re.compile(rf"\bmiss(?:e[sd])?\b|\b(?:short of|below|under(?:shot)?)\b{_GUIDANCE}|\bfell short", re.I),
}


def outright(text: str) -> str | None:
    """The `yes` or `no` with which a text opens."""
    if match := _YES_OR_NO.match(text) or re.match(r"(yes)\b", text, re.I):
        return match[1].lower()
    return None


def polarity(question: str, sentences: list[str]) -> str | None:
    """An outright yes or no, else whether the sentence closest to the question affirms or denies it."""
    if said := {match[1].lower() for sentence in sentences for match in _YES_OR_NO.finditer(sentence)}:
        return said.pop() if len(said) == 1 else None
    question = BRACKETED.sub("", question.partition("?")[0])
    asked = set(stems(question))
    topic = asked - set(names(question)) or asked

    def closeness(sentence: str) -> float:
        takes_a_side = direction(question) * direction(sentence) or (_GOOD.search(question) and _BAD.search(sentence))
        shared = len(topic & set(stems(sentence))) + bool(takes_a_side)
        return shared / max(len(topic), 1)

    on_topic = [sentence for sentence in sentences if closeness(sentence) >= _ON_TOPIC]
    if not on_topic:
        return None
    closest = max(on_topic, key=lambda sentence: closeness(sentence) + 0.3 * bool(CONCLUDES.search(sentence)))
    is_denied = bool(denied(closest) & (topic - denied(question)))
    is_opposite = direction(question) * direction(closest) < 0 or bool(
        _GOOD.search(question) and _BAD.search(closest) and not _GOOD.search(closest)
    )
    return "no" if is_denied or is_opposite else "yes"


def beat_or_miss(text: str) -> set[str]:
    """Which of `beat` and `miss` the text says of results against guidance. `Did not beat` says neither."""
    return {
        result
        for sentence in split(_BOTH.sub(" ", text))
        for result, pattern in _RESULTS.items()
        for match in pattern.finditer(sentence)
        if not NEGATION.search(sentence[max(0, match.start() - 12) : match.start()])
    }
