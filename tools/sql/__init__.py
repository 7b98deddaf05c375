"""Read-only SQL over facts and prices."""
