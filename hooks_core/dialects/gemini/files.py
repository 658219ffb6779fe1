"""Gemini CLI's hooks, in its `settings.json`."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

from hooks_core.dialects.base import Dialect, Switch
from hooks_core.dialects.common.nested import Report
from hooks_core.dialects.common.settings import moved_folder
from hooks_core.dialects.gemini import payload as gemini_payload
from hooks_core.dialects.gemini.answer import read_answer
from hooks_core.dialects.gemini.variables import expanded, with_quoted_variables_opened
from hooks_core.domain import matching
from hooks_core.domain.events import Event, EventName
from hooks_core.domain.hook import Entry, Hook
from hooks_core.domain.matching import MatcherError, MatchStyle
from hooks_core.support.documents import object_at
from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.places import Places
from hooks_core.support.text import Json

_SETTINGS = Path(".gemini", "settings.json")
_TOOL_EVENTS = ("BeforeTool", "AfterTool")
_LIFECYCLE_EVENTS = ("SessionStart", "SessionEnd", "PreCompress")


@lazy_dataclass(frozen=True)
class SequentialEntry(Entry):
    """A handler in a group that has `"sequential": true`."""


class Gemini(Dialect):
    name = "gemini"
    title = "Gemini CLI"
    events: ClassVar[Mapping[str, tuple[EventName, ...]]] = {
        "SessionStart": (EventName.SESSION_START,),
        "BeforeAgent": (EventName.USER_PROMPT_SUBMIT,),
        "BeforeTool": (EventName.PRE_TOOL_USE,),
        "AfterTool": (EventName.POST_TOOL_USE, EventName.POST_TOOL_USE_FAILURE),
        "AfterAgent": (EventName.STOP,),
        "Notification": (EventName.NOTIFICATION,),
        "PreCompress": (EventName.PRE_COMPACT,),
        "SessionEnd": (EventName.SESSION_END,),
        "BeforeModel": (EventName.PRE_MODEL_REQUEST,),
        "AfterModel": (EventName.POST_MODEL_REQUEST,),
        "BeforeToolSelection": (),
    }
    not_events = ("enabled", "disabled", "notifications")
    keys = frozenset({"command", "name", "description", "timeout", "env"})
    timeouts_per_second = 1000
    system_names = ("gemini-cli", "GeminiCli")
    managed = ("settings.json",)
    encode = staticmethod(gemini_payload.payload)
    decode = staticmethod(read_answer)

    def user_files(self, places: Places) -> list[Path]:
        return [moved_folder("GEMINI_CLI_HOME", places.home) / _SETTINGS]

    def project_files(self, folder: Path) -> list[Path]:
        return [folder / _SETTINGS]

    def entries(self, document: Json, report: Report) -> Iterator[Entry]:
        for entry in super().entries(document, report):
            group = object_at(document["hooks"][entry.event][entry.pointer[2]])
            kind = SequentialEntry if group.get("sequential") is True else Entry
            yield kind(entry.event, entry.matcher, entry.handler, entry.pointer)

    def switch(self, document: Json) -> Switch:
        config = object_at(document, "hooksConfig")
        enabled, disabled = config.get("enabled"), config.get("disabled")
        off = not enabled if isinstance(enabled, bool) else None
        keys = frozenset(map(str, disabled if isinstance(disabled, list) else ()))
        return Switch(off, keys, "hooksConfig.enabled" if off else "hooksConfig.disabled")

    def match_style(self, native_event: str) -> MatchStyle:
        return MatchStyle.REGEX if native_event in _TOOL_EVENTS else MatchStyle.EXACT

    def check_matcher(self, hook: Hook) -> None:
        """Any text will do: one that is no regex is compared literally."""

    def default_timeout(self, hook: Hook, configured: float) -> float:
        return 60

    def refine(self, hook: Hook) -> Hook:
        hook = replace(
            hook,
            command=with_quoted_variables_opened(hook.command.replace("${/}", "/")),
            matcher=expanded(hook.matcher),
            env={name: expanded(value, dict(hook.origin.variables)) for name, value in hook.env.items()},
            sequential=isinstance(hook.entry, SequentialEntry),
            switch_keys=(hook.name or hook.command,),
        )
        try:
            matching.validate(hook.matcher, hook.match_style)
        except MatcherError:
            return replace(hook, match_style=MatchStyle.EXACT)
        return hook

    def applies(self, hook: Hook, event: Event) -> bool:
        if event.name is EventName.NOTIFICATION:
            return event.subject == "permission_prompt"
        if event.name is EventName.POST_MODEL_REQUEST:
            return event.details.get("status") == "completed"
        if event.name is EventName.SESSION_START:
            return event.subject != "compact"
        return super().applies(hook, event)

    def subjects(self, hook: Hook, event: Event) -> tuple[str, ...] | None:
        if hook.native_event in _TOOL_EVENTS and event.tool:
            return gemini_payload.tool_names(event.tool)
        return (gemini_payload.subject(event),) if hook.native_event in _LIFECYCLE_EVENTS else None

    def variables(self, hook: Hook, places: Places) -> dict[str, str]:
        folder = str(hook.origin.folder)
        plans = str(places.chats / "plans")
        return {"GEMINI_PROJECT_DIR": folder, "GEMINI_CWD": folder, "GEMINI_PLANS_DIR": plans}

    def session_variables(self, event: Event) -> dict[str, str]:
        return {"GEMINI_SESSION_ID": event.chat.session_id}


DIALECT = Gemini()
