"""Compares an answer with a reference in words: yes or no, the choice, names, figures, direction, shared words."""

import re
from dataclasses import dataclass

from agent_kit.figures import find_figures
from green_agent.judge.choice import COMPARES, chooses, chosen_by_reference, options_in
from green_agent.judge.claims import ASKS_FOR_AMOUNT, Claims
from green_agent.judge.mentions import Mention, read_mentions
from green_agent.judge.polarity import beat_or_miss, outright, polarity
from green_agent.judge.sentences import CONCLUDES, denied, split
from green_agent.judge.verdict import Finding
from green_agent.judge.words import BRACKETED, NEGATION, dates, direction, names, stems, without_dates, years

_ENOUGH_WORDS = 0.4
_ENOUGH_ITEMS = 0.7
_WINDOW = 12
"""How many sentences in a row may share the reference's words, so that a pasted filing does not hold them all."""
_GROUNDS = 200
"""A figure this near the start of a reference is the ground for its yes or no. A later one is detail."""
_ASKS_FOR_ORDER = re.compile(r"\b(?:rank\w{0,3}|order|sort)\b", re.I)
_RUNNERS_UP = re.compile(r"\b(?:followed by|ahead of|than|versus|compared (?:to|with))\b")
_FLAT = re.compile(r"\b(?:flat|unchanged|in line with|no (?:\w+ )?(?:change|growth))\b|(?<![\d.])0(?:\.0+)?%", re.I)


@dataclass
class Comparison:
    question: str
    reference: str
    said: list[str]
    claims: Claims

    def __post_init__(self) -> None:
        given = {figure.value for figure in find_figures(self.question)}
        self.wanted = [mention for mention in read_mentions(self.reference) if mention.figure.value not in given]
        self.found = [mention for mention in self.wanted if self.claims.matching(mention)]
        self.asked = set(stems(self.question))
        self.text = "\n".join(self.said)

    def finding(self) -> Finding:
        """From the first rule that applies to this kind of reference."""
        if not self.said:
            return False, "Asserts nothing."
        if slip := next(filter(self.claims.slips_on, self.wanted), None):
            return False, f"Gives the reference's {slip.figure.text} at another scale or with another sign."
        rules = (
            self._yes_or_no,
            self._beat_or_miss,
            self._order,
            self._option,
            self._direction,
            self._amounts,
            self._nothing,
            self._date,
            self._list,
            self._name,
        )
        return next((finding for rule in rules if (finding := rule())), None) or self._words()

    def _yes_or_no(self) -> Finding | None:
        if not (expected := outright(self.reference)):
            return None
        said = polarity(self.question, self.said)
        if said != expected:
            return False, f"Says {said or 'neither yes nor no'}; the reference says {expected}."
        if self._rests_on_other_figures():
            return False, f"Says {said}, but on other figures than the reference's {self.wanted[0].figure.text}."
        return True, f"Says {said}, as the reference does."

    def _beat_or_miss(self) -> Finding | None:
        expected = beat_or_miss(self.reference)
        if (
            len(expected) == 1
            and beat_or_miss(self.text) != expected
            and re.search(r"(?i)\bbeat|\bmiss", self.question)
        ):
            return False, f"Does not say that it was a {expected.pop()}, as the reference does."
        return None

    def _order(self) -> Finding | None:
        items = [found[0] for part in re.split(r"[,;>\n]|\band\b", self.reference) if (found := names(part))]
        if not _ASKS_FOR_ORDER.search(self.question) or len(set(items)) < 3 or len(set(items)) < len(items):
            return None
        named = [stem for stem in stems(self.text) if stem in items]
        if len(named) >= 2 * len(items) and named[: len(items)] == [s for s in stems(self.question) if s in items]:
            named = named[len(items) :]  # It began by repeating the question's list.
        right = items in (list(dict.fromkeys(named)), named[-len(items) :]) and not self._misstates_figures()
        return right, "Compared by the order in which it names them."

    def _option(self) -> Finding | None:
        options = options_in(self.question)
        if not (winner := chosen_by_reference(self.reference, options)) or winner == options:
            return None
        symbols = set(stems(" ".join(re.findall(r"\(([A-Z]{2,5})\)", self.reference)[:1])))
        winner, options = winner | symbols, options | symbols
        if not chooses(winner, options, self.question, self.said):
            return False, "Does not choose what the reference chooses."
        asks = ASKS_FOR_AMOUNT.search(self.question)
        if self.wanted and (self.wanted[0] not in self.found if asks else self._misstates_figures()):
            return False, f"Chooses rightly, but lacks the reference's {self.wanted[0].figure.text}."
        return True, "Chooses what the reference chooses."

    def _direction(self) -> Finding | None:
        return (
            (False, "Says that it moved the other way.")
            if direction(self.reference) * direction(self.text) < 0
            else None
        )

    def _amounts(self) -> Finding | None:
        mostly_figures = len(set(stems(self.reference)) - self.asked) <= 2 * len(self.wanted)
        if not self.wanted or not (mostly_figures or ASKS_FOR_AMOUNT.search(self.question)):
            return None
        needed = [m for m in self.wanted if not (m.is_baseline or m.is_operand)] or self.wanted
        found = [mention for mention in needed if mention in self.found]
        if not ASKS_FOR_AMOUNT.search(self.question) and names(self.reference) and not self._misstates_figures():
            return None
        enough = len(found) == len(needed) or (len(found) * 2 >= len(needed) and not self._misstates_figures())
        return enough, f"Gives {len(found)} of the reference's {len(needed)} figures."

    def _nothing(self) -> Finding | None:
        """The reference says that there is none, or that nothing changed."""
        key = set(stems(self.reference)) - self.asked
        if _FLAT.search(self.reference) and len(key) <= 2:
            last = next((s for s in reversed(self.said) if CONCLUDES.search(s)), self.text)
            return bool(_FLAT.search(last)), "Compared by whether it too says that nothing changed."
        if not NEGATION.search(self.reference) or len(key) > 2 or self.wanted:
            return None
        topic = denied(self.reference) or self.asked
        agrees = NEGATION.match(self.said[0]) or any(
            len(denied(s) & topic) >= min(2, len(topic) - 1) > 0 for s in self.said
        )
        return bool(agrees or any(denied(s) & topic for s in self.said[:1])), "Compared by whether it too says no."

    def _date(self) -> Finding | None:
        when = dates(self.reference) | set(years(self.reference))
        if not when or self.wanted or stems(without_dates(self.reference)):
            return None
        deciding = next((s for s in reversed(self.said) if CONCLUDES.search(s)), self.text)
        first = next((s for s in split(deciding) if years(s) or dates(s)), "")
        head = re.split(r", (?:at|with|against|up|down)\b", _RUNNERS_UP.split(first)[0])[0]
        said = dates(head) | set(years(head))
        context = set(years(self.question)) if when - set(years(self.question)) else set()
        return when <= said | context and said <= when | context and bool(said & when), "Compared by the date given."

    def _list(self) -> Finding | None:
        """Names, or phrases with semicolons between them."""
        read = stems if ";" in self.reference and len(self.reference) < 60 * (self.reference.count(";") + 1) else names
        parts = re.split(r";|\n" if read is stems else r",|;|\n|\band\b", self.reference)
        items = [item for part in parts if (item := set(read(part)) - self.asked)]
        if len(items) < 2 or len(set().union(*items)) < 0.8 * len(set(stems(self.reference)) - self.asked):
            return None
        words = set(stems(self.text)) - {stem for sentence in self.said for stem in denied(sentence)}
        named = sum(2 * len(item & (words | denied(self.reference))) >= len(item) for item in items)
        return named >= len(items) * _ENOUGH_ITEMS, f"Names {named} of the reference's {len(items)} items."

    def _name(self) -> Finding | None:
        if not re.match(r"(?i)(?:\w+ )?(?:which|who)\b", self.question) or self._misstates_figures():
            return None
        first = BRACKETED.sub("", split(self.reference)[0])
        is_only_a_name = names(first) == stems(first)
        key = set(names(first if is_only_a_name else first.partition(" ")[2])) - self.asked
        key = key or set(stems(COMPARES.sub("", first))) - self.asked
        if not 0 < len(key) <= 3:
            return None
        deciding = [s for s in self.said if COMPARES.search(s) and not s.endswith(":")]
        if COMPARES.search(self.question) and deciding:
            place = _RUNNERS_UP.split(next((s for s in reversed(deciding) if CONCLUDES.search(s)), deciding[0]))[0]
            return key <= set(stems(place)) - denied(place), "Compared by what its deciding sentence names."
        if any(key <= set(stems(sentence)) - denied(sentence) for sentence in self.said):
            return True, "Names what the reference names."
        return (False, "Does not name what the reference names.") if is_only_a_name and len(key) <= 2 else None

    def _words(self) -> Finding:
        key = set(stems(self.reference)) - self.asked or set(stems(self.reference))
        if len(self.wanted) >= 3 and len(self.found) == len(self.wanted):
            return True, f"Gives all of the reference's {len(self.wanted)} figures."
        if not key and not self.wanted:
            return self.reference.casefold() in self.text.casefold(), "Compared with the reference's text."
        if self._misstates_figures() or (len(self.reference) <= _GROUNDS and self._rests_on_other_figures()):
            return False, f"Says the same with other figures than the reference's {self.wanted[0].figure.text}."
        each = [key & set(stems(sentence)) for sentence in self.said]
        central = self.said[each.index(max(each, key=len))]
        if 2 * len(denied(central) & key) > len(key & set(stems(central))) and not NEGATION.search(self.reference):
            return False, "Denies what the reference says."
        reach = _WINDOW + 2 * len(split(self.reference))
        shared = max(len(set().union(*each[start : start + reach])) for start in range(len(each))) + len(self.found)
        total = len(key) + len(self.wanted)
        return shared >= total * _ENOUGH_WORDS, f"Has {shared} of the reference's {total} key words and figures."

    def _misstates_figures(self) -> bool:
        return any(self.claims.misstating(mention) for mention in self.wanted if mention not in self.found)

    def _rests_on_other_figures(self) -> bool:
        """None of the reference's figures, and others that look like values of the same thing."""
        if self.found or not self.wanted:
            return False
        is_ground = self.wanted[0].figure.span[0] <= _GROUNDS
        return self._misstates_figures() or (is_ground and any(map(self._has_rival, self.wanted)))

    def _has_rival(self, wanted: Mention) -> bool:
        if wanted.figure.unit == "percent" and (wanted.is_change or len(self.wanted) == 1):
            return False  # A change can be stated in too many ways to tell.
        size = wanted.figure.value
        return any(
            m.figure.unit == wanted.figure.unit and 0.2 * size < m.figure.value < 5 * size for m in self.claims.mentions
        )
