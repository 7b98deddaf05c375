"""`tieout serve ui`: the web app."""

from pathlib import Path
from typing import Annotated

from typer import Option

from tieout.flags import Offline, Snapshot


def ui(
    host: Annotated[str, Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int | None, Option(min=1, max=65535, help="Default: 8501, or a free port.")] = None,
    runs: Annotated[Path, Option(metavar="DIR", help="The folder of runs, where new ones go too.")] = Path("runs"),
    suites: Annotated[Path, Option(metavar="DIR", help="The folder of suites, likewise.")] = Path("generated"),
    snapshot: Snapshot = None,
    offline: Offline = False,
    allow_host: Annotated[
        list[str] | None, Option(metavar="NAME", help="Another name by which browsers reach it. Repeatable.")
    ] = None,
) -> None:
    """The web app (port 8501): browse, compare, start and watch runs, generate suites, and chat with white."""
    from agent_kit.errors import InputError
    from agent_kit.http import is_loopback
    from agent_kit.serving import WILDCARDS, http_url, listen_or_move, serve
    from agent_kit.settings import DEFAULT_PORTS, load_settings
    from tieout.processes.supervisor import notify_on_stderr
    from tieout.ui.app import create_app
    from tieout.ui.workspace import Workspace, is_run

    for flag, folder in (("--runs", runs), ("--suites", suites)):
        if folder.exists() and not folder.is_dir():
            raise InputError(f"{flag} {folder} is not a folder.")
    if is_run(runs):
        raise InputError(f"--runs {runs} is one run. Give the folder that holds it.")
    workspace = Workspace(load_settings(snapshot=snapshot), runs.resolve(), suites.resolve(), offline)
    app = create_app(workspace, [host, *(allow_host or [])])
    with listen_or_move(host, port, DEFAULT_PORTS["ui"]) as listener:
        notify_on_stderr(f"Tieout web app: {(url := http_url(host, listener.getsockname()[1]))}")
        if host in WILDCARDS or not is_loopback(url):
            notify_on_stderr(
                "Warning: the web app has no login, so anyone who reaches this port can read your runs and chats "
                "and spend your keys. Prefer the default host with `ssh -L`."
            )
        serve(app, listener)
