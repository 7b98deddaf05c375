"""The MCP server, with a private address for each attempt."""

from tools.grant import Grant, OpenGrant, ToolCall
from tools.host.http import ToolHost

__all__ = ["Grant", "OpenGrant", "ToolCall", "ToolHost"]
