"""Traces an answer's figures to the evidence that its author had. `docs/statistics.md` gives the rules."""

import math
import re
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from agent_kit.figures.figure import Figure
from agent_kit.figures.parse import find_figures, stated_scale
from agent_kit.figures.trace_arithmetic import MAX_OPERANDS, Operand, derive
from agent_kit.figures.trace_inputs import echo_test, is_constant, numbers_in, rests_on, sql_inputs, too_many_constants
from agent_kit.figures.trace_ledger import Ledger, Origin, Place, words_before, words_of

Status = Origin | Literal["unsupported"]
SUPPORTED = ("found", "derived", "given")
_COMPOUNDS = re.compile(r"cagr|compound|annuali[sz]ed", re.I)
_BESIDE_AN_OPERATOR = re.compile(r"[*/^\u00d7\u00f7] ?\(?\Z")


@dataclass(frozen=True)
class ToolResult:
    """What a call that succeeded gave back. An error is never evidence."""

    tool: str
    arguments: Mapping[str, object]
    texts: Sequence[str]


Evidence = str | ToolResult
"""A string is text that the agent was given, such as the question."""


@dataclass(frozen=True)
class Trace:
    figure: Figure
    status: Status
    places: tuple[Place, ...] = ()
    """Where it was found, or where the figures that it was derived from were."""
    formula: str | None = None


def trace(answer: str, evidence: Sequence[Evidence]) -> list[Trace]:
    """One trace for each figure in `answer`. `evidence` is in the order in which it arrived."""
    figures = [figure for figure in find_figures(answer) if not _is_working(figure, answer)]
    if not figures:
        return []
    tracer = _Tracer()
    for index, each in enumerate(evidence):
        tracer.admit(index, each)
    return tracer.trace(answer, figures, next((each for each in reversed(evidence) if isinstance(each, str)), ""))


def unsupported(answer: str, evidence: Sequence[Evidence]) -> list[Figure]:
    """The figures in `answer` that nothing in the evidence accounts for."""
    return [each.figure for each in trace(answer, evidence) if each.status == "unsupported"]


@dataclass
class _Tracer:
    ledger: Ledger = field(default_factory=Ledger)
    workings: dict[int, tuple[str, tuple[Place, ...]]] = field(default_factory=dict)
    """For each calculation, its expression and where its inputs came from."""

    def admit(self, index: int, evidence: Evidence) -> None:
        if isinstance(evidence, str):
            self.ledger.add(evidence, "given", Place(index, 0), lambda _: False)
        elif origin := self._origin(index, evidence):
            is_echo = echo_test(map(str, evidence.arguments.values()))
            for number, text in enumerate(evidence.texts):
                self.ledger.add(text, origin, Place(index, number), is_echo)

    def _origin(self, index: int, result: ToolResult) -> Origin | None:
        """What a result's figures are worth: no more than the numbers that the agent put in."""
        arguments, is_sql = result.arguments, "sql" in result.tool.lower()
        if not is_sql and "calc" not in result.tool.lower() and "expression" not in arguments:
            return "found"
        named = [arguments[name] for name in (("sql", "query") if is_sql else ("expression",)) if name in arguments]
        source = " + ".join(map(str, named or arguments.values()))
        source = source if is_sql else " ".join(source.split())
        inputs = sql_inputs(source) if is_sql else numbers_in(source)
        if inputs is None:
            return None
        matches = [self.ledger.look_up(figure) for figure in inputs]
        # A 2 or a 100 is taken as a constant unless the evidence holds exactly that.
        matches = [
            None if match and is_constant(figure) and not (match.conclusive and match.value == figure.value) else match
            for figure, match in zip(inputs, matches, strict=True)
        ]
        constants = [figure for figure, match in zip(inputs, matches, strict=True) if not match]
        if not all(map(is_constant, constants)) or too_many_constants(constants):
            return None
        if not is_sql and not rests_on(source, [match is not None for match in matches]):
            return None
        used = [match for match in matches if match]
        if any(not match.conclusive or match.entry.origin == "inconclusive" for match in used):
            return "inconclusive"
        if is_sql:
            return "found"
        places = (place for match in used for place in self._behind(match.entry.place))
        self.workings[index] = source, tuple(dict.fromkeys(places))
        return "derived"

    def _behind(self, place: Place) -> tuple[Place, ...]:
        return (place, *self.workings.get(place.evidence, ("", ()))[1])

    def trace(self, answer: str, figures: list[Figure], question: str) -> list[Trace]:
        scale = stated_scale(answer) or stated_scale(question) or 1
        asked = words_of(question[-300:])
        traces: list[Trace] = []
        exact: dict[int, float] = {}
        for figure in figures:
            said = words_before(answer, *figure.span)
            match = self.ledger.look_up(figure, scale, said if len(said) > 2 else said | asked)
            if match is None:
                traces.append(Trace(figure, "unsupported"))
            elif not match.conclusive or match.entry.origin == "inconclusive":
                traces.append(Trace(figure, "inconclusive"))
            else:
                entry = match.entry
                formula = self.workings[entry.place.evidence][0] if entry.origin == "derived" else None
                exact[len(traces)] = math.copysign(match.value, entry.value)
                traces.append(Trace(figure, entry.origin, self._behind(entry.place), formula))
        compounds = bool(_COMPOUNDS.search(answer) or _COMPOUNDS.search(question))
        for _ in range(2):  # an answer may lead with a figure that rests on ones that it works out further down
            if not self._derive(traces, exact, scale, compounds):
                break
        return traces

    def _derive(self, traces: list[Trace], exact: dict[int, float], scale: float, compounds: bool) -> bool:
        """Work out what is left from the answer's nearest supported figures, or from evidence that has only a few."""
        left = [at for at, each in enumerate(traces) if each.status not in SUPPORTED]
        if not left:
            return False
        known, few, progress = sorted(exact), self._few_operands(), False
        for at in left:
            middle = bisect_left(known, at)
            window = known[max(0, middle - MAX_OPERANDS) : middle + MAX_OPERANDS]
            nearest = sorted(sorted(window, key=lambda other: abs(other - at))[:MAX_OPERANDS])
            unrounded = {exact[other]: _operand(exact[other], traces[other]) for other in nearest}
            written = {traces[i].figure.value: _operand(traces[i].figure.value, traces[i]) for i in nearest}
            for operands in ([*unrounded.values()], [*written.values()], few):
                if step := derive(traces[at].figure, scale, operands, compounds=compounds):
                    traces[at] = Trace(traces[at].figure, "derived", step.places, step.formula)
                    exact[at], progress = step.value, True
                    known.insert(middle, at)
                    break
        return progress

    def _few_operands(self) -> list[Operand]:
        operands: dict[float, Operand] = {}
        for entry in self.ledger.entries:
            if entry.origin != "inconclusive":
                operand = Operand(entry.value, entry.figure.unit == "percent", entry.figure.text, (entry.place,))
                operands.setdefault(float(f"{entry.value:.12g}"), operand)
            if len(operands) > MAX_OPERANDS:
                return []
        return [*operands.values()]


def _operand(value: float, trace: Trace) -> Operand:
    return Operand(value, trace.figure.unit == "percent", trace.figure.text, trace.places)


def _is_working(figure: Figure, answer: str) -> bool:
    """The 100 of `* 100` and the 2 of `/ 2` claim nothing."""
    start, end = figure.span
    if figure.text not in ("100%", "1") and not (is_constant(figure) and figure.scale == 1):
        return False
    before = answer[max(0, start - 3) : start]
    if figure.text == "1" and before.endswith((") - ", "- ")) and not before.endswith("\n- "):
        return True
    follows = _BESIDE_AN_OPERATOR.search(before) is not None and "**" not in before
    return follows or answer[end : end + 2] in (" *", " \u00d7")
