"""The launcher: from the options of `tieout run` to a finished run."""
