"""Deciding which loaded hooks run: off switches, the user's switches, trust and duplicates."""

import json
from collections.abc import Hashable, Sequence
from dataclasses import replace

from hooks_core.dialects.base import Switch
from hooks_core.domain.events import EventName
from hooks_core.domain.hook import OWN_DIALECT, Hook, Origin, State
from hooks_core.sources.trust.compare import TrustComparison
from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.places import Places

GUARD_EVENTS = frozenset({EventName.PRE_TOOL_USE, EventName.STOP})


@lazy_dataclass(frozen=True)
class Off:
    reason: str
    by_project: bool


def is_guard(hook: Hook) -> bool:
    """Whether it runs, and can stop a call or keep a turn from ending."""
    decides = not (hook.in_background or hook.watch_only or hook.type == "inject_context")
    return hook.runs and decides and hook.event in GUARD_EVENTS


def switched_off(hook: Hook, switches: Sequence[tuple[Origin, Switch]], places: Places) -> Off | None:
    """Whether its own tool's settings turn the hook off. A project's reach only that project's hooks."""
    if hook.is_permission_rule:
        return None
    if not hook.origin.managed and (off := _by_administrator(hook, switches)):
        return off
    everything = single = None
    for origin, switch in switches:
        if (
            origin.dialect != hook.dialect
            or origin.plugin
            or (origin.scope, hook.scope) == ("project", "user")
            or origin.managed != hook.origin.managed
        ):
            continue
        off = Off(
            f"{switch.setting or 'A setting'} in {places.short(origin.path)} turns it off.",
            origin.scope == "project",
        )
        if switch.off is not None:
            everything = (everything or off) if switch.off else None
        if not switch.keys.isdisjoint(hook.switch_keys):
            single = single or off
    return everything or single


def _by_administrator(hook: Hook, switches: Sequence[tuple[Origin, Switch]]) -> Off | None:
    """A managed file's switch reaches its own dialect, or every dialect if the file is Matcha's."""
    for origin, switch in switches:
        if origin.managed and not origin.plugin and origin.dialect in (hook.dialect, OWN_DIALECT):
            is_off = switch.off or not switch.keys.isdisjoint(hook.switch_keys)
            if setting := switch.managed_only or (switch.setting if is_off else ""):
                return Off(f"{setting} in {origin.path} turns it off.", by_project=False)
    return None


def trust_state(comparison: TrustComparison) -> tuple[State, str]:
    """The state of an entry that is new or changed."""
    now, reviewed = comparison.candidate.now, comparison.reviewed
    if reviewed is None:
        if comparison.candidate.subject.scope == "user":
            return State.UNTRUSTED, f"It runs this project's {', '.join(now.scripts)}, which is not trusted."
        return State.UNTRUSTED, "It comes from this project and is not trusted."
    if reviewed.key != now.key:
        return State.CHANGED, "It changed since it was trusted."
    if reviewed.scripts != now.scripts:
        names = [
            name
            for name in reviewed.scripts | now.scripts
            if now.scripts.get(name) != reviewed.scripts.get(name)
        ]
        return State.CHANGED, f"{', '.join(names)} changed since it was trusted."
    return State.CHANGED, f"A project file switched it {'on' if now.enabled else 'off'} since it was trusted."


def run_key(hook: Hook) -> Hashable:
    """Command hooks with equal keys do the same thing."""
    if hook.launch is None:
        return hook.id
    return (
        hook.launch.words,
        hook.launch.folder,
        hook.origin.plugin,
        tuple(sorted(hook.env.items())),
        hook.is_async,
        hook.watch_only,
        hook.on_failure,
    )


def repeats(hook: Hook, earlier: Hook) -> bool:
    """For hooks with equal run keys. Two events of one tool that share a moment in Matcha stay two."""
    return hook.dialect != earlier.dialect or hook.native_event == earlier.native_event


def mark_duplicates(hooks: Sequence[Hook], places: Places) -> list[Hook]:
    firsts: dict[Hashable, Hook] = {}
    marked = []
    for hook in hooks:
        if hook.state is State.ACTIVE and hook.launch:
            filters = json.dumps(
                [hook.matcher.strip("*"), hook.condition, hook.agents, hook.paths, hook.origin.owner]
            )
            first = firsts.setdefault((run_key(hook), hook.event, filters), hook)
            if first is not hook and repeats(hook, first):
                reason = f"The same command runs once, from {places.short(first.source)}."
                hook = replace(hook, state=State.DUPLICATE, state_reason=reason)
        marked.append(hook)
    return marked
