"""What a command says on standard error."""

from tieout.console import console, plain
from tieout.flags import Verbosity


class Notes:
    def __init__(self, verbosity: Verbosity) -> None:
        self._quiet = verbosity in ("silent", "quiet")
        self._notes = console(stderr=True, quiet=verbosity == "silent")

    def note(self, text: str) -> None:
        if not self._quiet or text.startswith("Warning"):
            self.tell(text)

    def tell(self, text: str) -> None:
        """A note that `--quiet` keeps."""
        self._notes.print(plain(text))
