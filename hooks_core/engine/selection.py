"""Which of an event's hooks run, and why the others do not."""

import os
from collections.abc import Hashable, Iterable
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from hooks_core.dialects import dialect_named
from hooks_core.domain.events import AFTER_TOOL_EVENTS, STOP_EVENTS, Event, EventName
from hooks_core.domain.hook import Hook
from hooks_core.domain.matching import MatcherError, matches
from hooks_core.domain.tools import target_path
from hooks_core.handlers.context import RUNNING_HOOKS
from hooks_core.sources.states import repeats, run_key
from hooks_core.support.places import Places

NOT_MATCHED = "not matched"
AT_LOOP_LIMIT = "at its loop limit"


class Selection(NamedTuple):
    hook: Hook
    skipped: str = ""
    """Empty if it runs; else `not matched`, its state, or another short reason."""
    detail: str = ""
    failure: str = ""
    """Its matcher could not be tested. That counts as a failed run."""


class Shortlist:
    """One event's hooks, less those whose matcher rules a call out. Hundreds of them then cost nothing."""

    def __init__(self, hooks: list[Hook]) -> None:
        self.hooks = hooks
        self._kinds = {(hook.dialect, hook.native_event): hook for hook in hooks}
        """Hooks of one kind have the same subjects."""
        self._matching = lru_cache(maxsize=64)(self._match)

    def for_event(self, event: Event) -> list[Hook]:
        kinds = self._kinds.values()
        return self._matching(tuple(dialect_named(hook.dialect).subjects(hook, event) for hook in kinds))

    def _match(self, subjects: tuple[tuple[str, ...] | None, ...]) -> list[Hook]:
        of_kind = dict(zip(self._kinds, subjects, strict=True))
        return [hook for hook in self.hooks if _may_match(hook, of_kind[hook.dialect, hook.native_event])]


def _may_match(hook: Hook, subjects: tuple[str, ...] | None) -> bool:
    try:
        # A matcher can be slow, and an untrusted project's must not hold up a call.
        return not hook.runs or _matcher_fits(hook, subjects)
    except MatcherError:
        return True  # `select` reports it


def select(hooks: Iterable[Hook], event: Event, places: Places) -> list[Selection]:
    """One selection for each hook, in hook order."""
    running: dict[Hashable, list[Hook]] = {}
    hooks = list(hooks)
    run_by_host = _run_by_host(hooks, event, places) if event.chat.host else {}
    selections = []
    for hook in hooks:
        selection = _select(hook, event, places)
        if not (selection.skipped or selection.failure) and hook.launch:
            alike = running.setdefault(run_key(hook), [])
            earlier_ones = (earlier for earlier in alike if repeats(hook, earlier))
            if first := run_by_host.get(_work_of(hook)) or next(earlier_ones, None):
                selection = Selection(
                    hook, "duplicate", f"The same command runs once, from {places.short(first.source)}."
                )
            else:
                alike.append(hook)
                if hook.id in os.environ.get(RUNNING_HOOKS, ""):
                    selection = Selection(
                        hook, "already running", "This Matcha was started by that very hook."
                    )
        selections.append(selection)
    return selections


def _run_by_host(hooks: list[Hook], event: Event, places: Places) -> dict[Hashable, Hook]:
    """The commands that a connected agent runs for this event itself, from its own files."""
    natives = (hook for hook in hooks if hook.dialect == event.chat.host and hook.launch)
    as_if_here = replace(event, chat=replace(event.chat, host=""))
    return {_work_of(hook): hook for hook in natives if not _select(hook, as_if_here, places).skipped}


def _work_of(hook: Hook) -> Hashable:
    return hook.launch and hook.launch.words, hook.is_async, hook.watch_only, hook.on_failure


def _select(hook: Hook, event: Event, places: Places) -> Selection:
    if not hook.runs:
        return Selection(hook, hook.state.value, hook.state_reason)
    try:
        if detail := mismatch(hook, event, places):
            return Selection(hook, NOT_MATCHED, detail)
    except MatcherError as error:
        return Selection(hook, failure=str(error))
    if hook.loop_limit is not None and event.name in STOP_EVENTS and event.continuations >= hook.loop_limit:
        return Selection(hook, AT_LOOP_LIMIT, f"Its loop_limit is {hook.loop_limit}.")
    return Selection(hook)


def mismatch(hook: Hook, event: Event, places: Places) -> str:
    """Why the hook is not for this event; empty if it is. May raise MatcherError."""
    dialect = dialect_named(hook.dialect)
    if event.chat.host and not hook.is_own:
        return f"A connected agent gets only Matcha's own hooks, and this is in a file of {dialect.title}."
    if not dialect.applies(hook, event):
        return f"{dialect.title} does not fire {hook.native_event} for this."
    if hook.origin.owner and (why := _out_of_use(hook, event)):
        return why
    subjects = dialect.subjects(hook, event) if hook.matcher else None
    if subjects is not None and not _matcher_fits(hook, subjects):
        return f"Its matcher {hook.matcher} does not match {' or '.join(subjects)[:200]}."
    if hook.agents is not None and not event.agent.is_among(hook.agents):
        return f"It is for {', '.join(hook.agents) or 'no agent'}, and this is {event.agent.name}."
    if hook.condition:
        from hooks_core.rules.conditions import holds

        if not holds(hook, event, places):
            return f"Its rule {hook.condition} does not hold."
    if hook.paths is not None and not _touches(hook.paths, _files_of(event), places):
        return f"No changed file matches {', '.join(hook.paths)}."
    return ""


def _matcher_fits(hook: Hook, subjects: tuple[str, ...] | None) -> bool:
    return subjects is None or matches(hook.matcher, hook.match_style, subjects) or _rule_decides(hook)


def _rule_decides(hook: Hook) -> bool:
    """`"matcher": "Read"` beside `"if": "Read(.env)"` says the same thing twice, and opens no other way."""
    if not (hook.is_own and hook.type in ("block", "ask") and hook.condition):
        return False
    from hooks_core.rules import parse_rule

    rule = parse_rule(hook.condition)
    return rule.is_about_files and matches(hook.matcher, hook.match_style, (rule.tool,))


def _files_of(event: Event) -> tuple[Path, ...]:
    """Before a tool has run, the file that it is aimed at stands in for what it changes."""
    if event.tool and event.name not in AFTER_TOOL_EVENTS and (target := target_path(event.tool)):
        return (target,)
    return event.changed_files


def _touches(globs: list[str], files: tuple[Path, ...], places: Places) -> bool:
    if not files:
        return False
    from wcmatch import glob

    flags = glob.GLOBSTAR | glob.DOTGLOB | glob.BRACE | glob.NEGATE | glob.NEGATEALL | glob.MATCHBASE
    patterns = [f"{text}**" if text.endswith("/") else text for text in (g.removeprefix("./") for g in globs)]
    names = [str(path.relative_to(places.root)) for path in files if path.is_relative_to(places.root)]
    names += [str(path) for path in files] if any(text.startswith("/") for text in patterns) else []
    try:
        return bool(glob.globfilter(names, patterns, flags=flags))
    except Exception as error:  # the library has no common base for its errors
        raise MatcherError(f"Its paths cannot be tested: {error}") from None


def _out_of_use(hook: Hook, event: Event) -> str:
    owner, in_use = hook.origin.owner, event.chat.in_use
    if in_use is None:
        return ""
    if owner not in in_use:
        return f"It runs only while the {owner} is in use."
    is_agents_stop = owner.startswith("agent ") and hook.event == EventName.STOP
    is_anothers = event.agent.id and owner != f"agent {event.agent.name}"
    return f"It is for the {owner}'s own stop." if is_agents_stop and is_anothers else ""
