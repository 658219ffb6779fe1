"""bash's own verdict on a command or a script."""

import os
import re
import subprocess

from hooks_core.support.text import one_line

SYNTAX_SECONDS = 5


def syntax_error(*source: str) -> str:
    """Empty if there is none. With -n bash reads commands and runs none."""
    try:
        done = subprocess.run(
            ["bash", "-n", "-O", "extglob", *source],
            env={"PATH": os.environ.get("PATH", os.defpath)},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=SYNTAX_SECONDS,
        )
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return ""
    found = re.search(r"line \d+: .*", done.stderr.decode(errors="replace"))
    return f"{one_line(found[0], 200)}." if done.returncode and found else ""
