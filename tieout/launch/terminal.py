"""What a run prints."""

import contextlib
import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

from green_agent.runs.events import Event, Judged
from green_agent.runs.folder import RunFolder
from green_agent.stats.summary import Result, Score, Summary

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
            model = f", on {participant.model.name}" if participant.model else ""
            self.note(f"Agent:   {participant.name} at {participant.url}{model}")
        self.note(f"Judge:   {manifest.judge.name if manifest.judge else 'offline'}")
        self.note(f"Suite:   {manifest.suite.name}, {len(run.tasks)} of {manifest.suite.size} tasks")
        self.note(f"Sources: {sources}")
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
        self._out.print(f"\nRun folder: {_shown(run.path)}")
        if summary.unscored:
            self.note(f"To retry the unscored attempts: tieout run --resume {_shown(run.path)}")

    def _show_result(self, result: Result) -> None:
        if len(result.by_kind) > 1:
            table = Table("kind", "correct", "accuracy", box=None, pad_edge=False)
            for kind, score in result.by_kind.items():
                table.add_row(
                    Text(_plain(kind)), f"{score.correct} of {score.attempts - score.unscored}", _share(score)
                )
            self._out.print(table, "")
        self._out.print(f"Accuracy of {_plain(result.participant)}: {_share(result)}", style="bold")
        counts = ", ".join(f"{getattr(result, verdict)} {verdict}" for verdict in _COLOURS)
        self._out.print(f"Attempts: {result.attempts} ({counts})")
        if result.unscored:
            self._out.print(f"Worst case, if every unscored attempt is wrong: {result.worst_case:.1%}")
        if 0 < result.answerable.attempts < result.attempts:
            self._out.print(f"Answerable tasks only: {_share(result.answerable)}")
        if result.median_seconds is not None:
            self._out.print(f"Tool calls: {result.tool_calls}. Median time: {result.median_seconds:.1f} s a task.")


def _share(score: Score) -> str:
    if score.accuracy is None:
        return "none scored"
    return f"{score.accuracy:.1%} (95% interval {score.interval[0]:.1%} to {score.interval[1]:.1%})"


def _plain(text: str, limit: int | None = None) -> str:
    """Text from a suite or an agent, without the control characters that would steer the terminal."""
    text = _CONTROL.sub(" ", text)
    return text if limit is None or len(text) <= limit else text[: limit - 3] + "..."


def _shown(path: Path) -> str:
    return shlex.quote(str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path))
