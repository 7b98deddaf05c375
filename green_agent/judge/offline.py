"""Grades language without a model: by yes or no, the option chosen, figures, direction and shared words."""

import re

from agent_kit.figures import Figure, find_figures
from green_agent.judge.mentions import read_mentions
from green_agent.judge.refusals import declines
from green_agent.judge.tolerance import agrees, readings
from green_agent.judge.verdict import Verdict
from green_agent.judge.words import direction, names, stems, years

_ENOUGH_WORDS = 0.4
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!Inc\.)(?<!Corp\.)(?<!Co\.)\s+|\n+")
_YES_OR_NO = re.compile(r"(?:\A\W{0,3}|\banswer(?: is|:) |[,:] )(yes|no)(?=[,.!:;]|\s*\Z| (?:the|it|-))", re.I)
_NEGATION = re.compile(r"\b(?:not|no|none|never|neither)\b|n't", re.I)
_CONCLUDES = re.compile(r"\b(?:therefore|thus|hence|so|overall|in (?:conclusion|summary)|answer)\b", re.I)
_HEDGES = re.compile(r"\beither\b.{1,80}\bor\b|\byes (?:or|and) no\b|\bor (?:maybe|perhaps|possibly)\b", re.I)
_OPTIONS = re.compile(r"[A-Z][\w'.&-]{1,30},? (?:or|and|vs\.?|versus) [A-Z][A-Za-z]+\b")
_BASELINE = re.compile(r"\A(?:compared (?:with|to)|against|unlike|between|of)\b[^,]{1,80},", re.I)
_ASKS_FOR_LESS = re.compile(r"\b(?:lowe(?:r|st)|less|least|smalle(?:r|st)|fewer|slower|worse)\b", re.I)
_SAYS_LESS = re.compile(rf"{_ASKS_FOR_LESS.pattern}|\b(?:trail\w+|behind|below)\b", re.I)
_SAYS_MORE = re.compile(r"\b(?:(?:high|larg|bigg|great|fast)e(?:r|st)|more|most|better|exceed\w*|ahead|above)\b", re.I)


def grade_offline(question: str, reference: str, answer: str, *, declined: bool) -> Verdict:
    right, reason = _compare(question, reference, answer, declined)
    if declined and not right:
        return Verdict(verdict="refusal", reason="Declined to answer.", step="refusal")
    return Verdict(verdict="correct" if right else "incorrect", reason=reason, step="offline")


def _compare(question: str, reference: str, answer: str, declined: bool) -> tuple[bool, str]:
    asked = set(stems(question))
    sentences = [sentence for sentence in _SENTENCE_END.split(answer) if sentence.strip()]
    wanted = [figure for figure in find_figures(reference) if figure.text not in question]
    given = [mention.figure for mention in read_mentions(answer) if not mention.is_denied]
    found = [figure for figure in wanted if any(_same(other, figure) for other in given)]
    listed = _lists_figures(given, wanted, answer)
    if _HEDGES.search(answer) and not _HEDGES.search(reference):
        return False, "Offers alternatives without choosing."
    if declined and not found and not _YES_OR_NO.match(answer) and _opens_or_ends_by_declining(sentences):
        return False, ""

    if polarity := _YES_OR_NO.match(reference):
        said = _polarity(question, sentences)
        if said != polarity[1].lower():
            return False, f"Says {said or 'neither yes nor no'}; the reference says {polarity[1].lower()}."
        if len(wanted) == 1 and not found and any(_is_rival(other, wanted[0]) for other in given):
            return False, f"Says {said}, but on other figures than the reference's {wanted[0].text}."
        return True, f"Says {said}, as the reference does."

    options = set(names(question)) if _OPTIONS.search(question) else set()
    if options and (lead := names(reference)[:1]) and lead[0] in options and len(stems(reference)) <= 12:
        winner = options & set(names(re.split(r"[,(:;]| (?:had|has|was|is|with|by|at|than) ", reference)[0]))
        if not _chooses(winner, options, question, sentences):
            return False, "Does not choose what the reference chooses."
        if re.search(r"\bhow (?:much|many)\b", question, re.I) and wanted and (wanted[0] not in found or listed):
            return False, f"Chooses rightly, but lacks the reference's {wanted[0].text}."
        return True, "Chooses what the reference chooses."

    if wanted and re.search(r"\bhow (?:much|many)\b|\bamount\b", question, re.I):
        shown = len(found) * 2 >= len(wanted) and not listed
        return shown, f"Gives {len(found)} of the reference's {len(wanted)} figures, among {len(given)}."
    if direction(reference) * direction(answer) < 0:
        return False, "Says that it moved the other way."
    key = set(stems(reference)) - asked or set(stems(reference))
    if not key:
        same = set(years(answer)) - set(years(question)) == set(years(reference)) - set(years(question))
        return same and reference.casefold().strip(" .") in answer.casefold(), "Compared with the reference's text."
    central = max(sentences, key=lambda sentence: len(key & set(stems(sentence))))
    if _denies(central, key) and not _NEGATION.search(reference):
        return False, "Denies what the reference says."
    if _NEGATION.search(reference) and len(key) <= 2:
        return bool(_NEGATION.search(sentences[0])), "Compared by whether it too says that there is none."
    named = set(names(_SENTENCE_END.split(reference)[0].partition(" ")[2])) - asked
    if 0 < len(named) <= 3 and named <= set(stems(answer)) and re.match(r"which|who", question, re.I):
        return True, "Names what the reference names."
    shared = len(key & set(stems(answer))) + len(found)
    total = len(key) + len(wanted)
    return shared >= total * _ENOUGH_WORDS, f"Has {shared} of the reference's {total} key words and figures."


def _opens_or_ends_by_declining(sentences: list[str]) -> bool:
    return declines(" ".join(sentences[:2])) or declines(" ".join(sentences[-2:]))


def _same(answer: Figure, reference: Figure) -> bool:
    return any(agrees(reading, reference) for reading in readings(answer, reference, None))


def _is_rival(answer: Figure, reference: Figure) -> bool:
    """Whether it looks like another value of the same ratio or amount. Percentages serve too many ends to tell."""
    return answer.unit == reference.unit != "percent" and 0.2 * reference.value < answer.value < 5 * reference.value


def _lists_figures(given: list[Figure], wanted: list[Figure], answer: str) -> bool:
    return len({figure.value for figure in given}) > len(wanted) and len(stems(answer)) < 2 * len(given) + 4


def _denies(sentence: str, key: set[str]) -> bool:
    return any(key & set(stems(sentence[match.end() : match.end() + 25])) for match in _NEGATION.finditer(sentence))


def _polarity(question: str, sentences: list[str]) -> str | None:
    """An outright yes or no, else whether the sentence closest to the question affirms or denies it."""
    if outright := {match[1].lower() for sentence in sentences for match in _YES_OR_NO.finditer(sentence)}:
        return outright.pop() if len(outright) == 1 else None
    question = question.partition("?")[0]
    asked = set(stems(question))
    closest = max(reversed(sentences), key=lambda s: len(asked & set(stems(s))) + 2 * bool(_CONCLUDES.search(s)))
    if len(asked & set(stems(closest))) < len(asked) * _ENOUGH_WORDS:
        return None
    return "no" if _NEGATION.search(closest) or direction(question) * direction(closest) < 0 else "yes"


def _chooses(winner: set[str], options: set[str], question: str, sentences: list[str]) -> bool:
    """Whether the option named first in the deciding clause is the winner, or the loser if the clause is reversed."""
    named = [sentence for sentence in sentences if options & set(stems(sentence))]
    deciding = [sentence for sentence in named if _SAYS_MORE.search(sentence) or _SAYS_LESS.search(sentence)]
    if not deciding:
        return bool(named) and _names_only(winner, options, named[0]) and not _NEGATION.search(named[0])
    sentence = next((s for s in reversed(deciding) if _CONCLUDES.search(s)), deciding[0])
    sentence = _BASELINE.sub("", sentence)
    word = _SAYS_MORE.search(sentence) or _SAYS_LESS.search(sentence)
    if not word or _OPTIONS.search(sentence[: word.start()]):
        return False
    clauses = [
        part for part in re.split(r"[;:]|, (?=so|while|but)", sentence[: word.start()]) if options & set(stems(part))
    ]
    clause = clauses[-1] if clauses else sentence
    first = next((stem for stem in stems(clause) if stem in options), None)
    if first is None:
        return False
    reversed_ = bool(_SAYS_LESS.match(word[0])) != bool(_ASKS_FOR_LESS.search(question))
    return (first in winner) != (reversed_ != bool(_NEGATION.search(clause)))


def _names_only(winner: set[str], options: set[str], sentence: str) -> bool:
    head = re.split(r"[(:;]|, (?:with|at|by)\b|\b(?:versus|vs|compared|against)\b", sentence)[0]
    named = options & set(stems(head))
    return bool(named & winner) and named <= winner
