"""Filling a snapshot in advance: from the live sources, or from files of prices."""
