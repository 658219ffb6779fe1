"""`[sandbox]` in the user's config.toml. A project's file cannot widen the sandbox."""

import os
from dataclasses import field
from pathlib import Path

from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.text import Json, is_path

_KEYS = ("writable", "network", "keep_env")


@lazy_dataclass()
class SandboxSettings:
    writable: list[Path] = field(default_factory=list)
    network: bool = False
    keep_env: list[str] = field(default_factory=list)
    """Variables that go inside although they look like secrets."""
    problems: list[tuple[str, str]] = field(default_factory=list)
    """Each a key, and what is wrong with it."""


def sandbox_settings(config: Json) -> SandboxSettings:
    table, settings = config.get("sandbox", {}), SandboxSettings()
    problems = settings.problems
    if not isinstance(table, dict):
        return SandboxSettings(problems=[("sandbox", "must be a table, [sandbox]. It is ignored")])
    problems += [(key, f"is not one of [sandbox]'s {', '.join(_KEYS)}") for key in table if key not in _KEYS]
    settings.network = table.get("network") is True
    if not isinstance(table.get("network", False), bool):
        problems.append(("network", "must be true or false, with no quotes. The network stays closed"))

    def texts(key: str) -> list[str]:
        value = table.get(key, [])
        if isinstance(value, list) and all(isinstance(item, str) and is_path(item) for item in value):
            return value
        problems.append((key, "must be a list of texts in quotes, inside [ ]. It is ignored"))
        return []

    settings.keep_env = texts("keep_env")
    for text in texts("writable"):
        path = Path(os.path.expanduser(os.path.expandvars(text)))
        if not path.is_absolute():
            problems.append(("writable", f"needs a path that starts with / or ~, so {text} is ignored"))
        elif not os.path.exists(path):
            problems.append(("writable", f"names {text}, which does not exist and is ignored"))
        else:
            settings.writable.append(Path(os.path.realpath(path)))
    return settings
