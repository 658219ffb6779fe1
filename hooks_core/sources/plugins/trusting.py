"""What trust makes of a project's plugin switches, and so of those plugins' hooks and servers."""

from dataclasses import replace

from hooks_core.domain.hook import State
from hooks_core.domain.plugin import Plugin
from hooks_core.sources.declarations import Declaration
from hooks_core.sources.plugins.finding import as_switched_off
from hooks_core.sources.resolve import RUNS_UNTRUSTED, Resolution, Reviewable
from hooks_core.support.places import Places


def apply_switches(plugins: list[Plugin], resolution: Resolution, places: Places, full_access: bool) -> None:
    """Put the plugins in `resolution`, and hold back the parts of those that do not run."""
    switches = {found.plugin_key: found for found in resolution.declarations if found.kind == "plugin"}
    resolution.plugins = [
        _switched(plugin, switches[plugin.key], places, full_access) if plugin.key in switches else plugin
        for plugin in plugins
    ]
    if not switches:
        return
    held = {plugin.key: plugin for plugin in resolution.plugins if plugin.key in switches and not plugin.runs}
    resolution.hooks = [_held_back(hook, held.get(hook.origin.plugin_key)) for hook in resolution.hooks]
    resolution.inactive_guards = [
        guard
        for guard in resolution.inactive_guards
        if not ((plugin := held.get(guard.reviewed.origin.plugin_key)) and plugin.state is State.DISABLED)
    ]
    # A project's servers need trust in every mode, and so do those of a plugin that it switches on.
    strictly = [_switched(one, switches[one.key], places, False) for one in plugins if one.key in switches]
    held |= {plugin.key: plugin for plugin in strictly if not plugin.runs}
    resolution.declarations = [
        found if found.kind == "plugin" else _held_back(found, held.get(found.plugin_key))
        for found in resolution.declarations
    ]


def _switched(plugin: Plugin, switch: Declaration, places: Places, full_access: bool) -> Plugin:
    if not plugin.runs:
        return plugin
    is_trusted, file = switch.state is State.ACTIVE, places.short(switch.source)
    if not switch.fields["enabled"]:
        if is_trusted or full_access:
            return as_switched_off(plugin, switch.source, places)
        return replace(plugin, state_reason=f"{file} switches it off, but it stays on until you trust that.")
    if is_trusted:
        return plugin
    if full_access:
        return replace(plugin, state_reason=RUNS_UNTRUSTED)
    reason = f"{file} switches on the plugin {plugin.name}, and that is not trusted."
    return replace(plugin, state=switch.state, state_reason=reason)


def _held_back(part: Reviewable, plugin: Plugin | None) -> Reviewable:
    if plugin is None or not part.state.is_live:
        return part
    return replace(part, state=plugin.state, state_reason=plugin.state_reason)
