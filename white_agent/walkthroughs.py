"""Choosing which of the tools' walkthroughs a small model is shown."""

import re
from collections import Counter
from collections.abc import Sequence

from white_agent.toolbox import ToolSpec, Walkthrough

_ALWAYS_SHOWN = 2
_STOP_WORDS = {"the", "and", "for", "its", "how", "had", "was", "what", "did", "from", "with"}


def walkthroughs_for(question: str, tools: Sequence[ToolSpec]) -> tuple[list[Walkthrough], Walkthrough | None]:
    """The first few, which are always shown, and of the rest the nearest to the question in wording, if any is near."""
    names = {tool.name for tool in tools}
    usable = [each for tool in tools for each in tool.hints.walkthroughs if {s.tool for s in each.steps} <= names]
    basics, others = usable[:_ALWAYS_SHOWN], usable[_ALWAYS_SHOWN:]
    asked = _stems(question)
    spread = Counter(stem for each in usable for stem in _stems(each.question))

    def nearness(walkthrough: Walkthrough) -> float:
        """Words that stand for a tool's arguments say what a question is about, and not how it is solved."""
        arguments = _stems(" ".join(str(value) for step in walkthrough.steps[:-1] for value in step.arguments.values()))
        return sum(1 / spread[stem] for stem in (asked & _stems(walkthrough.question)) - arguments)

    nearest = max(others, key=nearness, default=None)
    return basics, nearest if nearest and nearness(nearest) >= 1 else None


def _stems(text: str) -> set[str]:
    return {word[:7] for word in re.findall(r"[a-z]{3,}", text.lower()) if word not in _STOP_WORDS}
