"""Finding why hooks would not work, without running any."""

from collections.abc import Iterator

from hooks_core.domain.hook import Hook, Problem, State
from hooks_core.sources.catalog import Catalog
from hooks_core.support.places import Places
from hooks_core.support.text import encodable
from hooks_core.workbench.checks import (
    commands,
    entries,
    filters,
    functions,
    matchers,
    patterns,
    twins,
    variables,
)
from hooks_core.workbench.proofs.examples import Example, file_examples, hook_examples


def check(catalog: Catalog) -> list[Problem]:
    """The loader's problems, then what is wrong with hooks that do load. Untrusted ones are checked too."""
    problems = list(catalog.problems)
    for origin in catalog.origins:
        if origin.managed or not catalog.settings.why_off(origin.dialect):
            hooks = [hook for hook in catalog.hooks if hook.origin == origin]
            faults = [*entries.outside_handlers(origin), *_in_hooks(hooks, catalog)]
            faults += _in_examples(file_examples(origin, catalog.places))
            # The handlers of a group share its matcher, and one report of it is enough.
            problems += [Problem(origin.path, encodable(fault)) for fault in dict.fromkeys(faults)]
    return [*problems, *patterns.allow_rule_problems(catalog)]


def handler_faults(hook: Hook, places: Places) -> Iterator[str]:
    """Why a hook would not work once its matcher has selected it."""
    yield from filters.faults(hook, places)
    yield from commands.faults(hook, places)
    yield from functions.faults(hook, places)
    yield from entries.in_request(hook)
    yield from variables.faults(hook, places)


def _in_hooks(hooks: list[Hook], catalog: Catalog) -> Iterator[str]:
    live = [hook for hook in catalog.hooks if hook.state.is_live]
    for hook in hooks:
        if hook.state is State.DISABLED:
            continue
        faults = list(entries.in_handler(hook))
        if hook.state.is_live and hook.condition:
            faults += patterns.faults(hook.condition, hook.origin.folder, catalog.places)
        if hook.state.is_live and not hook.is_permission_rule:
            group = hook.entry.place.partition(".hooks[")[0]
            yield from (f"{group}: {fault}" for fault in matchers.faults(hook, catalog))
            yield from _in_examples(hook_examples(hook, catalog.places))
            faults += [*handler_faults(hook, catalog.places), *twins.faults(hook, live, catalog.places)]
        yield from (f"{hook.entry.place}: {fault}" for fault in faults)


def _in_examples(examples: list[Example]) -> Iterator[str]:
    return (f"{example.place}: {example.fault}" for example in examples if example.fault)
