"""Codex's hook files: `hooks.json`, and `[hooks]` in `config.toml`."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

from hooks_core.dialects.base import Dialect, Switch
from hooks_core.dialects.claude.payload import claude_subjects
from hooks_core.dialects.codex import payload as codex_payload
from hooks_core.dialects.codex import rules
from hooks_core.dialects.codex.answer import BLOCKABLE, read_answer
from hooks_core.dialects.common.nested import Report
from hooks_core.dialects.common.settings import moved_folder
from hooks_core.domain.events import POWERS, Event, EventName
from hooks_core.domain.hook import Entry, Hook, Origin, Scope
from hooks_core.domain.matching import MatchStyle
from hooks_core.support.documents import object_at
from hooks_core.support.places import Places
from hooks_core.support.text import Json

_FILES = ("hooks.json", "config.toml")
_BRIEF = ("SessionEnd", "Interrupt")
_BRIEF_DEFAULT, _BRIEF_LIMIT = 1, 3
_DEFAULT_TIMEOUT = 600


class Codex(Dialect):
    name = "codex"
    title = "Codex"
    events: ClassVar[Mapping[str, tuple[EventName, ...]]] = {
        "SessionStart": (EventName.SESSION_START,),
        "UserPromptSubmit": (EventName.USER_PROMPT_SUBMIT,),
        "PreToolUse": (EventName.PRE_TOOL_USE,),
        "PermissionRequest": (EventName.PERMISSION_REQUEST,),
        "PostToolUse": (EventName.POST_TOOL_USE, EventName.POST_TOOL_USE_FAILURE),
        "Stop": (EventName.STOP,),
        "SubagentStart": (EventName.SUBAGENT_START,),
        "SubagentStop": (EventName.SUBAGENT_STOP,),
        "PreCompact": (EventName.PRE_COMPACT,),
        "PostCompact": (EventName.POST_COMPACT,),
        "Interrupt": (EventName.INTERRUPT,),
        "SessionEnd": (EventName.SESSION_END,),
        "PreModelRequest": (EventName.PRE_MODEL_REQUEST,),
        "PostModelRequest": (EventName.POST_MODEL_REQUEST,),
    }
    not_events = ("state", "managed_dir", "windows_managed_dir")
    system_names = ("codex", "")
    rule_files = "rules/*.rules"
    managed = ("requirements.toml", "managed_config.toml", *_FILES, rule_files)
    types = frozenset({"command", "mcp_tool"})
    keys = frozenset({"command", "timeout", "statusMessage", "async", "onFailure", "server", "tool", "input"})
    encode = staticmethod(codex_payload.payload)
    decode = staticmethod(read_answer)

    def user_files(self, places: Places) -> list[Path]:
        return [moved_folder("CODEX_HOME", places.home / ".codex") / name for name in _FILES]

    def project_files(self, folder: Path) -> list[Path]:
        return [folder / ".codex" / name for name in _FILES]

    def parse(self, data: bytes, origin: Origin, on_repeat: Callable[[str], None]) -> Json:
        if origin.path.suffix == ".rules":
            return rules.parse_rules(data)
        return super().parse(data, origin, on_repeat)

    def entries(self, document: Json, report: Report) -> Iterator[Entry]:
        def with_toml_hint(place: str, message: str) -> None:
            table = re.sub(r"\[\d+\]", "", place)
            report(place, f"{message} In TOML, write [[{table}]]." if message.endswith("[ ].") else message)

        yield from super().entries(document, with_toml_hint)
        yield from rules.rule_entries(document, report)

    def build(self, entry: Entry, origin: Origin, default_timeout: float) -> Hook:
        if isinstance(entry, rules.RuleEntry):
            return rules.rule_hook(entry, origin)
        return super().build(entry, origin, default_timeout)

    def switch(self, document: Json) -> Switch:
        features, states = object_at(document, "features"), object_at(document, "hooks", "state")
        enabled = features.get("hooks", features.get("codex_hooks"))
        off = not enabled if isinstance(enabled, bool) else None
        keys = frozenset(key for key in states if object_at(states, key).get("enabled") is False)
        only = "allow_managed_hooks_only" if document.get("allow_managed_hooks_only") is True else ""
        return Switch(off, keys, "[features] hooks" if off else "[hooks.state]", only)

    def match_style(self, native_event: str) -> MatchStyle:
        return MatchStyle.BARS_OR_REGEX

    def check_matcher(self, hook: Hook) -> None:
        if POWERS[hook.triggers[0]].subject:
            super().check_matcher(hook)

    def default_timeout(self, hook: Hook, configured: float) -> float:
        return _BRIEF_DEFAULT if hook.native_event in _BRIEF else _DEFAULT_TIMEOUT

    def honoured_fields(self, handler: Json) -> Json:
        # Codex raises a timeout of 0 to its least, where other tools drop the hook.
        return super().honoured_fields(handler) | ({"timeout": 1} if handler.get("timeout") == 0 else {})

    def refine(self, hook: Hook) -> Hook:
        timeout = max(hook.timeout, 1)
        return replace(
            hook,
            timeout=min(timeout, _BRIEF_LIMIT) if hook.native_event in _BRIEF else timeout,
            is_async=hook.is_async and hook.native_event != "SessionEnd",
            on_failure=hook.on_failure if hook.triggers[0] in BLOCKABLE else "continue",
            switch_keys=(_state_key(hook),),
        )

    def applies(self, hook: Hook, event: Event) -> bool:
        if (result := event.result) and result.failed:
            # Codex has no failure event: only a command or an MCP tool that ran gets as far as PostToolUse.
            return result.exit_code is not None or result.raw is not None
        return super().applies(hook, event)

    def subjects(self, hook: Hook, event: Event) -> tuple[str, ...] | None:
        if event.tool:
            return codex_payload.tool_names(event.tool)
        return ("other",) if event.name is EventName.SESSION_END else claude_subjects(event)


def config_files(places: Places) -> Iterator[tuple[Path, Scope, Path]]:
    """The user's `config.toml` and each of the project's, with the folder that it belongs to."""
    yield DIALECT.user_files(places)[-1], "user", places.root
    for folder in places.project_folders:
        yield DIALECT.project_files(folder)[-1], "project", folder


def _state_key(hook: Hook) -> str:
    """The hook's name under `[hooks.state]`, such as `/home/me/.codex/hooks.json:pre_tool_use:0:1`."""
    event = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", hook.native_event).lower()
    indexes = [str(step) for step in hook.entry.pointer if isinstance(step, int)]
    file, origin = str(hook.source), hook.origin
    if origin.plugin and hook.source.is_relative_to(origin.plugin):
        file = f"{origin.plugin_key.rpartition(':')[2]}:{hook.source.relative_to(origin.plugin)}"
    return ":".join([file, event, *indexes])


DIALECT = Codex()
