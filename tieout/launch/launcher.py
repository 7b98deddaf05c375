"""One launch: plan, start the agents, have green assess, follow the log, stop everything."""

import contextlib
import time
from concurrent.futures import wait

from agent_kit.errors import TieoutError
from agent_kit.settings import Settings
from green_agent.report.outputs import write_outputs
from green_agent.runs.folder import RunFolder
from green_agent.runs.log import LogReader
from green_agent.server import tickets
from green_agent.stats.summary import Summary
from tieout.background import in_background
from tieout.launch.agents import Agents, check_routes, gather_agents
from tieout.launch.green import ask_green, failure_of
from tieout.launch.options import RunOptions
from tieout.launch.plan import describe_sources, plan_run
from tieout.launch.resume import ResumedRun, plan_resume
from tieout.launch.terminal import Terminal
from tieout.processes.supervisor import Supervisor


def launch(options: RunOptions, terminal: Terminal) -> tuple[Summary, RunFolder]:
    options = options.with_scenario()
    settings = options.settings()
    plan = plan_resume(options) if options.resume else plan_run(options, settings)
    if isinstance(plan, ResumedRun):
        settings = plan.with_its_models(settings)
    sources = describe_sources(settings, plan.snapshot, plan.config)
    with Supervisor(terminal.note) as supervisor:
        agents = gather_agents(supervisor, settings, plan.white, plan.models, terminal.note)
        if plan.config.tool_profile != "none":
            check_routes(agents, settings)
        run = plan.open(agents.participants, agents.judges)
        terminal.begin(run, sources)
        try:
            with terminal.progress(run):
                _assess(run, agents, settings, supervisor, terminal)
        except (TieoutError, KeyboardInterrupt):
            supervisor.stop()
            with contextlib.suppress(TieoutError):
                write_outputs(run)
            terminal.unfinished(run)
            raise
    summary = Summary.model_validate_json((run.path / "summary.json").read_bytes())
    terminal.end(run, summary)
    return summary, run


def _assess(run: RunFolder, agents: Agents, settings: Settings, supervisor: Supervisor, terminal: Terminal) -> None:
    """Verdicts are read from the log, since their reasons quote reference answers and those never cross A2A."""
    log = LogReader(run.path)
    for _ in log.read():
        pass  # a resumed run shows only what is new
    with tickets.issue(tickets.Ticket(folder=run.path, router_url=agents.router_url)) as ticket:
        request = {"participants": {p.name: p.url for p in agents.participants}, "config": {"ticket": ticket}}
        with in_background(ask_green, agents.green_url, request, settings) as reply:
            finished = False
            while not finished:
                finished = bool(wait([reply], timeout=0.1).done)
                for event in log.read():
                    terminal.show(run, event)
                if not finished:
                    supervisor.check()
    if reply.exception() or not reply.result().completed:
        time.sleep(0.2)  # a child's death is the better explanation, and it may not have been reported yet
        supervisor.check()
        raise failure_of(reply.result())
