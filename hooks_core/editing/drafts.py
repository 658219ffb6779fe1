"""Turning the fields that a person or model gives into a handler, within the limits on what Matcha writes."""

import re
from dataclasses import field
from typing import Any

from pydantic.alias_generators import to_camel, to_snake

from hooks_core.domain import matching
from hooks_core.domain.events import POWERS, EventName
from hooks_core.domain.hook import Hook
from hooks_core.domain.schema import HANDLERS, Handler, keys_of
from hooks_core.support.errors import InvalidHookError
from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.text import Json, one_line

MAX_COMMAND = 4096
MAX_ARGUMENTS = 64
MAX_TIMEOUT = 3600
MAX_LABEL = 200
MAX_TEXT = 10_000

COMMON_KEYS = tuple(spec.alias or name for name, spec in Handler.model_fields.items())
TYPED_KEYS = frozenset().union(*map(keys_of, HANDLERS)) - {*COMMON_KEYS, "type"}
_KNOWN_KEYS = TYPED_KEYS | {*COMMON_KEYS, "type"}
_JSON_TYPES: dict[str, type] = {
    **dict.fromkeys(("args", "agents", "paths", "allowedEnvVars", "examples"), list),
    **dict.fromkeys(("env", "headers", "input"), dict),
    **dict.fromkeys(("enabled", "async", "halt", "watchOnly"), bool),
}
_TEXT_LIMITS = {"statusMessage": MAX_LABEL, "name": MAX_LABEL} | dict.fromkeys(
    ("description", "reason", "message", "prompt", "url", "if"), MAX_TEXT
)


@lazy_dataclass(frozen=True)
class Draft:
    """One handler with its event and matcher, spelled as in its file."""

    event: str = ""
    matcher: Any = None
    handler: Json = field(default_factory=dict)

    @classmethod
    def of(cls, hook: Hook) -> "Draft":
        handler = hook.entry.handler
        return cls(hook.entry.event, hook.entry.matcher, handler if isinstance(handler, dict) else {})

    def revised(self, fields: Json) -> "Draft":
        """With `fields` applied. Limits hold only for values that change, so older ones block nothing."""
        given = {key if key in self.handler else to_camel(key): value for key, value in fields.items()}
        event = self._event(given.pop("event", self.event))
        matcher = given.pop("matcher", self.matcher)
        if (matcher or None) == (self.matcher or None):
            matcher = self.matcher
        if (event, matcher) == (self.event, self.matcher):
            return Draft(event, matcher, _revised_handler(self.handler, given))
        matcher = _checked_matcher(event, matcher)
        # The matcher goes on the group that the handler moves to.
        handler = {key: value for key, value in self.handler.items() if key != "matcher"}
        return Draft(event, matcher, _revised_handler(handler, given))

    def _event(self, given: Any) -> str:
        event = EventName.parse(given) if isinstance(given, str) else None
        if event is None:
            raise InvalidHookError(f"The event must be one of {', '.join(EventName)}.")
        return self.event if event is EventName.parse(self.event) else event.value


def fields_for(kind: str) -> list[str]:
    """The fields of a hook of this type, its own before those that every type has."""
    keys = [spec.alias or name for name, spec in HANDLERS[kind].model_fields.items()]
    return [to_snake(key) for key in (*(key for key in keys if key in TYPED_KEYS), *COMMON_KEYS)]


def json_type(name: str) -> type:
    """What a field holds: `list`, `dict`, `bool`, or `str` for all that can be typed as it is."""
    return _JSON_TYPES.get(to_camel(name), str)


def fields_of(hook: Hook) -> Json:
    """The fields that would create it again."""
    written = {to_snake(key): value for key, value in hook.action.items() if key in _KNOWN_KEYS}
    return {"event": hook.event, "matcher": hook.matcher} | written


def _checked_matcher(event: str, matcher: Any) -> str | None:
    if not isinstance(matcher, str | None):
        raise InvalidHookError('The matcher must be text, such as "Edit|Write".')
    if not (matcher := (matcher or "").strip()):
        return None
    name = EventName.parse(event)
    if name and not POWERS[name].subject:
        if matching.matches_all(matcher):
            return None
        raise InvalidHookError(f"The matcher must be empty for {name}, which has nothing to match.")
    try:
        matching.validate(matcher)
    except matching.MatcherError as error:
        raise InvalidHookError(str(error)) from None
    return str(matcher)


def _revised_handler(old: Json, given: Json) -> Json:
    old_kind = old.get("type") or "command"
    kind = given.pop("type", None) or ("python" if given.get("function") and not old else old_kind)
    if not isinstance(kind, str) or kind not in HANDLERS:
        raise InvalidHookError(f"The type must be one of {', '.join(HANDLERS)}.")
    handler = dict(old)
    if kind != old_kind or not old:
        outgrown = TYPED_KEYS - keys_of(kind)
        handler = {"type": kind} | {key: old[key] for key in old if key not in {"type", *outgrown}}
    for key, value in given.items():
        if key in old and value == old[key]:
            continue
        if _is_unset(key, value):
            handler.pop(key, None)
        elif key in keys_of(kind):
            handler[key] = _within_limits(key, value)
        else:
            raise InvalidHookError(
                f"A hook of type {kind} has no field {one_line(to_snake(key))}. "
                f"It has event, matcher, type, {', '.join(fields_for(kind))}."
            )
    if not isinstance(handler.get("examples", []), list) and "examples" in given:
        raise InvalidHookError("The examples must be a list, each with tool, input and expect.")
    if kind == "command" and "command" not in handler:
        _within_limits("command", "")
    return handler


def _is_unset(key: str, value: Any) -> bool:
    if value is False:
        return key not in ("enabled", "timeout")
    # An empty `args` still means no shell, and an empty `agents` means nobody.
    return value is None or value in ("", {}) or (value == [] and key not in ("args", "agents"))


def _within_limits(key: str, value: Any) -> Any:
    if key == "timeout":
        return _whole_seconds(value)
    if key == "command" and not (isinstance(value, str) and value.strip() and len(value) <= MAX_COMMAND):
        raise InvalidHookError(f"The command must hold 1 to {MAX_COMMAND} characters.")
    if key == "args" and not (
        isinstance(value, list)
        and len(value) <= MAX_ARGUMENTS
        and all(isinstance(word, str) and len(word) <= MAX_COMMAND for word in value)
    ):
        raise InvalidHookError(
            f"The arguments must be a list of at most {MAX_ARGUMENTS}, "
            f"each holding at most {MAX_COMMAND} characters."
        )
    if key in _TEXT_LIMITS and not (isinstance(value, str) and len(value) <= _TEXT_LIMITS[key]):
        noun = "rule" if key == "if" else to_snake(key).replace("_", " ")
        raise InvalidHookError(f"The {noun} must hold at most {_TEXT_LIMITS[key]} characters.")
    return value


def _whole_seconds(value: Any) -> int:
    digits = re.fullmatch(r"\s*([0-9]{1,4})(\.0*)?\s*", str(value))
    if not digits or not 1 <= int(digits[1]) <= MAX_TIMEOUT:
        raise InvalidHookError(f"The timeout must be a whole number of seconds from 1 to {MAX_TIMEOUT}.")
    return int(digits[1])
