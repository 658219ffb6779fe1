"""Matcha's tools as hooks know them: their names and arguments."""

import os
from dataclasses import replace
from pathlib import Path

from hooks_core.domain.events import McpTool, ToolCall
from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.text import Json, is_path

SHELL = "run_terminal_command"
STOP_JOB = "stop_job"
READ = "read_file"
WRITE = "write_file"
EDIT = "edit_file"
GLOB = "glob"
GREP = "grep"
WEB_FETCH = "web_fetch"
SUBAGENT = "spawn_subagent"
SKILL = "use_skill"
CLAUDE_OUTSIDE = "dangerouslyDisableSandbox"
CREATE_TASK = "create_task"
UPDATE_TASK = "update_task"
LIST_TASKS = "list_tasks"
ASK_USER = "ask_user"
EXIT_PLAN = "exit_plan_mode"
HOOK_WRITING_TOOLS = ("create_hook", "change_hook", "delete_hook")
HOOK_TOOLS = ("list_hooks", *HOOK_WRITING_TOOLS, "test_hook")


@lazy_dataclass(frozen=True)
class ToolShape:
    claude_names: tuple[str, ...]
    required: dict[str, type]
    optional: dict[str, type]
    path_argument: str = ""


TOOLS = {
    SHELL: ToolShape(
        ("Bash",),
        {"command": str},
        {"description": str, "timeout": int, "run_in_background": bool, "outside_sandbox": bool},
    ),
    STOP_JOB: ToolShape(("TaskStop", "KillShell"), {"task_id": str}, {}),
    READ: ToolShape(("Read",), {"file_path": str}, {"offset": int, "limit": int}, "file_path"),
    WRITE: ToolShape(("Write",), {"file_path": str, "content": str}, {}, "file_path"),
    EDIT: ToolShape(
        ("Edit",),
        {"file_path": str, "old_string": str, "new_string": str},
        {"replace_all": bool},
        "file_path",
    ),
    GLOB: ToolShape(("Glob",), {"pattern": str}, {"path": str}, "path"),
    GREP: ToolShape(
        ("Grep",),
        {"pattern": str},
        {"path": str, "glob": str, "-i": bool, "context": int, "output_mode": str},
        "path",
    ),
    WEB_FETCH: ToolShape(("WebFetch",), {"url": str}, {"prompt": str, "offset": int}),
    SKILL: ToolShape(("Skill",), {"skill": str}, {"args": str}),
    SUBAGENT: ToolShape(("Agent", "Task"), {"prompt": str}, {"description": str, "subagent_type": str}),
    CREATE_TASK: ToolShape(("TaskCreate",), {"subject": str}, {"description": str, "activeForm": str}),
    UPDATE_TASK: ToolShape(
        ("TaskUpdate",),
        {"taskId": str},
        {"status": str, "subject": str, "description": str, "activeForm": str},
    ),
    LIST_TASKS: ToolShape(("TaskList",), {}, {}),
    ASK_USER: ToolShape(("AskUserQuestion",), {"questions": list}, {"answers": dict}),
    EXIT_PLAN: ToolShape(("ExitPlanMode",), {"plan": str}, {}),
}
BY_CLAUDE_NAME = {claude: name for name, shape in TOOLS.items() for claude in shape.claude_names}
_KINDS = {str: "text", int: "a whole number", bool: "true or false", list: "a list", dict: "an object"}


def claude_names(call: ToolCall) -> tuple[str, ...]:
    """Claude Code's name for the tool, then its aliases."""
    if call.mcp:
        return (f"mcp__{call.mcp.server}__{call.mcp.tool}",)
    return TOOLS[call.name].claude_names if call.name in TOOLS else (call.name,)


def call_named(name: str, input: Json, id: str = "") -> ToolCall:
    """A call from either Matcha's or Claude Code's name for its tool."""
    server, separator, tool = name.removeprefix("mcp__").partition("__")
    if server and separator and tool:
        return ToolCall(f"{server}__{tool}", input, id, McpTool(server, tool))
    return ToolCall(BY_CLAUDE_NAME.get(name, name), input, id)


def leaves_sandbox(call: ToolCall) -> bool:
    """A Claude Code hook that rewrites the input says it in its own word."""
    return call.name == SHELL and bool(call.input.get(CLAUDE_OUTSIDE, call.input.get("outside_sandbox")))


def target_path(call: ToolCall) -> Path | None:
    """The file or folder that a built-in tool is aimed at."""
    value = call.input.get(TOOLS[call.name].path_argument) if call.name in TOOLS else None
    return Path(value) if isinstance(value, str) and is_path(value) else None


def with_absolute_path(call: ToolCall, folder: Path) -> ToolCall:
    """The call with its path spelled one way, so that `a/../.env` cannot slip past a guard."""
    if (path := target_path(call)) is None:
        return call
    key = TOOLS[call.name].path_argument
    absolute = os.path.normpath(folder / os.path.expanduser(path))
    return call if absolute == call.input[key] else replace(call, input=call.input | {key: absolute})


def input_error(call: ToolCall) -> str:
    """Why the input does not fit a built-in tool's arguments; empty if it does."""
    if (shape := TOOLS.get(call.name)) is None:
        return ""
    for key, kind in (shape.required | shape.optional).items():
        value = call.input.get(key)
        if value is None and key in shape.required:
            return f"{key} is missing"
        if value is not None and type(value) is not kind:
            return f"{key} must be {_KINDS[kind]}"
    if call.input.get(shape.path_argument) and target_path(call) is None:
        return f"{shape.path_argument} holds a character that no path can"
    return ""


def implied_input(call: ToolCall) -> Json:
    """What Claude Code's payload spells out beyond the call's own input."""
    if call.name == EDIT:
        return {"replace_all": False}
    if call.name == WEB_FETCH:
        return {"prompt": ""}
    return {CLAUDE_OUTSIDE: True} if leaves_sandbox(call) else {}


def same_input(one: ToolCall, other: ToolCall) -> bool:
    """Payloads spell out `replace_all`, so a hook that echoes its input has not rewritten it."""
    default = implied_input(one)
    return default | one.input == default | other.input
