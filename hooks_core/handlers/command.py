"""The `command` handler: a program with the payload on its stdin."""

import os
import re
import signal
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from hooks_core.dialects import dialect_named
from hooks_core.dialects.common.printed import exit_failure
from hooks_core.domain.events import Event, EventName
from hooks_core.domain.hook import Hook, Launch
from hooks_core.domain.verdict import Answer, Decision, Output
from hooks_core.handlers.announcement import AsyncAnnouncement
from hooks_core.handlers.context import RUNNING_HOOKS, Handled, RunContext, failed
from hooks_core.sources.launch.isolation import isolated
from hooks_core.support.fingerprints import content
from hooks_core.support.lazy_pattern import lazy_pattern
from hooks_core.support.places import Places
from hooks_core.support.process.run import Finished, RunControl, run_process
from hooks_core.support.text import compact_json, one_line

_CANNOT_RUN = {126: "could not be run", 127: "was not found"}
_NOT_FOUND = lazy_pattern(r"^.{0,300}(: command not found.*|: \d+: \S+: not found)$", re.MULTILINE)
_CRLF = "Its script {} has Windows line endings (CRLF). Save it with LF."
_CANNOT_OPEN = lazy_pattern(
    r"(?i)(can't|cannot|could not) (open|find)|no such file|not found|failed to spawn"
)
_PYTHON_CANNOT_OPEN = lazy_pattern(r"[^:\n]+: can't open file '(.+)': \[Errno 2\].*\n?")


async def run(hook: Hook, event: Event, context: RunContext, control: RunControl | None = None) -> Handled:
    dialect, launch = dialect_named(hook.dialect), hook.launch
    assert launch is not None

    def payload() -> bytes:
        return f"{compact_json(dialect.encode(hook, event, context.places))}\n".encode()

    try:
        launch = where_it_is_now(launch, context.places)
        launch, env = ready_to_start(hook, launch, event, context)
        finished = await _run(launch, env, payload, hook.timeout, control)
    except OSError as error:
        program = error.filename or launch.argv[0]
        return failed(_crlf_shebang_error(launch) or f"{program} could not be started: {error.strerror}")
    except ValueError as error:
        return failed(f"It could not be started: {error}")
    if isinstance(control, AsyncAnnouncement) and control.heard.done():
        hook, finished = control.heard.result(), replace(finished, stdout=finished.stdout.partition("\n")[2])
    exit_code = None if finished.timed_out else finished.exit_code
    output = Output(
        exit_code=exit_code, stdout=finished.stdout, stderr=_with_crlf_hint(launch, finished.stderr)
    )
    if why := _failure_reason(hook, launch, finished, output):
        return failed(why, output)
    answer = dialect.decode(hook, event, output, context.places)
    if finished.is_stdout_cut and answer.updated_input is not None:
        # With its middle gone it may still parse, and the tool would run on damaged input.
        answer = Answer(decision=Decision.BLOCK, reason="The hook's rewrite is longer than 1 MiB, the limit.")
    return Handled(_with_missing_program(answer, hook, event, output), output)


def where_it_is_now(launch: Launch, places: Places) -> Launch:
    """A guard must still run after the project's folder was renamed or removed."""
    if os.path.isdir(launch.folder):
        return launch
    old, new = re.compile(rf"{re.escape(str(places.root))}(?![\w.-])"), str(places.root_now())
    is_renamed = not places.root.is_relative_to(new)

    def moved(text: object) -> str:
        return old.sub(lambda _: new, str(text)) if is_renamed else str(text)

    folder = Path(moved(launch.folder))
    return replace(
        launch,
        argv=tuple(map(moved, launch.argv)),
        direct=tuple(map(moved, launch.direct)),
        scripts=tuple(Path(moved(script)) for script in launch.scripts),
        variables={name: moved(value) for name, value in launch.variables.items()},
        folder=next(filter(os.path.isdir, (folder, *folder.parents))),
    )


def ready_to_start(
    hook: Hook, launch: Launch, event: Event, context: RunContext
) -> tuple[Launch, dict[str, str]]:
    """With its environment. A user's own hook is kept from the project's code."""
    env, places = _environment(hook, launch, event, context), context.places
    if hook.scope != "user":
        return launch, env
    at_launch = event.name is EventName.SESSION_START
    argv, env = isolated(launch.argv, env, launch.folder, places, scripts=launch.scripts, at_launch=at_launch)
    return replace(launch, argv=tuple(argv)), env


def _with_missing_program(answer: Answer, hook: Hook, event: Event, output: Output) -> Answer:
    """A script goes on after "command not found", so a guard without its `jq` would let everything by."""
    lets_by = answer.decision in (Decision.PASS, Decision.ALLOW) and not (answer.failure or output.exit_code)
    if not (lets_by and event.powers.block and (found := _NOT_FOUND.search(output.stderr))):
        return answer
    why = f"It exited 0, but could not run a program: {one_line(found[0], 300)}"
    # Its own tool takes this for a clean run, so it must not make a hook fail closed.
    return replace(answer, failure=why) if hook.on_failure == "continue" else replace(answer, message=why)


async def _run(
    launch: Launch,
    env: dict[str, str],
    stdin: Callable[[], bytes],
    timeout: float,
    control: RunControl | None,
) -> Finished:
    if launch.direct:
        # If it cannot start, the shell either manages (a script with no #! line) or says why.
        with suppress(OSError):
            return await run_process(
                launch.direct, folder=launch.folder, env=env, stdin=stdin, timeout=timeout, control=control
            )
    return await run_process(
        launch.argv, folder=launch.folder, env=env, stdin=stdin, timeout=timeout, control=control
    )


def _environment(hook: Hook, launch: Launch, event: Event, context: RunContext) -> dict[str, str]:
    dialect = dialect_named(hook.dialect)
    env = {**dialect.inherited_variables(context.places), **context.session_env.get(hook.dialect, {})}
    env |= launch.variables | dialect.session_variables(event)
    env["MATCHA_SESSION_ID"] = event.chat.session_id or "none"
    env[RUNNING_HOOKS] = f"{os.environ.get(RUNNING_HOOKS, '')} {hook.id}".strip()
    env["PWD"] = str(launch.folder)
    env.pop("CLAUDE_ENV_FILE", None)
    if event.name in (EventName.SESSION_START, EventName.SETUP, EventName.FILE_CHANGED):
        if context.env_file is None:
            descriptor, name = tempfile.mkstemp(prefix="matcha-env-", suffix=".sh")
            os.close(descriptor)
            context.env_file = Path(name)
        env["CLAUDE_ENV_FILE"] = str(context.env_file)
    if data := launch.variables.get("CLAUDE_PLUGIN_DATA"):
        Path(data).mkdir(parents=True, exist_ok=True)
    return env


def _failure_reason(hook: Hook, launch: Launch, finished: Finished, output: Output) -> str:
    """Why the run is a failure in any dialect, whatever it printed; empty if it is an answer."""
    code = finished.exit_code
    if finished.timed_out:
        return f"It timed out after {hook.timeout:g} s."
    if code == 0:
        return ""
    if code in _CANNOT_RUN:
        return _crlf_shebang_error(launch) or f"Its program {_CANNOT_RUN[code]} ({exit_failure(output)})"
    # A shell reports its child's death by a signal as 128 plus the number.
    if code < 0 or 128 < code < 128 + 32:
        return f"It was ended by a signal: {signal.strsignal(-code if code < 0 else code - 128)}."
    # Python and bash exit 2 over these, which would read as a block.
    if script := _missing_script(launch, finished.stderr):
        return f"Its script {script} does not exist."
    if code == 2 and finished.stderr.startswith(f"{launch.argv[0]}: -c: line "):
        return f"Its command is not valid shell: {finished.stderr.splitlines()[0].partition(': -c: ')[2]}"
    return ""


def _crlf_shebang_error(launch: Launch) -> str:
    """The system blames a missing file for this, which sends people looking in the wrong place."""
    for script in launch.scripts:
        if re.match(rb"#!.*\r\n", content(script).data or b""):
            return _CRLF.format(script)
    return ""


def _with_crlf_hint(launch: Launch, stderr: str) -> str:
    """A shell that is handed a CRLF script exits 2 over its syntax, and does not name the cause."""
    for script in launch.scripts if stderr else ():
        complains = re.search(rf"{re.escape(script.name)}: (line )?\d+: ", stderr)
        if complains and b"\r\n" in (content(script).data or b""):
            return f"{stderr.rstrip()}\n{_CRLF.format(script)}\n"
    return stderr


def _missing_script(launch: Launch, stderr: str) -> str:
    """The script that an interpreter could not open. A line may also go on without one, and then deny."""
    complaints = [line for line in stderr.splitlines() if _CANNOT_OPEN.search(line)]
    for script in launch.scripts:
        is_named = any(script.name in line for line in complaints)
        is_silenced = launch.is_single and script.suffix and not stderr
        if (is_named or is_silenced) and not os.path.exists(script):
            return str(script)
    # Its path may be one that only the shell could work out.
    found = _PYTHON_CANNOT_OPEN.fullmatch(stderr)
    return found[1] if found else ""
