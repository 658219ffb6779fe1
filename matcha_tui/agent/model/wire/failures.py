"""Saying what went wrong with a request, and what to do about it."""

import re
import ssl
from collections.abc import Iterator
from urllib.parse import urlsplit

from hooks_core.support.masking import mask_url, redact
from hooks_core.support.text import one_line, plain
from matcha_tui.agent.model.environment import SILENCE_VARIABLE, WINDOW_VARIABLE, Setup
from matcha_tui.agent.model.interface import ModelError, PassingError
from matcha_tui.agent.model.wire.exchange import Received

LATER = "Send your message again in a while, or switch with /model."
FEW_TRIES = 3
"""For a fault that waiting does not mend."""


def of_connection(error: BaseException, setup: Setup) -> ModelError:
    """`error` is httpx's, or has one of httpx's as its cause."""
    causes = list(_causes(error))
    kinds = {type(cause).__name__ for cause in causes}
    server, detail = host_of(setup.url), quoted(next((str(c) for c in reversed(causes) if str(c)), ""))
    if any(isinstance(cause, ssl.SSLCertVerificationError) for cause in causes):
        advice = "If your network has its own authority, name its certificate in SSL_CERT_FILE."
        return ModelError(f"The certificate of {server} is not trusted{detail}. {advice}")
    if kinds & {"ConnectError", "ConnectTimeout", "ProxyError"}:
        is_lasting = "ProxyError" in kinds and bool(re.search(r"\(4\d\d", detail))
        advice = f"{check_address(setup)} and your network, and that the server is running."
        unreached = PassingError(f"Cannot reach {server}{detail}.", advice)
        return proxy_fault(setup, detail, is_lasting=is_lasting) or unreached
    if kinds & {"LocalProtocolError", "UnsupportedProtocol"}:
        return ModelError(
            f"The request to {server} cannot be sent{detail}. {check_address(setup)} and its headers."
        )
    return stalled(setup) if kinds & {"ReadTimeout", "WriteTimeout"} else _cut_off(setup)


def of_ending(received: Received, setup: Setup) -> ModelError | None:
    """Why a stream that ended without an error still brought no answer."""
    reply, reason = received.reply, quoted(received.reason)
    if received.finish == "cut":
        return _cut_off(setup)
    if received.finish == "failed":
        return PassingError(f"{host_of(setup.url)} gave up on the reply{reason}.", LATER, tries=FEW_TRIES)
    if received.finish == "filtered":
        return filtered(reason)
    if received.finish == "overflow":
        return too_long(setup, reason)
    if received.reason in ("tool_calls", "tool_use", "function_call") and not reply.calls:
        advice = "Check that the server's tool-call parser fits the model, or switch with /model."
        return PassingError(
            f"{host_of(setup.url)} announced a tool call but sent none.", advice, tries=FEW_TRIES
        )
    if not (reply.text.strip() or reply.calls or reply.truncated):
        what = "reasoning but no answer" if reply.reasoning.strip() else "an empty reply"
        return PassingError(f"{setup.name} sent {what}.", LATER, tries=FEW_TRIES)
    return None


def stalled(setup: Setup) -> PassingError:
    advice = f"Send your message again. If the model is just slow, raise {SILENCE_VARIABLE}."
    return PassingError(f"{host_of(setup.url)} stopped answering.", advice, tries=FEW_TRIES)


def unusable(said: str, setup: Setup) -> PassingError:
    advice = f"{check_address(setup)}, and that the server speaks this provider's API."
    return PassingError(f"{host_of(setup.url)} sent no usable reply{quoted(said)}.", advice, tries=FEW_TRIES)


def too_long(setup: Setup, detail: str) -> ModelError:
    advice = f"Use /compact or /clear. If its window is smaller than Matcha thinks, set {WINDOW_VARIABLE}."
    message = f"The chat is too long for {setup.name}{detail}. {advice}"
    return ModelError(message, "invalid_request", context_full=True)


def filtered(detail: str) -> ModelError:
    cause = f"The model declined, or the provider's content filter stopped the reply{detail}."
    return ModelError(f"{cause} Reword your message, or use /clear.", "invalid_request", declined=True)


def _cut_off(setup: Setup) -> PassingError:
    return PassingError(f"The reply from {host_of(setup.url)} was cut off.", LATER)


def proxy_fault(
    setup: Setup, detail: str, *, is_lasting: bool, only_plain: bool = False
) -> ModelError | None:
    """None if no proxy is in the way. `only_plain`: one can answer for the server only in plain HTTP."""
    from urllib.request import getproxies, proxy_bypass

    address, proxies = urlsplit(setup.url or "https://"), getproxies()
    scheme = next((scheme for scheme in (address.scheme, "all") if proxies.get(scheme)), None)
    if not scheme or proxy_bypass(host_of(setup.url)) or (only_plain and address.scheme != "http"):
        return None
    proxy = host_of(proxies[scheme] if "://" in proxies[scheme] else f"//{proxies[scheme]}")
    cause = f"The proxy {proxy} did not pass the request on to {host_of(setup.url)}{detail}."
    advice = f"Check {scheme.upper()}_PROXY, or add {address.hostname or 'the server'} to NO_PROXY."
    return ModelError(f"{cause} {advice}") if is_lasting else PassingError(cause, advice)


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or error.__context__


def check_address(setup: Setup) -> str:
    return f"Check {setup.provider.url_variable or 'its address'}"


def host_of(url: str) -> str:
    return urlsplit(url).netloc.rpartition("@")[2] or "the provider"


def quoted(said: str, status: int = 0) -> str:
    """The server's own words, in brackets."""
    if said.lstrip().startswith("<"):
        said = re.sub(r"<[^<>]*>", " ", said[:5_000])
    words = one_line(plain(mask_url(redact(said)[:5_000])), 300).rstrip(".")
    parts = [part for part in (str(status or ""), words) if part]
    return f" ({': '.join(parts)})" if parts else ""
