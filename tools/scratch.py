"""Where an attempt's tools may write."""

import shutil
import tempfile
from pathlib import Path

from tools.errors import ToolError


class Scratch:
    """A private folder that is made when it is first needed, and lasts until `close`."""

    def __init__(self) -> None:
        self._path: Path | None = None
        self._closed = False

    @property
    def path(self) -> Path:
        if self._closed:
            raise ToolError("The attempt has ended.")
        self._path = self._path or Path(tempfile.mkdtemp(prefix="tieout-attempt-"))
        return self._path

    def close(self) -> None:
        self._closed = True
        if self._path:
            shutil.rmtree(self._path, ignore_errors=True)
