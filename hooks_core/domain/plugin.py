"""One plugin, whichever tool installed it."""

import re
from dataclasses import field
from pathlib import Path

from hooks_core.domain.hook import Origin, Scope, State
from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.lazy_pattern import lazy_pattern
from hooks_core.support.text import Json

_PLACEHOLDER = lazy_pattern(r"\$\{([\w./]+)\}")
OPTION = "user_config."


@lazy_dataclass(frozen=True)
class PluginServer:
    kind: str
    """mcp or lsp."""
    name: str
    source: Path
    fields: Json = field(repr=False)


@lazy_dataclass(frozen=True, kw_only=True)
class Plugin:
    id: str
    """`name@marketplace`, or the path of a plugin that has no marketplace."""
    name: str
    """What its commands, skills and agents start with, as in `/name:hello`."""
    root: Path
    dialect: str
    scope: Scope
    """Whose file switches it on."""
    source: Path
    """That file, or the folder that was added."""
    files_scope: Scope = "user"
    """`project` if the project supplies its files, so that each part that runs code needs its own review."""
    managed: bool = False
    """An administrator switched it on."""
    state: State = State.ACTIVE
    state_reason: str = ""
    version: str = ""
    description: str = ""

    variables: dict[str, str] = field(default_factory=dict, repr=False)
    """For its hooks and servers, such as CLAUDE_PLUGIN_ROOT."""
    options: dict[str, str] = field(default_factory=dict, repr=False)
    secret_options: frozenset[str] = frozenset()

    commands: tuple[Path, ...] = ()
    """Folders of command files, or single files. These paths all exist."""
    skills: tuple[Path, ...] = ()
    """Folders of skill folders, or one skill's own folder."""
    agents: tuple[Path, ...] = ()
    """Folders of agent files, or single files."""
    instructions: tuple[Path, ...] = ()
    """Files, or folders of rules, that the model is to read."""
    hook_files: tuple[Origin, ...] = ()
    servers: tuple[PluginServer, ...] = ()
    bin: Path | None = None
    unsupported: tuple[str, ...] = ()
    """A sentence for each part that Matcha leaves out."""

    @property
    def key(self) -> str:
        """Unique among the plugins that run, which `id` is not."""
        return f"plugin:{self.dialect}:{self.files_scope}:{self.id}"

    @property
    def title(self) -> str:
        return self.name if self.id == str(self.root) else self.id

    @property
    def runs(self) -> bool:
        return self.state is State.ACTIVE

    def fill(self, text: str, *, secrets: bool = False) -> str:
        """Fill in `${VARIABLE}` and `${user_config.KEY}`. Text for the model gets no secrets."""

        def value(found: re.Match[str]) -> str:
            name = found[1]
            if not name.startswith(OPTION):
                return found[0] if "_OPTION_" in name and not secrets else self.variables.get(name, found[0])
            key = name.removeprefix(OPTION)
            return self.options.get(key, found[0]) if secrets or key not in self.secret_options else found[0]

        return _PLACEHOLDER.sub(value, text)
