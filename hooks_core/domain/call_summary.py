"""A tool call as a person would say it: a verb, and what it is aimed at."""

from typing import NamedTuple

from hooks_core.domain import tools
from hooks_core.domain.events import ToolCall
from hooks_core.support.masking import mask_fields
from hooks_core.support.places import Places
from hooks_core.support.text import Json, compact_json, one_line


class _Wording(NamedTuple):
    verb: str
    arguments: tuple[str, ...] = ()
    """The first of these that is given says what the call is aimed at, unless a path does."""


_WORDINGS = {
    tools.SHELL: _Wording("Run", ("command",)),
    tools.STOP_JOB: _Wording("Stop job", ("task_id",)),
    tools.READ: _Wording("Read"),
    tools.WRITE: _Wording("Write"),
    tools.EDIT: _Wording("Edit"),
    tools.GLOB: _Wording("Find"),
    tools.GREP: _Wording("Search"),
    tools.SKILL: _Wording("Skill", ("skill",)),
    tools.WEB_FETCH: _Wording("Fetch", ("url",)),
    tools.SUBAGENT: _Wording("Delegate", ("description", "prompt")),
    tools.CREATE_TASK: _Wording("Add task", ("subject",)),
    tools.UPDATE_TASK: _Wording("Update task", ("taskId",)),
    tools.ASK_USER: _Wording("Ask"),
    tools.EXIT_PLAN: _Wording("Propose a plan"),
}


def verb_of(call: ToolCall) -> str:
    """A name such as `create_hook` needs no entry: it reads as "Create hook"."""
    if call.name in _WORDINGS:
        return _WORDINGS[call.name].verb
    if mcp := call.mcp or tools.call_named(call.name, {}).mcp:
        return f"{mcp.server}: {mcp.tool}"
    return call.name.replace("_", " ").capitalize()


def summarize_call(call: ToolCall, places: Places) -> str:
    """The argument that says most about the call."""
    given = call.input
    path = tools.target_path(call)
    if call.name in (tools.GLOB, tools.GREP):
        elsewhere = f" in {places.short(path)}" if path and path != places.launch else ""
        return f"{given.get('pattern', '')}{elsewhere}"
    if path:
        return places.short(path)
    if call.name in _WORDINGS:
        aim = next(filter(None, map(given.get, _WORDINGS[call.name].arguments)), "")
        return str(aim).strip().replace("\n", " ↵ ")
    if call.name in tools.HOOK_TOOLS:
        return " ".join(str(given[key]) for key in ("id", "event", "matcher", "name") if given.get(key))
    return compact_json(mask_fields(given)) if given else ""


def main_argument(given: Json, limit: int = 80) -> str:
    """The argument that says most about a call of any tool, as it was written."""
    keys = ("command", "file_path", "url", "pattern", "prompt")
    main = next((given[key] for key in keys if key in given), given)
    return one_line(main if isinstance(main, str) else compact_json(main), limit)
