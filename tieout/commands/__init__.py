"""One module a command. Each imports its work lazily, so that `tieout --help` is quick."""
