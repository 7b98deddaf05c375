"""Every tool, and the one way in which any of them is called."""

import logging
import tomllib
from pathlib import Path
from typing import Any, NamedTuple

from agent_kit.errors import describe
from tools.calculator import calculate
from tools.clock import get_current_date
from tools.errors import SourceDownError, ToolError
from tools.sec.tools import find_company, get_financial_metric
from tools.tool import Context

TOOLS = {tool.name: tool for tool in (get_financial_metric, calculate, find_company, get_current_date)}
INSTRUCTIONS = "Look up each reported figure, one call a figure, then calculate. If a figure is not available, say so."
WALKTHROUGHS = tomllib.loads(Path(__file__).with_name("walkthroughs.toml").read_text(encoding="utf-8"))

_log = logging.getLogger(__name__)


class Outcome(NamedTuple):
    text: str
    """What a model reads: the result, or why there is none."""
    result: dict[str, Any] | None = None
    source_down: bool = False


async def call_tool(context: Context, name: str, arguments: dict[str, Any]) -> Outcome:
    if name not in TOOLS:
        return Outcome(f"There is no tool {name[:100]!r}. Use one of: {', '.join(TOOLS)}.")
    try:
        result = await TOOLS[name](context, arguments)
        return Outcome(str(result), result.model_dump(mode="json"))
    except ToolError as error:
        return Outcome(str(error), source_down=isinstance(error, SourceDownError))
    except Exception as error:  # a bug of ours; arguments may have provoked it, so it excuses nothing
        _log.error("The tool %s failed: %s", name, describe(error))
        return Outcome(f"The tool failed ({type(error).__name__}). Try other arguments.")
