"""Choosing which of the tools' walkthroughs a small model is shown.

A walkthrough has a subject if its question holds a word of its first tool's name. The others are general.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from white_agent.toolbox import ToolSpec, Walkthrough

_ALWAYS_SHOWN = 2
_STOP_WORDS = {"the", "and", "for", "its", "how", "had", "was", "what", "did", "from", "with"}


def walkthroughs_for(question: str, tools: Sequence[ToolSpec]) -> tuple[list[Walkthrough], Walkthrough | None]:
    """The first few, which are always shown, and of the rest the nearest to the question in wording, if any is near.

    They come from those whose subject the question names; failing that, from the general ones; failing that, from all.
    """
    names = {tool.name for tool in tools}
    usable = [each for tool in tools for each in tool.hints.walkthroughs if {s.tool for s in each.steps} <= names]
    asked = _stems(question)
    named = [each for each in usable if _subject(each) & asked]
    usable = named or [each for each in usable if not _subject(each)] or usable
    basics, others = usable[:_ALWAYS_SHOWN], usable[_ALWAYS_SHOWN:]
    spread = Counter(stem for each in usable for stem in _stems(each.question))

    def nearness(walkthrough: Walkthrough) -> float:
        """Words that stand for a tool's arguments say what a question is about, and not how it is solved."""
        arguments = _stems(" ".join(str(value) for step in walkthrough.steps[:-1] for value in step.arguments.values()))
        return sum(1 / spread[stem] for stem in (asked & _stems(walkthrough.question)) - arguments)

    nearest = max(others, key=nearness, default=None)
    return basics, nearest if nearest and nearness(nearest) >= 1 else None


def focused_on(leader: str, tools: list[ToolSpec]) -> list[ToolSpec]:
    """If the leading tool's walkthroughs have a subject, the tools with only the walkthroughs on that subject."""
    own = (each for tool in tools if tool.name == leader for each in tool.hints.walkthroughs)
    if not (subject := {stem for each in own for stem in _subject(each)}):
        return tools

    def focused(tool: ToolSpec) -> ToolSpec:
        kept = [each for each in tool.hints.walkthroughs if _subject(each) & subject]
        return replace(tool, hints=tool.hints.model_copy(update={"walkthroughs": kept}))

    return list(map(focused, tools))


def _subject(walkthrough: Walkthrough) -> set[str]:
    return _stems(walkthrough.question) & _stems(" ".join(step.tool for step in walkthrough.steps[:1]))


def _stems(text: str) -> set[str]:
    return {word[:7] for word in re.findall(r"[a-z]{3,}", text.lower()) if word not in _STOP_WORDS}
