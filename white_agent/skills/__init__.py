"""Skills: one Markdown file of guidance for each intent. A user's folder replaces or adds to those shipped here."""

from pathlib import Path

from agent_kit.errors import InputError
from white_agent.skills.skill import Skill, read_skill

GENERAL = "general"
MAX_SKILLS = 50


class Skills:
    def __init__(self, folder: Path | None = None) -> None:
        """Raises InputError if `folder`, or a skill in it, cannot be used."""
        self.by_name = {skill.name: skill for skill in map(read_skill, _files(Path(__file__).parent))}
        for path in _files(folder.expanduser()) if folder else ():
            self._add(read_skill(path), path)

    def guidance(self, intent: str) -> str:
        """Empty for an intent that has no skill."""
        return self.by_name[intent].guidance if intent in self.by_name else ""

    def _add(self, skill: Skill, path: Path) -> None:
        if replaced := self.by_name.get(skill.name):
            skill = skill.model_copy(update={"description": skill.description or replaced.description})
        elif not skill.examples:
            raise InputError(f"The skill {path} could never be chosen. List some `examples` in its front matter.")
        self.by_name[skill.name] = skill


def _files(folder: Path) -> list[Path]:
    try:
        paths = sorted(path for path in folder.iterdir() if path.suffix.lower() == ".md" and path.is_file())
    except OSError as error:
        raise InputError(f"SKILLS_DIR: cannot list the folder {folder} ({error.strerror}).") from None
    paths = [path for path in paths if not path.name.startswith(".") and path.stem.lower() != "readme"]
    if len(paths) > MAX_SKILLS:
        raise InputError(f"SKILLS_DIR: {folder} has {len(paths)} skills, and the limit is {MAX_SKILLS}.")
    return paths
