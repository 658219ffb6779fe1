"""Variables that a command counts on and does not get."""

import re
from collections.abc import Iterator

from hooks_core.dialects import dialect_named
from hooks_core.dialects.claude import files as claude
from hooks_core.dialects.common.settings import read_settings
from hooks_core.domain.hook import Hook
from hooks_core.sources.launch.plan import PROJECT_VARIABLES
from hooks_core.support.places import Places
from hooks_core.workbench.events.vocabulary import closest

# A use with a default, `${NAME:-x}`, expects the variable to be missing at times.
_USE = re.compile(r"\$\{?([A-Za-z_]\w*)\b(?!:?-)")
_NEVER_SET = re.compile(r"(CLAUDE_)?(TOOL_(INPUT|NAME|OUTPUT|RESULT)\w*|FILE_PATHS?)")
_FOR_THE_PROJECT = re.compile(
    r"(CLAUDE|CODEX|CURSOR|GEMINI|MATCHA)_(PROJECT|WORK|CWD)\w*|workspace(Folder|Root)"
)


def faults(hook: Hook, places: Places) -> Iterator[str]:
    if hook.launch is None:
        return
    given = {**dialect_named(hook.dialect).inherited_variables(places), **hook.launch.variables}
    for name in _USE.findall(hook.command):
        if name in given or re.search(
            rf"\b{name}=|(\b(read|for)\b[^;]*|--arg\w*\s+)\b{name}\b", hook.command
        ):
            continue
        if _NEVER_SET.fullmatch(name):
            yield f"${name} is never set. The tool's name and input come as JSON on stdin."
        elif name == "CLAUDE_PLUGIN_ROOT" and hook.source.name.startswith("settings"):
            yield f"${name} is set only for a plugin's hooks. Use $CLAUDE_PROJECT_DIR, or a full path."
        elif _stands_for_the_project(name, hook.command):
            yield f"${name} is not set for this hook, so its path starts at /. Write $CLAUDE_PROJECT_DIR."
        elif hook.dialect == claude.DIALECT.name:
            yield from _set_elsewhere(name, hook, places)
    for argument in hook.args or ():
        if (found := re.match(r"\$(\w+)/", argument)) and found[1] in hook.launch.variables:
            yield f'In "args" only the form with braces is filled in. Write ${{{found[1]}}}.'


def _stands_for_the_project(name: str, command: str) -> bool:
    """Whether every use of it starts a path, so that the command has no way to do without it."""
    always_a_folder = not re.search(rf'\$\{{?{name}\b(?!\}}?"?/)', command)
    return always_a_folder and bool(_FOR_THE_PROJECT.fullmatch(name) or closest(name, PROJECT_VARIABLES, 0.9))


def _set_elsewhere(name: str, hook: Hook, places: Places) -> Iterator[str]:
    for path in claude.DIALECT.project_files(hook.origin.folder):
        if name in claude.settings_env(read_settings(path)):
            yield (
                f'${name} is set in {places.short(path)}, whose "env" reaches only its own hooks. '
                "Set it in this hook's file, or in your user settings."
            )
