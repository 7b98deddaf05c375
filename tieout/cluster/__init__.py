"""A run on a Dask cluster. Workers ask the agent and serve its tools. The launcher judges, and alone writes the log."""
