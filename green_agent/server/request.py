"""An assessment request, and the run that it asks for."""

from pydantic import BaseModel, Field, ValidationError

from agent_kit.errors import InputError
from agent_kit.model_client import ModelInfo
from agent_kit.paths import home
from green_agent.participants.a2a_client import fetch_card
from green_agent.runs.folder import RunFolder, describe_suite, new_run_path
from green_agent.runs.manifest import Manifest, ParticipantRecord, RunConfig
from green_agent.suites.load import NAMED_SUITES, load_suite
from green_agent.suites.sample import sample

USAGE = 'To start an assessment, send {"participants": {"agent": "http://HOST:PORT"}, "config": {"num_tasks": 5}}.'


class RequestConfig(RunConfig):
    """Unknown keys are ignored."""

    dataset: str = "starter"
    ticket: str | None = None


class AssessmentRequest(BaseModel):
    participants: dict[str, str] = Field(min_length=1, max_length=16)
    config: RequestConfig = RequestConfig()


def parse_request(text: str) -> AssessmentRequest:
    try:
        return AssessmentRequest.model_validate_json(text)
    except ValidationError as error:
        problem = error.errors()[0]
        cause = f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}" if problem["loc"] else "I assess agents"
        raise InputError(f"{cause}. {USAGE}") from None


async def create_run(request: AssessmentRequest, judge: ModelInfo | None) -> RunFolder:
    """A new run in green's own state folder."""
    config = request.config
    if config.dataset not in NAMED_SUITES:
        raise InputError(f"config.dataset must name a suite: {', '.join(NAMED_SUITES)}.")
    for url in request.participants.values():
        await fetch_card(url)
    tasks = load_suite(config.dataset)
    manifest = Manifest(
        suite=describe_suite(config.dataset, tasks),
        config=RunConfig.model_validate(config.model_dump()),
        snapshot="starter" if config.dataset == "starter" else None,
        participants=[ParticipantRecord(name=name, url=url) for name, url in request.participants.items()],
        judge=judge,
    )
    return RunFolder.create(new_run_path(home() / "runs"), manifest, sample(tasks, config.num_tasks, config.seed))
