"""The tools that agents call, the sources behind them, and the MCP server that serves them. Internal."""
