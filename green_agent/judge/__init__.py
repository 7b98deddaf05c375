"""Grades an answer against its task, cheapest sure step first. `docs/judge.md` gives the rules."""

from green_agent.judge.judge import Judge, open_judge
from green_agent.judge.verdict import OFFLINE_RELIABILITY, Verdict

__all__ = ["OFFLINE_RELIABILITY", "Judge", "Verdict", "open_judge"]
