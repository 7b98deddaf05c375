"""Which URLs and addresses the page reader may visit."""

import asyncio
import re
import socket
from collections.abc import Awaitable, Callable
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

import httpx2

from tools.errors import ToolError

Resolver = Callable[[str], Awaitable[list[str]]]
MAX_URL_CHARACTERS = 2000
_HOST = re.compile(rb"[\w.:-]+")
_GLOBAL_UNICAST = ip_network("2000::/3")  # which leaves out IPv4 addresses that are mapped or translated into IPv6


async def resolve(host: str) -> list[str]:
    found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return [str(entry[4][0]) for entry in found]


def web_url(text: str) -> httpx2.URL:
    """The URL, if it is that of an ordinary web page."""
    try:
        url = httpx2.URL(text).copy_with(fragment=None)
        ordinary = url.scheme in ("http", "https") and not url.userinfo and url.port in (None, 80, 443)
        ordinary = ordinary and bool(url.host and _HOST.fullmatch(url.raw_host))
    except (httpx2.InvalidURL, ValueError):
        ordinary = False
    if not ordinary or len(text) > MAX_URL_CHARACTERS:
        raise ToolError("Give a whole http:// or https:// URL, on the usual port and without a user or password.")
    if f".{url.host.lower().rstrip('.')}".endswith(".sec.gov"):
        raise ToolError("The SEC's site is not read as a web page. Give a filing's URL to read_filing.")
    return url


async def public_addresses(url: httpx2.URL, resolver: Resolver) -> list[str]:
    """The host's addresses, provided that every one is public."""
    host = url.raw_host.decode("ascii")
    try:
        addresses = [ip_address(host)]
    except ValueError:
        try:
            addresses = [ip_address(address) for address in await resolver(host)]
        except (OSError, ValueError):
            addresses = []
    if not addresses:
        raise ToolError(f"The host {host} was not found. Check the URL.")
    if not all(map(_is_public, addresses)):
        raise ToolError(f"{host} is not a public address. Only public pages can be read.")
    return list(dict.fromkeys(str(address) for address in sorted(addresses, key=lambda address: address.version)))


def _is_public(address: IPv4Address | IPv6Address) -> bool:
    if isinstance(address, IPv6Address) and (address not in _GLOBAL_UNICAST or address.sixtofour or address.teredo):
        return False
    return address.is_global and not address.is_multicast
