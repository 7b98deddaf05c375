"""Asking a service whether it is up, and what it is."""

import httpx2
from pydantic import BaseModel

from agent_kit.http import is_loopback, ssl_context
from agent_kit.model_client import ModelInfo


class Health(BaseModel):
    service: str | None = None
    version: str | None = None
    shared: bool = False
    """Started by hand. A launcher's own child is not shared, since it stops when that launcher does."""
    model: ModelInfo | None = None


def probe(url: str, seconds: float = 2) -> Health | None:
    """The reply to `GET /health`, or None if that is not a success."""
    try:
        response = httpx2.get(f"{url}/health", timeout=seconds, verify=ssl_context(), trust_env=not is_loopback(url))
        return Health.model_validate_json(response.content) if response.is_success else None
    except (httpx2.HTTPError, httpx2.InvalidURL, ValueError):
        return None
