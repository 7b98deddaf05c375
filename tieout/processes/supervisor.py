"""The children of one launcher."""

import contextlib
import os
import sys
import time
from collections.abc import Callable
from datetime import datetime
from typing import Self
from urllib.parse import quote

from agent_kit.errors import InputError, ServiceError
from agent_kit.paths import home
from agent_kit.serving import http_url
from agent_kit.settings import DEFAULT_PORTS, Settings
from tieout.processes.child import TIEOUT, Child
from tieout.processes.health import Health, probe
from tieout.processes.ports import reserve

START_SECONDS = 600  # a large model can take minutes to load
STOP_SECONDS = 3


def notify_on_stderr(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


class Supervisor:
    """Starts services, notices when one dies, and stops them all on leaving its `with` block."""

    def __init__(self, notify: Callable[[str], None] = notify_on_stderr) -> None:
        self.notify = notify
        self._children: list[Child] = []
        self._ports = contextlib.ExitStack()
        self._logs = home() / "logs" / f"{datetime.now():%Y%m%d-%H%M%S}-{os.getpid()}"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        with contextlib.suppress(OSError):
            self._logs.rmdir()  # only if no child had anything to say

    def reserve(self, service: str, host: str = "127.0.0.1", chosen: int | None = None) -> int:
        return self._ports.enter_context(reserve(host, chosen, DEFAULT_PORTS[service]))

    def start(self, service: str, settings: Settings, host: str, port: int, *flags: str) -> Child:
        command = [*TIEOUT, "serve", service, "--host", host, "--port", str(port), *flags]
        return self.spawn(service, http_url(host, port), command, settings)

    def spawn(self, name: str, url: str, command: list[str], settings: Settings) -> Child:
        try:
            self._logs.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"Cannot write to {home()}: {error.strerror}. Set TIEOUT_HOME to a folder.") from None
        log = self._logs / f"{len(self._children) + 1}-{quote(name, safe='')}.log"
        self._children.append(Child(name, url, command, settings, log, self.notify))
        return self._children[-1]

    def wait_for(self, child: Child) -> Health:
        deadline = time.monotonic() + START_SECONDS
        while (health := probe(child.url)) is None or health.is_starting:
            self.check()
            if time.monotonic() > deadline:
                raise ServiceError(f"The {child.name} process did not start in {START_SECONDS} s. See {child.log}.")
            time.sleep(0.05)
        return health

    def check(self) -> None:
        """Raise if a child has died."""
        for child in self._children:
            if (code := child.exit_code) is not None:
                error = InputError if code == InputError.exit_code else ServiceError
                cause = child.last_words()
                log = f" See {child.log}." if child.log.exists() else ""
                raise error(f"The {child.name} process stopped: {cause}.{log}")

    def stop(self) -> None:
        for child in self._children:
            child.terminate()
        deadline = time.monotonic() + STOP_SECONDS
        while self._children:
            self._children.pop().reap(max(0, deadline - time.monotonic()))
        self._ports.close()
