"""The user's own portfolio: its holdings, health and risk."""
