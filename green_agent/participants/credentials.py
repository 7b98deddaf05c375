"""A participant's key and headers, which live in the environment and nowhere else."""

import hashlib
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self

from agent_kit.errors import InputError
from agent_kit.telemetry import keep_secret

VARIABLE = r"[A-Z_][A-Z0-9_]{0,199}"
_REFERENCE = re.compile(rf"\$\{{({VARIABLE})\}}")
_ONLY_A_REFERENCE = re.compile(rf"(?:Bearer |Basic |Token )?{_REFERENCE.pattern}")
_HEADER_NAME = re.compile(r"[A-Za-z0-9_.-]{1,100}")
_HEADER_VALUE = re.compile(r"[ -~]{1,8000}")
_MOVED = "TIEOUT_HEADER_"
_SHORTEST_SECRET = 12  # a shorter value, such as a year or a team's name, could be part of an honest answer


def by_reference(name: str, value: str) -> str:
    """A header's value in a form that can be stored. Literal text is moved into a variable of this process."""
    if not (_HEADER_NAME.fullmatch(name) and _HEADER_VALUE.fullmatch(value)):
        raise ValueError("write a header as NAME:VALUE, in printable ASCII")
    if _ONLY_A_REFERENCE.fullmatch(value):
        return value
    # The digest keeps apart participants that differ only in this header.
    variable = f"{_MOVED}{hashlib.sha256(value.encode()).hexdigest()[:8].upper()}_VALUE"
    os.environ[variable] = value
    return f"${{{variable}}}"


@dataclass(frozen=True)
class Credentials:
    headers: dict[str, str] = field(default_factory=dict, repr=False)

    @classmethod
    def read(cls, api_key_env: str | None, headers: dict[str, str]) -> Self:
        bearer = {"Authorization": f"Bearer ${{{api_key_env}}}"} if api_key_env else {}
        credentials = cls({name.lower(): _expand(name, value) for name, value in (bearer | headers).items()})
        keep_secret(*credentials._secrets())
        return credentials

    def hide(self, text: str) -> str:
        """`text` without the secrets that an agent has echoed."""
        for secret in self._secrets():
            text = text.replace(secret, "[redacted]")
        return text

    def _secrets(self) -> Iterable[str]:
        for name, value in self.headers.items():
            shortest = 6 if name == "authorization" or name.endswith(("key", "token", "secret")) else _SHORTEST_SECRET
            yield from (text for text in (value, value.split()[-1]) if len(text) >= shortest)


def _expand(header: str, template: str) -> str:
    def value_of(reference: re.Match[str]) -> str:
        variable = reference[1]
        value = os.environ.get(variable, "").strip()
        if not value and variable.startswith(_MOVED):
            raise InputError(f"A participant's {header} header was not stored. Give it again, or set {variable}.")
        if not _HEADER_VALUE.fullmatch(value):
            problem = "holds characters that a header cannot carry" if value else "is not set"
            raise InputError(f"{variable} {problem}. Set it, where green runs, for a participant's {header} header.")
        moved = variable.startswith(_MOVED) and _MOVED not in value
        return _REFERENCE.sub(value_of, value) if moved else value

    return _REFERENCE.sub(value_of, template)
