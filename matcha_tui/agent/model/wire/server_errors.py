"""Reading an error that a server sent. No two word one alike, and many give it a misleading status."""

import re
import time
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz

from hooks_core.support.masking import mask_url
from hooks_core.support.text import compact_json, plain
from matcha_tui.agent.model.environment import SMALLEST_WINDOW, Setup
from matcha_tui.agent.model.interface import ModelError, PassingError
from matcha_tui.agent.model.wire import failures
from matcha_tui.agent.model.wire.exchange import ProviderError
from matcha_tui.agent.model.wire.failures import FEW_TRIES, LATER, host_of

_CONTEXT = r"context[ _-]?(length|size|window|limit)(?!_fallback)"
_TOO_MUCH = (
    r"(exceed|too (long|large|many|big)|overflow|(greater|longer|larger|more) than|reached|full\b|fit\b"
    r"|beyond|\bover the)"
)
_SURE_OVERFLOW = rf"{_CONTEXT}.{{0,80}}{_TOO_MUCH}|{_TOO_MUCH}.{{0,80}}{_CONTEXT}|(max|maximum)[ _]{_CONTEXT}"
# A word before a quote and a colon is the name of a field.
_SENT = r'(prompt|input|request|conversation|messages?|history|payload|entity|body)\b(?!":)'
_LIKELY_OVERFLOW = "|".join(
    (
        r"exceed.{0,30}\bcontext\b|context.{0,4}(overflow|exceeded|is full|too (long|large))",
        r"\bn_ctx\b|out of context|kv cache is full|space in the kv cache|supports only \d+k context",
        r"\bfit\b.{0,30}\bcontext|context.{0,15}too (small|short)|tokens, but.{0,40}(context|you sent)",
        r"(prompt|input)\b.{0,20}tokens.{0,40}\b(over|above)\b.{0,20}limit|max(imum)? tokens exceeded",
        r"total tokens.{0,30}exceed|too many total text bytes|too much media",
        rf"{_SENT}.{{0,30}}too[ _](long|large|big)|{_SENT}.{{0,40}}exceed.{{0,50}}(tokens?|length|size)",
        r"(prompt|input|request)_(is_)?too_(long|large)|too many (input |prompt |total (text )?)?tokens",
        r"reduce the (length|size) of|input token count|range of input length",
        r"max(imum)?[ _](allowed )?(prompt|input|sequence)[ _](length|tokens)|max_(model|seq)_len",
        r"(longer|larger) than.{0,30}(maximum|limit|tokens)",
        r"(prompt|input|total|message)s?[ _](length|tokens?|size).{0,60}(exceed|must be (<|less|at most))",
        r"exceed.{0,30}(token limit|number of tokens|max(imum)? tokens)",
        r"tokens?[ _]limit[ _](exceeded|reached)|tokens > \d+ maximum",
        r"max_new_tokens.{0,10}must be <=|inputs.{0,10}must have less than|max_tokens.{0,30}got -\d",
        r"超长|(超过|超出).{0,12}(长度|上下文)",
    )
)
_ANOTHER_LIMIT = (
    r"images?\b(?! and).{0,40}(exceed|too (large|big)|size|dimension)|tools?(\[|\.\d|')"
    r"|max_(completion_|output_)?tokens\W+(is too|\d+ >)"
    r"|(took|takes|taking|waited) too long|timed? ?out(?!\W?[:=] ?(\d|none|null))|deadline|\bqueue\b"
)
_WINDOW = (
    r"(?:n_ctx\W+|(?:context|model|prompt|allowed input)[ _](?:length|size|window)(?: is| of)?(?: only)? \(?"
    r"|tokens > |\d \+ \d+ > |tokens allowed \(?|token limit: |(?:configured|exceeds the) limit of "
    r"|while limit is |input length should be \[1, |model with (?=\d+ maximum context))([\d,]+)"
    r"(?![\d,]* ?(?:byte|char))"
)
_NO_CREDIT = (
    r"insufficient[ _](quota|balance|credits?|funds)|credit.balance|billing_(hard_limit|error)|spend_limit"
    r'|usage_limit_(reached|exceeded)|exceeded_current_quota|"quotaId":"[^"]*PerDay|enable billing'
    r'|budget.{0,12}exceeded|free-models-per-day|"code":"?(1113|130[89]|131[013-9]|132[01])\b'
)
_FILTERED = r"content_filter|content.?policy|invalid_prompt|content management policy|requires moderation"
_REFUSED = r"--jinja|not.supported|must alternate|schema conversion"
_THROTTLED = (
    r"rate limit|RateLimitError|ThrottlingException|too many requests|please wait before"
    r"|tokens per (min|hour|day)"
)
_STATUS_WORDS = {
    429: rf"{_THROTTLED}|rate.?limit|too.many.requests|resource.exhausted",
    503: r"overloaded|unavailable",
    401: r"authentication_error|invalid_api_key|permission_error",
    404: r"not_found|unexpected endpoint",
    400: r"invalid_request|invalid_argument|invalid_prompt",
}
_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}


def explain(error: ProviderError, setup: Setup) -> ModelError:
    status, said, server = _status(error), detail(error), host_of(setup.url)
    # Alibaba calls its limit for one minute a quota too.
    if status == 402 or (error.says(_NO_CREDIT) and not error.says("#token-limit")):
        message = f"The account is out of credit or quota{said}. Check its billing, or switch with /model."
        return ModelError(message, "billing_error")
    if _is_overflow(error, status):
        return failures.too_long(setup, said)
    if (status == 407 or (status in (403, 502, 503, 504) and isinstance(error.body, str))) and (
        fault := failures.proxy_fault(setup, said, is_lasting=status < 500, only_plain=True)
    ):
        return fault
    if error.says(_FILTERED):
        return failures.filtered(said)
    if error.says(r"tool_use_failed|failed to parse (tool call|input)|error parsing tool call"):
        return PassingError(f"{server} could not read the model's tool call{said}.", LATER, tries=FEW_TRIES)
    if status == 429:
        cause, kind = f"{server} is limiting the rate of requests{said}.", "rate_limit"
    elif status in (498, 503, 529):  # the first is Groq's
        cause, kind = f"{server} is overloaded or unavailable{said}.", "overloaded"
    elif (status in (0, 408, 409, 424) or status >= 500) and not error.says(_REFUSED):
        cause, kind = f"{server} had an error{said}.", "server_error"
    else:
        return _lasting(error, status, setup)
    return PassingError(cause, LATER, kind, _stated_wait(error))


def _lasting(error: ProviderError, status: int, setup: Setup) -> ModelError:
    provider, said, server = setup.provider, detail(error), host_of(setup.url)
    if status in (401, 403) or error.says("API_KEY_INVALID|(incorrect|invalid) api key|valid api key"):
        advice = f"Check {provider.key_name} and start Matcha again."
        advice = "Enter another with /key." if provider.key_is_stored else advice
        return ModelError(f"{server} refused the key{said}. {advice}", "authentication_failed")
    if error.says(r"does not support tools|support tool use|--jinja|enable-auto-tool-choice"):
        advice = "Matcha needs tool calls: turn them on in the server, or pick another model with /model."
    elif setup.provider.format == "chat" and error.says("/v1/responses"):
        advice = f"Use openai:{setup.model}, which goes through the Responses API."
    elif status in (404, 405) and provider.url and not error.says("model|deployment"):
        other = f", or use openai-chat:{setup.model}" if provider.format == "responses" else ""
        message = f"{server} has no such address{said}. Check the path in {provider.url_variable}{other}."
        return ModelError(f"{message} Check the name with /model too.", "model_not_found")
    elif status == 404 or error.says(r"model_not_found|(invalid|not a valid|unknown) model|model not exist"):
        message = f"{server} has no model {setup.model}{said}. Check the name with /model."
        return ModelError(message, "model_not_found")
    elif 300 <= status < 400:
        target = mask_url(error.headers.get("location", "another address"))
        advice = f"It points to {target}. {failures.check_address(setup)}."
    else:
        advice = "Try /clear, or another model with /model."
    return ModelError(f"{server} refused the request{said}. {plain(advice)}", "invalid_request")


def stated_window(error: ProviderError) -> int | None:
    """The context window that a refusal names. Some name the request's length in the same words."""
    named = (int(found.replace(",", "")[:9] or 0) for found in re.findall(_WINDOW, error.text, re.IGNORECASE))
    return min((tokens for tokens in named if tokens >= SMALLEST_WINDOW), default=None)


def may_be_mended(error: ProviderError) -> bool:
    """Whether something in the request may be at fault. llama.cpp answers 500 to much that it refuses."""
    return _status(error) in (0, 400, 404, 415, 422, 500, 501)


def detail(error: ProviderError) -> str:
    said = error.body[0] if isinstance(error.body, list) and error.body else error.body
    while isinstance(said, dict):
        # OpenRouter's own message says only that the provider behind it failed.
        passed_on = said["metadata"].get("raw") if isinstance(said.get("metadata"), dict) else None
        deeper = said.get("error") if isinstance(said.get("error"), dict) else None
        own = next(filter(None, map(said.get, ("message", "error", "detail", "msg", "status_msg"))), None)
        if not (inner := passed_on or deeper or own):
            break
        said = inner
    return failures.quoted(
        said if isinstance(said, str) else compact_json(said) if said else "", error.status
    )


def _is_overflow(error: ProviderError, status: int) -> bool:
    if status == 429:  # waiting cannot help only if this one request is over the limit
        return error.says("request too large") or (error.says(_SURE_OVERFLOW) and not error.says(_THROTTLED))
    if status == 413 or error.says(_SURE_OVERFLOW):
        return True
    return error.says(_LIKELY_OVERFLOW) and not error.says(_ANOTHER_LIMIT)


def _stated_wait(error: ProviderError) -> float | None:
    with suppress(KeyError, ValueError):
        return float(error.headers.get("retry-after-ms") or error.headers["x-ms-retry-after-ms"]) / 1000
    if after := error.headers.get("retry-after"):
        with suppress(ValueError, OverflowError):
            return mktime_tz(date) - time.time() if (date := parsedate_tz(after)) else float(after)
    if found := re.search(r'"retry_?after(?:_?seconds)?":"?(\d+(?:\.\d+)?)["},]', error.text, re.IGNORECASE):
        return float(found[1])
    amount = r"(\d+(?:\.\d+)?) ?(ms|[hms])"
    asked = r'"retryDelay":"|(?:try again|retry|please wait|resets?)(?: in| after)? '
    spoken = rf"(?:{asked})((?:{amount}[a-z]* ?)+)"
    if found := re.search(spoken, error.text.replace("millisecond", "ms"), re.IGNORECASE):
        return sum(float(number) * _SECONDS[unit] for number, unit in re.findall(amount, found[1].lower()))
    return None


def _status(error: ProviderError) -> int:
    """An error inside a stream has its status as a code, or only in words. A gateway may hide a 429."""
    if error.status:
        return 429 if error.status in (400, 403, 500) and error.says(_THROTTLED) else error.status
    if found := re.search(r'"(?:status_code|status|code)":"?([45]\d\d)\b', error.text):
        return int(found[1])
    return next((status for status, words in _STATUS_WORDS.items() if error.says(words)), 0)
