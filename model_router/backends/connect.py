"""The back end for a role's choice of model."""

import os
from urllib.parse import urlsplit

from agent_kit.model_client import Role
from agent_kit.serving import http_url
from agent_kit.settings import DEFAULT_PORTS, Settings
from model_router.backends import Backend
from model_router.backends.compatible import CompatibleBackend
from model_router.backends.failures import Failures
from model_router.backends.hosted import HostedBackend
from model_router.backends.llama import LlamaBackend
from model_router.choice import Choice, Hosted, Running, choose

_HOSTS = {"gemini": "generativelanguage.googleapis.com", "openai": "api.openai.com", "anthropic": "api.anthropic.com"}


def connect(choice: Choice, role: Role, settings: Settings) -> Backend:
    if not isinstance(choice, Hosted):
        url = choice.base_url if isinstance(choice, Running) else _server_url(choice, role, settings)
        failures = Failures(choice.name, _host(url), "that the server needs no key", settings.redact)
        return LlamaBackend(choice.name, url, None, failures)
    failures = Failures(choice.name, _provider_host(choice), _key_variable(choice, role, settings), settings.redact)
    if choice.base_url and not choice.provider:
        return CompatibleBackend(choice.name, choice.base_url, choice.key, failures)
    return HostedBackend(choice, failures)


def _server_url(choice: Choice, role: Role, settings: Settings) -> str:
    """Where the launcher started the model, or else where `tieout serve model` puts it."""
    if role == "judge" and settings.judge_server_url:
        return settings.judge_server_url
    if role == "judge" and (settings.router_role == "judge" or choice != choose(settings, "white")):
        return http_url("127.0.0.1", DEFAULT_PORTS["model"] + 1)
    return settings.white_server_url or http_url("127.0.0.1", DEFAULT_PORTS["model"])


def _provider_host(choice: Hosted) -> str:
    """LiteLLM follows variables such as OPENAI_BASE_URL, so they decide who receives the prompts."""
    provider = choice.provider or ""
    moved = os.environ.get(f"{provider.upper()}_BASE_URL") or os.environ.get(f"{provider.upper()}_API_BASE")
    url = choice.base_url or moved
    return _host(url) if url else _HOSTS.get(provider, provider)


def _host(url: str) -> str:
    return urlsplit(url).netloc.rpartition("@")[2]


def _key_variable(choice: Hosted, role: Role, settings: Settings) -> str:
    """The variable that holds the key in use, or that should."""
    own = "LLM_API_KEY" if role == "white" else "JUDGE_API_KEY"
    if choice.key and choice.key == settings.judge_api_key and role == "judge":
        return own
    if choice.key and choice.key == settings.llm_api_key:
        return "LLM_API_KEY"
    return f"{choice.provider.upper()}_API_KEY" if choice.provider else own
