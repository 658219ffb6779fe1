"""Requests and notifications that cannot be sent, and headers that lose a value."""

import re
from collections.abc import Iterator

from hooks_core.domain.hook import Hook
from hooks_core.handlers.http import HEADER_VARIABLE

_ADDRESS = re.compile(r"\s*https?://[^\s/]", re.IGNORECASE)


def faults(hook: Hook) -> Iterator[str]:
    if hook.type == "notify" and "://" not in hook.url:
        yield 'The "url" must name a service, such as desktop:// or slack://TOKEN.'
    if hook.type != "http":
        return
    if not _ADDRESS.match(hook.url):
        yield 'The "url" must start with http:// or https:// and name a host.'
    for header, value in hook.headers.items():
        for found in HEADER_VARIABLE.finditer(value):
            if (name := found[1] or found[2]) not in hook.allowed_env_vars:
                yield f'${name} in the header {header} is sent as nothing. Add it to "allowedEnvVars".'
