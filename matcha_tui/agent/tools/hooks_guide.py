"""What the model is told about hooks. Every request carries it, so it is kept short."""

from hooks_core.domain.events import EventName
from hooks_core.support.text import Json
from matcha_tui.agent.tools.specs import tool_spec

HOOKS_GUIDE = """\
# Hooks
Hooks run at events in this loop and can block, ask, rewrite or add context. When the user wants \
something to happen always or never, offer a hook. Manage hooks only with list_hooks, create_hook, \
change_hook and delete_hook, never by editing their files, and never to get past one that blocked you. \
Prove a new hook with test_hook, on a case that should fire and one that should not.
- Matcher: names split by | match exactly, anything else is a regex, empty matches all. It tests the tool \
(Bash, Read, Write, Edit, Glob, Grep, Agent, mcp__server__tool) at PreToolUse, PermissionRequest, \
PostToolUse and PostToolUseFailure (a failed call or non-zero exit); startup|resume|clear|compact at \
SessionStart; the agent at SubagentStart and SubagentStop. UserPromptSubmit and Stop take none.
- Prefer types that need no script: block or ask (reason), narrowed by `if` such as Bash(git push *) or \
Edit(src/**); inject_context (message). Also http (url), prompt (prompt), notify (url, message).
- A command runs under bash -c in the project root and gets one line of JSON on stdin: hook_event_name, cwd, \
tool_name, tool_input (command; file_path, absolute), tool_response, prompt, last_message, stop_hook_active, \
commands (the argument list of each command in a shell line), changed_files (after a tool and at Stop). \
Do not count on jq. A relative program path is looked up beside the hook file; use $MATCHA_PROJECT_DIR \
for the project's scripts.
- Exit 0: no objection; stdout is context for you at SessionStart, UserPromptSubmit and SubagentStart. \
Exit 2: block, with stderr as the reason; at Stop that sends you back to work (`make test || exit 2`). \
Any other exit is a failure and blocks nothing, unless on_failure says so. Or print JSON: decision \
(block, ask), reason, updatedInput, updatedToolOutput, additionalContext, systemMessage, continue: false.
- Scope user holds in every project. Scope project is shared through the repository and runs once the \
user trusts it."""

_TEXT: Json = {"type": "string"}
_SWITCH: Json = {"type": "boolean"}
_WORDS: Json = {"type": "array", "items": _TEXT}
_PAIRS: Json = {"type": "object", "additionalProperties": _TEXT}
_EVENT: Json = _TEXT | {"enum": [event.value for event in EventName]}
_NOTES = {
    "args": "With these, command is a program and runs with no shell",
    "timeout": "Seconds, 1 to 3600",
    "status_message": "Short label for its row in the chat",
    "halt": "block: end the turn too",
    "agents": "Run only for these agents; main is the chat",
    "paths": "Run only when a changed file matches one of these globs",
    "watch_only": "Record, but decide nothing",
}
_FIELDS: Json = {
    "event": _EVENT,
    "matcher": _TEXT,
    "type": _TEXT | {"enum": ["command", "http", "prompt", "block", "ask", "inject_context", "notify"]},
    "timeout": {"type": "integer"},
    "on_failure": _TEXT | {"enum": ["continue", "ask", "block"]},
    **dict.fromkeys(("command", "status_message", "name", "description", "if"), _TEXT),
    **dict.fromkeys(("reason", "message", "prompt", "model", "url"), _TEXT),
    **dict.fromkeys(("args", "agents", "paths", "allowed_env_vars"), _WORDS),
    **dict.fromkeys(("env", "headers"), _PAIRS),
    **dict.fromkeys(("enabled", "async", "halt", "watch_only"), _SWITCH),
}


LIST_HOOKS = tool_spec(
    "list_hooks",
    "List the hooks with their ids, fields and states, and the problems in hook files. Secrets show as ***.",
    {"event": _TEXT | {"description": "Only this event's"}},
)
CREATE_HOOK = tool_spec(
    "create_hook",
    "Create a hook, of type command unless you say otherwise. The user approves it on a card.",
    {"scope": _TEXT | {"enum": ["user", "project"]}}
    | _FIELDS
    | {key: _FIELDS[key] | {"description": note} for key, note in _NOTES.items()},
    "scope",
    "event",
)
CHANGE_HOOK = tool_spec(
    "change_hook",
    "Change a listed hook, which gives it a new id. Give only the fields to change; an empty value or null "
    "removes one.",
    {"id": _TEXT} | _FIELDS | {"event": _TEXT},
    "id",
)
DELETE_HOOK = tool_spec("delete_hook", "Delete a listed hook.", {"id": _TEXT}, "id")
