"""POSTing the payload to a server, whose reply is the answer."""

import os
import re
from collections.abc import Mapping

from hooks_core.dialects import dialect_named
from hooks_core.dialects.common.printed import last_json_object
from hooks_core.domain.events import Event
from hooks_core.domain.hook import Hook
from hooks_core.domain.verdict import Decision, Output
from hooks_core.handlers.context import Handled, RunContext, failed
from hooks_core.support.errors import HookError
from hooks_core.support.http import client_for, load_client
from hooks_core.support.masking import mask_url
from hooks_core.support.process.pipes import STREAM_LIMIT
from hooks_core.support.text import compact_json, one_line

HEADER_VARIABLE = re.compile(r"\$(?:([A-Za-z_]\w*)|\{([A-Za-z_]\w*)\})", re.ASCII)
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_CONTROLS = re.compile("[\x00-\x08\x0a-\x1f\x7f]")


async def run(hook: Hook, event: Event, context: RunContext) -> Handled:
    dialect = dialect_named(hook.dialect)
    try:
        hook = dialect.limit_request(hook, context.places)
        headers = _headers(
            hook, {**dialect.inherited_variables(context.places), **hook.env, **dict(hook.origin.variables)}
        )
        payload = compact_json(dialect.encode(hook, event, context.places))
        status, text = await _post(hook.url, headers, payload)
    except HookError as error:
        return failed(f"{mask_url(hook.url)}: {error}.")
    output = Output(exit_code=None, stdout=text)
    if not 200 <= status < 300:
        why = ", and redirects are not followed" if 300 <= status < 400 else ""
        return failed(f"{mask_url(hook.url)} answered with status {status}{why}.", output)
    answer = dialect.decode(hook, event, Output(stdout=text), context.places)
    found, noise = last_json_object(text)
    # A proxy's or a login page must not reach the model as a reminder. A refusal holds in any wrapping.
    if noise.strip() and not (found and answer.decision is Decision.BLOCK):
        return failed(
            f"{mask_url(hook.url)} did not answer with a JSON object: {one_line(text, 200)}", output
        )
    return Handled(answer, output)


def _headers(hook: Hook, variables: Mapping[str, str]) -> dict[bytes, bytes]:
    def value(found: re.Match[str]) -> str:
        name = found[1] or found[2]
        return variables.get(name, "") if name in hook.allowed_env_vars else ""

    # Without compression, the limit on a reply's size is also a limit on memory.
    headers = {b"content-type": b"application/json", b"accept-encoding": b"identity"}
    for name, written in hook.headers.items():
        if not _HEADER_NAME.fullmatch(name):
            raise HookError(f"{one_line(name)!r} is not a valid header name")
        # A line break in a variable would start a header of its own.
        headers[name.lower().encode()] = os.fsencode(
            _CONTROLS.sub("", HEADER_VARIABLE.sub(value, written)).strip()
        )
    return headers


async def _post(address: str, headers: dict[bytes, bytes], payload: str) -> tuple[int, str]:
    await load_client()
    import httpx2

    try:
        url = httpx2.URL(address.strip())
        if url.scheme not in ("http", "https") or not url.host:
            raise HookError("the address must start with http:// or https://")
        async with (
            client_for(url) as client,
            client.stream("POST", url, content=payload.encode(), headers=headers) as response,
        ):
            body = bytearray()
            async for chunk in response.aiter_bytes():
                body += chunk
                if len(body) > STREAM_LIMIT:
                    raise HookError("the reply is larger than 1 MiB")
            return response.status_code, body.decode("utf-8-sig", errors="replace")
    except httpx2.InvalidURL:
        raise HookError("the address is not valid") from None
    except httpx2.HTTPError as error:
        what = "cannot connect" if isinstance(error, httpx2.ConnectError) else "the request failed"
        raise HookError(f"{what} ({mask_url(str(error)) or type(error).__name__})") from None
