"""The tool that runs a shell command."""

import codecs
import os
import shlex
from collections.abc import Callable
from pathlib import Path

from hooks_core.domain.events import ToolCall, ToolResult
from hooks_core.domain.questions import Section
from hooks_core.domain.tools import SHELL
from hooks_core.support.places import bash_path
from hooks_core.support.process import Finished, run_process
from hooks_core.support.text import Json, plain
from matcha_tui.agent.tools.base import Effect, Tool, ToolContext, ToolError
from matcha_tui.agent.tools.output import trim
from matcha_tui.agent.tools.specs import builtin_spec

DEFAULT_TIMEOUT_MS = 120_000
MAX_TIMEOUT_MS = 3_600_000
KEPT_BYTES = 8 << 20
"""Of each stream. The model gets far less, but hooks are given all of this."""
_Decoder = codecs.getincrementaldecoder("utf-8")


class ShellTool(Tool):
    effect = Effect.RUN

    def __init__(self, env_file: Callable[[], Path | None]) -> None:
        self._env_file = env_file

    spec = builtin_spec(
        SHELL,
        "Run a bash command and return its output. Every call starts a new shell in the working folder, "
        "with no terminal and no input. End a server's command with & to leave it running. "
        "To read, change or search files, prefer the file tools.",
        command="The command line or script.",
        description="What it does, in a few words, for the user.",
        timeout=f"Milliseconds it may run: {DEFAULT_TIMEOUT_MS} by default, at most {MAX_TIMEOUT_MS}.",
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
        command, purpose = Section("", call.input["command"], "shell"), call.input.get("description")
        return (command, Section("Purpose", purpose)) if purpose else (command,)

    async def run(self, call: ToolCall, context: ToolContext) -> ToolResult:
        script, folder = call.input["command"], context.places.launch
        if (env_file := self._env_file()) and env_file.exists():
            script = f". {shlex.quote(str(env_file))}; {script}"
        seconds = (call.input.get("timeout") or DEFAULT_TIMEOUT_MS) / 1000
        decoder = _Decoder(errors="replace")
        try:
            finished = await run_process(
                [bash_path(), "-c", "--", script],
                folder=folder,
                env={**os.environb, b"MATCHA_SESSION_ID": context.chat.session_id.encode()},
                timeout=seconds,
                on_output=lambda chunk: context.on_output(decoder.decode(chunk)),
                limit=KEPT_BYTES,
            )
        except (OSError, ValueError) as error:
            raise ToolError(f"The command could not be started: {error}") from error
        return ToolResult(
            text=_report(finished, seconds),
            failed=finished.timed_out or finished.exit_code != 0,
            exit_code=_shell_code(finished),
            stdout=finished.stdout,
            stderr=finished.stderr,
            timed_out=finished.timed_out,
        )


def _shell_code(finished: Finished) -> int:
    """A signal counts as 128 and its number, as it would in the user's own shell."""
    return finished.exit_code if finished.exit_code >= 0 else 128 - finished.exit_code


def _report(finished: Finished, seconds: float) -> str:
    status = f"Exit code {_shell_code(finished)}" if finished.exit_code else ""
    if finished.timed_out:
        status = f"The command timed out after {seconds:g} s and was ended. Set `timeout` if it needs longer."
    parts = (status, finished.stdout.rstrip(), finished.stderr.rstrip())
    return trim(plain("\n".join(filter(None, parts)))) or "(no output)"
