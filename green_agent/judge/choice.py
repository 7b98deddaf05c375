"""Which of the options in a question an answer chooses."""

import re
from collections import Counter

from green_agent.judge.sentences import CONCLUDES
from green_agent.judge.words import NEGATION, names, stems

_NAMED = re.compile(r"\b\d?[A-Z][\w'.&/)-]{0,30},? (?:or|and|vs\.?|versus) (?:[Tt]he )?\d?[A-Z][A-Za-z&]*\b")
_LISTED = re.compile(
    r"\b(?:among|between|of) ([^?]{3,200}), (?:which|who|what)\b"
    r"|\bwhich\b[^?]{1,200}[:,] ([^?:]{1,80} or [^?]{1,40})\?",
    re.I,
)
_BASELINE = re.compile(
    r"\A(?:compared (?:with|to)|against|unlike|between|of|(?:al|even )?though|despite)\b[^,]{1,80},", re.I
)
_AMONG = re.compile(r"\b(?:among|between|of)\b[^.]{1,120}?\b(?:and|or)\b[^,]{1,40},(?= )", re.I)
_LESS = r"lowe(?:r|st)|less|least|smalle(?:r|st)|fewer|slowe(?:r|st)|wors[et]|trail\w+|behind|below"
_MORE = r"(?:high|larg|bigg|great|fast|strong)e(?:r|st)|more|most|better|best(?! [A-Z])|exceed\w*|ahead|above"
COMPARES = re.compile(rf"\b(?:(?P<less>(?i:{_LESS}))|{_MORE}|Highest|Largest|Higher)\b")
_OPENING_WORD = re.compile(r"\b(?:Rank|Compare|Among|Name|Tell|Today|Round|Express|Consider)\b")
_HEAD_END = re.compile(r"[,(:;]| (?:had|has|was|is|with|by|at|than) ")


def options_in(question: str) -> set[str]:
    """The stems of the things that the question asks to choose between."""
    if _NAMED.search(question) and re.search(r"(?i)\b(?:which|who|or|vs|versus|rank)\b", question):
        counts = Counter(names(_OPENING_WORD.sub(" ", question)))
        # A word that two names share, as in General Mills and General Motors, tells neither from the other.
        return {stem for stem, count in counts.items() if count == 1} if 1 in counts.values() else set(counts)
    listed = _LISTED.search(question)
    if not listed or not re.search(r"\b(?:and|or)\b", listed[1] or listed[2]):
        return set()
    items = re.split(r",|\b(?:and|or)\b", listed[1] or listed[2])
    return {found[0] for item in items if (found := stems(item))}


def chosen_by_reference(reference: str, options: set[str]) -> set[str]:
    """The first option that a short reference names, with the other words of its name."""
    named = [part for part in _HEAD_END.split(reference) if options & set(stems(part))]
    return options & set(stems(named[0])) if named and len(stems(reference)) <= 12 else set()


def chooses(winner: set[str], options: set[str], question: str, sentences: list[str]) -> bool:
    """Whether the option named first in the deciding clause is the winner, or the loser if the clause is reversed."""
    asked = COMPARES.search(question)
    wants_less = bool(asked and asked["less"])
    named = [sentence for sentence in sentences if options & set(stems(sentence))]
    comparing = [(sentence, word) for sentence in named if (word := COMPARES.search(sentence))]
    if not comparing:
        return bool(named) and _names_only(winner, options, named[0]) and not NEGATION.search(named[0])
    deciding = [s for s, word in comparing if bool(word["less"]) == wants_less] or [s for s, _ in comparing]
    sentence = next((s for s in reversed(deciding) if CONCLUDES.search(s)), deciding[0])
    sentence = _BASELINE.sub("", _AMONG.sub(lambda m: "" if len(options & set(stems(m[0]))) > 1 else m[0], sentence))
    word = COMPARES.search(sentence)
    if not word or (
        _NAMED.search(sentence[: word.start()]) and not winner >= _options_of(sentence[: word.start()], options)
    ):
        return False
    parts = re.split(r"[;:]|, (?=so|while|but)", sentence[: word.start()])
    clause = next((part for part in reversed(parts) if _options_of(part, options)), sentence)
    first = next((stem for stem in stems(clause) if stem in options), None)
    if first is None:
        return False
    return (first in winner) != ((bool(word["less"]) != wants_less) != bool(NEGATION.search(clause)))


def _options_of(text: str, options: set[str]) -> set[str]:
    return options & set(stems(text))


def _names_only(winner: set[str], options: set[str], sentence: str) -> bool:
    head = re.split(r"[(:;%]|, (?:with|at|by)\b|\b(?:versus|vs|compared|against)\b", sentence)[0]
    named = _options_of(head, options)
    return bool(named) and named <= winner
