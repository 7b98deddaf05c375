"""When a page says that it was written."""

import contextlib
import re
from datetime import date

from selectolax.lexbor import LexborHTMLParser

_META_NAMES = {
    *("article:published_time", "article:modified_time", "og:updated_time", "datepublished", "datemodified"),
    *("date", "dc.date", "dcterms.date", "dcterms.issued", "dcterms.modified", "pubdate", "publishdate"),
}
_LINKED_DATA = re.compile(r'"date(?:Published|Modified)"\s{0,9}:\s{0,9}"([^"]{10})')


def day_of(timestamp: str | None) -> date | None:
    with contextlib.suppress(ValueError):
        return date.fromisoformat((timestamp or "").strip()[:10])
    return None


def last_written(html: str) -> date | None:
    """The latest date of publication or change in the page's meta tags and linked data."""
    tree = LexborHTMLParser(html)
    stamps = [
        tag.attributes.get("content")
        for tag in tree.css("meta")
        if any((tag.attributes.get(key) or "").lower() in _META_NAMES for key in ("property", "name", "itemprop"))
    ]
    for script in tree.css('script[type="application/ld+json"]'):
        stamps += _LINKED_DATA.findall(script.text())
    return max(filter(None, map(day_of, stamps)), default=None)
