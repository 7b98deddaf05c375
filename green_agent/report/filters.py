"""How the templates write text and numbers."""

import json
import re
from pathlib import PurePath
from typing import Any

from markupsafe import Markup, escape

from agent_kit.text import counted

_URL = re.compile(r"https?://[!-~]+")


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[:limit]}…"


def prose(text: str) -> Markup:
    """An agent's words, with its URLs in small type. They stay text, since nothing vouches for them."""
    return Markup(_URL.sub(r'<span class="url" title="\g<0>">\g<0></span>', str(escape(text))))


def duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    if seconds < 1:
        return f"{seconds * 1000:.{0 if seconds >= 0.01 else 1}f} ms"
    return f"{seconds:.1f} s" if seconds < 120 else f"{seconds / 60:,.1f} min"


def number(value: float) -> str:
    """With thousands separators, and without the noise of binary fractions."""
    return f"{value:,}" if isinstance(value, int) else f"{value:,.0f}" if abs(value) >= 1e12 else f"{value:,.12g}"


def share(value: float | None, digits: int = 1) -> str:
    return "none" if value is None else f"{value:.{digits}%}"


def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def file_name(path: str | PurePath) -> str:
    return PurePath(path).name


FILTERS = {
    "clip": clip,
    "counted": counted,
    "duration": duration,
    "file_name": file_name,
    "json": as_json,
    "number": number,
    "prose": prose,
    "share": share,
}
