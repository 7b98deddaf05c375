"""Failures that a user reads as one line, and the exit code of each."""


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
