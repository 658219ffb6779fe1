"""Which plugins there are, and which of them the user's and the project's files switch on."""

from collections.abc import Iterator
from dataclasses import field, replace
from pathlib import Path

from hooks_core.dialects import FOREIGN_DIALECTS, plugin_format
from hooks_core.dialects.common.plugins import Install, PluginReader, PluginSwitch
from hooks_core.domain.hook import Origin, State
from hooks_core.domain.plugin import Plugin
from hooks_core.sources.declarations import Declaration
from hooks_core.sources.plugins.added import folder_install, marked_dialects, plugin_dialect
from hooks_core.sources.plugins.folder import PluginFolder
from hooks_core.sources.plugins.servers import server_declaration
from hooks_core.sources.preferences import Preferences
from hooks_core.sources.settings import HookSettings
from hooks_core.sources.trust.grants import Grant
from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.places import Places
from hooks_core.support.text import Json, encodable, one_line


@lazy_dataclass()
class FoundPlugins:
    """The plugins as they would be if the project were trusted, but for those that it switches off."""

    plugins: list[Plugin] = field(default_factory=list)
    project_switches: list[Declaration] = field(default_factory=list)
    """A project's switching on of a plugin, or off of one with hooks. Each waits for review."""

    @property
    def hook_files(self) -> list[Origin]:
        return [origin for plugin in self.plugins if plugin.runs for origin in plugin.hook_files]

    def declarations(self, places: Places) -> list[Declaration]:
        running = [plugin for plugin in self.plugins if plugin.runs]
        servers = [server_declaration(plugin, one, places) for plugin in running for one in plugin.servers]
        return self.project_switches + servers


class PluginFinder:
    def __init__(
        self,
        places: Places,
        preferences: Preferences,
        settings: HookSettings,
        grant: Grant,
        reader: PluginReader,
    ) -> None:
        self._places, self._preferences, self._settings = places, preferences, settings
        self._reviewed = [item.parts for item in grant.items if item.kind == "plugin"]
        self._reader, self._found = reader, FoundPlugins()

    def find(self) -> FoundPlugins:
        found = self._found
        installs = [*self._added()]
        for dialect in FOREIGN_DIALECTS:
            installs += [
                (dialect, one) for one in plugin_format(dialect).installed(self._places, self._reader)
            ]
        # Of two with one name the first loads, so a project's cannot displace the user's.
        installs.sort(key=lambda pair: _rank(pair[1]))
        for dialect, install in installs:
            plugin = self._settle(dialect, install)
            found.plugins.append(plugin)
            if plugin.state is State.INVALID:
                name = one_line(plugin.title, 120)
                self._reader.report(plugin.source, f"The plugin {name} does not load. {plugin.state_reason}")
        return found

    def _added(self) -> Iterator[tuple[str, Install]]:
        for path in map(Path, self._preferences.added_paths):
            if dialect := plugin_dialect(path):
                yield dialect, folder_install(path, self._places, added=path)
                continue
            for child in self._reader.children(path):
                for dialect in marked_dialects(child)[:1]:
                    yield dialect, folder_install(child, self._places, added=path)

    def _settle(self, dialect: str, install: Install) -> Plugin:
        last = install.switches[-1]
        users = [switch for switch in install.switches if switch.scope == "user"]
        # The user's switch is about a name; it does not vouch for a folder that the project supplies.
        user_on = users[-1] if users and users[-1].on and install.files_scope == "user" else None
        decider = user_on if user_on and not last.managed else last
        outline = Plugin(
            id=encodable(install.id),
            name=encodable(install.root.name if install.added else install.id.rpartition("@")[0]),
            root=install.root,
            dialect=dialect,
            scope="user" if user_on or (users and not last.on and last.scope == "user") else "project",
            source=decider.source,
            files_scope=install.files_scope,
            managed=last.managed and last.on and install.files_scope == "user",
        )
        if reason := self._why_off(outline):
            return replace(outline, state=State.DISABLED, state_reason=reason)
        on_fields = {"enabled": True} | self._folder_field(install)
        was_on = bool(user_on) or [outline.id, on_fields] in self._reviewed
        if not (last.on or (last.scope == "project" and was_on)):
            return as_switched_off(outline, last.source, self._places)
        plugin = PluginFolder(install, outline, self._places, self._reader).read()
        if not (last.on or plugin.hook_files):
            return as_switched_off(plugin, last.source, self._places)
        if not plugin.runs:
            return plugin
        if twin := next((one for one in self._found.plugins if _repeats(plugin, one)), None):
            reason = f"A plugin of this name already loads, from {self._places.short(twin.root)}."
            return replace(plugin, state=State.DUPLICATE, state_reason=reason)
        if not (last.on and user_on):
            self._await_review(plugin, last, on_fields if last.on else {"enabled": False})
        return plugin

    def _why_off(self, plugin: Plugin) -> str:
        if plugin.managed:
            return ""
        if self._preferences.switches.get(plugin.key) is False:
            return "You switched it off."
        return self._settings.why_left_out(plugin.dialect)

    def _folder_field(self, install: Install) -> Json:
        """A copy that the user installed may be updated without a new review."""
        return {"folder": self._places.short(install.root)} if install.files_scope == "project" else {}

    def _await_review(self, plugin: Plugin, switch: PluginSwitch, fields: Json) -> None:
        self._found.project_switches.append(
            Declaration(
                "plugin",
                plugin.id,
                "project",
                switch.source,
                self._places.root,
                fields,
                plugin_key=plugin.key,
            )
        )


def as_switched_off(plugin: Plugin, source: Path, places: Places) -> Plugin:
    return replace(plugin, state=State.DISABLED, state_reason=f"{places.short(source)} switches it off.")


def _rank(install: Install) -> tuple[bool, bool]:
    switches = install.switches
    is_users = install.files_scope == "user" and any(one.on and one.scope == "user" for one in switches)
    return not switches[-1].managed, not is_users


def _repeats(plugin: Plugin, earlier: Plugin) -> bool:
    """One plugin installed for two tools, or also added as a folder. Two marketplaces' are two plugins."""
    is_same = plugin.id == earlier.id or (plugin.name == earlier.name and "/" in earlier.id)
    return earlier.runs and is_same
