"""Where in a snapshot the reply to a URL is kept. No URL leads outside the folder, or to another URL's file."""

import hashlib
import re

MAX_PLAIN_URL = 600
_HOST = re.compile(r"[a-z0-9][a-z0-9-]{0,62}(\.[a-z0-9-]{1,63}){1,3}")
_SEGMENT = re.compile(r"[A-Za-z0-9_%^-][A-Za-z0-9_.%^-]{0,199}")
_QUERY = re.compile(r"[A-Za-z0-9]{1,30}=[A-Za-z0-9_.,%+=&-]{0,160}")


def name_of(url: str) -> str:
    """`HOST/PATH`, with any query as a last part `a=1_b=2.json`; or, for a URL that is not so plain, its hash."""
    address, mark, query = url.removeprefix("https://").partition("?")
    host, *segments = address.split("/")
    parameters = query.replace("_", "~").replace("&", "_")
    plain = (
        url.startswith("https://")
        and len(url) <= MAX_PLAIN_URL
        and _HOST.fullmatch(host)
        and not host.endswith(".json")
        and segments
        and all(_SEGMENT.fullmatch(segment) for segment in segments)
        and not any(part.endswith((".gz", ".ref")) for part in (host, *segments))
        and (not mark or _QUERY.fullmatch(query))
    )
    if plain:
        return f"{address}/{parameters}.json" if mark else address
    return f"_urls/{hashlib.sha256(url.encode(errors='surrogatepass')).hexdigest()}"
