"""Where allow rules come from: config.toml, Claude Code's settings, Codex's rules, and answers at a card.

Each rule is a declaration, so a project's are reviewed one by one, and a new one leaves the others in force.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from hooks_core.dialects import dialect_named
from hooks_core.dialects.codex import rules as codex_rules
from hooks_core.dialects.common.settings import read_settings
from hooks_core.domain.hook import Origin, Problem, Scope, State
from hooks_core.sources.declarations import Declaration
from hooks_core.sources.settings import HookSettings
from hooks_core.support.documents import object_at, read_bytes
from hooks_core.support.errors import HookError, InvalidHookError, UnreadableFileError
from hooks_core.support.places import Places
from hooks_core.support.stored import changing, editing_toml, read_stored, write_stored
from hooks_core.support.text import Json, encodable

FORMAT_VERSION = 1
_CLAUDE = "claude"


def saved_file(places: Places) -> Path:
    return places.matcha_home / "allowed.json"


def load_allow_rules(
    config: Json, origins: list[Origin], settings: HookSettings, places: Places, problems: list[Problem]
) -> list[Declaration]:
    """`origins` are the places of hook files."""
    found = _from_config(config, places.config_file, "user", places.root, problems)
    for folder in places.project_folders:
        if (path := folder / ".matcha" / "config.toml") != places.config_file:
            found += _from_config(read_settings(path), path, "project", folder, problems)
    claude = [
        (o, read_settings(o.path)) for o in origins if o.dialect == _CLAUDE and not (o.plugin or o.owner)
    ]
    only_managed = any(o.managed and d.get("allowManagedPermissionRulesOnly") is True for o, d in claude)
    for origin, document in claude:
        rules = object_at(document, "permissions").get("allow")
        # Rules written there count on the deny rules beside them.
        off = "" if origin.managed else settings.why_off(_CLAUDE)
        off = "Managed settings allow only their own rules." if only_managed and not origin.managed else off
        found += _declared(rules, origin.path, origin.scope, origin.folder, problems, off)
    for origin in (origin for origin in origins if origin.path.suffix == ".rules"):
        off = "" if origin.managed else settings.why_off(origin.dialect)
        with suppress(FileNotFoundError, UnreadableFileError):  # loading its other rules reports that
            rules = codex_rules.allow_rules(read_bytes(origin.path))
            found += _declared(rules, origin.path, origin.scope, origin.folder, problems, off)
    try:
        saved = _read_saved(places).get(str(places.main or places.root))
        found += _declared(saved, saved_file(places), "user", places.root, problems)
    except UnreadableFileError as error:
        problems.append(Problem(saved_file(places), f"{error} Until it is mended, it allows nothing."))
    return found


def top_folder(rule: Declaration, places: Places) -> Path:
    """Where a path with one leading slash starts, which in Claude Code's user file is that file's folder."""
    return rule.source.parent if rule.source in dialect_named(_CLAUDE).user_files(places) else rule.folder


def _from_config(
    document: Json, path: Path, scope: Scope, folder: Path, problems: list[Problem]
) -> list[Declaration]:
    table = document.get("permissions", {})
    if not isinstance(table, dict):
        problems.append(Problem(path, "permissions: It must be a table: write [permissions]."))
        return []
    for key in sorted(table.keys() - {"allow"}):
        hint = 'To block or ask, add a hook of type block or ask with an "if".'
        problems.append(
            Problem(path, encodable(f"permissions.{key}: ignored, since only allow goes here. {hint}"))
        )
    return _declared(table.get("allow"), path, scope, folder, problems)


def _declared(
    rules: Any, path: Path, scope: Scope, folder: Path, problems: list[Problem], off: str = ""
) -> list[Declaration]:
    """`off` says why they are not in force. Their faults are then nobody's problem."""
    if not rules:
        return []
    problems = [] if off else problems
    from hooks_core.rules.syntax import parse_allow_rule

    if not isinstance(rules, list):
        problems.append(Problem(path, "permissions.allow: It must be a list. Put the rule inside [ ]."))
        return []
    found = {}
    for index, rule in enumerate(rules):
        state, reason = (State.DISABLED, off) if off else (State.ACTIVE, "")
        try:
            if not isinstance(rule, str):
                raise InvalidHookError('A rule must be text, such as "Bash(pytest *)".')
            parse_allow_rule(rule)
        except InvalidHookError as error:
            state, reason = State.INVALID, encodable(str(error))
            problems.append(Problem(path, f"permissions.allow[{index}]: {reason}"))
        name = encodable(str(rule))
        found[name] = Declaration("allow", name, scope, path, folder, {}, state, reason)
    return list(found.values())


def _read_saved(places: Places) -> dict[str, list[str]]:
    stored = read_stored(saved_file(places), FORMAT_VERSION)
    projects = {} if stored is None else stored.get("projects")
    if not (isinstance(projects, dict) and all(isinstance(rules, list) for rules in projects.values())):
        raise UnreadableFileError('"projects" must hold a list of rules for each folder.')
    return projects


@contextmanager
def changing_saved_rules(places: Places) -> Iterator[list[str]]:
    """This project's rules from cards. A worktree has its main checkout's."""
    with changing(path := saved_file(places), places):
        projects = _read_saved(places)
        yield projects.setdefault(str(places.main or places.root), [])
        kept = {root: rules for root, rules in projects.items() if rules}
        write_stored(path, FORMAT_VERSION, {"projects": kept})


def remove_rule(rule: Declaration, places: Places) -> None:
    if rule.source == saved_file(places):
        with changing_saved_rules(places) as rules:
            rules[:] = [text for text in rules if text != rule.name]
    elif rule.source.suffix == ".toml":
        _remove_from_config(rule, places)
    else:
        raise HookError(f"Matcha does not edit that file. Remove the rule from {places.short(rule.source)}.")


def _remove_from_config(rule: Declaration, places: Places) -> None:
    if rule.scope == "project" and not rule.source.resolve().is_relative_to(places.base):
        raise HookError(f"{places.short(rule.source)} links outside the project, so it is not changed.")
    with changing(rule.source, places), editing_toml(rule.source) as document:
        if not isinstance(rules := object_at(document, "permissions").get("allow"), list):
            raise UnreadableFileError("It no longer has a list of allow rules.")
        for index in reversed([n for n, text in enumerate(rules) if str(text) == rule.name]):
            del rules[index]
