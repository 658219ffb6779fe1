"""What Matcha sends its own hooks: Claude Code's payload, and more."""

from hooks_core.dialects.claude.payload import claude_payload, tool_response
from hooks_core.domain import tools
from hooks_core.domain.events import AFTER_TOOL_EVENTS, STOP_EVENTS, Event
from hooks_core.domain.hook import Hook
from hooks_core.shell import parse_as_written, parse_commands
from hooks_core.support.places import Places
from hooks_core.support.text import Json


def matcha_payload(hook: Hook, event: Event, places: Places) -> Json:
    chat, call, result = event.chat, event.tool, event.result
    tokens, window, percent = chat.context_tokens, chat.context_window, round(chat.context_percent, 1)
    payload = claude_payload(event, places) | {
        "hookEventName": event.name.value,
        "sessionId": chat.session_id,
        "workspaceRoot": str(places.root),
        "context_usage": {"tokens": tokens, "window": window, "percent": percent},
    }
    if chat.host:
        payload |= {"host": chat.host, "cwd": str(chat.folder or places.launch)}
    if call:
        payload |= {"toolName": call.name, "toolInput": payload["tool_input"]}
        if call.name == tools.SHELL:
            from hooks_core.shell.programs.wrappers import command_tree

            payload["sandboxed"] = call.sandboxed
            command = call.input.get("command")
            payload["commands"] = commands = parse_commands(command) if isinstance(command, str) else None
            payload["command_tree"] = commands and [command_tree(words) for words in commands]
            line = parse_as_written(command if isinstance(command, str) else "")
            payload["redirected"] = {"reads": list(line.inputs), "writes": list(line.outputs)}
    if call and result:
        response = payload["tool_response"] if "tool_response" in payload else tool_response(call, result)
        payload |= {"toolResult": response, "exit_code": result.exit_code}
    if event.name in STOP_EVENTS:
        payload["last_message"] = event.message
    if event.name in STOP_EVENTS or event.name in AFTER_TOOL_EVENTS:
        payload["changed_files"] = [str(path) for path in event.changed_files]
    return payload
