"""Options and steps that the subcommands have in common."""

import asyncio
import signal
import sys
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from hooks_core.domain.hook import Hook
from hooks_core.support.errors import HookError, MatchaError
from hooks_core.support.places import Places, refuse_inside_session
from hooks_core.support.text import visible
from hooks_core.system import HookSystem
from matcha_tui.cli.hooks.console import confirm, print_json, say
from matcha_tui.cli.hooks.trial_host import TrialHost

if TYPE_CHECKING:
    from hooks_core.editing.editor import EditResult
    from hooks_core.editing.plan import Edit

_ENDINGS = (signal.SIGTERM, signal.SIGHUP)

T = TypeVar("T")
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Allow it without asking.")]
HookName = Annotated[str, typer.Argument(metavar="HOOK", help="A hook's id, the start of it, or its name.")]


def open_system() -> HookSystem:
    system = HookSystem(Places.find())
    system.lend(TrialHost(system))
    return system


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
    result, warnings = run_hooks(_propose(system, edit, yes))
    for warning in warnings:
        print(f"Warning: {visible(warning)}", file=sys.stderr)
    if as_json:
        hook = result.hook.to_json() if result.hook else None
        print_json({"message": result.message, "hook": hook, "warnings": warnings})
    else:
        say(f"{result.for_user} Its id is {result.hook.id}." if result.hook else result.for_user)


async def _propose(system: HookSystem, edit: "Edit", yes: bool) -> tuple["EditResult", list[str]]:
    """A person may write a hook that does not work yet, so a fault is only a warning here."""
    from hooks_core.workbench.proposal import ALLOW_AND_TRUST, Proposal

    async with Proposal(system, edit) as proposal:
        with _interruptible():
            choice = "" if edit.is_empty else confirm(proposal.question(offers_trust=not yes), yes)
        await proposal.run_examples_with_code()
        return proposal.apply(trust=choice == ALLOW_AND_TRUST.id), proposal.faults + proposal.warnings


@contextmanager
def _interruptible() -> Iterator[None]:
    """While a question waits for a key, the event loop cannot act on a signal."""
    defaults = {signal.SIGINT: signal.default_int_handler, **dict.fromkeys(_ENDINGS, signal.SIG_DFL)}
    before = {number: signal.signal(number, handler) for number, handler in defaults.items()}  # type: ignore[arg-type]
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def run_hooks(work: Coroutine[Any, Any, T]) -> T:
    """Run hooks so that SIGTERM and a closed terminal end their processes, as Ctrl+C does."""

    async def guarded() -> T:
        task = asyncio.ensure_future(work)
        for number in _ENDINGS:
            asyncio.get_running_loop().add_signal_handler(number, task.cancel)
        return await task

    try:
        return asyncio.run(guarded())
    except asyncio.CancelledError:
        raise MatchaError("Interrupted.") from None
