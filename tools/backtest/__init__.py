"""Backtests of factor strategies."""
