"""A second opinion on each reference, from raw facts. It shares no code with the tools, and so none of their bugs."""
