"""White over HTTP."""
