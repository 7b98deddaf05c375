"""Checks an answer against one criterion of a rubric, by code."""

import re
from collections import Counter
from collections.abc import Sequence

from agent_kit.figures import find_figures
from green_agent.judge.claims import Claims
from green_agent.judge.mentions import Mention, read_mentions
from green_agent.judge.polarity import beat_or_miss, outright
from green_agent.judge.refusals import declines
from green_agent.judge.sentences import denied, evasion, split
from green_agent.judge.verdict import Finding
from green_agent.judge.words import BRACKETED, MOVES, NEGATION, dates, direction, names, stems, years

_ENOUGH_WORDS = 0.6
_ENOUGH_WORDS_BESIDE_A_FIGURE = 0.3
_FRAME = re.compile(
    r"\A(?:(?:the )?(?:response|answer) )?(?:correctly )?(?:states?|stated|identif(?:y|ies)|calculates?|computes?"
    r"|concludes?|records?|reports?|mentions?|notes?|explains?|determines?|lists?|provides?)\b(?: that)?"
    r"|\b(?:is|are) (?:identified|described|stated|cited) as\b"
    r"|,? \(?(?:when )?(?:shown in % )?rounded to\b[^=,;]{0,45}?(?= as | is |[=,;]|\.?\Z)",
    re.I,
)
_MARGIN = re.compile(
    r"\(?(?:(?:acceptable|accept|tolerance)[\w ]{0,20})?(?:\+/-|±) ?([^\s)]+(?: [a-z]{3,8})?)\)?", re.I
)
_ABOUT_FORM = re.compile(r"(?:correctly )?(?:rounds?|formats?|outputs?|expresses|presents)\b", re.I)


class Checker:
    """One answer, read once for all the criteria of its rubric."""

    def __init__(self, question: str, reference: str, criteria: Sequence[str], answer: str) -> None:
        self._question, self._reference, self._answer = question, reference, answer
        self._asked = set(stems(question))
        self._given = {figure.value for figure in find_figures(question)}
        self._claims = Claims(answer, "\n".join([reference, *criteria]))
        self._sentences = [(sentence, set(stems(sentence))) for sentence in split(answer)]
        self._words = set(stems(answer))
        self._subjects = [set(names(text)) | set(re.findall(r"\bq[1-4]\b", text.lower())) for text in criteria]
        self._uses = Counter(stem for subject in self._subjects for stem in subject)

    def by_figures(self, criterion: str) -> Finding | None:
        """What arithmetic alone settles: a criterion that is only figures, or none of whose figures is given."""
        text, margin = _claim(criterion)
        wanted = self._wanted(text)
        missing = [mention for mention in wanted if not self._claims.matching(mention, margin)]
        if missing and len(missing) == len(wanted) and any(m.figure.unit != "plain" for m in missing):
            return False, f"Does not give {missing[0].figure.text}."
        return self.meets(criterion) if wanted and not stems(_without_figures(text)) and not years(text) else None

    def meets(self, criterion: str) -> Finding:
        text, margin = _claim(criterion)
        wanted = self._wanted(text)
        if why := evasion(self._answer, self._reference or text):
            return False, why
        if not wanted and _ABOUT_FORM.match(criterion) and (final := read_mentions(self._reference)):
            return all(map(self._claims.matching, final)), "Compared by whether it gives the reference's figures."
        for mention in wanted:
            if not any(self._is_about(text, found) for found in self._claims.matching(mention, margin)):
                return False, f"Does not give {mention.figure.text}."
        if beat_or_miss(text) - beat_or_miss(self._answer):
            return False, "Does not agree on beat or miss."
        if wanted:
            key = set(stems(_without_figures(text))) - self._asked
            enough = len(key) <= 4 or len(key & self._words) >= len(key) * _ENOUGH_WORDS_BESIDE_A_FIGURE
            return enough, f"Gives {wanted[0].figure.text}{'' if enough else ', but of something else'}."
        if not (dates(text) - dates(self._question) <= dates(self._answer)):
            return False, "Does not give the date."
        if not set(years(text)) <= set(years(f"{self._question} {self._answer}")):
            return False, "Does not give the year."
        return self._says(text)

    def does_not_contradict(self, reference: str) -> Finding:
        if why := evasion(self._answer, reference):
            return False, why
        expected, said = outright(reference), outright(self._answer)
        if expected and said and said != expected:
            return False, f"Says {said}; the reference says {expected}."
        results, answered = beat_or_miss(reference), beat_or_miss(self._answer)
        if results and answered and not results & answered:
            return False, f"Calls it a {answered.pop()}, and the reference a {results.pop()}."
        mentions = read_mentions(reference)
        for mention in mentions:
            if not self._claims.matching(mention):
                for other in self._claims.misstating(mention):
                    if not any(other in self._claims.matching(each) for each in mentions):
                        return False, f"Gives {other.figure.text} where the reference has {mention.figure.text}."
        return True, "No figure, yes or no, or beat or miss is at odds with the reference."

    def _wanted(self, text: str) -> list[Mention]:
        """The criterion's figures, without the question's own, and without working if there is a result."""
        mentions = [m for m in read_mentions(text) if m.figure.value not in self._given]
        asides = [match.span() for match in BRACKETED.finditer(text)]
        main = [m for m in mentions if not m.is_operand and not any(a < m.figure.span[0] < b for a, b in asides)]
        return main or mentions

    def _is_about(self, text: str, mention: Mention) -> bool:
        """False if the figure's own words name the subject of another criterion, and not this one's."""
        own = set(stems(text))
        mine = {stem for stem in own if 0 < self._uses[stem] < len(self._subjects)}
        nearby = set(stems(f"{mention.opening} {mention.closing if not stems(mention.before) else mention.after}"))
        others = {stem for stem in mention.label - own if self._uses[stem]}
        return not (mine and others and not mine & nearby) or len(own & nearby) > len(others) + 2

    def _says(self, text: str) -> Finding:
        words = set(stems(text))
        key = words - self._asked or words
        if not key:
            return text.casefold().strip(" .") in self._answer.casefold(), "Compared with the criterion's text."
        moves = set(stems(" ".join(MOVES.findall(text))))
        way = direction(text)
        best, reason = 0, ""
        for index, (sentence, own) in enumerate(self._sentences):
            if not own & key and not (way and direction(sentence) == way and own & words):
                continue
            passage = set().union(*(near for _, near in self._sentences[max(0, index - 1) : index + 2]))
            shared = len(key & (passage | (moves if way and direction(sentence) == way else set())))
            if 2 * len(own & key) < len(passage & key):
                continue
            if problem := _conflict(text, sentence, key):
                reason = reason or (problem if shared >= len(key) * _ENOUGH_WORDS else "")
            else:
                best = max(best, shared)
        if best >= len(key) * _ENOUGH_WORDS or not reason:
            return best >= len(key) * _ENOUGH_WORDS, f"Has {best} of the criterion's {len(key)} key words."
        return False, reason


def _conflict(criterion: str, sentence: str, key: set[str]) -> str | None:
    if declines(sentence) and not declines(criterion):
        return "Declines to say it."
    if direction(criterion) * direction(sentence) < 0:
        return "Says that it went the other way."
    if not NEGATION.search(criterion):
        return "Denies it." if 2 * len(denied(sentence) & key) > len(key & set(stems(sentence))) else None
    return None if NEGATION.search(sentence) or not denied(criterion) & set(stems(sentence)) else "Affirms it."


def _claim(criterion: str) -> tuple[str, float]:
    """The criterion without its wording for graders, and the margin that it allows."""
    match = _MARGIN.search(criterion)
    figures = find_figures(match[1]) if match else []
    return _FRAME.sub(" ", _MARGIN.sub(" ", criterion)).strip(), abs(figures[0].value) if figures else 0


def _without_figures(text: str) -> str:
    for figure in reversed(find_figures(text)):
        text = f"{text[: figure.span[0]]} {text[figure.span[1] :]}"
    return text
