"""Failures that a user reads as one line, and the exit code of each."""

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from pydantic import ValidationError


class TieoutError(Exception):
    """A failure whose message names the cause and, where there is one, the fix."""

    exit_code = 3


class InputError(TieoutError):
    """The user's flags, settings, files or addresses are wrong."""

    exit_code = 2


class ServiceError(TieoutError):
    """Something that Tieout depends on is down, so the work could not be finished."""


def describe(error: BaseException) -> str:
    """One line for any exception, looking inside exception groups."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return " ".join(str(error).split())[:600] or type(error).__name__


class Problem(NamedTuple):
    field: str
    """Empty if the whole input is at fault."""
    place: str
    """The field and the way down from it, as in `config.epochs`."""
    message: str
    kind: str


def first_problem(error: "ValidationError") -> Problem:
    """Without the input, which may be a secret."""
    first = error.errors()[0]
    path = [*map(str, first["loc"])]
    return Problem("".join(path[:1]), ".".join(path), first["msg"].removeprefix("Value error, "), first["type"])
