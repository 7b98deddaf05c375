"""Calculators for personal finance."""
