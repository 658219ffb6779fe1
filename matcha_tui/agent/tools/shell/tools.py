"""The tools that run a shell command and stop a background job."""

import asyncio
import os
import re
from dataclasses import replace

from hooks_core.domain.events import PermissionMode, ToolCall, ToolResult
from hooks_core.domain.questions import Section
from hooks_core.domain.tools import SHELL, STOP_JOB
from hooks_core.support.lazy_pattern import lazy_pattern
from hooks_core.support.process.lasting import Running
from hooks_core.support.text import Json
from matcha_tui.agent.sandbox.inside.fences import BY_HOOK
from matcha_tui.agent.tools.base import Effect, Tool, ToolContext, ToolError
from matcha_tui.agent.tools.shell.host import ShellHost
from matcha_tui.agent.tools.shell.jobs import DETACHED, BackgroundJobs, shell_code
from matcha_tui.agent.tools.shell.output import ShellOutput
from matcha_tui.agent.tools.specs import builtin_spec

DEFAULT_TIMEOUT_MS = 120_000
MAX_TIMEOUT_MS = 3_600_000
_FIRST_SECONDS = 0.5
"""A job that fails at once, as a server does whose port is taken, must not look started."""
_LINGER_SECONDS = 0.2
"""What a command leaves behind for no longer than this is no job."""
_SIGN_OF_REFUSAL = lazy_pattern(r"denied|not permitted|read-only|unreachable|EACCES|EROFS", re.IGNORECASE)
_TAKE_LONGER = "Set `timeout` if it needs longer, or `run_in_background`."


class ShellTool(Tool):
    effect = Effect.RUN

    def __init__(self, host: ShellHost) -> None:
        self._host = host

    spec = builtin_spec(
        SHELL,
        "Run a bash command. Each call starts a new shell in the working folder, with no terminal or input. "
        "Prefer the file tools to read, change or search files.",
        command="",
        description="A few words for the user.",
        timeout=f"In ms, default {DEFAULT_TIMEOUT_MS}.",
        run_in_background="For servers and long work. Output goes to a file; you are told when it ends.",
        outside_sandbox="Only if the sandbox is in the way. The user is asked.",
    )

    def input_error(self, input: Json) -> str:
        if problem := super().input_error(input):
            return problem
        if not input["command"].strip():
            return "command is empty"
        if not 0 <= (input.get("timeout") or 0) <= MAX_TIMEOUT_MS:
            return f"timeout must be from 1 to {MAX_TIMEOUT_MS} milliseconds"
        return ""

    def preview(self, call: ToolCall, context: ToolContext) -> tuple[Section, ...]:
        sections = [Section("", call.input["command"], "shell")]
        if purpose := call.input.get("description"):
            sections.append(Section("Purpose", purpose))
        if call.input.get("run_in_background"):
            sections.append(Section("Runs", "in the background"))
        if context.chat.permission_mode is PermissionMode.SANDBOXED and not call.sandboxed:
            why = "" if call.input.get("outside_sandbox") else f" {self._host.sandbox_problem}"
            reach = f"It can reach your other files, your keys and the network.{why}"
            sections.insert(0, Section("Outside the sandbox", reach, "warning"))
        return tuple(sections)

    async def run(self, call: ToolCall, context: ToolContext) -> ToolResult:
        places, in_background = context.places, bool(call.input.get("run_in_background"))
        path = places.outputs / f"{os.urandom(5).hex()}.log"
        output = ShellOutput(
            path, context.on_output, is_for_hooks=self._host.are_streams_wanted(call, context)
        )
        notes = [] if os.path.isdir(places.launch) else [_no_folder(context)]
        try:
            running = await self._host.start(call, context, output.streams)
        except (OSError, ValueError) as error:
            raise ToolError(f"The command could not be started: {error}") from error
        finally:
            output.listen()
        given = (call.input.get("timeout") or 0) / 1000
        seconds = _FIRST_SECONDS if in_background else given or DEFAULT_TIMEOUT_MS / 1000
        try:
            timed_out = not await _ends_within(running, seconds) and not in_background
            if timed_out:
                await running.stop()
        except asyncio.CancelledError:
            try:
                await running.stop()
            finally:
                output.end_call()
                context.on_interrupt(output.text)
            raise
        stdout, stderr = output.end_call()
        code = shell_code(running) if running.exited.done() or timed_out else None
        result = ToolResult(
            text="", failed=timed_out or bool(code), exit_code=code, stdout=stdout, stderr=stderr
        )
        status, advice = f"Exit code {code}" if code else "", []
        if timed_out:
            status = f"The command timed out after {seconds:g} s and was ended."
            advice.append(_TAKE_LONGER)
        elif not (running.gone.done() and running.exited.done()):
            limit = given if in_background and given else None
            job = self._host.jobs.adopt(call, running, output, is_wanted=in_background, seconds=limit)
            opening = "Running in the background" if in_background else "What it started goes on running"
            advice.append(f"{opening} as job {job.id}. {output.whereabouts}")
            result = replace(result, job=(job.id, str(output.path)), amount=f"job {job.id}")
        elif in_background:
            notes.append("It has ended already, so there is no job.")
        if running.has_detached:
            notes.append(f"{DETACHED}.")
        text = output.text
        # A hidden folder lists as empty, with no error.
        is_named = any(
            path and path.rpartition("/")[2] in call.input["command"] for path, _ in running.refusals
        )
        if result.failed or is_named or _SIGN_OF_REFUSAL.search(text):
            refusals = _refusals(running, context)
            notes += refusals.values()
            for why in filter(lambda why: why.startswith(BY_HOOK), refusals):  # the user hears of every block
                self._host.warn(refusals[why])
            advice.append(_way_out(running, context))
        shown = "\n".join(filter(None, (status, text, *notes)))
        text = "\n".join(filter(None, (shown, *advice))) or "(no output)"
        # The advice is for the model. Without any, the row shows the text, which is then stored once.
        return replace(result, text=text, shown=shown if any(advice) else None, timed_out=timed_out)


async def _ends_within(running: Running, seconds: float) -> bool:
    if not running.exited.done():
        await asyncio.wait([running.exited], timeout=seconds)
    if running.exited.done() and not running.gone.done():
        await asyncio.wait([running.gone], timeout=_LINGER_SECONDS)
    return running.exited.done()


def _no_folder(context: ToolContext) -> str:
    return f"The working folder {context.places.launch} is gone, so this ran in a temporary folder."


def _refusals(running: Running, context: ToolContext) -> dict[str, str]:
    """A note for each reason."""
    paths: dict[str, list[str]] = {}
    for path, why in running.refusals:
        paths.setdefault(why, []).append(path and context.places.short(path)[-200:])
    return {why: f"Sandbox: {', '.join(names)}: {why}" if any(names) else why for why, names in paths.items()}


def _way_out(running: Running, context: ToolContext) -> str:
    reasons = [why for _, why in running.refusals]
    if reasons and context.chat.permission_mode is PermissionMode.PLAN:
        return "In Plan mode, commands can write only to $TMPDIR."
    if not reasons or any(why.startswith(BY_HOOK) for why in reasons):  # a rule is not to be gone around
        return ""
    return "If the task needs that, `outside_sandbox` asks the user."


class StopJobTool(Tool):
    effect = Effect.NONE
    spec = builtin_spec(STOP_JOB, "Stop a background job.", task_id="")

    def __init__(self, jobs: BackgroundJobs) -> None:
        self._jobs = jobs

    async def run(self, call: ToolCall, context: ToolContext) -> ToolResult:
        id = call.input["task_id"].strip()
        if (job := self._jobs.running.get(id)) is None:
            titles = ", ".join(job.title for job in self._jobs.running.values()) or "none"
            raise ToolError(f"No job {id} is running. Running: {titles}.")
        await self._jobs.stop(job)
        text = f"Stopped job {job.title}."
        response = {"message": text, "task_id": id, "task_type": "local_bash", "command": job.command}
        return ToolResult(text=f"{text} {job.output.whereabouts}", response=response, shown=text)
