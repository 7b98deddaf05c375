"""Finding the figures in a text, and tracing them to evidence."""

from agent_kit.figures.figure import Figure
from agent_kit.figures.parse import find_figures, stated_scale
from agent_kit.figures.trace import unsupported

__all__ = ["Figure", "find_figures", "stated_scale", "unsupported"]
