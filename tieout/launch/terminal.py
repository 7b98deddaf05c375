"""What a run prints."""

import contextlib
import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import urlsplit

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Column, Table
from rich.text import Text

from green_agent.report import wording
from green_agent.runs.events import Event, Judged
from green_agent.runs.folder import RunFolder
from green_agent.runs.manifest import Manifest, ParticipantRecord
from green_agent.stats.compare import Comparison, Pair, compare, sides_of
from green_agent.stats.scores import Score
from green_agent.stats.summary import Result, Summary

MAX_FLIPS_SHOWN = 10
MAX_ROWS_SHOWN = 25
_LOOPBACK = ("127.0.0.1", "localhost", "::1")
_COLOURS = {"correct": "green", "incorrect": "red", "failed": "red", "refusal": "yellow", "unscored": "magenta"}
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]+")


class Terminal:
    """Results go to standard output and notes to standard error. With `json_output`, both go to standard error."""

    def __init__(self, *, json_output: bool = False, quiet: bool = False) -> None:
        self._notes = Console(stderr=True, quiet=quiet, markup=False, highlight=False, emoji=False, soft_wrap=True)
        self._out = Console(stderr=json_output, quiet=quiet, markup=False, highlight=False, emoji=False, soft_wrap=True)
        self._done = self._total = 0
        columns = TextColumn("Assessing"), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
        self._bar = Progress(
            *columns, console=self._out, transient=True, refresh_per_second=2, disable=not self._out.is_terminal
        )
        self._bar_task = self._bar.add_task("", start=False)

    def note(self, text: str) -> None:
        self._notes.print(_plain(text))

    def begin(self, run: RunFolder, sources: str) -> None:
        manifest = run.manifest
        for participant in manifest.participants:
            model = f", on {name}" if (name := _model_name(participant)) else ""
            self.note(f"Agent:   {participant.name} at {participant.url}{model}")
        if loop := manifest.participants[0].loop:
            self.note(f"Loop:    {loop}")
        self.note(f"Judge:   {', '.join(judge.name for judge in manifest.judges) or 'offline'}")
        self.note(f"Suite:   {manifest.suite.name}, {len(run.tasks)} of {manifest.suite.size} tasks")
        self.note(f"Sources: {sources}")
        self.note(f"Questions go to: {', '.join(_hosts(manifest))}")
        judges = {_family(judge.name) for judge in manifest.judges}
        for participant in manifest.participants:
            if (name := _model_name(participant)) and _family(name) in judges:
                self.note(f"Warning: {participant.name} and the judge share {name}, which may favour its own answers.")
        self.note("")

    @contextlib.contextmanager
    def progress(self, run: RunFolder) -> Iterator[None]:
        self._done, self._total = sum(attempt.verdict != "unscored" for attempt in run.attempts()), run.size
        self._bar.reset(self._bar_task, total=self._total, completed=self._done)
        with self._bar:
            yield

    def show(self, run: RunFolder, event: Event) -> None:
        if not isinstance(event, Judged):
            return
        self._done += 1
        self._bar.advance(self._bar_task)
        counter = f"{self._done:>{len(str(self._total))}}/{self._total} "
        who = f"{_plain(event.participant)}: " if len(run.manifest.participants) > 1 else ""
        verdict = (f"{event.verdict:<10}", f"bold {_COLOURS[event.verdict]}")
        reason = (f"\n{' ' * (len(counter) + 10)}{_plain(event.reason, 240)}", "dim")
        self._out.print(Text.assemble(counter, verdict, who, _plain(run.tasks[event.task].question, 240), reason))

    def unfinished(self, run: RunFolder) -> None:
        self.note(f"The run is saved but not finished. To finish it: tieout run --resume {_shown(run.path)}")

    def end(self, run: RunFolder, summary: Summary) -> None:
        for result in summary.results:
            self._out.print()
            self._show_result(result)
        if len(summary.results) > 1:
            for pair in compare(sides_of(run)).pairs:
                self._show_pair(pair)
        if note := wording.offline_note(summary):
            self._out.print(f"\n{note}")
        self._out.print(f"\nRun folder: {_shown(run.path)}")
        for result, participant in zip(summary.results, run.manifest.participants, strict=True):
            answered = result.attempts > result.failed + result.unscored
            had_tools = "none" not in (run.manifest.config.tool_profile, participant.tool_mode)
            if answered and had_tools and not result.tool_calls:
                self.note(
                    f"Warning: no attempt of {result.participant} called one of Tieout's tools. "
                    "If it should have, check that it can reach them: see docs/participants.md."
                )
        if summary.unscored:
            self.note(f"To retry the unscored attempts: tieout run --resume {_shown(run.path)}")

    def comparison(self, comparison: Comparison) -> None:
        ranked = sorted(comparison.entrants, key=lambda entrant: -(entrant.accuracy or 0))
        self._show_scores("agent", [(entrant.name, entrant) for entrant in ranked])
        for pair in comparison.pairs:
            self._show_pair(pair)
            for flip in pair.flipped[:MAX_FLIPS_SHOWN]:
                change = f"{'gained' if flip.b > flip.a else 'lost':<7}", "green" if flip.b > flip.a else "red"
                self._out.print(Text.assemble("  ", change, _plain(f"{flip.task}: {flip.question}", 110)))
            if len(pair.flipped) > MAX_FLIPS_SHOWN:
                self._out.print(f"  and {len(pair.flipped) - MAX_FLIPS_SHOWN} more, which --json lists")

    def _show_pair(self, pair: Pair) -> None:
        headline, finding = wording.difference(pair)
        self._out.print(f"\n{_plain(headline)}", style="bold")
        self._out.print(_plain(finding))

    def _show_result(self, result: Result) -> None:
        for heading, scores in wording.breakdowns(result):
            self._show_scores(heading, [*scores.items()])
            self._out.print()
        self._out.print(f"Accuracy of {_plain(result.participant)}: {wording.accuracy(result)}", style="bold")
        for heading, line in wording.facts(result):
            self._out.print(f"  {heading + ':':<18}{line}")

    def _show_scores(self, heading: str, scores: Sequence[tuple[str, Score]]) -> None:
        table = Table(Column(_plain(heading), overflow="fold"), "correct", "accuracy", box=None, pad_edge=False)
        for name, score in scores[:MAX_ROWS_SHOWN]:
            table.add_row(
                _plain(name), f"{score.correct} of {score.attempts - score.unscored}", wording.accuracy(score)
            )
        self._out.print(table)
        if len(scores) > MAX_ROWS_SHOWN:
            self._out.print(f"and {len(scores) - MAX_ROWS_SHOWN} more, which --json lists")


def _model_name(participant: ParticipantRecord) -> str | None:
    return participant.model_info.name if participant.model_info else participant.model


def _family(model: str) -> str:
    """`openai/gpt-5` and `gpt-5` are one model."""
    return model.rpartition("/")[2].casefold()


def _hosts(manifest: Manifest) -> list[str]:
    models = [*(each.model_info for each in manifest.participants if each.model_info), *manifest.judges]
    addresses = [*(each.url for each in manifest.participants), *(model.host for model in models if not model.local)]
    hosts = (urlsplit(each if "//" in each else f"//{each}").hostname or each for each in addresses)
    return [*dict.fromkeys("this machine" if host in _LOOPBACK else host for host in hosts)]


def _plain(text: str, limit: int | None = None) -> str:
    """Text from a suite or an agent, without the control characters that would steer the terminal."""
    text = _CONTROL.sub(" ", text)
    return text if limit is None or len(text) <= limit else text[: limit - 3] + "..."


def _shown(path: Path) -> str:
    return shlex.quote(str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path))
