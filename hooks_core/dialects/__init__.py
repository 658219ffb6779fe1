"""One folder per tool whose hook files Matcha runs. Only these know a tool's spelling."""

from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

from hooks_core.dialects.base import Dialect
from hooks_core.dialects.common.plugins import PluginFormat

if TYPE_CHECKING:
    from hooks_core.dialects.host import HostDialect

# In hook order: own before foreign.
DIALECT_NAMES = ("matcha", "claude", "codex", "cursor", "gemini")
FOREIGN_DIALECTS = DIALECT_NAMES[1:]


@cache
def dialect_named(name: str) -> Dialect:
    dialect: Dialect = import_module(f"{__name__}.{name}.files").DIALECT
    return dialect


@cache
def plugin_format(name: str) -> PluginFormat:
    found: PluginFormat = import_module(f"{__name__}.{name}.plugins").PLUGINS
    return found


def host_named(name: str) -> "HostDialect":
    """The other direction of any dialect but Matcha's own."""
    host: HostDialect = import_module(f"{__name__}.{name}.host").HOST
    return host
