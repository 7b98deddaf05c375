"""Finding filings: by company, or by the words in them."""
