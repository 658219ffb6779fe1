"""MCP servers, language servers and agents. The host runs them; they are here because they share trust."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import field, replace
from pathlib import Path
from typing import Literal

from hooks_core.domain.hook import Problem, Scope, State
from hooks_core.support.documents import read_document
from hooks_core.support.errors import UnreadableFileError
from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.lazy_pattern import lazy_pattern
from hooks_core.support.places import Places
from hooks_core.support.text import Json, encodable

Kind = Literal["allow", "mcp", "lsp", "agent", "plugin", "command", "skill", "agent_file"]
KIND_TITLES = {
    "allow": "allow rule",
    "mcp": "MCP server",
    "lsp": "language server",
    "agent": "agent",
    "plugin": "plugin",
    "command": "command",
    "skill": "skill",
    "agent_file": "agent file",
}
TEXT_KINDS = ("command", "skill", "agent_file")
"""Their text loads without trust. What is declared is the rest, such as their shell lines."""
_CONFIG_TABLES: dict[str, Kind] = {"mcp_servers": "mcp", "lsp_servers": "lsp", "agents": "agent"}
_VARIABLE = lazy_pattern(r"\$\{(?:env:)?([A-Za-z_]\w*)(?::-([^}]*))?\}")
_MCP_JSON_TABLES: dict[str, Kind] = {"mcpServers": "mcp"}


@lazy_dataclass(frozen=True)
class Declaration:
    kind: Kind
    name: str
    scope: Scope
    source: Path
    folder: Path
    """The folder that its file belongs to, else the project root. Its command starts there."""
    fields: Json = field(repr=False)
    """As written; the host checks them."""
    scripts: tuple[Path, ...] = field(default=(), kw_only=True)
    """The files that a command's shell lines run."""
    state: State = State.ACTIVE
    state_reason: str = ""
    plugin_key: str = ""
    variables: dict[str, str] = field(default_factory=dict, repr=False)
    """What its plugin adds to its environment."""

    @property
    def title(self) -> str:
        return f"{KIND_TITLES[self.kind]} {self.name}"


def server_variables(places: Places) -> dict[str, str]:
    """What `${NAME}` may name in a server's fields."""
    return {**os.environ, "MATCHA_PROJECT_DIR": str(places.root), "CLAUDE_PROJECT_DIR": str(places.root)}


def fill_variables(text: str, variables: Mapping[str, str]) -> str:
    """Fill in `${NAME}`, `${env:NAME}` and `${NAME:-default}`. Raises KeyError for one that is not set."""

    def value(found: re.Match[str]) -> str:
        name, default = found.groups()
        return variables[name] if default is None else variables.get(name) or default

    return _VARIABLE.sub(value, text)


def declaration_files(places: Places) -> list[tuple[Path, Path]]:
    """Each project file that may declare something, with the folder that it belongs to."""
    names = (".matcha/config.toml", ".mcp.json")
    files = [(folder / name, folder) for folder in places.project_folders for name in names]
    return [(path, folder) for path, folder in files if path != places.config_file]


def load_declarations(
    user_config: Json, places: Places, of_others: Sequence[Declaration] = ()
) -> tuple[list[Declaration], list[Problem]]:
    """`of_others` come from plugins and other tools' settings."""
    problems: list[Problem] = []
    found = [*_declared(user_config, places.config_file, "user", places.root, problems), *of_others]
    for path, folder in declaration_files(places):
        try:
            document = read_document(path)
        except FileNotFoundError:
            continue
        except UnreadableFileError as error:
            problems.append(Problem(path, str(error)))
            continue
        found += _declared(document, path, "project", folder, problems)
        known = [*_tables_of(path), *(["permissions"] if path.suffix == ".toml" else [])]
        if ignored := [key for key in document if key not in (*known, "$schema")]:
            allowed = ", ".join(known)
            message = f"{', '.join(ignored)}: ignored, since this project file may only hold {allowed}."
            problems.append(Problem(path, encodable(message)))
    return _first_of_each_name(found, places), problems


def _tables_of(path: Path) -> dict[str, Kind]:
    return _MCP_JSON_TABLES if path.suffix == ".json" else _CONFIG_TABLES


def _declared(
    document: Json, path: Path, scope: Scope, folder: Path, problems: list[Problem]
) -> Iterator[Declaration]:
    for key, kind in _tables_of(path).items():
        table = document.get(key, {})
        if not isinstance(table, dict):
            problems.append(Problem(path, f"{key}: It must hold one table for each name."))
            continue
        for name, fields in table.items():
            if isinstance(fields, dict):
                yield Declaration(kind, encodable(name), scope, path, folder, fields)
            else:
                problems.append(Problem(path, encodable(f"{key}.{name}: It must be a table of settings.")))


def _first_of_each_name(found: list[Declaration], places: Places) -> list[Declaration]:
    firsts: dict[tuple[str, str], Declaration] = {}
    settled = []
    # A project's never stands in for the user's.
    for declaration in sorted(found, key=lambda each: each.scope == "project"):
        key = declaration.kind, declaration.name
        if (
            declaration.state is State.ACTIVE
            and (first := firsts.setdefault(key, declaration)) is not declaration
        ):
            reason = f"{places.short(first.source)} already has one of this name."
            declaration = replace(declaration, state=State.DUPLICATE, state_reason=reason)
        settled.append(declaration)
    return settled
