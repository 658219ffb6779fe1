"""Saying what went wrong with a request, and what to do about it."""

import re
from urllib.parse import urlsplit

from pydantic_ai import exceptions as errors
from pydantic_ai.messages import ModelResponse

from hooks_core.support.masking import mask_url, redact
from hooks_core.support.text import one_line, plain
from matcha_tui.agent.model.environment import SILENCE_VARIABLE, WINDOW_VARIABLE
from matcha_tui.agent.model.interface import ModelError, PassingError
from matcha_tui.agent.model.providers import provider_of

_LATER = "Send your message again in a while, or switch with /model."
# How llama.cpp and others say it, where pydantic-ai knows only the large providers' words.
_OVERFLOW = re.compile(
    r"exceeds? the (available context|context (size|length|window)|maximum number of tokens)"
)


def check_ending(response: ModelResponse, url: str) -> None:
    """Raise if a stream that ended without an error still brought no whole reply."""
    if response.state == "incomplete":
        raise _cut_off(_server(url))
    if response.finish_reason == "error":
        reason = (response.provider_details or {}).get("finish_reason", "error")
        raise PassingError(f"{_server(url)} gave up on the reply ({reason}).", _LATER, "server_error")
    if response.finish_reason == "content_filter":
        message = "The provider's content filter stopped the reply. Reword your message, or use /clear."
        raise ModelError(message, "invalid_request")


def explain(error: Exception, name: str, url: str) -> ModelError:
    server = _server(url)
    if isinstance(error, errors.ModelAPIError) and "finish_reason" in error.message and not _status(error):
        return _cut_off(server)
    if isinstance(error, errors.ModelAPIError):
        return _transient_error(error, name, server) or _permanent_error(error, name, server)
    return ModelError(f"The request to {name} failed{_detail(error)}. {_LATER}")


def _transient_error(error: errors.ModelAPIError, name: str, server: str) -> PassingError | None:
    check = f"Check {provider_of(name).url_variable or 'its address'}"
    kind, advice = "server_error", _LATER
    match error:
        case errors.ModelRateLimitError():
            cause, kind = f"{server} is limiting the rate of requests{_detail(error)}.", "rate_limit"
        case errors.ModelUnavailableError():
            cause, kind = f"{server} is overloaded or unavailable{_detail(error)}.", "overloaded"
        case errors.ModelConnectionError(phase="connect" | "pool"):
            cause = f"Cannot reach {server}{_detail(error)}."
            advice = f"{check} and your network, and that the server is running."
        case errors.ModelTimeoutError():
            cause = f"{server} stopped answering."
            advice = f"Send your message again. If the model is just slow, raise {SILENCE_VARIABLE}."
        case errors.ModelConnectionError():
            return _cut_off(server)
        case errors.ModelRequestRejectedError() | errors.ModelQuotaExceededError():
            return None
        case _ if _status(error) >= 500 or error.in_stream:
            cause = f"{server} had an error{_detail(error)}."
        case _ if _status(error):
            return None
        case _:
            cause = f"{server} sent no usable reply{_detail(error)}."
            advice = f"{check}, and that the server speaks this provider's API."
    return PassingError(cause, advice, kind, error.retry_after)


def _permanent_error(error: errors.ModelAPIError, name: str, server: str) -> ModelError:
    provider, detail, status = provider_of(name), _detail(error), _status(error)
    if isinstance(error, errors.ModelContextWindowExceededError) or _OVERFLOW.search(detail):
        advice = (
            f"Use /compact or /clear. If its window is smaller than Matcha thinks, set {WINDOW_VARIABLE}."
        )
        message = f"The chat is too long for {name}{detail}. {advice}"
        return ModelError(message, "invalid_request", context_full=True)
    if isinstance(error, errors.ModelQuotaExceededError) or status == 402:
        message = f"The account is out of credit or quota{detail}. Check its billing, or switch with /model."
        return ModelError(message, "billing_error")
    if isinstance(error, errors.ModelAuthenticationError) or status in (401, 403):
        message = f"{server} refused the key{detail}. Check {provider.key_name} and start Matcha again."
        return ModelError(message, "authentication_failed")
    if isinstance(error, errors.ModelNotFoundError) or status == 404:
        address = f", and the path in {provider.url_variable}" if provider.url else ""
        message = f"{server} has no model {error.model_name}{detail}. Check the name with /model{address}."
        return ModelError(message, "model_not_found")
    message = f"{server} refused the request{detail}. Try /clear, or another model with /model."
    return ModelError(message, "invalid_request")


def _cut_off(server: str) -> PassingError:
    return PassingError(f"The reply from {server} was cut off.", _LATER, "server_error")


def _server(url: str) -> str:
    return urlsplit(url).netloc.rpartition("@")[2] or "the provider"


def _status(error: Exception) -> int:
    return error.status_code if isinstance(error, errors.ModelHTTPError) else 0


def _detail(error: Exception) -> str:
    """The server's own words, in brackets."""
    said: object = getattr(error, "body", None) or ("" if _status(error) else str(error))
    while isinstance(said, dict) and (
        inner := said.get("error") or said.get("message") or said.get("detail")
    ):
        said = inner
    words = one_line(plain(mask_url(redact(str(said)))), 300).rstrip(".")
    parts = [part for part in (str(_status(error) or ""), words) if part]
    return f" ({': '.join(parts)})" if parts else ""
