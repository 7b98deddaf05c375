"""Web search and a reader for public pages."""
