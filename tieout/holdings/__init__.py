"""Reading holdings from the files that brokers and people save."""
