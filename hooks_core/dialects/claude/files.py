"""Claude Code's hooks: in its settings files, and in plugins."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

from hooks_core.dialects.base import Dialect, Switch, UnsupportedError
from hooks_core.dialects.claude import permissions as claude_permissions
from hooks_core.dialects.claude.answer import BLOCKABLE, read_answer
from hooks_core.dialects.claude.payload import claude_payload, claude_subjects
from hooks_core.dialects.common.nested import Report
from hooks_core.dialects.common.settings import extra_field, moved_folder, read_settings, variables_in
from hooks_core.domain.events import POWERS, REQUEST_EVENTS, STOP_EVENTS, Event, EventName
from hooks_core.domain.hook import Entry, Hook, Origin, State
from hooks_core.domain.matching import MatchStyle
from hooks_core.domain.verdict import Answer
from hooks_core.support.errors import InvalidHookError
from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.lazy_pattern import lazy_pattern
from hooks_core.support.places import Places
from hooks_core.support.text import Json

_NO_COUNTERPART = (
    "CwdChanged",
    "DirectoryAdded",
    "Elicitation",
    "ElicitationResult",
    "PermissionDenied",
    "TeammateIdle",
    "WorktreeCreate",
    "WorktreeRemove",
)
_DEFAULT_TIMEOUT = 600
_SHORTER_TIMEOUTS = {"UserPromptSubmit": 30, "MessageDisplay": 10, "SessionEnd": 1.5}
_JUDGE_TIMEOUTS = {"prompt": 30, "agent": 60}
_SESSION_END_LIMIT = 60
_FAIL_CLOSED = BLOCKABLE - STOP_EVENTS - {EventName.TASK_COMPLETED}
_JUDGED = BLOCKABLE - {EventName.PRE_COMPACT, EventName.CONFIG_CHANGE, EventName.PRE_MODEL_SWITCH}
# These hold the model's key and address, and set up Claude Code's own telemetry.
_NOT_FOR_HOOKS = ("ANTHROPIC_", "OTEL_")
OPTION_VARIABLE = "CLAUDE_PLUGIN_OPTION_"
_OPTION = lazy_pattern(r"\$\{user_config\.(\w+)\}")
_MODULES = "modules"


@lazy_dataclass(frozen=True, kw_only=True)
class _SettingsEntry(Entry):
    env: dict[str, str]
    """Its file's `env`."""


class Claude(Dialect):
    name = "claude"
    title = "Claude Code"
    events: ClassVar[Mapping[str, tuple[EventName, ...]]] = {
        **{name.value: (name,) for name in EventName if name not in REQUEST_EVENTS},
        **dict.fromkeys(_NO_COUNTERPART, ()),
    }
    types = frozenset({"command", "http", "prompt", "agent", "mcp_tool"})
    keys = frozenset(
        {"timeout", "statusMessage", "if", "onFailure"}
        | {"command", "args", "async"}
        | {"url", "headers", "allowedEnvVars"}
        | {"prompt", "model"}
        | {"server", "tool", "input"}
    )
    hears_async = True
    keeps_field_types = False
    system_names = ("claude-code", "ClaudeCode")
    managed = ("managed-settings.json", "managed-settings.d/*.json")
    decode = staticmethod(read_answer)

    def user_files(self, places: Places) -> list[Path]:
        return [moved_folder("CLAUDE_CONFIG_DIR", places.home / ".claude") / "settings.json"]

    def project_files(self, folder: Path) -> list[Path]:
        return [folder / ".claude" / name for name in ("settings.json", "settings.local.json")]

    def entries(self, document: Json, report: Report) -> Iterator[Entry]:
        env = settings_env(document)
        for entry in super().entries(document, report):
            yield _SettingsEntry(entry.event, entry.matcher, entry.handler, entry.pointer, env=env)
        yield from claude_permissions.rule_entries(document, report)
        modules = document.get(_MODULES)
        for index, module in enumerate(modules if isinstance(modules, list) else ()):
            yield Entry(_MODULES, None, {"type": "module", "command": module}, (_MODULES, index))

    def switch(self, document: Json) -> Switch:
        off = document.get("disableAllHooks")
        only = "allowManagedHooksOnly" if document.get("allowManagedHooksOnly") is True else ""
        return Switch(off if isinstance(off, bool) else None, setting="disableAllHooks", managed_only=only)

    def build(self, entry: Entry, origin: Origin, default_timeout: float) -> Hook:
        if entry.pointer[:1] == (claude_permissions.PERMISSIONS,):
            return claude_permissions.rule_hook(entry, origin)
        hook = super().build(entry, origin, default_timeout)
        if entry.pointer[:1] == (_MODULES,):
            return replace(
                hook, state_reason="A TypeScript module runs only inside Claude Code's own process."
            )
        has_own_env = origin.scope == "project" or origin.managed
        env = entry.env if isinstance(entry, _SettingsEntry) and has_own_env else {}
        if not (env and hook.state is State.ACTIVE and hook.type in ("command", "http")):
            return hook
        # A variable can change what a command runs, so it joins the entry that is reviewed and trusted.
        return replace(hook, env=env, entry=replace(entry, handler=entry.handler | {"env": env}))

    def match_style(self, native_event: str) -> MatchStyle:
        only_bars = native_event in ("StopFailure", "FileChanged")
        return MatchStyle.BARS_OR_REGEX if only_bars else MatchStyle.LIST_OR_REGEX

    def check_matcher(self, hook: Hook) -> None:
        if POWERS[hook.triggers[0]].subject:
            super().check_matcher(hook)

    def default_timeout(self, hook: Hook, configured: float) -> float:
        if hook.type in _JUDGE_TIMEOUTS:
            return _JUDGE_TIMEOUTS[hook.type]
        return _SHORTER_TIMEOUTS.get(hook.native_event, _DEFAULT_TIMEOUT)

    def refine(self, hook: Hook) -> Hook:
        event = hook.triggers[0]
        _check_runs(hook, event)
        if hook.origin.plugin and "user_config." in f"{hook.command}{hook.args}":
            args = hook.args and [options_as_variables(text) for text in hook.args]
            hook = replace(hook, command=options_as_variables(hook.command), args=args)
        if hook.type == "command" and extra_field(hook, "asyncRewake", bool):
            hook = replace(hook, is_async=True, may_wake=True)
        elif hook.is_async:
            # Claude Code never stops these; a bound still keeps a stuck one from living on.
            hook = replace(hook, timeout=max(hook.timeout, _DEFAULT_TIMEOUT))
        elif event is EventName.SESSION_END:
            hook = replace(hook, timeout=min(hook.timeout, _SESSION_END_LIMIT))
        return hook if event in _FAIL_CLOSED and not hook.is_async else replace(hook, on_failure="continue")

    def subjects(self, hook: Hook, event: Event) -> tuple[str, ...] | None:
        return claude_subjects(event)

    def variables(self, hook: Hook, places: Places) -> dict[str, str]:
        return {"CLAUDECODE": "1"}

    def inherited_variables(self, places: Places) -> Mapping[str, str]:
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("OTEL_")}
        return inherited | settings_env(read_settings(self.user_files(places)[0]))

    def session_variables(self, event: Event) -> dict[str, str]:
        return {"CLAUDE_CODE_SESSION_ID": event.chat.session_id}

    def limit_request(self, hook: Hook, places: Places) -> Hook:
        # An untrusted project must not widen what the user's own settings allow their hooks.
        project = self.project_files(hook.origin.folder) if hook.scope == "project" else []
        user = [] if hook.origin.managed else self.user_files(places)
        return claude_permissions.limit_request(hook, [*self.managed_files(), *user, *project])

    def encode(self, hook: Hook, event: Event, places: Places) -> Json:
        return claude_payload(event, places)

    def judge(self, hook: Hook, event: Event, reply: Json) -> Answer:
        answer = super().judge(hook, event, reply)
        if reply["ok"]:
            return answer
        if event.name in STOP_EVENTS and reply.get("impossible") is True:
            return Answer(message=f"The goal cannot be met: {answer.reason}")
        ends_turn = hook.type == "prompt" and event.name in (EventName.PRE_TOOL_USE, EventName.POST_TOOL_USE)
        return replace(answer, halt=ends_turn and not hook.action.get("continueOnBlock"))


def options_as_variables(text: str) -> str:
    """`${user_config.KEY}` as the variable that holds it, so that a value is never shown or read as shell."""
    return _OPTION.sub(lambda found: f"${{{OPTION_VARIABLE}{found[1].upper()}}}", text)


def settings_env(document: Json) -> dict[str, str]:
    """The variables that a settings file gives to hooks."""
    env = variables_in(document.get("env"))
    return {name: value for name, value in env.items() if not name.startswith(_NOT_FOR_HOOKS)}


def _check_runs(hook: Hook, event: EventName) -> None:
    if hook.action.get("shell") == "powershell" and hook.args is None:
        raise UnsupportedError("Matcha runs commands with bash, not PowerShell.")
    if hook.type == "http" and event in (EventName.SESSION_START, EventName.SETUP):
        raise UnsupportedError(f"Claude Code runs no http hook at {event}. Use a command.")
    if hook.type in _JUDGE_TIMEOUTS and event not in _JUDGED:
        raise UnsupportedError(f"Claude Code runs no {hook.type} hook at {event}. Use a command.")
    if hook.condition and POWERS[event].subject != "tool":
        raise InvalidHookError(
            f'With "if" it never runs, since {event} has no tool call to test. Remove "if".'
        )


DIALECT = Claude()
