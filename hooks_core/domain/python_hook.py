"""What a Python hook's function is given, and what it may return."""

from typing import Any, Literal, Required, TypedDict


class HookPayload(TypedDict, total=False):
    """The JSON that a command gets on stdin. Which keys it has depends on the event."""

    hook_event_name: Required[str]
    session_id: Required[str]
    transcript_path: Required[str]
    cwd: Required[str]
    workspaceRoot: Required[str]
    permission_mode: Required[str]
    context_usage: Required[dict[str, float]]
    host: str
    """In another agent, its name: claude, codex, cursor or gemini."""
    model: str
    agent_id: str
    agent_type: str

    tool_name: str
    """Claude Code's name for the tool; `toolName` is Matcha's."""
    toolName: str
    tool_input: dict[str, Any]
    tool_use_id: str
    commands: list[list[str]] | None
    command_tree: list[dict[str, Any]] | None
    redirected: dict[str, list[str]]
    """The files that a shell line's redirections open, under `reads` and `writes`."""
    sandboxed: bool
    tool_response: Any
    toolResult: Any
    error: str
    exit_code: int | None
    duration_ms: int
    changed_files: list[str]

    prompt: str
    last_message: str
    stop_hook_active: bool
    source: str
    trigger: str
    reason: str
    notification_type: str
    message: str


# `continue` is a keyword, so this one cannot be a class.
HookAnswer = TypedDict(
    "HookAnswer",
    {
        "decision": Literal["block", "deny", "ask", "allow"],
        "reason": str,
        "permissionDecision": Literal["deny", "ask", "allow"],
        "permissionDecisionReason": str,
        "updatedInput": dict[str, Any],
        "updatedToolOutput": Any,
        "additionalContext": str,
        "systemMessage": str,
        "continue": bool,
        "stopReason": str,
        "hookSpecificOutput": dict[str, Any],
    },
    total=False,
)
