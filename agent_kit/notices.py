"""What a service has to tell the user. A launcher shows these lines of its children, and only logs the others."""

import sys

NOTICE_PREFIX = "tieout: "


def say(message: str) -> None:
    print(f"{NOTICE_PREFIX}{message}", file=sys.stderr, flush=True)
