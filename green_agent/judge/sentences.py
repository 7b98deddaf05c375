"""An answer's sentences, and which of them assert something."""

import re

from agent_kit.figures import find_figures
from green_agent.judge.refusals import declines
from green_agent.judge.words import NEGATION, stems

CONCLUDES = re.compile(r"\b(?:therefore|thus|hence|so|overall|in (?:conclusion|summary)|answer|conclude\w?)\b", re.I)
_END = re.compile(r"(?<=[.!?])(?<!Inc\.)(?<!Corp\.)(?<!Co\.)(?<!Ltd\.)(?<!\b[A-Z]\.)(?<!\bvs\.)(?<!\b\d\.) +|\n+")
_TURN = re.compile(r",? (?:but|however|although|though)\b,?|;| \((?=[^()]{20})")
_ONLY_METHOD = re.compile(
    r"\A\W{0,4}(?:(?:in order )?to (?:determine|assess|calculate|answer|evaluate|find|get|confirm)|if|please|let's"
    r"|here (?:is|are) (?:a summary|the key))\b"
    r"|\b(?:we|you|one) (?:\w{1,8} )?(?:need|can (?:calculate|assess|analy[sz]e|look|compare|use|find|check))\b"
    r"|\bis (?:a measure|calculated (?:as|by)|defined as)\b(?![^.]{0,200}\d)|\bwhether\b",
    re.I,
)
_CLAUSE_END = re.compile(r"[,;:(]|\b(?:but|because|while|which|although)\b")
_NOT_A_DENIAL = re.compile(r"\bnot (?:only|just|limited)\b|\bno\. ?\d", re.I)
_DISOWNS = re.compile(r"\W{0,3}(?:it(?: is|'s) (?:not true|false|untrue|not the case) that|the answer is not\b)", re.I)
_DISOWNS_ALL = re.compile(
    r"\A\W{0,3}(?:the following|this) is (?:all )?(?:false|wrong|not true|incorrect):"
    r"|\b(?:none of (?:this|that|the above) is (?:true|right|correct)|the above is (?:all )?(?:false|wrong))",
    re.I,
)
_HEDGES = re.compile(
    r"\A\W{0,3}(?:(?:it|the answer) (?:is|was|could be|might be):? )?either\b(?! way)|\byes (?:or|and) no\b"
    r"|\A.{0,200}\bor,? (?:maybe|perhaps|possibly)\b",
    re.I,
)
_REACH = 2000


def split(text: str) -> list[str]:
    return [sentence.strip() for sentence in _END.split(text) if sentence.strip()]


def assertions(text: str) -> list[str]:
    """The sentences without those that only describe a method, and without the parts that decline."""
    kept = []
    for sentence in split(text):
        if declines(sentence):
            sentence = " ".join(part for part in _TURN.split(sentence) if not declines(part)).strip()
        if sentence and not _ONLY_METHOD.search(sentence):
            kept.append(sentence)
    return kept


def denied(sentence: str) -> set[str]:
    """The content words that a negation governs: those after it in its clause."""
    sentence = _NOT_A_DENIAL.sub(" ", sentence)
    scopes = (sentence[match.end() : match.end() + 80] for match in NEGATION.finditer(sentence))
    return {stem for scope in scopes for stem in stems(_CLAUSE_END.split(scope)[0])[:5]}


def evasion(answer: str, reference: str) -> str | None:
    """Why the answer as a whole commits to nothing that it says, if it hedges or disowns its own words."""
    if _HEDGES.search(answer) and not _HEDGES.search(reference):
        return "Offers alternatives without choosing."
    if _DISOWNS_ALL.search(answer) and not _DISOWNS_ALL.search(reference):
        return "Disowns what it says."
    if (match := _DISOWNS.match(answer)) and not _DISOWNS.match(reference):
        disowned = _TURN.split("".join(split(answer[match.end() :][:_REACH])[:1]))[0]
        opening = _TURN.split("".join(split(reference[:_REACH])[:1]))[0]
        said, expected = ({*stems(text), *(f.text for f in find_figures(text))} for text in (disowned, opening))
        alike = expected <= said and bool(NEGATION.search(disowned)) == bool(NEGATION.search(opening))
        if disowned.casefold() == opening.casefold() or (expected and alike):
            return "Denies what the reference says."
    return None
