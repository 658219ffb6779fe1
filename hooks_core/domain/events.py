"""The moments of an agent's loop, and what a hook may do at each."""

from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from hooks_core.domain.parts import Image
from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.text import Json


class EventName(StrEnum):
    SESSION_START = "SessionStart"
    USER_PROMPT_SUBMIT = "UserPromptSubmit"
    PRE_TOOL_USE = "PreToolUse"
    PERMISSION_REQUEST = "PermissionRequest"
    POST_TOOL_USE = "PostToolUse"
    POST_TOOL_USE_FAILURE = "PostToolUseFailure"
    STOP = "Stop"
    SUBAGENT_START = "SubagentStart"
    SUBAGENT_STOP = "SubagentStop"
    PRE_COMPACT = "PreCompact"
    POST_COMPACT = "PostCompact"
    NOTIFICATION = "Notification"
    INTERRUPT = "Interrupt"
    STOP_FAILURE = "StopFailure"
    SESSION_END = "SessionEnd"
    SETUP = "Setup"
    INSTRUCTIONS_LOADED = "InstructionsLoaded"
    USER_PROMPT_EXPANSION = "UserPromptExpansion"
    PRE_SKILL_SHELL_COMMAND = "PreSkillShellCommand"
    POST_TOOL_BATCH = "PostToolBatch"
    TASK_CREATED = "TaskCreated"
    TASK_COMPLETED = "TaskCompleted"
    MESSAGE_DISPLAY = "MessageDisplay"
    PRE_MODEL_REQUEST = "PreModelRequest"
    POST_MODEL_REQUEST = "PostModelRequest"
    PRE_MODEL_SWITCH = "PreModelSwitch"
    POST_MODEL_SWITCH = "PostModelSwitch"
    CONFIG_CHANGE = "ConfigChange"
    FILE_CHANGED = "FileChanged"

    @classmethod
    def parse(cls, spelling: str) -> "EventName | None":
        """The event that an own file means by `PreToolUse`, `preToolUse` or `pre_tool_use`."""
        return _SPELLINGS.get(spelling.strip().replace("_", "").lower())


_SPELLINGS = {name.value.lower(): name for name in EventName} | {
    "userprompt": EventName.USER_PROMPT_SUBMIT,
    "beforesubmitprompt": EventName.USER_PROMPT_SUBMIT,
}


@lazy_dataclass(frozen=True)
class Powers:
    """What hooks may do at one event."""

    subject: str = ""
    """What the matcher tests: `tool`, `agent`, or the payload key that holds `Event.subject`."""
    values: tuple[str, ...] = ()
    """Every subject that Matcha sends, where there is a fixed list."""
    block: bool = False
    ask: bool = False
    remind: bool = False
    stdout_reminds: bool = False
    rewrite: bool = False
    replace_output: bool = False

    @property
    def subject_key(self) -> str:
        """The payload key that holds `Event.subject`, if one does."""
        return "" if self.subject in ("tool", "agent") else self.subject


_API_ERRORS = (
    "rate_limit",
    "overloaded",
    "authentication_failed",
    "billing_error",
    "invalid_request",
    "model_not_found",
    "server_error",
    "max_output_tokens",
    "unknown",
)
_STARTS = ("startup", "resume", "clear", "compact")
_LOAD_REASONS = ("session_start", "include", "nested_traversal", "path_glob_match", "compact")
_CONFIG_SOURCES = ("user_settings", "project_settings", "local_settings", "policy_settings", "skills")

POWERS: dict[EventName, Powers] = {
    EventName.SESSION_START: Powers(
        "source", _STARTS, block=True, ask=True, remind=True, stdout_reminds=True
    ),
    EventName.USER_PROMPT_SUBMIT: Powers(block=True, ask=True, remind=True, stdout_reminds=True),
    EventName.PRE_TOOL_USE: Powers("tool", block=True, ask=True, remind=True, rewrite=True),
    EventName.PERMISSION_REQUEST: Powers("tool", block=True, remind=True, rewrite=True),
    EventName.POST_TOOL_USE: Powers("tool", block=True, remind=True, replace_output=True),
    EventName.POST_TOOL_USE_FAILURE: Powers("tool", block=True, remind=True, replace_output=True),
    EventName.STOP: Powers(block=True, remind=True),
    EventName.SUBAGENT_START: Powers("agent", block=True, ask=True, remind=True, stdout_reminds=True),
    EventName.SUBAGENT_STOP: Powers("agent", block=True, remind=True),
    EventName.PRE_COMPACT: Powers("trigger", ("manual", "auto"), block=True, remind=True),
    EventName.POST_COMPACT: Powers("trigger", ("manual", "auto"), remind=True),
    EventName.NOTIFICATION: Powers("notification_type", ("permission_prompt", "idle_prompt")),
    EventName.INTERRUPT: Powers(),
    EventName.STOP_FAILURE: Powers("error", _API_ERRORS),
    EventName.SESSION_END: Powers("reason", ("clear", "resume", "prompt_input_exit", "other")),
    EventName.SETUP: Powers("trigger", ("init", "maintenance"), remind=True),
    EventName.INSTRUCTIONS_LOADED: Powers("load_reason", _LOAD_REASONS),
    EventName.USER_PROMPT_EXPANSION: Powers("command_name", block=True, remind=True, stdout_reminds=True),
    EventName.PRE_SKILL_SHELL_COMMAND: Powers("tool", block=True, remind=True),
    EventName.POST_TOOL_BATCH: Powers(block=True, remind=True),
    EventName.TASK_CREATED: Powers(block=True, remind=True),
    EventName.TASK_COMPLETED: Powers(block=True, remind=True),
    EventName.MESSAGE_DISPLAY: Powers(),
    EventName.PRE_MODEL_REQUEST: Powers(block=True, remind=True),
    EventName.POST_MODEL_REQUEST: Powers(remind=True),
    EventName.PRE_MODEL_SWITCH: Powers("to_model", block=True, ask=True),
    EventName.POST_MODEL_SWITCH: Powers("to_model", remind=True, stdout_reminds=True),
    EventName.CONFIG_CHANGE: Powers("source", _CONFIG_SOURCES, block=True),
    EventName.FILE_CHANGED: Powers("file_path", remind=True),
}

STOP_EVENTS = frozenset({EventName.STOP, EventName.SUBAGENT_STOP})
REQUEST_EVENTS = frozenset({EventName.PRE_MODEL_REQUEST, EventName.POST_MODEL_REQUEST})
AFTER_TOOL_EVENTS = frozenset({EventName.POST_TOOL_USE, EventName.POST_TOOL_USE_FAILURE})


class PermissionMode(StrEnum):
    ASK = "ask"
    ACCEPT_EDITS = "accept-edits"
    SANDBOXED = "sandboxed"
    PLAN = "plan"
    READ_ONLY = "read-only"
    FULL_ACCESS = "full-access"

    @property
    def label(self) -> str:
        return self.value.replace("-", " ").capitalize()


@lazy_dataclass(frozen=True)
class McpTool:
    """Where an MCP tool comes from."""

    server: str
    tool: str
    command: tuple[str, ...] = ()
    url: str = ""


@dataclass(frozen=True, slots=True)
class ToolCall:
    """A request to run a tool."""

    name: str
    """Matcha's name for the tool."""
    input: Json
    id: str = ""
    mcp: McpTool | None = None
    sandboxed: bool = False
    """A shell command that runs in the sandbox."""


@dataclass(frozen=True, slots=True, kw_only=True)
class ToolResult:
    """How a tool call ended."""

    text: str
    """What the model is given."""
    failed: bool = False
    duration_ms: int = 0
    exit_code: int | None = None
    """Set for a shell command that ran."""
    stdout: str = ""
    stderr: str = ""
    job: tuple[str, str] | None = None
    """The id and the output file of a command that goes on in the background."""
    timed_out: bool = False
    interrupted: bool = False
    denied: bool = False
    """The call never ran: a hook, the mode or the user refused it. Only Cursor's hooks hear of these."""
    before: str | None = None
    """A changed file's old text; None for a new file."""
    content: str = ""
    """A changed file's new text, or the lines that were read, without numbers."""
    total_lines: int = 0
    files: tuple[str, ...] = ()
    """The files that a search found."""
    raw: Json | None = None
    """An MCP tool's result object."""
    images: tuple[Image, ...] = ()
    next_input: Json | None = None
    """The call goes on with this input, if hooks, rules and the user let it: a redirect."""
    response: Json | None = None
    """What hooks get as `tool_response`, where that is not made from the fields above."""
    shown: str | None = None
    """What the call's row tells the user, where `text` is meant for the model. Empty for nothing."""
    amount: str = ""
    """A few words for the end of that row, such as "12 matches"."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Chat:
    """The conversation in which an event happens."""

    session_id: str = ""
    transcript_path: Path | None = None
    turn_id: str = ""
    model: str = ""
    permission_mode: PermissionMode = PermissionMode.ASK
    context_tokens: int = 0
    context_window: int = 0
    message_count: int = 0
    host: str = ""
    """The connected agent whose chat it is, such as `claude`; empty for Matcha."""
    folder: Path | None = None
    """Where that agent is working now, which may not be where it started."""
    in_use: frozenset[str] | None = frozenset()
    """The skills and agent files whose hooks run now, such as `skill deploy`. None, for a test, is all."""

    @property
    def context_percent(self) -> float:
        return 100 * self.context_tokens / self.context_window if self.context_window else 0


@dataclass(frozen=True, slots=True, kw_only=True)
class Agent:
    """Who is at work: the chat itself, or one run of a sub-agent."""

    name: str = "main"
    id: str = ""
    """Empty for the chat itself."""
    call_id: str = ""
    """The `spawn_subagent` call that started it."""
    description: str = ""
    transcript_path: Path | None = None

    def is_among(self, names: list[str]) -> bool:
        """The chat is `main` even when it runs as a named agent."""
        return self.name in names or (not self.id and "main" in names)


@dataclass(frozen=True, slots=True)
class Event:
    """One moment of an agent's loop, with all that a hook may know of it."""

    name: EventName
    tool: ToolCall | None = field(default=None, kw_only=True)
    result: ToolResult | None = field(default=None, kw_only=True)
    prompt: str = field(default="", kw_only=True)
    """The turn's message, a sub-agent's task, or the instructions of a compaction."""
    message: str = field(default="", kw_only=True)
    """The last reply at a stop; a notification's text; an API error's details; a compaction's summary."""
    subject: str = field(default="", kw_only=True)
    """The source, trigger, type, error or reason, for an event that has one (see `Powers.values`)."""
    details: Json = field(default_factory=dict, kw_only=True, hash=False)
    """Further fields of the payload, under Claude Code's names, such as a task's `task_id`."""
    batch: tuple[tuple[ToolCall, ToolResult], ...] = field(default=(), kw_only=True)
    """At PostToolBatch: every call of one reply, with its result."""
    attachments: tuple[Path, ...] = field(default=(), kw_only=True)
    changed_files: tuple[Path, ...] = field(default=(), kw_only=True)
    """What a tool call changed. At a stop the engine adds the whole turn's."""
    continuations: int = field(default=0, kw_only=True)
    """How often stop hooks have continued this turn. The engine fills it in."""
    chat: Chat = field(default=Chat(), kw_only=True)
    agent: Agent = field(default=Agent(), kw_only=True)

    def __post_init__(self) -> None:
        if not isinstance(self.name, EventName):
            object.__setattr__(self, "name", EventName.parse(self.name) or EventName(self.name))

    @property
    def powers(self) -> Powers:
        return POWERS[self.name]
