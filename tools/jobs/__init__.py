"""Questions that are put to white on a schedule, and whose answers are sent on."""
