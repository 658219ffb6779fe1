"""What the model is told about hooks: short specs in every request, and the guide when it works on one."""

from dataclasses import replace

from hooks_core.domain.events import EventName
from hooks_core.support.text import Json
from matcha_tui.agent.model.interface import ToolSpec
from matcha_tui.agent.tools.specs import TEXT, tool_spec

HOOKS_GUIDE = f"""\
# How to write a hook
Manage hooks only with these tools, never by editing their files, and never to get past one that blocked \
you.
- Events: {", ".join(EventName)}.
- matcher is the tool's name (Bash, Read, Write, Edit, Glob, Grep, Agent, mcp__server__tool; several \
with |), never a command or a path. At SessionStart it is startup|resume|clear|compact. UserPromptSubmit \
and Stop take none.
- Prefer a recipe, then a type that needs no code: block or ask (reason) with `if`, such as Bash(git \
push *), Edit(src/**) or Read(.env), which holds however the call is spelled; inject_context (message).
- type python: function "guard.py:check", and the file's text in script. def check(payload) returns \
None, or a dict with decision (block, ask), reason, updatedInput, updatedToolOutput, additionalContext \
or systemMessage.
- type command: runs under bash in the project root, with the payload as JSON on stdin. Exit 0: no \
objection. Exit 2: block, with stderr as the reason; at Stop that sends you back to work (`make test || \
exit 2`). Any other exit blocks nothing. It may print the same dict. With script, command names the new \
file, such as ./guard.sh.
- The payload: hook_event_name, cwd, tool_name, tool_input (command; file_path, absolute), \
tool_response, prompt, last_message, changed_files (after a tool and at Stop), and for a shell line \
command_tree: [{{words, wrappers, runs}}], where runs holds the commands inside bash -c. Never grep the \
line.
- Give examples, one that it should stop and one that it should not: {{"tool": "Bash", "input": \
{{"command": "git push"}}, "expect": "block"}}; expect is block, ask, allow or pass. They run before the \
hook is written, so test_hook is not needed. For an event with no tool, input sets payload fields.
- More fields: timeout, \
description, status_message, on_failure (continue, ask, block), enabled, watch_only, \
paths (globs of changed files), agents, halt (block), args, env, async. More types: http (url, headers, \
allowed_env_vars), prompt or agent (prompt, model), mcp_tool (server, tool, input), notify (url, message).
- Scope user holds in every project. Scope project is shared through the repository, and needs the \
user's trust."""

_EXAMPLE: Json = {
    "type": "object",
    "properties": {
        "tool": TEXT,
        "input": {"type": "object", "additionalProperties": True},
        "expect": TEXT | {"enum": ["block", "ask", "allow", "pass"]},
    },
}


def _noted(description: str) -> Json:
    return TEXT | {"description": description}


def _with_more_fields(spec: ToolSpec) -> ToolSpec:
    """The rarer fields are in the guide, and the editor names any that does not exist."""
    return replace(spec, parameters=spec.parameters | {"additionalProperties": True})


LIST_HOOKS = tool_spec(
    "list_hooks",
    "List the user's hooks. The first call also gives the guide to writing one, and ready-made recipes.",
    {"event": TEXT, "guide": {"type": "boolean"}},
)
CREATE_HOOK = _with_more_fields(
    tool_spec(
        "create_hook",
        "Add a hook, only when the user asks for one. To block a command: "
        '{"scope":"user","event":"PreToolUse","type":"block","if":"Bash(make deploy *)","reason":"No"}',
        {
            "scope": TEXT | {"enum": ["user", "project"]},
            "event": _noted(
                "PreToolUse (before a tool), PostToolUse, SessionStart, UserPromptSubmit, Stop..."
            ),
            "type": _noted("block, ask, inject_context, command or python"),
            "if": _noted("Which calls: Bash(git commit *), Edit(docs/**) or Read(*.key)"),
            "reason": _noted("For block and ask"),
            "message": _noted("For inject_context"),
            "command": _noted("For type command: a check, which blocks by exit 2"),
            "matcher": _noted("Tool names, such as Write|Edit"),
            **dict.fromkeys(("function", "script", "recipe", "name"), TEXT),
            "examples": {"type": "array", "items": _EXAMPLE},
        },
        "scope",
    )
)
CHANGE_HOOK = _with_more_fields(
    tool_spec(
        "change_hook",
        "Change a listed hook. Give only the fields to change; null removes one.",
        dict.fromkeys(("id", "matcher", "if", "reason", "message", "command", "script"), TEXT)
        | {"enabled": {"type": "boolean"}, "timeout": {"type": "integer"}},
        "id",
    )
)
DELETE_HOOK = tool_spec("delete_hook", "Delete a listed hook.", {"id": TEXT}, "id")
TEST_HOOK = tool_spec(
    "test_hook",
    "Run a listed hook on a made-up call or event. No tool runs.",
    {"id": TEXT, "tool": TEXT, "input": {"type": "object", "additionalProperties": True}},
    "id",
)
