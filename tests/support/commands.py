"""Running the real `tieout` command."""

import json
import subprocess
import sys

from agent_kit.paths import ROOT

TIEOUT = [sys.executable, "-m", "tieout"]


def tieout(*arguments, **options):
    options = {"cwd": ROOT, "capture_output": True, "text": True, "timeout": 280} | options
    return subprocess.run([*TIEOUT, *map(str, arguments)], **options)


def start_tieout(*arguments):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([*TIEOUT, *map(str, arguments)], cwd=ROOT, **pipes)


def events_in(folder, kind=None):
    path = folder / "events.jsonl"
    lines = path.read_text().split("\n")[:-1] if path.exists() else []
    return [event for event in map(json.loads, lines) if kind in (None, event["type"])]


def error_line(done):
    """The one line with which a failed command ends."""
    assert "Traceback" not in done.stderr
    errors = [line for line in done.stderr.splitlines() if line.startswith("Error: ")]
    assert len(errors) == 1, done.stderr
    return errors[0]
