"""Green over HTTP: its A2A agent and its MCP tools."""
