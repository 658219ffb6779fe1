"""What MCP servers and language servers have in common: they start, run, fail and stop alike."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from hooks_core.domain.hook import Scope

ServerState = Literal["untrusted", "disabled", "idle", "starting", "running", "failed"]


class ServerError(Exception):
    """A server cannot do its work. The message says why, for the user."""


@dataclass(frozen=True, slots=True)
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
