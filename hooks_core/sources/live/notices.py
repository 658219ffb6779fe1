"""Telling the user about hooks that will not run, at launch and when files change."""

from collections import Counter
from typing import TypeGuard

from hooks_core.domain.bus import Bus
from hooks_core.domain.facts import Notice
from hooks_core.domain.hook import OWN_DIALECT, Hook, Problem, State
from hooks_core.sources.catalog import Catalog
from hooks_core.sources.declarations import KIND_TITLES, TEXT_KINDS, Declaration
from hooks_core.sources.resolve import Resolution
from hooks_core.support.text import count, cut, one_line

MAX_LISTED = 8


def launch_notices(catalog: Catalog) -> list[Notice]:
    notices = _problem_notices(catalog.problems, catalog) + _untrusted_notice(catalog)
    if catalog.hooks and (off := catalog.settings.why_off(OWN_DIALECT)):
        is_any_managed = any(hook.origin.managed for hook in catalog.hooks)
        return [*notices, Notice(f"{'Only managed hooks run' if is_any_managed else 'No hook runs'}: {off}")]
    return notices + _unsupported_notice(catalog.hooks, catalog)


def reload_and_tell(catalog: Catalog, bus: Bus, *, from_outside: bool = True) -> None:
    """Reload after a change made outside Matcha, and say what it did."""
    before, waiting = catalog.resolution, catalog.awaiting_review
    if not catalog.reload(from_outside=from_outside):
        return
    old, new = ({hook.id: hook for hook in hooks} for hooks in (before.hooks, catalog.hooks))
    added = [hook for hook in catalog.hooks if hook.id not in old]
    notices = _problem_notices([found for found in catalog.problems if found not in before.problems], catalog)
    differing = [hook for hook in (new | old).values() if _differs(old.get(hook.id), new.get(hook.id))]
    mended = [
        found.file for found in before.problems if all(found.file != now.file for now in catalog.problems)
    ]
    if files := dict.fromkeys(map(catalog.places.short, [hook.source for hook in differing] + mended)):
        active = count(sum(hook.state is State.ACTIVE for hook in catalog.hooks), "hook")
        notices.insert(0, Notice(f"Reloaded {one_line(', '.join(files), 120)}: {active} active."))
    if any(entry not in waiting for entry in catalog.awaiting_review):
        notices += _untrusted_notice(catalog)
    for notice in notices + _unsupported_notice(added, catalog):
        bus.publish(notice)
    tell_of_lost_guards(catalog, before, bus)


def tell_of_lost_guards(catalog: Catalog, before: Resolution, bus: Bus) -> None:
    if catalog.full_access:
        return
    touched = len(catalog.lost_guards.touched)
    lost = catalog.lost_guards.note(before, catalog.resolution, is_held=bool(catalog.holds.waiting))
    if lost or touched != len(catalog.lost_guards.touched):
        catalog.settle_guards()
    names = [f"{guard.reviewed.label} ({catalog.places.short(guard.reviewed.source)})" for guard in lost]
    if names:
        listed = ", ".join(names[:MAX_LISTED]) + (", …" if names[MAX_LISTED:] else "")
        told = f"{count(len(names), 'guard')} went missing: {listed}."
        bus.publish(Notice(f"{told} Matcha asks before it goes on unguarded.", "warning"))


def _differs(old: Hook | None, new: Hook | None) -> bool:
    """An entry that is the same but for a changed script has a notice of its own."""
    return not (old and new) or new.state not in (old.state, State.CHANGED)


def _problem_notices(problems: list[Problem], catalog: Catalog) -> list[Notice]:
    lines = [
        f"{catalog.places.short(found.file)}: {cut(found.message, 600)}" for found in problems[:MAX_LISTED]
    ]
    if more := len(problems) - len(lines):
        lines.append(f"{count(more, 'more problem')}: `matcha hooks check` lists them.")
    return [Notice(line, "warning") for line in lines]


def _untrusted_notice(catalog: Catalog) -> list[Notice]:
    waiting = [entry for entry in catalog.awaiting_review if not _switches_off(entry)]
    if catalog.full_access:  # it runs a command's shell lines
        waiting = [e for e in waiting if isinstance(e, Hook) or e.fields.keys() != {"shell lines"}]
    about_plugins = [_off_notice(entry, catalog) for entry in catalog.awaiting_review if _switches_off(entry)]
    if not waiting:
        return about_plugins
    kinds = Counter("hook" if isinstance(entry, Hook) else KIND_TITLES[entry.kind] for entry in waiting)
    *others, last = (count(number, kind) for kind, number in kinds.items())
    what = f"{', '.join(others)} and {last}" if others else last
    changed = sum(entry.state is State.CHANGED for entry in waiting)
    verb, them = ("is", "it") if len(waiting) == 1 else ("are", "them")
    since = f" ({changed} changed since your review)" if changed else ""
    review = f"Review {them} with /hooks-trust, or `matcha hooks trust`."
    is_text = all(isinstance(entry, Declaration) and entry.kind in TEXT_KINDS for entry in waiting)
    result = ", so only the text is used" if is_text else " and will not run"
    return [Notice(f"{what} {verb} not trusted{since}{result}. {review}", "warning"), *about_plugins]


def _switches_off(entry: Hook | Declaration) -> TypeGuard[Declaration]:
    return isinstance(entry, Declaration) and entry.kind == "plugin" and not entry.fields["enabled"]


def _off_notice(switch: Declaration, catalog: Catalog) -> Notice:
    what = f"{catalog.places.short(switch.source)} switches off the plugin {one_line(switch.name, 80)}"
    if catalog.full_access:
        return Notice(f"{what}, so with Full access its hooks do not run. That is not trusted.", "warning")
    return Notice(f"{what}. That is not trusted, so it stays on. Review it with /hooks-trust.", "warning")


def _unsupported_notice(hooks: list[Hook], catalog: Catalog) -> list[Notice]:
    found = [h for h in hooks if h.state is State.UNSUPPORTED and not catalog.settings.why_off(h.dialect)]
    if not found:
        return []
    first = f"{catalog.places.short(found[0].source)}: {found[0].state_reason}"
    more = f" `matcha hooks` gives the reasons for {len(found) - 1} more." if len(found) > 1 else ""
    return [Notice(f"{count(len(found), 'unsupported hook')} will not run. {first}{more}", "warning")]
