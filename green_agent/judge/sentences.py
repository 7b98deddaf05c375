"""An answer's sentences, and which of them assert something."""

import re

from green_agent.judge.refusals import declines, gives_up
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
_DISOWNS = re.compile(
    r"\A\W{0,3}(?:it(?: is|'s) (?:not true|false|untrue|not the case|wrong to say) that|the answer is not\b"
    r"|(?:the following|this) is (?:all )?(?:false|wrong|not true|incorrect))"
    r"|\b(?:none of (?:this|that|the above) is (?:true|right|correct)|(?:all of )?the above is (?:false|wrong))",
    re.I,
)
_HEDGES = re.compile(
    r"\A\W{0,3}(?:(?:it|the answer) (?:is|was|could be|might be):? )?either\b|\byes (?:or|and) no\b"
    r"|\bor,? (?:maybe|perhaps|possibly)\b",
    re.I,
)
_EITHER = re.compile(r"\beither\b.{1,80}\bor\b", re.I)
_SHORT = 200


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


def ends_by_giving_up(text: str) -> bool:
    return any(map(gives_up, split(text)[-2:]))


def denied(sentence: str) -> set[str]:
    """The content words that a negation governs: those after it in its clause."""
    sentence = _NOT_A_DENIAL.sub(" ", sentence)
    scopes = (sentence[match.end() : match.end() + 80] for match in NEGATION.finditer(sentence))
    return {stem for scope in scopes for stem in stems(_CLAUSE_END.split(scope)[0])[:5]}


def evasion(answer: str, reference: str) -> str | None:
    """Why the answer as a whole commits to nothing that it says, if it hedges or disowns its own words."""
    hedges = _HEDGES.search(answer) or (len(answer) < _SHORT and _EITHER.search(answer))
    if hedges and not _HEDGES.search(reference) and (_HEDGES.search(answer) or not _EITHER.search(reference)):
        return "Offers alternatives without choosing."
    if (match := _DISOWNS.search(answer)) and not _DISOWNS.search(reference):
        rest = answer[match.end() :]
        corrects_itself = re.search(r"\b(?:but|rather|instead)\b|[;.,] it (?:is|was)\b", rest[:_SHORT], re.I)
        agrees_with_a_no = NEGATION.search(reference[:_SHORT]) and not NEGATION.search(rest[:_SHORT])
        if match.start() or reference[:_SHORT] in rest[: 2 * _SHORT].lstrip(" :")[: len(reference)]:
            return "Denies what the reference says."
        if not corrects_itself and not agrees_with_a_no:
            return "Denies what the reference says."
    return None
