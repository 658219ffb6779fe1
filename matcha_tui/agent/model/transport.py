"""Making pydantic-ai's model for a name, on an HTTP client of our own."""

import inspect
import ssl
from typing import Any

import httpx2
from pydantic_ai.exceptions import UserError
from pydantic_ai.models import Model, infer_model
from pydantic_ai.providers import Provider, infer_provider_class

from hooks_core.support.masking import redact
from hooks_core.support.text import Json
from matcha_tui.agent.model.environment import Setup
from matcha_tui.agent.model.interface import ModelError
from matcha_tui.agent.model.providers import PROVIDERS

CONNECT_SECONDS = 10
# The default of 5 s would cost a new TLS handshake after every slow command or card.
_KEEP_ALIVE_SECONDS = 55
# Google's server takes the client's timeout as the deadline of the whole reply.
_WHOLE_REPLY_SECONDS = 3600


def http_client(setup: Setup) -> httpx2.AsyncClient:
    timeouts = httpx2.Timeout(setup.silence_seconds, connect=CONNECT_SECONDS).as_dict()

    async def limit_silence(request: httpx2.Request) -> None:
        request.extensions = {**request.extensions, "timeout": timeouts}

    return httpx2.AsyncClient(
        # Loading the root certificates takes 50 ms, and plain HTTP needs none.
        verify=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT) if setup.url.startswith("http://") else True,
        timeout=_WHOLE_REPLY_SECONDS,
        limits=httpx2.Limits(max_connections=None, keepalive_expiry=_KEEP_ALIVE_SECONDS),
        event_hooks={"request": [limit_silence]},
    )


def make_model(setup: Setup, http: httpx2.AsyncClient) -> Model[Any]:
    try:
        return infer_model(setup.name, lambda prefix: _provider(prefix, setup, http))
    except ImportError as error:
        message = f"{setup.name} needs a package that is not installed beside Matcha. {error}"
        raise ModelError(message, "model_not_found") from error
    except UserError as error:
        # After its first sentence the library turns to programmers.
        advice = str(error).partition(" or pass it ")[0].partition(" To try ")[0].rstrip(".")
        raise ModelError(f"Cannot use {setup.name}. {redact(advice)}.", "authentication_failed") from error


def _provider(prefix: str, setup: Setup, http: httpx2.AsyncClient) -> Provider[Any]:
    try:
        kind = infer_provider_class(prefix)
    except ValueError:
        message = f'There is no provider "{prefix}". Use {", ".join(PROVIDERS)}, or pick a model with /model.'
        raise ModelError(message, "model_not_found") from None
    options: Json = {"http_client": http} if "http_client" in inspect.signature(kind).parameters else {}
    if prefix in PROVIDERS:
        options |= {"api_key": setup.key or "none", "base_url": setup.url or None}
    provider = kind(**options)
    if hasattr(provider.client, "max_retries"):
        provider.client.max_retries = 0  # Matcha retries, where the user can see it
    return provider
