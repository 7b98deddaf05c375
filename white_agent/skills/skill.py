"""One skill's file: optional YAML front matter, then the guidance."""

import codecs
import re
from pathlib import Path
from typing import Annotated

import yaml
from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError

from agent_kit.errors import InputError, describe, first_problem

FORMAT = 1
MAX_BYTES = 32 * 1024
MAX_EXAMPLES = 50

_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n(.*?)^---[ \t]*$", re.S | re.M)


class Skill(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str
    guidance: str
    description: str = Field("", max_length=300)
    """What the model reads of it when it has to choose an intent."""
    examples: tuple[Annotated[str, StringConstraints(min_length=1)], ...] = Field((), max_length=MAX_EXAMPLES)


def read_skill(path: Path) -> Skill:
    text = _read(path)
    match = _FRONT_MATTER.match(text)
    try:
        fields = (yaml.safe_load(match[1]) if match else None) or {}
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise InputError(f"The front matter of the skill {path} is not YAML: {describe(error)}") from None
    if not isinstance(fields, dict) or (not match and text.lstrip().startswith("---")):
        raise InputError(f"The skill {path} must open with `description` and `examples` between two lines of ---.")
    if fields.pop("format", FORMAT) != FORMAT:
        raise InputError(f"The skill {path} is not in format {FORMAT}. It may need a newer Tieout.")
    name = re.sub(r"[\s-]+", "_", path.stem.strip().lower())
    try:
        return Skill.model_validate(fields | {"name": name, "guidance": text[match.end() if match else 0 :].strip()})
    except ValidationError as error:
        problem = first_problem(error)
        hint = " Put an example that has a colon in quotes." if problem.kind == "string_type" else ""
        raise InputError(f"In the skill {path}, `{problem.field}` is not valid: {problem.message}.{hint}") from None


def _read(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"The skill {path} is over the limit of {MAX_BYTES // 1024} KiB.")
        wide = path.read_bytes().startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        return path.read_text(encoding="utf-16" if wide else "utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise InputError(f"Cannot read the skill {path} as UTF-8 text ({type(error).__name__}).") from None
