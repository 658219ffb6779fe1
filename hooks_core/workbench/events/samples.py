"""Events that look real, for trying hooks with no model and no tool."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from hooks_core.dialects import dialect_named
from hooks_core.domain import tools
from hooks_core.domain.events import (
    AFTER_TOOL_EVENTS,
    POWERS,
    STOP_EVENTS,
    Agent,
    Chat,
    Event,
    EventName,
    ToolCall,
    ToolResult,
)
from hooks_core.domain.hook import Hook
from hooks_core.domain.matching import MatcherError, matches
from hooks_core.domain.parts import Text
from hooks_core.records import kinds
from hooks_core.records.transcript import Transcript
from hooks_core.support.text import Json
from hooks_core.workbench.events.vocabulary import BUILT_IN_TOOLS

SAMPLE_COMMAND = "echo hello"
SAMPLE_MCP_TOOL = "server__tool"
_CALL_ID = "call_sample"
_PROMPT = "Say hello."
_REPLY = "Hello."
_CHAT = Chat(
    session_id="sample",
    turn_id="sample",
    model="sample",
    context_tokens=20_000,
    context_window=200_000,
    in_use=None,
)
_INPUTS: dict[str, Json] = {
    tools.SHELL: {"command": SAMPLE_COMMAND},
    tools.READ: {"file_path": "example.txt"},
    tools.WRITE: {"file_path": "example.txt", "content": "hello\n"},
    tools.EDIT: {"file_path": "example.txt", "old_string": "hello", "new_string": "goodbye"},
    tools.GLOB: {"pattern": "*.txt"},
    tools.GREP: {"pattern": "hello"},
    tools.WEB_FETCH: {"url": "https://example.com/", "prompt": ""},
    tools.SKILL: {"skill": "example"},
    tools.SUBAGENT: {"prompt": _PROMPT},
}
_MESSAGES = {
    EventName.NOTIFICATION: "Matcha is waiting for you.",
    EventName.STOP_FAILURE: "The model's server refused the request.",
}
_SUBJECTS = {"command_name": "example", "to_model": "other-model", "file_path": "example.txt"}
_TASK = {"task_id": "1", "task_subject": "Say hello", "task_description": "Greet the user."}
_SWITCH = {"from_model": _CHAT.model, "requested_model": _SUBJECTS["to_model"], "source": "command"}
_REQUEST = {
    "kind": "sampling",
    "request_id": "sample",
    "attempt_number": 1,
    "messages": [{"role": "user", "content": _PROMPT}],
}
_USAGE = {"input_tokens": 20, "output_tokens": 2, "total_tokens": 22}
_DETAILS: dict[EventName, Json] = {
    EventName.INSTRUCTIONS_LOADED: {"file_path": "AGENTS.md", "memory_type": "Project"},
    EventName.USER_PROMPT_EXPANSION: {
        "expansion_type": "slash_command",
        "command_args": "",
        "command_source": "userSettings",
    },
    EventName.PRE_SKILL_SHELL_COMMAND: {
        "command_name": _SUBJECTS["command_name"],
        "command_source": "userSettings",
        "invoked_by": "user",
    },
    EventName.TASK_CREATED: _TASK,
    EventName.TASK_COMPLETED: _TASK,
    EventName.MESSAGE_DISPLAY: {"message_id": "sample", "index": 0, "final": True},
    EventName.PRE_MODEL_REQUEST: _REQUEST,
    EventName.POST_MODEL_REQUEST: _REQUEST
    | {"status": "completed", "error": None, "token_usage": _USAGE, "reasoning": "A greeting will do."},
    EventName.PRE_MODEL_SWITCH: _SWITCH,
    EventName.POST_MODEL_SWITCH: _SWITCH,
    EventName.CONFIG_CHANGE: {"file_path": ".claude/settings.json"},
    EventName.FILE_CHANGED: {"event": "change"},
}


def sample_call(name: str) -> ToolCall:
    return tools.call_named(name, _INPUTS.get(name, {}), _CALL_ID)


def sample_event(name: EventName, call: ToolCall | None = None, output: str | None = None) -> Event:
    """`output` is what the tool printed or read, for an event after it."""
    powers = POWERS[name]
    event = Event(
        name,
        tool=call,
        prompt="" if name is EventName.PRE_COMPACT else _PROMPT,
        message=_MESSAGES.get(name, _REPLY),
        subject=next(iter(powers.values), _SUBJECTS.get(powers.subject, "")),
        details=_DETAILS.get(name, {}),
        chat=_CHAT,
        agent=Agent(name="general-purpose", id="sample") if powers.subject == "agent" else Agent(),
    )
    if name is EventName.POST_TOOL_BATCH:
        shell = sample_call(tools.SHELL)
        return replace(event, batch=((shell, _success(shell, "hello\n")),))
    if call is None or name not in AFTER_TOOL_EVENTS:
        return event
    if name is EventName.POST_TOOL_USE_FAILURE:
        return replace(event, result=_failure(call, output))
    target = tools.target_path(call) if call.name in (tools.WRITE, tools.EDIT) else None
    result = _success(call, "hello\n" if output is None else output)
    return replace(event, result=result, changed_files=(target,) if target else ())


def _failure(call: ToolCall, error: str | None) -> ToolResult:
    code = 1 if call.name == tools.SHELL else None
    text = error or ("Exit code 1\nIt failed." if code else "It failed.")
    return ToolResult(text=text, failed=True, exit_code=code, stderr=error or "It failed.\n")


def _success(call: ToolCall, output: str) -> ToolResult:
    return ToolResult(
        text=output,
        stdout=output,
        exit_code=0 if call.name == tools.SHELL else None,
        before=str(call.input.get("old_string")) if call.name == tools.EDIT else None,
        content=str(call.input.get("content", call.input.get("new_string", output))),
        total_lines=len(output.splitlines()),
    )


def possible_events(hook: Hook) -> list[Event]:
    """One event for each tool, source or trigger that the hook could be fired for."""
    events = []
    for name in hook.triggers:
        powers = POWERS[name]
        if name is EventName.PRE_SKILL_SHELL_COMMAND:
            events.append(sample_event(name, sample_call(tools.SHELL)))
        elif powers.subject == "tool":
            events += [sample_event(name, sample_call(tool)) for tool in (*BUILT_IN_TOOLS, SAMPLE_MCP_TOOL)]
        else:
            # Where any command, model or file may be the subject, the matcher's own names are the likeliest.
            named = re.findall(r"[\w./:-]+", hook.matcher.replace("\\", "")) if powers.subject_key else []
            sample = sample_event(name)
            events += [replace(sample, subject=value) for value in powers.values or [sample.subject, *named]]
    return [event for event in events if dialect_named(hook.dialect).applies(hook, event)]


def selects(hook: Hook, event: Event) -> bool:
    """Whether the hook's matcher, leaving its other filters aside, lets the event through."""
    subjects = dialect_named(hook.dialect).subjects(hook, event)
    with suppress(MatcherError):
        return subjects is None or matches(hook.matcher, hook.match_style, subjects)
    return False


@contextmanager
def with_transcript(event: Event) -> Iterator[Event]:
    """The event with a real transcript of a short chat that leads up to it."""
    records: list[kinds.Record] = [kinds.UserRecord((Text(event.prompt or _PROMPT),))]
    if event.tool:
        records.append(kinds.ReplyRecord((), (event.tool,)))
    elif event.name not in (EventName.SESSION_START, EventName.USER_PROMPT_SUBMIT):
        records.append(kinds.ReplyRecord((Text(event.message if event.name in STOP_EVENTS else _REPLY),)))
    if event.tool and event.result:
        records.append(kinds.ResultRecord(event.tool.id, (Text(event.result.text),), event.result.failed))
    with TemporaryDirectory(prefix="matcha-sample-", ignore_cleanup_errors=True) as folder:
        transcript = Transcript.create(Path(folder, "sample.jsonl"), event.chat.session_id)
        for record in records:
            transcript.append(record)
        transcript.close()
        yield replace(
            event,
            chat=replace(event.chat, transcript_path=transcript.path, message_count=len(records)),
            agent=replace(event.agent, transcript_path=transcript.path) if event.agent.id else event.agent,
        )
