"""The options of a run: the flags of `tieout run`, and the arguments of `tieout.run_assessment`."""

from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError, field_validator

from agent_kit.errors import InputError
from agent_kit.settings import Settings, load_settings


class RunOptions(BaseModel):
    """None means that an option was not given."""

    model_config = ConfigDict(extra="forbid")

    num_tasks: int | None = None
    dataset: str | None = None
    white: list[str] = []
    model: str | None = None
    judge: str | None = None
    seed: int | None = None
    epochs: int | None = None
    concurrency: int | None = None
    timeout: float | None = None
    max_tool_calls: int | None = None
    tool_profile: str | None = None
    snapshot: str | None = None
    offline: bool | None = None
    out: Path | None = None
    resume: Path | None = None
    green_host: str | None = None
    green_port: int | None = None
    white_host: str | None = None
    white_port: int | None = None

    @classmethod
    def of(cls, values: dict[str, Any]) -> Self:
        try:
            return cls(**{name: value for name, value in values.items() if value is not None and value is not False})
        except ValidationError as error:
            raise flag_error(error) from None

    @field_validator("dataset", "model", "judge", "snapshot", mode="before")
    @classmethod
    def _path_as_text(cls, value: object) -> object:
        return str(value) if isinstance(value, Path) else value

    @field_validator("white", mode="before")
    @classmethod
    def _one_or_many(cls, value: object) -> object:
        return [value] if isinstance(value, str) else value

    def settings(self) -> Settings:
        return load_settings(
            num_tasks=self.num_tasks,
            dataset=self.dataset,
            llm_model=self.model,
            judge_model=self.judge,
            green_agent_host=self.green_host,
            green_agent_port=self.green_port,
            white_agent_host=self.white_host,
            white_agent_port=self.white_port,
        )


def flag_error(error: ValidationError) -> InputError:
    problem = error.errors()[0]
    return InputError(f"--{str(problem['loc'][0]).replace('_', '-')} is not valid: {problem['msg']}.")
