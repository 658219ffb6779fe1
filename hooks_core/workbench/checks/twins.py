"""One job registered with several tools, in words that differ just enough for each copy to run."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

from hooks_core.dialects import DIALECT_NAMES
from hooks_core.domain.hook import Hook, State
from hooks_core.sources.states import run_key
from hooks_core.support.places import Places
from hooks_core.workbench.events.samples import possible_events, selects

# The words by which copies of a command tell the tools apart.
_TOOL_WORD = re.compile(
    rf"(?:--?\w+[= ])?\b(?:{'|'.join(DIALECT_NAMES)})(?:[-_]?(?:code|cli))?\b[-_]?", re.IGNORECASE
)
_FOLDER = re.compile(r"(?:\$\([^()]*\)|(?<!\S))\S*/")
_INTERPRETER = re.compile(r"(ba|z)?sh|python[\d.]*|node|env|exec")


def faults(hook: Hook, hooks: Sequence[Hook], places: Places) -> Iterator[str]:
    """Reported at the later of the two."""
    if hook.launch is None or hook.state is State.DUPLICATE:
        return
    for other in hooks:
        if other is hook:
            return
        run_together = (other.event, other.origin.owner) == (hook.event, hook.origin.owner)
        if other.dialect != hook.dialect and run_together and _are_twins(hook, other):
            yield (
                f"It nearly repeats {other.entry.place} in {places.short(other.source)}, and both run. "
                f"Make the commands equal, or run: matcha hooks disable {hook.id}"
            )
            return


def _are_twins(hook: Hook, other: Hook) -> bool:
    if not (hook.launch and other.launch):
        return False
    gist = _gist(hook.launch.words, hook.launch.scripts)
    if not gist or gist != _gist(other.launch.words, other.launch.scripts) or run_key(hook) == run_key(other):
        return False
    selected = [event for event in possible_events(hook) if selects(hook, event)]
    return any(event in selected and selects(other, event) for event in possible_events(other))


@lru_cache(maxsize=4096)
def _gist(words: tuple[str, ...], scripts: tuple[Path, ...]) -> tuple[str, ...]:
    """The command without its folders, interpreter, quotes and the name of the tool that it is for."""
    line = " ".join(words)
    for script in scripts:
        line = line.replace(os.path.normpath(script), script.name)
    line = _TOOL_WORD.sub("", _FOLDER.sub("", re.sub(r"[\"']", "", line)))
    return tuple(word for word in line.split() if not _INTERPRETER.fullmatch(word))
