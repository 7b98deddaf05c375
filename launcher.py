"""Run an assessment: the same as `tieout run`."""

import sys

from tieout.cli import main

if __name__ == "__main__":
    main(["run", *sys.argv[1:]])
