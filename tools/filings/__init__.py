"""Reading and searching the documents that companies file with the SEC."""
