"""What MCP servers and language servers have in common: they start, run, fail and stop alike."""

from pathlib import Path
from typing import Literal

from hooks_core.domain.hook import Scope
from hooks_core.support.lazy_dataclass import lazy_dataclass

ServerState = Literal["untrusted", "disabled", "idle", "starting", "running", "failed"]


class ServerError(Exception):
    """A server cannot do its work. The message says why, for the user."""


@lazy_dataclass(frozen=True)
class ServerStatus:
    name: str
    scope: Scope
    source: Path
    state: ServerState
    detail: str = ""
    """The reason for its state. After a failure, the end of its stderr follows on further lines."""
    summary: str = ""
    """Its command or address, with no secrets."""
    tools: tuple[tuple[str, str], ...] = ()
    """Each tool's name and description."""
