"""The green agent: sets tasks, serves tools, judges answers and keeps the run log. Internal."""
