"""What the files say: plugins, hooks, rules, connected agents, and the faults in them."""

from collections.abc import Iterator

from hooks_core.bridge.status import connection_statuses
from hooks_core.domain.hook import State
from hooks_core.sources.declarations import KIND_TITLES, TEXT_KINDS
from hooks_core.support.text import one_line
from hooks_core.workbench.check import check
from hooks_core.workbench.left_out import left_out as unused_settings
from matcha_tui.agent.doctor.diagnosis import Condition, Diagnosis
from matcha_tui.agent.session.session import Session

_STATUSES = {
    State.ACTIVE: Condition.WORKING,
    State.UNTRUSTED: Condition.WAITING,
    State.CHANGED: Condition.WAITING,
    State.UNSUPPORTED: Condition.UNSUPPORTED,
    State.INVALID: Condition.BROKEN,
    State.DISABLED: Condition.OFF,
    State.DUPLICATE: Condition.OFF,
}


def plugins(session: Session) -> Iterator[Diagnosis]:
    for plugin in session.hooks.catalog.plugins:
        yield Diagnosis("Plugins", plugin.title, _STATUSES[plugin.state], plugin.state_reason, plugin.root)
        for why in plugin.unsupported:
            yield Diagnosis("Plugins", f"A part of {plugin.name}", Condition.UNSUPPORTED, why, plugin.root)


def hooks(session: Session) -> Iterator[Diagnosis]:
    for hook in session.hooks.catalog.hooks:
        if hook.is_connection:  # listed once for each agent, under Connected agents
            continue
        area = "Rules" if hook.is_permission_rule else "Hooks"
        when = "" if hook.is_permission_rule else " ".join(filter(None, (hook.event, hook.matcher, "· ")))
        status = Condition.WORKING if hook.state is State.DUPLICATE else _STATUSES[hook.state]
        reason = hook.state_reason or ("It is managed." if hook.origin.managed else "")
        yield Diagnosis(area, one_line(when + hook.label, 200), status, reason, hook.source)


def connections(session: Session) -> Iterator[Diagnosis]:
    for found in connection_statuses(session.places):
        if found.is_connected:
            status = Condition.BROKEN if found.fault else Condition.WORKING
            yield Diagnosis("Connected agents", found.title, status, found.fault, found.file)


def declared(session: Session) -> Iterator[Diagnosis]:
    for found in session.hooks.catalog.declarations:
        if found.kind not in ("mcp", "lsp", *TEXT_KINDS):
            title = KIND_TITLES[found.kind]
            area = "The project's plugin switches" if found.kind == "plugin" else f"{title.capitalize()}s"
            yield Diagnosis(area, found.name, _STATUSES[found.state], found.state_reason, found.source)


def left_out(session: Session) -> Iterator[Diagnosis]:
    for path, name, why in unused_settings(session.hooks.catalog):
        yield Diagnosis("Other tools' settings", name, Condition.UNSUPPORTED, why, path)


def problems(session: Session) -> Iterator[Diagnosis]:
    for problem in check(session.hooks.catalog):
        yield Diagnosis("Problems", problem.file.name, Condition.BROKEN, problem.message, problem.file)
    for text in session.config.problems:
        yield Diagnosis("Problems", "config.toml", Condition.BROKEN, text, session.places.config_file)
