"""Recorded replies of outside sources, each kept at `HOST/PATH.gz`."""

import contextlib
import gzip
import time
import zlib
from dataclasses import dataclass
from pathlib import Path

from agent_kit.paths import write_atomically
from tools.errors import ToolError


@dataclass(frozen=True)
class Snapshot:
    folder: Path
    max_age: float | None = None
    """Seconds after which a reply counts as missing. Only a cache of live replies sets it."""

    def read(self, url: str) -> bytes | None:
        path = self._path(url)
        try:
            if self.max_age is not None and time.time() - path.stat().st_mtime > self.max_age:
                return None
            return gzip.decompress(path.read_bytes())
        except FileNotFoundError:
            return None
        except (OSError, EOFError, zlib.error):
            raise ToolError(f"The snapshot's copy of {url} cannot be read. Delete or replace it.") from None

    def record(self, url: str, body: bytes) -> None:
        with contextlib.suppress(OSError):  # a snapshot may be read-only
            write_atomically(self._path(url), gzip.compress(body, compresslevel=6, mtime=0))

    def _path(self, url: str) -> Path:
        return self.folder / f"{url.partition('://')[2]}.gz"
