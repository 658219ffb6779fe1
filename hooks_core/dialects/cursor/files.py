"""Cursor's `hooks.json`."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

from hooks_core.dialects.base import Dialect, UnsupportedError
from hooks_core.dialects.common.settings import extra_field
from hooks_core.dialects.common.views import argument
from hooks_core.dialects.cursor import payload as cursor_payload
from hooks_core.dialects.cursor.answer import FOLLOW_UP_EVENTS, GATES, read_answer
from hooks_core.domain.events import STOP_EVENTS, Event, EventName
from hooks_core.domain.hook import Hook
from hooks_core.domain.matching import MatchStyle
from hooks_core.domain.tools import EDIT, READ, SHELL, WRITE
from hooks_core.domain.verdict import Answer
from hooks_core.support.places import Places
from hooks_core.support.text import Json

_FILE = Path(".cursor", "hooks.json")
_DEFAULT_LOOP_LIMIT = 5
_BEFORE = (EventName.PRE_TOOL_USE,)
_AFTER = (EventName.POST_TOOL_USE, EventName.POST_TOOL_USE_FAILURE)
_NO_MATCHER = ("sessionStart", "preCompact", "sessionEnd")
_FIXED_SUBJECTS = {
    "beforeSubmitPrompt": "UserPromptSubmit",
    "afterAgentResponse": "AgentResponse",
    "afterAgentThought": "AgentThought",
    "stop": "Stop",
}
_TOOLS = {
    "beforeShellExecution": (SHELL,),
    "afterShellExecution": (SHELL,),
    "beforeReadFile": (READ,),
    "afterFileEdit": (WRITE, EDIT),
}


class Cursor(Dialect):
    name = "cursor"
    title = "Cursor"
    events: ClassVar[Mapping[str, tuple[EventName, ...]]] = {
        "sessionStart": (EventName.SESSION_START,),
        "beforeSubmitPrompt": (EventName.USER_PROMPT_SUBMIT,),
        "preToolUse": _BEFORE,
        "beforeShellExecution": _BEFORE,
        "beforeMCPExecution": _BEFORE,
        "beforeReadFile": _BEFORE,
        "postToolUse": (EventName.POST_TOOL_USE,),
        "postToolUseFailure": (EventName.POST_TOOL_USE_FAILURE,),
        "afterShellExecution": _AFTER,
        "afterMCPExecution": _AFTER,
        "afterFileEdit": (EventName.POST_TOOL_USE,),
        "afterAgentResponse": (EventName.STOP,),
        "stop": (EventName.STOP, EventName.INTERRUPT, EventName.STOP_FAILURE),
        "subagentStart": (EventName.SUBAGENT_START,),
        "subagentStop": (EventName.SUBAGENT_STOP,),
        "preCompact": (EventName.PRE_COMPACT,),
        "sessionEnd": (EventName.SESSION_END,),
        "afterAgentThought": (EventName.POST_MODEL_REQUEST,),
        "beforeTabFileRead": (),
        "afterTabFileEdit": (),
        "workspaceOpen": (),
    }
    types = frozenset({"command", "prompt"})
    keys = frozenset({"command", "prompt", "model", "timeout", "description"})
    system_names = ("cursor", "Cursor")
    managed = ("hooks.json",)
    encode = staticmethod(cursor_payload.payload)
    decode = staticmethod(read_answer)

    def user_files(self, places: Places) -> list[Path]:
        return [places.home / _FILE]

    def project_files(self, folder: Path) -> list[Path]:
        return [folder / _FILE]

    def match_style(self, native_event: str) -> MatchStyle:
        return MatchStyle.REGEX

    def check_matcher(self, hook: Hook) -> None:
        if hook.native_event not in _NO_MATCHER:
            super().check_matcher(hook)

    def default_timeout(self, hook: Hook, configured: float) -> float:
        return 60

    def refine(self, hook: Hook) -> Hook:
        if hook.type == "prompt" and hook.native_event not in (*GATES, *FOLLOW_UP_EVENTS):
            raise UnsupportedError(f"A prompt hook has nothing to decide at {hook.native_event}.")
        if extra_field(hook, "failClosed", bool) and hook.native_event in GATES:
            return replace(hook, on_failure="block")
        if hook.native_event not in FOLLOW_UP_EVENTS:
            return replace(hook, goes_first=hook.native_event == "afterAgentResponse")
        limit = extra_field(hook, "loop_limit", int) if "loop_limit" in hook.action else _DEFAULT_LOOP_LIMIT
        return replace(hook, loop_limit=limit)

    def applies(self, hook: Hook, event: Event) -> bool:
        native, call, result = hook.native_event, event.tool, event.result
        if native == "sessionStart":
            return event.subject != "compact"
        if native == "afterAgentThought":
            return bool(event.details.get("reasoning"))
        if result and result.denied:
            return native == "postToolUseFailure"
        if call and "MCP" in native:
            return call.mcp is not None
        return not (call and native in _TOOLS) or call.name in _TOOLS[native]

    def subjects(self, hook: Hook, event: Event) -> tuple[str, ...] | None:
        native = hook.native_event
        if native in _NO_MATCHER:
            return None
        if native in _FIXED_SUBJECTS:
            return (_FIXED_SUBJECTS[native],)
        if not event.tool:
            return (cursor_payload.subagent_type(event),)
        return (
            argument(event.tool, "command") if "Shell" in native else cursor_payload.tool_name(event.tool),
        )

    def working_folder(self, hook: Hook, places: Places) -> Path:
        return hook.origin.plugin or (hook.source.parent if hook.scope == "user" else hook.origin.folder)

    def variables(self, hook: Hook, places: Places) -> dict[str, str]:
        return {"CURSOR_PROJECT_DIR": str(hook.origin.folder), "CURSOR_VERSION": cursor_payload.VERSION}

    def session_variables(self, event: Event) -> dict[str, str]:
        path = event.chat.transcript_path
        return {"CURSOR_TRANSCRIPT_PATH": str(path)} if path else {}

    def judge(self, hook: Hook, event: Event, reply: Json) -> Answer:
        decides = hook.native_event in GATES or event.name in STOP_EVENTS
        return super().judge(hook, event, reply) if decides else Answer()


DIALECT = Cursor()
