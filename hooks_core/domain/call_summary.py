"""What a tool call is aimed at, in a few words."""

from hooks_core.domain import tools
from hooks_core.domain.events import ToolCall
from hooks_core.support.masking import mask_fields
from hooks_core.support.places import Places
from hooks_core.support.text import compact_json


def summarize_call(call: ToolCall, places: Places) -> str:
    """The argument that says most about the call."""
    given = call.input
    path = tools.target_path(call)
    if call.name in (tools.GLOB, tools.GREP):
        elsewhere = f" in {places.short(path)}" if path and path != places.launch else ""
        return f"{given.get('pattern', '')}{elsewhere}"
    if path:
        return places.short(path)
    if call.name == tools.SHELL:
        return str(given.get("command", "")).strip().replace("\n", " ↵ ")
    if call.name == tools.SUBAGENT:
        return str(given.get("description") or given.get("prompt", ""))
    if call.name in tools.HOOK_TOOLS:
        return " ".join(str(given[key]) for key in ("event", "matcher", "name") if given.get(key))
    return compact_json(mask_fields(given)) if given else ""
