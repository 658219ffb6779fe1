"""Whether a shell call goes into the sandbox, and the offer of that mode on a card."""

from dataclasses import replace

from hooks_core.domain.events import PermissionMode, ToolCall
from hooks_core.domain.questions import Choice
from hooks_core.domain.tools import SHELL, leaves_sandbox
from matcha_tui.agent.loop.actor import SessionState

USE_SANDBOX = Choice("use_sandbox", "Use the sandbox from now on", "s", lasting=True)


async def placed(call: ToolCall, state: SessionState, *, by_user: bool) -> ToolCall:
    """The call, marked with where it would run. A `!command` is the user's own, so only Plan confines it."""
    if call.name != SHELL:
        return call
    mode = state.mode
    is_for_sandbox = mode is PermissionMode.PLAN or (mode is PermissionMode.SANDBOXED and not by_user)
    inside = (
        is_for_sandbox and not leaves_sandbox(call) and await state.shell.has_sandbox(mode, state.turn_id)
    )
    return call if inside == call.sandboxed else replace(call, sandboxed=inside)


def take_offer(call: ToolCall, state: SessionState) -> tuple[Choice, ...]:
    """The choice that a session's first shell card has besides the usual ones."""
    is_wanted = state.mode in (PermissionMode.ASK, PermissionMode.ACCEPT_EDITS) and not leaves_sandbox(call)
    if call.name != SHELL or not is_wanted or state.has_offered_sandbox:
        return ()
    state.has_offered_sandbox = True
    return (USE_SANDBOX,)


async def accept_offer(state: SessionState) -> None:
    """With no sandbox to be had, the user hears why and the mode stays."""
    if await state.shell.has_sandbox(PermissionMode.SANDBOXED, state.turn_id):
        state.set_mode(PermissionMode.SANDBOXED)
        state.save_mode(PermissionMode.SANDBOXED)
