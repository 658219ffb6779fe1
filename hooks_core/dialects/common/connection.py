"""The command by which another tool calls Matcha, and how to know it again."""

import shlex
import sys
from pathlib import Path

from hooks_core.support.lazy_pattern import lazy_pattern

_CLIENT = Path(__file__).parents[2] / "bridge" / "client.py"
_COMMAND = lazy_pattern(r"/hooks_core/bridge/client\.py['\"]? (claude|codex|cursor|gemini)\b")


def connection_command(host: str) -> str:
    """Exit 1 is a warning to every tool. Python's 2 for a missing file, or a shell's 127, would be a deny."""
    return f"{shlex.join([sys.executable, '-I', '-S', str(_CLIENT), host])} || exit 1"


def is_connection(handler: object) -> bool:
    """Whether this Matcha or another, wherever it is installed, wrote the handler."""
    command = handler.get("command") if isinstance(handler, dict) else None
    return isinstance(command, str) and bool(_COMMAND.search(command))
