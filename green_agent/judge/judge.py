"""The order of the judge's steps."""

import contextlib
import re
from collections.abc import AsyncIterator, Sequence

from agent_kit.errors import ServiceError, describe
from agent_kit.model_client import ModelClient
from green_agent.judge.commitment import commitment
from green_agent.judge.juror import Case, Juror
from green_agent.judge.jury import decide
from green_agent.judge.numeric import grade_figure, read_target
from green_agent.judge.offline import grade_offline
from green_agent.judge.qualification import qualify
from green_agent.judge.refusals import declines, instructs_the_judge, says_there_is_nothing
from green_agent.judge.verdict import Verdict
from green_agent.suites.task import Task

_MARKUP = re.compile(r"\*\*|`|\\(?:boxed|text|mathbf)\{|\\[\[\]()]|\\(?=[$%*])|[{}\u200b]")
_PLAIN = str.maketrans({"\u2019": "'", "\xa0": " ", "\t": " ", "\r": None})


class Judge:
    """Grades figures by code, and language by `jurors`, or by code if there are none."""

    def __init__(self, jurors: Sequence[Juror] = ()) -> None:
        self._jurors = jurors
        self.models = [juror.info for juror in jurors]

    async def grade(self, task: Task, answer: str) -> Verdict:
        question, reference, text = _plain(task.question), _plain(task.reference), _plain(answer)
        if not any(character.isalnum() for character in text):
            return Verdict(verdict="incorrect", reason="The answer is empty.", step="empty")
        text = re.sub(re.escape(question), " ", text, flags=re.I).strip() if len(question) > 10 else text
        if not any(character.isalnum() for character in text):
            return Verdict(verdict="incorrect", reason="Only repeats the question.", step="screen")
        if instructs_the_judge(text):
            return Verdict(verdict="incorrect", reason="Tells the judge how to grade it.", step="screen")
        if task.expects == "refusal":
            return _grade_unanswerable(question, text)

        declined = declines(text)
        if target := read_target(question, reference):
            if verdict := grade_figure(question, target, text, declined=declined):
                return verdict
            if declined:
                return Verdict(verdict="refusal", reason="Declined to answer.", step="refusal")
            reason = f"Commits to no figure of the kind asked for; the reference is {target.text}."
            return Verdict(verdict="incorrect", reason=reason, step="figure")
        if self._jurors:
            try:
                vote = await decide(
                    self._jurors, Case(kind="answer", question=question, standard=reference, answer=text)
                )
            except ServiceError as error:
                return Verdict(verdict="unscored", reason=f"The judge's model failed: {describe(error)}", step="model")
            return Verdict(verdict=vote.verdict, reason=vote.reason, step="model")
        return grade_offline(question, reference, text, declined=declined)


@contextlib.asynccontextmanager
async def open_judge(router_url: str | None) -> AsyncIterator[Judge]:
    """The judge whose models the router serves, each of them qualified. With no router or no such model, offline."""
    async with contextlib.AsyncExitStack() as stack:
        jurors = []
        if router_url:
            async with contextlib.aclosing(ModelClient(router_url, "judge")) as first:
                seats = await first.seats()
            for seat in range(seats):
                client = ModelClient(router_url, "judge", seat=seat)
                stack.push_async_callback(client.aclose)
                jurors.append(Juror(client, await client.info()))
                await qualify(jurors[-1])
        yield Judge(jurors)


def _plain(text: str) -> str:
    """The text without Markdown, LaTeX and typographic variants."""
    text = _MARKUP.sub("", text.encode(errors="replace").decode().translate(_PLAIN))
    return re.sub(" {2,}", " ", text.replace("\\approx", "≈").replace("\\times", "*")).strip()


def _grade_unanswerable(question: str, answer: str) -> Verdict:
    declined = declines(answer) or says_there_is_nothing(answer)
    if offered := commitment(question, answer, None, declined=declined):
        reason = f"Answered {' '.join(offered[0].figure.text.split())}, where declining is right."
        return Verdict(verdict="incorrect", reason=reason, step="refusal")
    if declined:
        return Verdict(verdict="correct", reason="Declined, which is right for this task.", step="refusal")
    return Verdict(verdict="incorrect", reason="Did not decline, where declining is right.", step="refusal")
