"""The judge's models: one, or several that vote."""

from collections import Counter
from collections.abc import Sequence

from green_agent.judge.juror import Case, Juror, Vote
from green_agent.together import every


async def decide(jurors: Sequence[Juror], case: Case) -> Vote:
    """`correct` needs more than half of the votes. Every juror must vote, so that the jury is the same for all."""
    votes = await every(juror.vote(case) for juror in jurors)
    if len(votes) == 1:
        return votes[0]
    counts = Counter(vote.verdict for vote in votes)
    if 2 * counts["correct"] > len(votes):
        verdict = "correct"
    else:
        verdict = "refusal" if counts["refusal"] > counts["incorrect"] else "incorrect"
    first = next(vote for vote in votes if vote.verdict == verdict)
    return Vote(verdict=first.verdict, reason=f"{counts[first.verdict]} of {len(votes)} models: {first.reason}")
