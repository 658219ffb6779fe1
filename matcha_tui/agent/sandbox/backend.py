"""What each system's sandbox provides."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Protocol

from hooks_core.support.process.lasting import Running
from matcha_tui.agent.sandbox.inside.fences import Fence


class Backend(Protocol):
    temporary: Path
    """The private temporary folder, as commands see it."""

    @property
    def is_alive(self) -> bool: ...

    async def open(self) -> None:
        """Raises SandboxError."""

    def set_fences(self, agent: str, fences: list[Fence]) -> None:
        """For that agent's commands."""

    def start(
        self, agent: str, argv: Sequence[str], folder: Path, env: Mapping[str, str], streams: tuple[int, int]
    ) -> Running:
        """`streams` take its output and its errors, and stay the caller's to close."""

    async def aclose(self) -> None:
        """End all that runs inside."""
