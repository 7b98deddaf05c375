"""Runs a `tieout` command that ends with the web app, even one that is killed outright."""

import os

from tieout.processes.lifeline import PARENT_VARIABLE, follow_parent

if __name__ == "__main__":
    follow_parent()
    del os.environ[PARENT_VARIABLE]

    from tieout.cli import main

    main()
