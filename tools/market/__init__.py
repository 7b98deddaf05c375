"""Prices and other market data, from Yahoo Finance or from prices stored in a snapshot."""
