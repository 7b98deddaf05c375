"""What a run is asked to do, and with what: enough to repeat it or to resume it."""

from datetime import UTC, datetime
from typing import Literal

from pydantic import BaseModel, Field

from agent_kit import __version__
from agent_kit.model_client import ModelInfo

RUN_FORMAT = 1


class ParticipantRecord(BaseModel):
    name: str
    url: str
    supervised: bool = False
    """The launcher started it, so its crash interrupts the run instead of counting against it."""
    model: ModelInfo | None = None
    """Known only for our own white agent."""


class SuiteRecord(BaseModel):
    name: str
    """The suite's name, or its file's absolute path."""
    size: int
    """The whole suite's tasks, of which the run may take a sample."""
    sha256: str


class RunConfig(BaseModel):
    """The choices that shape a run, with their limits."""

    num_tasks: int | None = Field(None, ge=1)
    seed: int = 0
    epochs: int = Field(1, ge=1, le=100)
    concurrency: int = Field(4, ge=1, le=1024)
    timeout: float = Field(300, gt=0, le=86400)
    """Seconds that one attempt may take."""
    max_tool_calls: int = Field(50, ge=1, le=1000)
    tool_profile: Literal["full", "none"] = "full"
    offline: bool = False


class Manifest(BaseModel):
    format: int = RUN_FORMAT
    tieout_version: str = __version__
    created: datetime = Field(default_factory=lambda: datetime.now(UTC))
    suite: SuiteRecord
    config: RunConfig
    snapshot: str | None = None
    participants: list[ParticipantRecord]
    judge: ModelInfo | None = None
    """None is the offline judge."""
