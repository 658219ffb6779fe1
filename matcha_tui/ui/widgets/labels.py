"""Labels for hooks that have none but their command."""

import re

# A word such as "$CLAUDE_PROJECT_DIR"/.claude/hooks/guard.sh, unless output is redirected to it.
_PATH = re.compile(r"""(?<!\S)(?<![<>] )["']?(?:\$\([^()]*\)|[$~/.])\S*/([^\s/"']+)["']?(?!\S)""")


def without_folders(command: str) -> str:
    """Hooks share their folders, so a command that is cut short would lose just what tells it apart."""
    return _PATH.sub(r"\1", command)
