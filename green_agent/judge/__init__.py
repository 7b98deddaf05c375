"""Grades an answer against its task, cheapest sure step first. `docs/judge.md` gives the rules."""

from green_agent.judge.judge import Judge
from green_agent.judge.verdict import Verdict

__all__ = ["Judge", "Verdict"]
