"""Taking up an unfinished run, provided that nothing that affects its score has changed."""

from dataclasses import dataclass

from agent_kit.errors import InputError
from agent_kit.model_client import ModelInfo
from green_agent.participants.spec import ParticipantSpec
from green_agent.runs.folder import RunFolder, describe_suite
from green_agent.runs.log import LogWriter
from green_agent.runs.manifest import ParticipantRecord, RunConfig
from green_agent.suites.load import load_suite
from tieout.launch.options import RunOptions
from tieout.launch.plan import run_config, snapshot_name


@dataclass(frozen=True)
class ResumedRun:
    run: RunFolder
    white: list[ParticipantSpec]

    @property
    def config(self) -> RunConfig:
        return self.run.manifest.config

    @property
    def snapshot(self) -> str | None:
        return self.run.manifest.snapshot

    def open(self, participants: list[ParticipantRecord], judges: list[ModelInfo]) -> RunFolder:
        manifest = self.run.manifest
        _require_same("judge", _identity(*manifest.judges), _identity(*judges))
        for before, now in zip(manifest.participants, participants, strict=True):
            if before.model_info and now.model_info:
                _require_same("agent's model", _identity(before.model_info), _identity(now.model_info))
        manifest.participants = participants  # our own white may be on another port this time
        self.run.save_manifest()
        return self.run


def plan_resume(options: RunOptions) -> ResumedRun:
    assert options.resume
    run = RunFolder.open(options.resume)
    manifest = run.manifest
    if options.out and options.out.resolve() != run.path:
        raise InputError("A resumed run stays in its own folder. Leave out --out.")
    with LogWriter(run.path):
        pass  # refuses a run that is still going on
    stored = manifest.config.model_dump()
    given = options.model_dump(include=set(stored), exclude_none=True)
    for name in given.keys() - {"concurrency"}:
        _require_same(f"--{name.replace('_', '-')}", stored[name], given[name])
    manifest.config = run_config(stored | given)
    if options.dataset:
        suite = describe_suite(options.dataset, load_suite(options.dataset, manifest.suite.reading))
        _require_same("suite", manifest.suite.sha256[:12], suite.sha256[:12])
    if options.snapshot:
        _require_same("snapshot", manifest.snapshot, snapshot_name(options.snapshot))
    white = [participant.spec for participant in manifest.participants if participant.model_info is None]
    if again := options.participants():  # naming them again supplies headers that were given literally
        _require_same("agent", [(spec.url, spec.model) for spec in white], [(spec.url, spec.model) for spec in again])
        white = [old.model_copy(update={"headers": new.headers}) for old, new in zip(white, again, strict=True)]
    return ResumedRun(run, white)


def _identity(*models: ModelInfo) -> str:
    def one(model: ModelInfo) -> str:
        weights = f", weights {model.sha256[:12]}" if model.sha256 else ""
        return f"{model.name} (seed {model.seed}, temperature {model.temperature}{weights})"

    return " and ".join(map(one, models)) or "offline"


def _require_same(what: str, before: object, now: object) -> None:
    if before != now:
        raise InputError(f"Cannot resume with a different {what}: the run began with {before}, and now it is {now}.")
