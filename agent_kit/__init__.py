"""What two or more of Tieout's packages need. Internal: the public API is `tieout.__all__`."""

import os

__version__ = "0.1.0"

# Libraries read these when they are imported, and every entry point imports this package before them.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
os.environ.setdefault("OTEL_INSTRUMENTATION_A2A_SDK_ENABLED", "false")
