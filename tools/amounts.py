"""Figures written as people write them, which is also how a small model copies them best."""

import re
from decimal import Decimal

MILLION = 1_000_000


def write_amount(value: Decimal | int | float, currency: str | None) -> str:
    """`$391,035 million`, `-$0.25` or `EUR 32,667.3 million`. No digit is lost."""
    number = Decimal(str(value))
    size = abs(number)
    digits = f"{(size / MILLION).normalize():,f} million" if size >= MILLION else f"{size.normalize():,f}"
    if currency and size < MILLION and size == round(size, 2):
        digits = f"{size:,.2f}"
    return f"{'-' if number < 0 else ''}{_symbol(currency)}{digits}"


def write_quantity(value: int | float, unit: str) -> str:
    """A value in an XBRL unit such as `USD`, `EUR/shares` or `shares`, or in `percent` or `ratio`."""
    if unit == "percent":
        return f"{value:,.2f}%"
    if re.fullmatch(r"[A-Z]{3}(/shares)?", unit):
        return write_amount(value, unit[:3])
    return write_amount(value, None) + ("" if unit in ("ratio", "pure") else f" {unit}")


def write_money(value: float, currency: str | None = None) -> str:
    """A person's own money, to the cent and never in millions: `$1,250,000`, `-EUR 10.50` or `1,896.20`."""
    digits = f"{abs(value):,.2f}".removesuffix(".00")
    return f"{'-' if round(value, 2) < 0 else ''}{_symbol(currency)}{digits}"


def _symbol(currency: str | None) -> str:
    return {None: "", "USD": "$"}.get(currency, f"{currency} ")
