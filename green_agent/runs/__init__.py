"""A run on disk: its manifest, its log of events, and the attempts that the log describes."""
