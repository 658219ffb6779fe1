"""The JSON Schema of Matcha's own hook files, made from the models that read them."""

from pydantic import BaseModel
from pydantic.alias_generators import to_snake
from pydantic.json_schema import GenerateJsonSchema

from hooks_core.domain.events import POWERS, EventName
from hooks_core.domain.schema import HANDLERS
from hooks_core.support.text import Json

_MATCHER = {
    "type": ["string", "null"],
    "description": "Names split by | or a comma match exactly; anything else is a regex. Empty matches all.",
}
_EXAMPLE = {
    "type": "object",
    "properties": {
        "event": {"type": "string"},
        "tool": {"type": "string", "description": "Such as Bash."},
        "input": {"type": "object", "description": "The tool's arguments, or the event's payload fields."},
        "expect": {"enum": ["block", "ask", "allow", "pass"]},
    },
    "required": ["expect"],
}


class _Untitled(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: object) -> bool:
        return False


def file_schema() -> Json:
    events = {event.value: {"$ref": "#/$defs/event", "description": _describe(event)} for event in EventName}
    group = {
        "type": "object",
        "properties": {"matcher": _MATCHER, "hooks": {"type": "array", "items": {"$ref": "#/$defs/handler"}}},
        "required": ["hooks"],
    }
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "Matcha hook file",
        "type": "object",
        "properties": {
            "hooks": {
                "type": "object",
                "properties": events,
                "patternProperties": {_other_spellings(): {"$ref": "#/$defs/event"}},
                "additionalProperties": False,
            },
            "examples": {
                "type": "array",
                "items": {"$ref": "#/$defs/example", "required": ["event"]},
                "description": "Judged against all hooks together.",
            },
        },
        "$defs": {
            "event": {
                "type": "array",
                "items": {"anyOf": [{"$ref": "#/$defs/group"}, {"$ref": "#/$defs/handler"}]},
            },
            "group": group,
            "example": _EXAMPLE,
            "handler": {"anyOf": [{"$ref": f"#/$defs/{kind}"} for kind in HANDLERS]},
            **{kind: _handler(model) for kind, model in HANDLERS.items()},
        },
    }


def _handler(model: type[BaseModel]) -> Json:
    schema = model.model_json_schema(schema_generator=_Untitled)
    del schema["title"]
    schema["properties"]["matcher"] = _MATCHER
    schema["properties"]["examples"] |= {"type": ["array", "null"], "items": {"$ref": "#/$defs/example"}}
    return schema


def _describe(event: EventName) -> str:
    powers = POWERS[event]
    subject = ", ".join(powers.values) or powers.subject
    matcher = f"The matcher tests: {subject}." if subject else "Takes no matcher."
    return f"{matcher} A hook {'can' if powers.block else 'cannot'} block it."


def _other_spellings() -> str:
    spellings = [form for event in EventName for form in (event[0].lower() + event[1:], to_snake(event))]
    return f"^({'|'.join(dict.fromkeys([*spellings, 'user_prompt', 'beforeSubmitPrompt']))})$"
