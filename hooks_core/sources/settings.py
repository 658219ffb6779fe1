"""The `[hooks]` table of the user's config.toml."""

import os
import re
from dataclasses import replace
from typing import Any, Literal

from hooks_core.dialects import FOREIGN_DIALECTS
from hooks_core.domain.hook import OWN_DIALECT, Problem
from hooks_core.support.documents import read_bytes, read_document
from hooks_core.support.errors import UnreadableFileError
from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.places import Places
from hooks_core.support.text import Json


@lazy_dataclass(frozen=True)
class HookSettings:
    enabled: bool = True
    foreign: bool | list[str] = True
    default_timeout: float = 60
    max_continuations: int = 8
    max_foreign_continuations: int = 100
    halt: bool = True

    def why_off(self, dialect: str) -> str:
        """Why none of a dialect's hooks run; empty if they may."""
        for variable in ("MATCHA_HOOKS", "HUM_HOOKS"):
            if os.environ.get(variable, "").strip().lower() in ("0", "false", "off", "no"):
                return f"{variable}={os.environ[variable]} turns all hooks off."
        if not self.enabled:
            return "[hooks] enabled is false in config.toml."
        return self.why_left_out(dialect)

    def why_left_out(self, dialect: str) -> str:
        """Why nothing of another tool's is used, its plugins included; empty if it is."""
        if dialect == OWN_DIALECT or self.foreign is True or dialect in (self.foreign or ()):
            return ""
        return f"[hooks] foreign in config.toml leaves out {dialect}."


def read_user_config(places: Places) -> tuple[Json, list[Problem]]:
    try:
        return read_document(places.config_file), []
    except FileNotFoundError:
        return {}, []
    except UnreadableFileError as error:
        return {}, [Problem(places.config_file, f"{error} Until it is mended, the defaults apply.")]


def hook_settings(config: Json, places: Places) -> tuple[HookSettings, list[Problem]]:
    """The settings, with the default in place of each value that is wrong."""
    table = config.get("hooks", {})
    if not isinstance(table, dict):
        return HookSettings(), [config_problem(places, "hooks", "It must be a table: write [hooks].")]
    settings, problems = HookSettings(), []
    for key, value in table.items():
        try:
            settings = replace(settings, **{key: _checked(key, value)})
        except ValueError as error:
            problems.append(config_problem(places, key, str(error)))
    return settings, problems


def config_problem(places: Places, key: str, message: str) -> Problem:
    """A problem with `key` in the user's config.toml, named with its line."""
    try:
        text = read_bytes(places.config_file).decode("utf-8-sig", errors="replace")
    except (FileNotFoundError, UnreadableFileError):
        text = ""
    found = re.search(rf"^[^#\n]*?(?<![\w-]){re.escape(key)}[\"']?\s*[=\]]", text, re.MULTILINE)
    line = f"line {len(text[: found.end()].splitlines())}, " if found else ""
    return Problem(places.config_file, f"{line}{key}: {message}")


def _checked(key: str, value: Any) -> Any:
    from pydantic import NonNegativeInt, TypeAdapter, ValidationError

    from hooks_core.domain.schema import Timeout

    switch, count = (bool, "true or false"), (NonNegativeInt, "a whole number, 0 or more")
    foreign = list[Literal[FOREIGN_DIALECTS]]  # type: ignore[valid-type]
    rules: dict[str, tuple[Any, str]] = {
        "enabled": switch,
        "foreign": (bool | foreign, f"true, false or a list from {list(FOREIGN_DIALECTS)}"),
        "default_timeout": (Timeout, "a number of seconds above 0"),
        "max_continuations": count,
        "max_foreign_continuations": count,
        "halt": switch,
    }
    if key not in rules:
        raise ValueError(f"[hooks] has no such setting. It has {', '.join(rules)}.")
    kind, expected = rules[key]
    try:
        return TypeAdapter(kind).validate_python(value)
    except ValidationError:
        raise ValueError(f"It must be {expected}. Until then the default applies.") from None
