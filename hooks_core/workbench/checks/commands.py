"""Commands that cannot start, and guards that cannot block."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from hooks_core.dialects import dialect_named
from hooks_core.events import EventName
from hooks_core.hook import Hook, Launch
from hooks_core.places import Places
from hooks_core.shell import GIT_ROOT, Command, Word, parse_line
from hooks_core.sources.scripts import Script, scripts_of
from hooks_core.text import one_line
from hooks_core.workbench.vocabulary import closest

SYNTAX_SECONDS = 5
_HEAD_BYTES = 1 << 16
_INTERPRETERS = {".py": "python3", ".js": "node", ".mjs": "node", ".rb": "ruby"}
_BUILTINS = frozenset(
    """. : [ alias break builtin cd command continue declare echo eval exec exit export false getopts hash
    kill let local mapfile popd printf pushd pwd read readarray readonly return set shift shopt source test
    time trap true type typeset ulimit umask unset wait disown""".split()
)
# A line that first looks whether something is there expects it to be missing at times.
_LOOKS_FIRST = re.compile(r"(\[|\btest)\s+(!\s+)?-[efxrsd]\s|\b(command\s+-v|which|type|hash)\s")
_CHANGES_LOOKUP = re.compile(r"\bPATH=|(^|[;&|(]\s*)(source|\.|eval)\s|\bcd\s+\S*[$`]|\(\)\s*\{|\bfunction\s")
_SHEBANG = re.compile(r"#!\s*(?:\S*/env\s+(?:-\S+\s+|\w+=\S*\s+)*)?(\S+)")
_EXITS_1 = re.compile(r"(&&|\bthen\b)[^|]*\bexit\s+1\b")
_BLOCKS = re.compile(r"\bexit\s+2\b|deny|\bblock\\?[\"']")


def faults(hook: Hook, places: Places) -> Iterator[str]:
    if (launch := hook.launch) is None:
        return
    if hook.args is None and not launch.is_single and (error := _syntax_error("-c", launch.argv[-1])):
        yield f"The command is not valid shell: {error}"
        return
    inherited = dialect_named(hook.dialect).inherited_variables(places)
    variables = {**inherited, **launch.variables, "PWD": str(launch.folder), GIT_ROOT: str(places.root)}
    if hook.args is None:
        commands = parse_line(launch.argv[-1], variables).commands
    else:
        commands = (Command(tuple(map(Word, launch.argv))),)
    first_words = [command.words[0] for command in commands if command.words]
    for script in scripts_of(commands, launch.folder, variables):
        if not script.is_on_path:
            yield from _file_faults(script, hook, places, variables.get("PATH"))
        elif any(script.word is word for word in first_words):  # npx and its like have their own lookup
            yield from _lookup_faults(script.word.text, hook, launch, variables.get("PATH"))
    if _exits_1_to_block(hook, launch):
        yield "exit 1 is a failure, which lets the call go on. To block it, exit 2."


def _may_be_missing(hook: Hook) -> bool:
    return hook.args is None and bool(
        _LOOKS_FIRST.search(hook.command) or _CHANGES_LOOKUP.search(hook.command)
    )


def _lookup_faults(name: str, hook: Hook, launch: Launch, search: str | None) -> Iterator[str]:
    if (hook.args is None and name in _BUILTINS) or _may_be_missing(hook) or shutil.which(name, path=search):
        return
    if " " in name and hook.args is not None:
        fix = 'With "args", "command" is the program alone: move its arguments into "args".'
    elif os.path.isfile(launch.folder / name):
        fix = f"Write ./{name}."
    elif name == "python":
        fix = "Write python3."
    else:
        fix = "Install it, or give its path."
    yield f"The program {one_line(name)} is not on PATH. {fix}"


def _file_faults(script: Script, hook: Hook, places: Places, search: str | None) -> Iterator[str]:
    path = Path(os.path.normpath(script.path))
    shown = places.short(path)
    if not os.path.exists(path):
        # `go run ./...` names a pattern, and a variable's value is not known.
        if re.fullmatch(r"[^$]*\w", script.word.text) and not _may_be_missing(hook):
            yield f"The script {shown} does not exist. {_where_else(path, hook, places)}"
        return
    if not path.is_file():
        return
    try:
        with path.open("rb") as file:
            head = file.read(_HEAD_BYTES)
    except OSError as error:
        yield f"The script {shown} cannot be read: {error.strerror}."
        return
    if script.is_program and not os.access(path, os.X_OK):
        yield f"The script {shown} is not executable. Run: chmod +x {shown}"
    if b"\0" not in head and (fault := _content_fault(path, head, script.is_program, search)):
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


def _content_fault(path: Path, head: bytes, is_program: bool, search: str | None) -> str:
    first = head.partition(b"\n")[0].decode(errors="replace")
    is_shell = bool(re.match(r"#!.*\b(ba|da)?sh\b", first)) or (path.suffix == ".sh" and first[:2] != "#!")
    if (is_program and first.startswith("#!") and first.endswith("\r")) or (is_shell and b"\r\n" in head):
        return "has Windows line endings (CRLF), so it cannot run. Save it with LF."
    if is_program and first.startswith("\ufeff"):
        return "starts with a byte-order mark, which hides its #! line. Save it without one."
    if is_program and not first.startswith("#!"):
        return f"has no #! line. Start it with #!/usr/bin/env {_INTERPRETERS.get(path.suffix, 'bash')}."
    if is_program and (needs := _SHEBANG.match(first)) and not shutil.which(needs[1], path=search):
        return f"needs {one_line(needs[1])}, which is not installed. Install it, or correct the #! line."
    error = _syntax_error(str(path)) if is_shell else ""
    return f"is not valid shell: {error}" if error else ""


def _syntax_error(*source: str) -> str:
    """bash's own verdict. With -n it reads commands and runs none."""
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


def _exits_1_to_block(hook: Hook, launch: Launch) -> bool:
    if hook.event != EventName.PRE_TOOL_USE or hook.on_failure != "continue" or hook.in_background:
        return False
    return not launch.scripts and bool(_EXITS_1.search(hook.command)) and not _BLOCKS.search(hook.command)
