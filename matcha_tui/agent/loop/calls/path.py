"""The one path of every tool call: the model's, a sub-agent's, an MCP tool's, a `!command` and an `@file`."""

import asyncio
import time
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import replace
from pathlib import Path

from hooks_core.domain.events import EventName, ToolCall, ToolResult
from hooks_core.domain.parts import Image
from hooks_core.domain.tools import same_input, target_path, with_absolute_path
from hooks_core.support.errors import MatchaError
from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.masking import redact
from hooks_core.support.text import unified_diff
from matcha_tui.agent.crashes import report_crash
from matcha_tui.agent.facts import ToolRunning, ToolStatus
from matcha_tui.agent.loop.actor import Actor, HaltedError, blocked_by, halt_if_asked
from matcha_tui.agent.loop.calls.approval import Approval, Denial
from matcha_tui.agent.loop.calls.arguments import as_meant, unknown_argument
from matcha_tui.agent.tools.base import Effect, Tool, ToolError
from matcha_tui.agent.tools.output import trim

_MAX_HOPS = 10
_REWRITTEN = "A hook rewrote this call before it ran, so the file may differ from what you sent."
_SKIPPED = "Not run, because the user refused another call of this reply."


@lazy_dataclass(frozen=True)
class CallOutcome:
    call: ToolCall
    """With the input that ran."""
    status: ToolStatus
    text: str
    """What the model is given."""
    images: tuple[Image, ...] = ()


async def run_call(actor: Actor, tool: Tool, call: ToolCall, *, by_user: bool = False) -> CallOutcome:
    """Raises HaltedError, once the call has its result, if a hook ends the turn."""
    hooks = actor.state.hooks
    call = replace(call, input=as_meant(call.input, tool.spec))
    if fault := unknown_argument(call.input, tool.spec) or tool.input_error(call.input):
        return reject_call(actor, call, f"Wrong arguments for {call.name}: {fault}", by_user=by_user)
    call = replace(call, input=tool.with_full_names(call.input), mcp=tool.mcp)
    call = with_absolute_path(call, hooks.places.launch)
    actor.conversation.start_call(call, by_user=by_user)
    return await _carry_out(actor, tool, Approval(actor, tool, call, by_user=by_user))


async def _carry_out(actor: Actor, tool: Tool, approval: Approval, hops: int = 0) -> CallOutcome:
    hooks, asked = actor.state.hooks, approval.call
    try:
        denial = await approval.decide()
    except ToolError as error:
        return await _conclude(actor, tool, approval.call, ToolResult(text=str(error), failed=True))
    call = approval.call
    if denial:
        return await _deny(actor, call, denial)
    hooks.bus.publish(ToolRunning(call))
    with hooks.keeping_guards() if tool.effect in (Effect.EDIT, Effect.RUN) else nullcontext():
        async with _checkpointed(actor, tool, call), hooks.changes.track(call) as changed:
            result = await _run_tool(actor, tool, call)
    if result.next_input is not None:
        onward = replace(call, input=result.next_input)
        fault = tool.input_error(onward.input) if hops < _MAX_HOPS else "there are too many redirects"
        if not fault:
            return await _carry_out(actor, tool, approval.redirected_to(onward), hops + 1)
        result = ToolResult(text=f"{result.text}, which is not followed: {fault}.", failed=True)
    if hops:
        result = replace(result, text=f"[Redirected to {call.input['url']}]\n{result.text}")
    if tool.effect is Effect.EDIT and not result.failed and not same_input(asked, call):
        result = replace(result, text=f"{result.text}\n{_REWRITTEN}")
    if not result.failed:
        actor.briefing.touch(call)
    return await _conclude(actor, tool, call, result, changed.paths)


def _checkpointed(actor: Actor, tool: Tool, call: ToolCall) -> AbstractAsyncContextManager[None]:
    if tool.effect not in (Effect.EDIT, Effect.RUN, Effect.HOOKS):
        return nullcontext()
    file = target_path(call) if tool.effect is Effect.EDIT else None
    return actor.checkpoints.changing(file)


def reject_call(actor: Actor, call: ToolCall, why: str, *, by_user: bool = False) -> CallOutcome:
    """Answer a call that is too broken for any hook to judge."""
    actor.conversation.start_call(call, by_user=by_user)
    actor.conversation.finish_call(call, ToolStatus.FAILED, why, shown=why.partition(". ")[0])
    return CallOutcome(call, ToolStatus.FAILED, why)


def skip_call(actor: Actor, call: ToolCall) -> CallOutcome:
    actor.conversation.finish_call(call, ToolStatus.REFUSED, _SKIPPED, shown="Skipped after your refusal.")
    return CallOutcome(call, ToolStatus.REFUSED, _SKIPPED)


async def _run_tool(actor: Actor, tool: Tool, call: ToolCall) -> ToolResult:
    started = time.monotonic()
    try:
        result = await tool.run(call, actor.tool_context(call))
    except MatchaError as error:
        result = ToolResult(text=str(error), failed=True)
    except HaltedError:
        raise
    except asyncio.CancelledError:
        actor.state.cut_short.append((actor, call))
        raise
    except Exception as error:
        result = ToolResult(text=report_crash(error, actor.state.hooks.places), failed=True)
    return replace(
        result,
        text=redact(result.text),
        stdout=redact(result.stdout),
        stderr=redact(result.stderr),
        duration_ms=round((time.monotonic() - started) * 1000),
    )


async def _deny(actor: Actor, call: ToolCall, denial: Denial) -> CallOutcome:
    shown = None
    if (refusal := actor.state.approver.refusal_beside(call.id)) and denial.status is ToolStatus.REFUSED:
        if refusal.call_id != call.id:
            return skip_call(actor, call)
        shown = refusal.reason and f"You said: {refusal.reason}"
    if refusal and refusal.reason:
        # The user's words take the place of the general advice that follows the first sentence.
        said = f"{denial.text.partition('. ')[0].removesuffix('.')}.\nThe user said: {refusal.reason}"
        denial = replace(denial, text=said)
    actor.conversation.finish_call(call, denial.status, denial.text, shown=shown)
    result = ToolResult(text=denial.text, failed=True, denied=True)
    await actor.fire(EventName.POST_TOOL_USE_FAILURE, tool=call, result=result)
    if denial.halts:
        raise HaltedError("A hook ended the turn.")
    return CallOutcome(call, denial.status, denial.text)


async def _conclude(
    actor: Actor, tool: Tool, call: ToolCall, result: ToolResult, changed: tuple[Path, ...] = ()
) -> CallOutcome:
    if result.denied:  # at a card of the tool's own
        return await _deny(actor, call, Denial(ToolStatus.REFUSED, result.text))
    event = EventName.POST_TOOL_USE_FAILURE if result.failed else EventName.POST_TOOL_USE
    verdict = await actor.fire(event, tool=call, result=result, changed_files=changed)
    parts = [result.text if verdict.updated_output is None else trim(verdict.updated_output)]
    if verdict.blocked:
        parts.append(blocked_by(event, verdict))
    diff = ""
    if tool.effect is Effect.EDIT and not result.failed and (path := target_path(call)):
        diff = unified_diff(result.before or "", result.content)
        parts.append(actor.seen.rewritten(path, result.content))
        # After the hooks, so that a formatter's work is what gets checked.
        parts.append(await actor.state.lsp.diagnostics(path))
    text = "\n\n".join(part for part in parts if part) or "(no output)"
    status = ToolStatus.FAILED if result.failed else ToolStatus.DONE
    shown = result.shown if verdict.updated_output is None else None
    images = result.images if verdict.updated_output is None else ()
    actor.conversation.finish_call(call, status, text, diff, shown=shown, amount=result.amount, images=images)
    halt_if_asked(event, verdict)
    return CallOutcome(call, status, text, images)
