"""Reading a handler. The usual command hook is read without pydantic, whose import would slow the start."""

from hooks_core.support.text import Json, encodable

_TEXTS = {
    "command": "command",
    "name": "name",
    "description": "description",
    "statusMessage": "status_message",
    "if": "condition",
}
_MAX_TIMEOUT = 2**31


def handler_fields(kind: str, written: Json) -> Json:
    """The handler's checked fields, by the names that `Hook` has for them. Raises InvalidHookError."""
    if kind == "command" and (fields := plain_command(written)):
        return fields
    from hooks_core.domain.schema import read_handler

    return read_handler(kind, written)


def plain_command(written: Json) -> Json | None:
    """None unless each key is a usual one, with a value that needs no converting and no complaint."""
    fields: Json = {"timeout": None}
    for key, value in written.items():
        if key in _TEXTS and _is_text(value):
            fields[_TEXTS[key]] = value
        elif key == "timeout" and type(value) in (int, float) and 0 < value <= _MAX_TIMEOUT:
            fields[key] = float(value)
        elif key == "async" and isinstance(value, bool):
            fields["is_async"] = value
        elif key == "args" and isinstance(value, list) and all(map(_is_text, value)):
            fields[key] = list(value)
        elif key != "type":
            return None
    return fields if fields.get("command", "").strip() else None


def _is_text(value: object) -> bool:
    return isinstance(value, str) and "\0" not in value and encodable(value) == value
