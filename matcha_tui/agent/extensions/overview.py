"""Every instruction file, command, skill and agent file that was found, and how each stands."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from hooks_core.domain.definition import Definition
from hooks_core.domain.hook import State
from hooks_core.rules import read_denial
from hooks_core.sources.catalog import Catalog
from hooks_core.sources.extensions.instructions import InstructionFile, Instructions
from hooks_core.support.lazy_dataclass import lazy_dataclass

ExtensionState = Literal["working", "waiting", "unused", "broken"]
KIND_HEADINGS = {
    "skill": ("Skills", "The model loads one when it fits the task. /NAME or $NAME starts one too."),
    "command": ("Commands", "Prompts that /NAME sends. The model can load them as it does skills."),
    "agent": ("Agents", "The model hands tasks to these. `matcha --agent NAME` runs the chat as one."),
    "instructions": ("Instructions", "The model reads these files, in this order."),
}


@lazy_dataclass(frozen=True)
class Extension:
    kind: str
    """instructions, command, skill or agent."""
    name: str
    path: Path
    state: ExtensionState
    reason: str = ""
    faults: tuple[str, ...] = ()
    ignored: tuple[str, ...] = ()
    definition: Definition | None = None
    text: str = ""


def extensions(catalog: Catalog, instructions: Instructions | None = None) -> list[Extension]:
    """With no `instructions`, those of a chat that starts now."""
    instructions = instructions or Instructions(catalog.places)
    instructions.refresh(catalog.plugins, read_denial(catalog.hooks, catalog.places))
    return [*_definitions(catalog), *_instruction_files(instructions, catalog)]


def _definitions(catalog: Catalog) -> Iterator[Extension]:
    definitions = catalog.definitions
    problems, waiting = definitions.problems, {entry.source for entry in catalog.awaiting_review}
    for each in definitions.all:
        state: ExtensionState = (
            "broken" if each.state is State.INVALID else "working" if each.is_active else "unused"
        )
        held = each.path in waiting
        reason = (
            each.state_reason
            or catalog.why_limited(each)
            or ("Its hooks wait for your review." if held else "")
        )
        yield Extension(
            each.kind,
            each.name if each.kind == "agent" else f"/{each.name}",
            each.path,
            "waiting" if each.is_active and reason else state,
            reason,
            tuple(found.message for found in problems if found.file == each.path and each.is_active),
            each.ignored,
            each,
            each.body,
        )
    for problem in definitions.scan.problems:
        yield Extension("skill", problem.file.name, problem.file, "broken", problem.message)


def _instruction_files(instructions: Instructions, catalog: Catalog) -> Iterator[Extension]:
    short, loaded = catalog.places.short, [*instructions.files, *instructions.waiting]
    for file in loaded:
        faults = tuple(found.message for found in instructions.problems if found.file == file.path)
        when = _when(file, catalog)
        yield Extension("instructions", short(file.path), file.path, "working", when, faults, text=file.text)
    for problem in instructions.problems:
        if all(file.path != problem.file for file in loaded):
            yield Extension("instructions", short(problem.file), problem.file, "broken", problem.message)
    for problem in instructions.left_out:
        yield Extension("instructions", short(problem.file), problem.file, "unused", problem.message)


def _when(file: InstructionFile, catalog: Catalog) -> str:
    if file.globs:
        return f"It applies once the model has used a file that fits {', '.join(file.globs)}."
    if file.parent:
        return f"{catalog.places.short(file.parent)} imports it."
    return "It applies since the model worked in its folder." if file.trigger else ""
