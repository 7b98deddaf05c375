"""The ways in which a tool call fails."""


class ToolError(Exception):
    """The call has no result. The agent reads the message, which says what to try next."""


class SourceDownError(ToolError):
    """An outside source is having an outage. This can excuse an attempt, so no argument may lead to it."""
