"""Turning the event, tool and input that a person or model names into an event to try."""

import json
from dataclasses import replace

from hooks_core.dialects import DIALECT_NAMES, dialect_named
from hooks_core.dialects.common.printed import output_text
from hooks_core.domain import tools
from hooks_core.domain.events import POWERS, STOP_EVENTS, Agent, Event, EventName, ToolCall, ToolResult
from hooks_core.domain.hook import Hook
from hooks_core.support.errors import HookError
from hooks_core.support.places import Places
from hooks_core.support.text import Json, one_line
from hooks_core.workbench.events.samples import possible_events, sample_call, sample_event, selects
from hooks_core.workbench.events.vocabulary import closest, event_named, only_elsewhere, tools_by_name

# For events with no tool: the payload keys that the input may set, and the Event fields that hold them.
_TEXT_KEYS = {
    EventName.USER_PROMPT_SUBMIT: {"prompt": "prompt"},
    EventName.USER_PROMPT_EXPANSION: {"prompt": "prompt"},
    EventName.POST_MODEL_REQUEST: {"text": "message"},
    EventName.MESSAGE_DISPLAY: {"delta": "message"},
    EventName.STOP: {"last_assistant_message": "message"},
    EventName.SUBAGENT_STOP: {"last_assistant_message": "message"},
    EventName.PRE_COMPACT: {"custom_instructions": "prompt"},
    EventName.POST_COMPACT: {"compact_summary": "message"},
    EventName.NOTIFICATION: {"message": "message"},
    EventName.STOP_FAILURE: {"error_details": "message"},
}


def parse_input(text: str) -> Json:
    example = 'such as {"command": "ls"}'
    try:
        value = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise HookError(f"The input is not valid JSON: {error}. Give an object, {example}.") from None
    if not isinstance(value, dict):
        raise HookError(f"The input must be a JSON object, {example}.")
    return value


def event_for(hook: Hook, places: Places, tool: str | None, given: Json) -> Event:
    """An event of the hook's kind, with samples for what a person or model leaves out."""
    name = hook.triggers[0]
    if POWERS[name].subject != "tool":
        if tool:
            raise HookError(f"{name} is not about a tool. Leave the tool out.")
        likely = next((event for event in possible_events(hook) if selects(hook, event)), sample_event(name))
        return _with_absolute_file(_with_fields(likely, given, places), places)
    payload: Json = {}
    if isinstance(given.get("tool_input"), dict):  # a whole payload, as a hook received it
        payload, tool, given = given, tool or str(given.get("tool_name", "")), given["tool_input"]
    call = sample_call(_known_tool(tool)) if tool else _likely_call(hook, given)
    call = tools.with_absolute_path(_with_input(call, given), places.launch)
    response = payload.get("tool_response", payload.get("error"))
    event = sample_event(name, call, None if response is None else output_text(response))
    for key in payload.keys() & {"changed_files", "agent_type", *event.details}:
        event = _with_field(event, key, payload[key], places)
    return event


def known_event(spelling: str) -> Hook:
    if (hook := event_named(spelling)) is None:
        close = closest(spelling, (event for name in DIALECT_NAMES for event in dialect_named(name).events))
        hint = f"Did you mean {close}?" if close else f"The events are {', '.join(EventName)}."
        raise HookError(f"There is no event named {one_line(spelling)}. {hint}")
    if not hook.triggers:
        raise HookError(
            f"Matcha has no counterpart of {dialect_named(hook.dialect).title}'s {spelling} event."
        )
    return hook


def _known_tool(name: str) -> str:
    if name in tools_by_name():
        return tools_by_name()[name]
    if tools.call_named(name, {}).mcp or any(name in only_elsewhere(other) for other in DIALECT_NAMES):
        return name
    if name.startswith("MCP:") and name != "MCP:":
        return f"server__{name.removeprefix('MCP:')}"
    if name.startswith("mcp_") and all(parts := name.split("_", 2)) and len(parts) == 3:
        return "__".join(parts[1:])
    close = closest(name, tools_by_name())
    names = ", ".join(shape.claude_names[0] for shape in tools.TOOLS.values())
    hint = f"Did you mean {close}?" if close else f"The tools are {names}, and mcp__SERVER__TOOL."
    raise HookError(f"There is no tool named {one_line(name)}. {hint}")


def _likely_call(hook: Hook, given: Json) -> ToolCall:
    """The first tool that takes the most of these arguments, and if possible one that the hook is for."""
    events = sorted(possible_events(hook), key=lambda event: not selects(hook, event))
    calls = [event.tool for event in events if event.tool]
    return min(calls, key=lambda call: len(given.keys() - _arguments(call)))


def _arguments(call: ToolCall) -> list[str]:
    shape = tools.TOOLS.get(call.name)
    return [*shape.required, *shape.optional] if shape else []


def _with_input(call: ToolCall, given: Json) -> ToolCall:
    filled = replace(call, input=call.input | given)
    if shape := tools.TOOLS.get(call.name):
        known = _arguments(call)
        # With a misspelt key, filling in the sample would test something other than what was meant.
        checked = filled if given.keys() <= set(known) else replace(call, input=given)
        if why := tools.input_error(checked):
            takes = ", ".join(known)
            raise HookError(f"The input does not fit {shape.claude_names[0]}: {why}. It takes {takes}.")
    return filled


def _is_shaped_like(value: object, sample: object) -> bool:
    if isinstance(sample, list) and isinstance(value, list):
        return all(isinstance(item, dict) and item.keys() >= sample[0].keys() for item in value)
    return sample is None or (value is None and not isinstance(sample, list)) or type(value) is type(sample)


def _with_batch(event: Event, calls: object, places: Places) -> Event:
    if not (isinstance(calls, list) and calls and all(isinstance(call, dict) for call in calls)):
        raise HookError('tool_calls must be a list such as [{"tool_name": "Bash", "tool_input": {}}].')
    return replace(event, batch=tuple(_finished_call(call, places) for call in calls))


def _finished_call(given: Json, places: Places) -> tuple[ToolCall, ToolResult]:
    call = sample_call(_known_tool(str(given.get("tool_name", "Bash"))))
    if isinstance(arguments := given.get("tool_input"), dict):
        call = _with_input(call, arguments)
    result = ToolResult(text=output_text(given.get("tool_response", "")))
    return tools.with_absolute_path(call, places.launch), result


def _with_fields(event: Event, given: Json, places: Places) -> Event:
    keys = _settable_keys(event)
    is_whole_payload = "hook_event_name" in given
    for key, value in given.items():
        if key in keys:
            event = _with_field(event, key, value, places)
        elif not is_whole_payload:
            takes = ", ".join(keys) or "no input"
            raise HookError(f"{event.name} has no {one_line(key)} to set. It takes {takes}.")
    return event


def _with_absolute_file(event: Event, places: Places) -> Event:
    if event.powers.subject == "file_path":
        return replace(event, subject=str(places.launch / event.subject))
    if path := event.details.get("file_path"):
        return replace(event, details=event.details | {"file_path": str(places.launch / str(path))})
    return event


def _settable_keys(event: Event) -> list[str]:
    keys = [*_TEXT_KEYS.get(event.name, ()), *event.details, *(["tool_calls"] if event.batch else [])]
    if event.powers.subject:
        keys.append("agent_type" if event.powers.subject == "agent" else event.powers.subject)
    return [*keys, "changed_files", "stop_hook_active"] if event.name in STOP_EVENTS else keys


def _with_field(event: Event, key: str, value: object, places: Places) -> Event:
    match key, value:
        case "changed_files", list(files) if all(isinstance(file, str) for file in files):
            return replace(event, changed_files=tuple(places.launch / file for file in files))
        case "changed_files", _:
            raise HookError('changed_files must be a list of paths, such as ["src/app.py"].')
        case "stop_hook_active", bool(active):
            return replace(event, continuations=int(active))
        case "stop_hook_active", _:
            raise HookError("stop_hook_active must be true or false.")
        case "agent_type", str(name):
            return replace(event, agent=Agent(name=name, id="sample"))
        case event.powers.subject, _:
            if event.powers.values and value not in event.powers.values:
                raise HookError(f"{key} must be one of {', '.join(event.powers.values)}.")
            return replace(event, subject=str(value))
        case "tool_calls", _:
            return _with_batch(event, value, places)
        case _ if key in event.details:
            if not _is_shaped_like(value, sample := event.details[key]):
                raise HookError(f"{key} must be like {json.dumps(sample)}.")
            return replace(event, details=event.details | {key: value})
        case _, str() | None if key != "agent_type":
            change: Json = {_TEXT_KEYS[event.name][key]: value or ""}
            return replace(event, **change)
    raise HookError(f"{key} must be text.")
