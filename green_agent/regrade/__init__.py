"""New verdicts for a finished run, from a judge or from the user. The old ones stay in the log."""
