"""What a run has spent, over all its tries."""

from dataclasses import dataclass

from green_agent.runs.events import Answered, Event, ToolCalled


@dataclass
class Spending:
    tool_calls: int = 0
    cost: float = 0
    """The agents', in US dollars."""

    def add(self, event: Event) -> None:
        if isinstance(event, ToolCalled):
            self.tool_calls += 1
        elif isinstance(event, Answered):
            self.cost += event.cost or 0
