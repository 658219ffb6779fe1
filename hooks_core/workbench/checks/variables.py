"""Variables that a command counts on and does not get."""

import re
from collections.abc import Iterator

from hooks_core.dialects import claude
from hooks_core.dialects.settings import read_settings
from hooks_core.hook import Hook
from hooks_core.places import Places

# A use with a default, `${NAME:-x}`, expects the variable to be missing at times.
_USE = re.compile(r"\$\{?([A-Za-z_]\w*)\b(?!:?-)")
_NEVER_SET = re.compile(r"(CLAUDE_)?(TOOL_(INPUT|NAME|OUTPUT|RESULT)\w*|FILE_PATHS?)")


def faults(hook: Hook, places: Places) -> Iterator[str]:
    if hook.launch is None:
        return
    for name in _USE.findall(hook.command):
        if name in hook.launch.variables or re.search(
            rf"\b{name}=|\b(read|for)\b[^;]*\b{name}\b", hook.command
        ):
            continue
        if _NEVER_SET.fullmatch(name):
            yield f"${name} is never set. The tool's name and input come as JSON on stdin."
        elif name == "CLAUDE_PLUGIN_ROOT" and hook.source.name.startswith("settings"):
            yield f"${name} is set only for a plugin's hooks. Use $CLAUDE_PROJECT_DIR, or a full path."
        elif hook.dialect == claude.DIALECT.name:
            yield from _set_elsewhere(name, hook, places)


def _set_elsewhere(name: str, hook: Hook, places: Places) -> Iterator[str]:
    if name in claude.DIALECT.inherited_variables(places):
        return
    for path in claude.DIALECT.project_files(hook.origin.folder):
        if name in claude.settings_env(read_settings(path)):
            yield (
                f'${name} is set in {places.short(path)}, whose "env" reaches only its own hooks. '
                "Set it in this hook's file, or in your user settings."
            )
