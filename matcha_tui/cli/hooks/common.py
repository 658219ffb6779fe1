"""Options and steps that the subcommands have in common."""

from typing import TYPE_CHECKING, Annotated

import typer

from hooks_core.domain.hook import Hook
from hooks_core.support.errors import HookError
from hooks_core.support.places import Places, refuse_inside_session
from hooks_core.system import HookSystem
from matcha_tui.cli.hooks.console import confirm, print_json, say

if TYPE_CHECKING:
    from hooks_core.editing.plan import Edit

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Allow it without asking.")]
HookName = Annotated[str, typer.Argument(metavar="HOOK", help="A hook's id, the start of it, or its name.")]


def open_system() -> HookSystem:
    return HookSystem(Places.find())


def find_hook(system: HookSystem, given: str) -> Hook:
    hooks = system.catalog.hooks if given else []
    found = [hook for hook in hooks if given in (hook.id, hook.name)]
    found = found or [hook for hook in hooks if hook.id.startswith(given)]
    if not found:
        raise HookError(f"No hook has the id or name {given}. List them with: matcha hooks")
    if len(found) > 1:
        raise HookError(f"{given} fits several hooks. Give one id: {', '.join(hook.id for hook in found)}")
    return found[0]


def apply_confirmed(system: HookSystem, edit: "Edit", yes: bool, as_json: bool = False) -> None:
    refuse_inside_session()
    if not edit.is_empty:
        confirm(edit.question(), yes)
    result = system.editor.apply(edit)
    if as_json:
        print_json({"message": result.message, "hook": result.hook.to_json() if result.hook else None})
    else:
        say(f"{result.message} Its id is {result.hook.id}." if result.hook else result.message)
