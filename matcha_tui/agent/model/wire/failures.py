"""Saying what went wrong with a request, and what to do about it."""

import re
import ssl
import time
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import urlsplit

from hooks_core.support.masking import mask_url, redact
from hooks_core.support.text import one_line, plain
from matcha_tui.agent.model.environment import SILENCE_VARIABLE, SMALLEST_WINDOW, WINDOW_VARIABLE, Setup
from matcha_tui.agent.model.interface import ModelError, PassingError
from matcha_tui.agent.model.wire.exchange import ProviderError, Received

LATER = "Send your message again in a while, or switch with /model."
FEW_TRIES = 3
"""For a fault that waiting does not mend."""

_CONTEXT = r"context[ _-]?(length|size|window|limit)"
_TOO_MUCH = (
    r"(exceed|too (long|large|many|big)|overflow|(greater|longer|larger|more) than|reached|full\b|fit\b)"
)
_OVERFLOW = "|".join(
    (
        rf"{_CONTEXT}.{{0,80}}{_TOO_MUCH}|{_TOO_MUCH}.{{0,80}}{_CONTEXT}|(max|maximum)[ _]{_CONTEXT}",
        r"exceed.{0,30}\bcontext\b|context.{0,4}(overflow|exceeded|is full|too long)",
        r"\bn_ctx\b|out of context|kv cache is full",
        r"(prompt|input|request|conversation|messages?|history|payload|entity)\b.{0,30}too[ _](long|large)",
        r"(prompt|input|request)_(is_)?too_(long|large)|too many (input |prompt |total (text )?)?tokens",
        r"reduce the (length|size) of|input token count|range of input length",
        r"maximum (prompt|input|sequence) (length|tokens)|(longer|larger) than.{0,30}(maximum|limit|tokens)",
        r"(prompt|input|total|message)s?[ _](length|tokens?|size).{0,60}(exceed|must be (<|less|at most))",
        r"(prompt|input|request|messages?)\b.{0,40}exceed.{0,50}(tokens?|length)|max_(model|seq)_len",
        r"exceed.{0,30}(token limit|number of tokens|max(imum)? tokens)",
        r"tokens?[ _]limit[ _](exceeded|reached)",
        r"max_new_tokens.{0,10}must be <=|inputs.{0,10}must have less than|超长|超过.{0,12}(长度|上下文)",
    )
)
_WINDOW = (
    r'(?:"n_ctx":|context (?:length|size|window)(?: is| of)?(?: only)? \(?|tokens > |tokens allowed \(?|'
    r"maximum prompt length is |token limit: |configured limit of )([\d,]+)"
)
_NO_CREDIT = (
    r"insufficient[ _](quota|balance|credits?|funds)|credit.balance|billing_(hard_limit|error)|spend_limit"
    r'|usage_limit_(reached|exceeded)|exceeded_current_quota|"quotaId":"[^"]*PerDay|enable billing'
    r'|"code":"?(1113|130[89]|131[013-9]|132[01])\b'
)
_STATUS_WORDS = {
    429: r"rate.?limit|too.many.requests|resource.exhausted",
    503: r"overloaded|unavailable",
    401: r"authentication_error|invalid_api_key|permission_error",
    404: r"not_found",
    400: r"invalid_request|invalid_argument|invalid_prompt",
}
_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}


def of_server(error: ProviderError, setup: Setup) -> ModelError:
    status, detail, server = _status(error), _detail(error), _server(setup.url)
    if status == 402 or error.says(_NO_CREDIT):
        message = f"The account is out of credit or quota{detail}. Check its billing, or switch with /model."
        return ModelError(message, "billing_error")
    if _is_overflow(error, status):
        return _too_long(setup, detail)
    if (status == 407 or (status in (403, 502, 503, 504) and isinstance(error.body, str))) and (
        fault := _proxy_fault(setup, detail, is_lasting=status < 500, only_plain=True)
    ):
        return fault
    if error.says(r"content_filter|content.policy|invalid_prompt|content management policy"):
        return _filtered(detail)
    if error.says(r"tool_use_failed|failed to parse (tool call|input)|error parsing tool call"):
        return PassingError(f"{server} could not read the model's tool call{detail}.", LATER, tries=FEW_TRIES)
    if status == 429:
        cause, kind = f"{server} is limiting the rate of requests{detail}.", "rate_limit"
    elif status in (503, 529):
        cause, kind = f"{server} is overloaded or unavailable{detail}.", "overloaded"
    elif (status in (0, 408, 409) or status >= 500) and not error.says(r"--jinja|not.supported"):
        cause, kind = f"{server} had an error{detail}.", "server_error"
    else:
        return _lasting(error, status, setup)
    return PassingError(cause, LATER, kind, _stated_wait(error))


def _lasting(error: ProviderError, status: int, setup: Setup) -> ModelError:
    provider, detail, server = setup.provider, _detail(error), _server(setup.url)
    if status in (401, 403) or error.says("API_KEY_INVALID"):
        advice = f"Check {provider.key_name} and start Matcha again."
        advice = "Enter another with /key." if provider.key_is_stored else advice
        return ModelError(f"{server} refused the key{detail}. {advice}", "authentication_failed")
    if error.says(r"does not support tools|support tool use|--jinja|enable-auto-tool-choice"):
        advice = "Matcha needs tool calls: turn them on in the server, or pick another model with /model."
    elif setup.provider.format == "chat" and error.says("/v1/responses"):
        advice = f"Use openai:{setup.model}, which goes through the Responses API."
    elif status == 404 or error.says("model_not_found"):
        address = f", and the path in {provider.url_variable}" if provider.url else ""
        message = f"{server} has no model {setup.model}{detail}. Check the name with /model{address}."
        return ModelError(message, "model_not_found")
    elif 300 <= status < 400:
        advice = (
            f"It points to {mask_url(error.headers.get('location', 'another address'))}. {_check(setup)}."
        )
    else:
        advice = "Try /clear, or another model with /model."
    return ModelError(f"{server} refused the request{detail}. {plain(advice)}", "invalid_request")


def of_connection(error: BaseException, setup: Setup) -> ModelError:
    """`error` is httpx's, or has one of httpx's as its cause."""
    causes = list(_causes(error))
    kinds = {type(cause).__name__ for cause in causes}
    server, detail = _server(setup.url), _words(next((str(c) for c in reversed(causes) if str(c)), ""))
    if any(isinstance(cause, ssl.SSLCertVerificationError) for cause in causes):
        advice = "If your network has its own authority, name its certificate in SSL_CERT_FILE."
        return ModelError(f"The certificate of {server} is not trusted{detail}. {advice}")
    if kinds & {"ConnectError", "ConnectTimeout", "ProxyError"}:
        is_lasting = "ProxyError" in kinds and bool(re.search(r"\(4\d\d", detail))
        advice = f"{_check(setup)} and your network, and that the server is running."
        unreached = PassingError(f"Cannot reach {server}{detail}.", advice)
        return _proxy_fault(setup, detail, is_lasting=is_lasting) or unreached
    if kinds & {"LocalProtocolError", "UnsupportedProtocol"}:
        return ModelError(f"The request to {server} cannot be sent{detail}. {_check(setup)} and its headers.")
    return stalled(setup) if kinds & {"ReadTimeout", "WriteTimeout"} else _cut_off(setup)


def of_ending(received: Received, setup: Setup) -> ModelError | None:
    """Why a stream that ended without an error still brought no answer."""
    reply, reason = received.reply, _words(received.reason)
    if received.finish == "cut":
        return _cut_off(setup)
    if received.finish == "failed":
        return PassingError(f"{_server(setup.url)} gave up on the reply{reason}.", LATER, tries=FEW_TRIES)
    if received.finish == "filtered":
        return _filtered(reason)
    if received.finish == "overflow":
        return _too_long(setup, reason)
    if not (reply.text.strip() or reply.calls or reply.truncated):
        what = "reasoning but no answer" if reply.reasoning.strip() else "an empty reply"
        return PassingError(f"{setup.name} sent {what}.", LATER, tries=FEW_TRIES)
    return None


def stalled(setup: Setup) -> PassingError:
    advice = f"Send your message again. If the model is just slow, raise {SILENCE_VARIABLE}."
    return PassingError(f"{_server(setup.url)} stopped answering.", advice, tries=FEW_TRIES)


def unusable(said: str, setup: Setup) -> PassingError:
    advice = f"{_check(setup)}, and that the server speaks this provider's API."
    return PassingError(f"{_server(setup.url)} sent no usable reply{_words(said)}.", advice, tries=FEW_TRIES)


def effort_refused(error: ProviderError, setup: Setup) -> str:
    return f"{setup.name} goes without the effort setting, which its server refused{_detail(error)}."


def stated_window(error: ProviderError) -> int | None:
    """The context window that a refusal names."""
    found = re.search(_WINDOW, error.text, re.IGNORECASE)
    tokens = int(found[1].replace(",", "")[:9] or 0) if found else 0
    return tokens if tokens >= SMALLEST_WINDOW else None


def may_be_mended(error: ProviderError) -> bool:
    """Whether something in the request may be at fault. llama.cpp answers 500 to much that it refuses."""
    return _status(error) in (0, 400, 404, 415, 422, 500, 501)


def _is_overflow(error: ProviderError, status: int) -> bool:
    if status == 429:  # waiting cannot help only if this one request is over the limit
        return error.says("request too large")
    is_about_a_part = error.says(r"image|tools?(\[|\.\d|')|max_(completion_|output_)?tokens\W+(is too|\d+ >)")
    is_full = error.says(_OVERFLOW) and (not is_about_a_part or error.says(_CONTEXT))
    return status == 413 or (status not in (401, 403) and is_full)


def _too_long(setup: Setup, detail: str) -> ModelError:
    advice = f"Use /compact or /clear. If its window is smaller than Matcha thinks, set {WINDOW_VARIABLE}."
    message = f"The chat is too long for {setup.name}{detail}. {advice}"
    return ModelError(message, "invalid_request", context_full=True)


def _filtered(detail: str) -> ModelError:
    cause = f"The model declined, or the provider's content filter stopped the reply{detail}."
    return ModelError(f"{cause} Reword your message, or use /clear.", "invalid_request", declined=True)


def _cut_off(setup: Setup) -> PassingError:
    return PassingError(f"The reply from {_server(setup.url)} was cut off.", LATER)


def _proxy_fault(
    setup: Setup, detail: str, *, is_lasting: bool, only_plain: bool = False
) -> ModelError | None:
    """None if no proxy is in the way. `only_plain`: one can answer for the server only in plain HTTP."""
    from urllib.request import getproxies, proxy_bypass

    address, proxies = urlsplit(setup.url or "https://"), getproxies()
    scheme = next((scheme for scheme in (address.scheme, "all") if proxies.get(scheme)), None)
    if not scheme or proxy_bypass(_server(setup.url)) or (only_plain and address.scheme != "http"):
        return None
    proxy = _server(proxies[scheme] if "://" in proxies[scheme] else f"//{proxies[scheme]}")
    cause = f"The proxy {proxy} did not pass the request on to {_server(setup.url)}{detail}."
    advice = f"Check {scheme.upper()}_PROXY, or add {address.hostname or 'the server'} to NO_PROXY."
    return ModelError(f"{cause} {advice}") if is_lasting else PassingError(cause, advice)


def _stated_wait(error: ProviderError) -> float | None:
    with suppress(KeyError, ValueError):
        return float(error.headers["retry-after-ms"]) / 1000
    if after := error.headers.get("retry-after"):
        from email.utils import mktime_tz, parsedate_tz

        with suppress(ValueError):
            return mktime_tz(date) - time.time() if (date := parsedate_tz(after)) else float(after)
    spoken = r'(?:"retryDelay":"|(?:try again|retry) (?:in|after) )((?:\d+(?:\.\d+)? ?(?:ms|[hms])[a-z]* ?)+)'
    if found := re.search(spoken, error.text.replace("millisecond", "ms"), re.IGNORECASE):
        amounts = re.findall(r"([\d.]+) ?(ms|[hms])", found[1].lower())
        return sum(float(number) * _SECONDS[unit] for number, unit in amounts)
    return None


def _status(error: ProviderError) -> int:
    """An error inside a stream has its status as a code, or only in words."""
    if error.status:
        return error.status
    if found := re.search(r'"(?:status_code|status|code)":"?([45]\d\d)\b', error.text):
        return int(found[1])
    return next((status for status, words in _STATUS_WORDS.items() if error.says(words)), 0)


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or error.__context__


def _check(setup: Setup) -> str:
    return f"Check {setup.provider.url_variable or 'its address'}"


def _server(url: str) -> str:
    return urlsplit(url).netloc.rpartition("@")[2] or "the provider"


def _detail(error: ProviderError) -> str:
    said = error.body[0] if isinstance(error.body, list) and error.body else error.body
    while isinstance(said, dict):
        # OpenRouter's own message says only that the provider behind it failed.
        passed_on = said["metadata"].get("raw") if isinstance(said.get("metadata"), dict) else None
        deeper = said.get("error") if isinstance(said.get("error"), dict) else None
        if not (
            inner := passed_on or deeper or said.get("message") or said.get("error") or said.get("detail")
        ):
            break
        said = inner
    return _words(str(said or ""), error.status)


def _words(said: str, status: int = 0) -> str:
    """The server's own words, in brackets."""
    if said.lstrip().startswith("<"):
        said = re.sub(r"<[^<>]*>", " ", said[:5_000])
    words = one_line(plain(mask_url(redact(said)[:5_000])), 300).rstrip(".")
    parts = [part for part in (str(status or ""), words) if part]
    return f" ({': '.join(parts)})" if parts else ""
