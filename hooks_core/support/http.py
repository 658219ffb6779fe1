"""The HTTP client for an address that a hook or a model names."""

import asyncio
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ssl import SSLContext

    import httpx2

LOOPBACK = ("localhost", "127.0.0.1", "::1")


async def load_client() -> None:
    """Importing the library and reading the certificates takes long enough to stall a screen."""
    await asyncio.to_thread(_certificates)


def client_for(url: "httpx2.URL") -> "httpx2.AsyncClient":
    """It has no timeout and follows no redirect. No proxy stands before this machine."""
    import httpx2

    return httpx2.AsyncClient(verify=_certificates(), timeout=None, trust_env=url.host not in LOOPBACK)


@cache
def _certificates() -> "SSLContext":
    import httpx2

    return httpx2.create_ssl_context()
