"""Writing a message in the user's own editor."""

import os
import subprocess
import tempfile
from pathlib import Path

from hooks_core.support.errors import MatchaError


def edit_outside(text: str) -> str:
    """Blocks until the editor exits. It needs the terminal to itself."""
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    try:
        with tempfile.TemporaryDirectory(prefix="matcha-") as folder:
            file = Path(folder, "message.md")
            file.write_text(text, encoding="utf-8", errors="replace")
            code = subprocess.run(["sh", "-c", f'{editor} "$1"', "sh", file], check=False).returncode
            if code:
                raise MatchaError(
                    f"The editor exited with {code}, so the draft is unchanged. It is `{editor}`."
                )
            return file.read_text(encoding="utf-8-sig", errors="replace").rstrip("\n")
    except OSError as error:
        raise MatchaError(f"Cannot pass the draft to `{editor}`: {error.strerror}.") from error
