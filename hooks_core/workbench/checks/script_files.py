"""Scripts that are missing, or that cannot run as they were saved."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from hooks_core.domain.hook import Hook
from hooks_core.shell.scripts import Script
from hooks_core.support.places import Places, bash_path
from hooks_core.support.text import one_line
from hooks_core.workbench.events.vocabulary import closest

SYNTAX_SECONDS = 5
_HEAD_BYTES = 1 << 16
_INTERPRETERS = {".py": "python3", ".js": "node", ".mjs": "node", ".cjs": "node", ".rb": "ruby"}
_OTHER_LANGUAGE = re.compile(rb"\A(?:\s*#.*\n)*\s*(?:import|from|const|require|use) ")
_SHEBANG = re.compile(r"#!\s*(?:\S*/env\s+(?:-\S+\s+|\w+=\S*\s+)*)?(\S+)")


def missing_script(script: Script, hook: Hook, places: Places) -> str:
    path = Path(os.path.normpath(script.path))
    return f"The script {places.short(path)} does not exist. {_where_else(path, hook, places)}"


def script_faults(script: Script, hook: Hook, places: Places, search: str | None) -> Iterator[str]:
    """For a script that exists. `search` is the hook's PATH."""
    path = Path(os.path.normpath(script.path))
    shown = places.short(path)
    if not os.path.isfile(path):
        if script.is_program:
            yield f"{shown} is not a file, so it cannot run. Name the script itself."
        return
    try:
        with path.open("rb") as file:
            head = file.read(_HEAD_BYTES)
    except OSError as error:
        yield f"The script {shown} cannot be read: {error.strerror}."
        return
    if script.is_program and not os.access(path, os.X_OK):
        yield f"The script {shown} is not executable. Run: chmod +x {shown}"
    if b"\0" not in head and (fault := _content_fault(path, head, script.is_program, hook, search)):
        yield f"The script {shown} {fault}"


def _where_else(path: Path, hook: Hook, places: Places) -> str:
    for folder in (hook.source.parent, hook.source.parent / "hooks", hook.origin.folder):
        if os.path.isfile(folder / path.name):
            return f"Did you mean {places.short(folder / path.name)}?"
    try:
        close = closest(path.name, (other.name for other in path.parent.iterdir()))
    except OSError:
        close = None
    return f"Did you mean {close}?" if close else "Create it, or correct the path."


def _content_fault(path: Path, head: bytes, is_program: bool, hook: Hook, search: str | None) -> str:
    first = head.partition(b"\n")[0].decode(errors="replace")
    is_shell = bool(re.match(r"#!.*\b(ba|da)?sh\b", first)) or (path.suffix == ".sh" and first[:2] != "#!")
    if (is_program and first.startswith("#!") and first.endswith("\r")) or (is_shell and b"\r\n" in head):
        return "has Windows line endings (CRLF), so it cannot run. Save it with LF."
    if is_program and first.startswith("\ufeff"):
        return "starts with a byte-order mark, which hides its #! line. Save it without one."
    # A shell runs such a file as its own script, so only another language or "args" needs the line.
    if is_program and not first.startswith("#!") and (hook.args is not None or _is_not_shell(path, head)):
        return f"has no #! line. Start it with #!/usr/bin/env {_INTERPRETERS.get(path.suffix, 'bash')}."
    if is_program and (needs := _SHEBANG.match(first)) and not shutil.which(needs[1], path=search):
        return f"needs {one_line(needs[1])}, which is not installed. Install it, or correct the #! line."
    error = syntax_error(str(path)) if is_shell else ""
    return f"is not valid shell: {error}" if error else ""


def _is_not_shell(path: Path, head: bytes) -> bool:
    if path.suffix == ".sh":
        return False
    return path.suffix in _INTERPRETERS or bool(_OTHER_LANGUAGE.search(head) or syntax_error(str(path)))


def syntax_error(*source: str) -> str:
    """bash's own verdict on a command or a script; empty if it is sound. With -n it runs nothing."""
    try:
        done = subprocess.run(
            [bash_path(), "-n", "-O", "extglob", *source],
            env={"PATH": os.environ.get("PATH", os.defpath)},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=SYNTAX_SECONDS,
        )
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return ""
    found = re.search(r"line \d+: .*", done.stderr.decode(errors="replace"))
    return f"{one_line(found[0], 200)}." if done.returncode and found else ""
