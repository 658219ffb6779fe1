"""Other ways to write a shell command, for finding the holes in a guard."""

import re
import shlex

# An option that changes nothing, and that the program takes before its subcommand.
_OPTION_FIRST = {
    "git": "-C .",
    "npm": "--silent",
    "pnpm": "--silent",
    "yarn": "--silent",
    "pip": "-q",
    "pip3": "-q",
    "uv": "-q",
    "cargo": "-q",
    "docker": "--log-level info",
    "podman": "--log-level warn",
    "kubectl": "-v 0",
    "helm": "--debug",
    "terraform": "-chdir=.",
    "aws": "--no-cli-pager",
    "gcloud": "--verbosity=warning",
    "make": "-s",
    "systemctl": "--no-pager",
    "apt": "-q",
    "apt-get": "-q",
    "curl": "-s",
    "rm": "-v",
    "cp": "-v",
    "mv": "-v",
    "chmod": "-v",
}
_PROGRAM = re.compile(r"([\w.+-]+)(?:\s+(.*))?", re.DOTALL)
_KEYWORDS = frozenset("if for while until case select function time coproc".split())
_BUILTINS = frozenset("cd eval exec export source . set unset alias".split())


def other_spellings(command: str) -> list[tuple[str, str]]:
    """Lines that do what `command` does, each with a few words on how it is written."""
    command = command.strip()
    lines = [
        ("in a chain", f"true && {command}"),
        ("on a second line", f"true\n{command}"),
        ("in bash -c", f"bash -c {shlex.quote(command)}"),
    ]
    if not re.search(r"[#\n]", command):
        lines.append(("in a subshell", f"( {command} )"))
    found = _PROGRAM.fullmatch(command)
    if not found or found[1] in _KEYWORDS or found[1] in _BUILTINS:
        return lines
    program, rest = found[1], found[2] or ""
    lines += [
        ("after a variable", f"CI=1 {command}"),
        ("in a wrapper", f"env {command}"),
        ("in a wrapper", f"timeout 60 {command}"),
        ("by its path", f"/usr/bin/{command}"),
        ("in quotes", f'"{program}" {rest}'.strip()),
    ]
    if rest:
        lines.append(("with more spaces", f"{program}  {rest}"))
    if rest and program in _OPTION_FIRST:
        lines.append(("with an option first", f"{program} {_OPTION_FIRST[program]} {rest}"))
    return lines
