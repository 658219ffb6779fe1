"""Each field of a hook as text that a person can type, and back."""

import json
import shlex
from collections.abc import Callable
from typing import Any

from hooks_core.domain.events import EventName
from hooks_core.domain.schema import HANDLERS
from hooks_core.support.errors import InvalidHookError
from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.workbench.proofs.examples import SHAPE


def _as_text(value: Any) -> str:
    return "" if value is None else str(value)


def _as_words(value: Any) -> str:
    return shlex.join(map(str, value)) if isinstance(value, list) else _as_text(value)


def _read_words(typed: str) -> list[str]:
    try:
        return shlex.split(typed)
    except ValueError:
        raise InvalidHookError("A quote is not closed, or a backslash has nothing after it.") from None


def _as_pairs(value: Any) -> str:
    if not isinstance(value, dict):
        return _as_text(value)
    return "\n".join(f"{name}={item}" for name, item in value.items())


def _read_pairs(typed: str) -> dict[str, str]:
    pairs = [line.partition("=") for line in typed.split("\n") if line.strip()]
    if not all(name.strip() and equals for name, equals, _ in pairs):
        raise InvalidHookError("Write NAME=value on each line.")
    return {name.strip(): value for name, _, value in pairs}


def _as_json(value: Any) -> str:
    return "" if value is None else json.dumps(value, ensure_ascii=False)


def _read_json(typed: str) -> Any:
    try:
        return json.loads(typed)
    except (ValueError, RecursionError):
        raise InvalidHookError('Write a JSON object, such as {"path": "a.txt"}.') from None


def _as_examples(value: Any) -> str:
    if not isinstance(value, list):
        return _as_text(value)
    return "\n".join(json.dumps(example, ensure_ascii=False) for example in value)


def _read_examples(typed: str) -> list[Any]:
    try:
        return [json.loads(line) for line in typed.split("\n") if line.strip()]
    except (ValueError, RecursionError):
        raise InvalidHookError(f"Write one example on each line, such as {SHAPE}.") from None


@lazy_dataclass(frozen=True)
class HookField:
    key: str
    """The editor's name for it."""
    label: str
    hint: str = ""
    types: tuple[str, ...] = ()
    """Empty if every type has it."""
    choices: tuple[str, ...] = ()
    """The first is the default."""
    show: Callable[[Any], str] = _as_text
    read: Callable[[str], Any] = str

    def belongs_to(self, kind: str) -> bool:
        return not self.types or kind in self.types

    def value_of(self, typed: str) -> Any:
        """None if the field is left empty."""
        return self.read(typed.strip()) if typed.strip() else None


def _words(key: str, label: str, hint: str, types: tuple[str, ...] = ()) -> HookField:
    return HookField(key, label, hint, types, show=_as_words, read=_read_words)


def _pairs(key: str, label: str, *types: str) -> HookField:
    hint = "NAME=value; ctrl+j adds a line"
    return HookField(key, label, hint, types, show=_as_pairs, read=_read_pairs)


def _switch(key: str, label: str, types: tuple[str, ...] = ()) -> HookField:
    return HookField(
        key,
        label,
        types=types,
        choices=("no", "yes"),
        show=lambda value: "yes" if value is True else "no",
        read=lambda typed: True if typed == "yes" else None,
    )


EVENTS = tuple(name.value for name in EventName)
HOOK_FIELDS = (
    HookField("event", "Event", choices=EVENTS),
    HookField("matcher", "Matcher"),
    HookField("type", "Type", choices=tuple(HANDLERS)),
    HookField("command", "Command", "gets JSON on stdin; exit 2 blocks", ("command",)),
    HookField("function", "Function", "such as guard.py:check", ("python",)),
    HookField("url", "URL", "where to send it", ("http", "notify")),
    HookField("prompt", "Prompt", "what the model should judge", ("prompt", "agent")),
    HookField("server", "Server", "an MCP server's name", ("mcp_tool",)),
    HookField("tool", "Tool", "one of its tools", ("mcp_tool",)),
    HookField(
        "input", "Input", '{"path": "${tool_input.file_path}"}', ("mcp_tool",), show=_as_json, read=_read_json
    ),
    HookField("reason", "Reason", "shown to you and the model", ("block", "ask")),
    HookField("message", "Message", "what it says", ("inject_context", "notify")),
    HookField("status_message", "Status message", "labels its row in the chat"),
    HookField("name", "Name", "unique in its scope"),
    HookField("description", "Description"),
    HookField("if", "If", "a rule, such as Bash(git push *)"),
    HookField("timeout", "Timeout", "seconds, from 1 to 3600"),
    HookField(
        "on_failure",
        "On failure",
        choices=("continue", "ask", "block"),
        read=lambda typed: None if typed == "continue" else typed,
    ),
    _switch("watch_only", "Watch only"),
    _switch("halt", "End the turn", ("block",)),
    _switch("async", "In background", ("command", "python")),
    _words("args", "Arguments", "with any, no shell is used", ("command",)),
    _pairs("env", "Environment", "command", "python"),
    _pairs("headers", "Headers", "http"),
    _words("allowed_env_vars", "Variables", "those that headers may use", ("http",)),
    HookField("model", "Model", "else the chat's own", ("prompt", "agent")),
    _words("paths", "Paths", "changed files, such as src/**/*.py"),
    _words("agents", "Agents", "all if empty; main is the chat"),
    HookField("examples", "Examples", "JSON; ctrl+j adds a line", show=_as_examples, read=_read_examples),
)
