"""Running ripgrep. It blocks, so callers use a thread."""

import os
import shutil
import subprocess
import sysconfig
import tempfile
import threading
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from matcha_tui.agent.tools.base import ToolError

# Only what git would ignore is left out, whatever the user has set up for their own searches.
_ALWAYS = ("--no-config", "--hidden", "--no-ignore-dot", "--no-ignore-messages", "--null", "--glob=!.git")
_ERROR_BYTES = 20_000


class Ripgrep:
    """The runs of one search, which `stop` ends from any thread."""

    def __init__(self) -> None:
        self.errors = ""
        """What the runs so far wrote to stderr."""
        self._stopped = threading.Event()
        self._process: subprocess.Popen[bytes] | None = None

    def stop(self) -> None:
        self._stopped.set()
        if self._process:
            self._process.kill()

    def run(self, arguments: Sequence[str], folder: Path, end: bytes) -> Iterator[str]:
        """Its output as it comes, in pieces that stop at an `end`. Raises TimeoutError once stopped."""
        with tempfile.TemporaryFile() as errors:
            self._process = process = subprocess.Popen(
                [_program(), *_ALWAYS, *arguments],
                cwd=folder,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=errors,
                start_new_session=True,
            )
            assert process.stdout
            with process:
                try:
                    rest = b""
                    while not self._stopped.is_set() and (chunk := os.read(process.stdout.fileno(), 1 << 16)):
                        whole, found, rest = (rest + chunk).rpartition(end)
                        yield os.fsdecode(whole + found)
                finally:
                    process.kill()
            if self._stopped.is_set():
                raise TimeoutError
            self.errors += os.fsdecode(os.pread(errors.fileno(), _ERROR_BYTES, 0))


@cache
def _program() -> str:
    """The copy that was installed with Matcha comes first, since a project can put its own on PATH."""
    schemes = (sysconfig.get_default_scheme(), sysconfig.get_preferred_scheme("user"))
    installed = os.pathsep.join(sysconfig.get_path("scripts", scheme) for scheme in schemes)
    if found := shutil.which("rg", path=installed) or shutil.which("rg"):
        return found
    raise ToolError("Searching needs ripgrep, and there is no rg on PATH. Install it, or use the shell.")
