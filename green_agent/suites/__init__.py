"""Tasks, and the files that hold them."""
