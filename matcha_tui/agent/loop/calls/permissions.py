"""What the permission mode says about a tool call."""

import os
from enum import Enum, auto
from pathlib import Path

from hooks_core.domain.events import PermissionMode, ToolCall
from hooks_core.domain.tools import (
    EDIT,
    GLOB,
    GREP,
    READ,
    SHELL,
    SKILL,
    SUBAGENT,
    WEB_FETCH,
    WRITE,
    leaves_sandbox,
    target_path,
)
from hooks_core.sources.catalog import Catalog
from hooks_core.support.text import compact_json
from matcha_tui.agent.tools.base import Effect
from matcha_tui.agent.tools.web import host_and_port

CARD_TITLES = {
    SHELL: "Run this command?",
    READ: "Read this file?",
    WRITE: "Write this file?",
    EDIT: "Edit this file?",
    GLOB: "Search this folder?",
    GREP: "Search this folder?",
    WEB_FETCH: "Fetch from this host?",
    SKILL: "Use this skill?",
    SUBAGENT: "Start this sub-agent?",
}


class Need(Enum):
    NOTHING = auto()
    APPROVAL = auto()
    """A card, which a hook's allow or a remembered approval can answer."""
    PERSON = auto()
    """A card that only the user can answer."""
    REFUSAL = auto()


def need_of(call: ToolCall, effect: Effect, mode: PermissionMode, catalog: Catalog) -> Need:
    if mode is PermissionMode.FULL_ACCESS or effect is Effect.NONE:
        return Need.NOTHING
    if effect is Effect.FETCH:
        return Need.APPROVAL
    if call.sandboxed and mode in (PermissionMode.SANDBOXED, PermissionMode.PLAN):
        return Need.NOTHING
    if mode in (PermissionMode.READ_ONLY, PermissionMode.PLAN) and effect is not Effect.READ:
        return Need.REFUSAL
    if effect is Effect.HOOKS:
        return Need.NOTHING  # the tool shows its own card
    if mode is PermissionMode.SANDBOXED and leaves_sandbox(call):
        return Need.PERSON  # what an allow rule covers, such as the tests, may have been written inside
    if effect is Effect.RUN:
        return Need.APPROVAL
    path = target_path(call) or catalog.places.launch
    if effect is Effect.EDIT and catalog.is_protected(path):
        return Need.PERSON
    free_inside = effect is Effect.READ or mode in (PermissionMode.ACCEPT_EDITS, PermissionMode.SANDBOXED)
    folders = (*catalog.places.work_folders, *([catalog.places.outputs] if effect is Effect.READ else []))
    is_inside = any(map(real(path).is_relative_to, folders))
    return Need.NOTHING if free_inside and is_inside else Need.APPROVAL


def approval_key(call: ToolCall, effect: Effect) -> tuple[str, str]:
    """What "Allow for this chat" covers: one exact command, file, folder, host or MCP tool."""
    if call.mcp:
        return call.name, ""
    if call.name == SHELL:
        return call.name, call.input["command"]
    if call.name == WEB_FETCH:
        return call.name, host_and_port(call)
    if path := target_path(call):
        return effect.name, str(real(path))
    return call.name, compact_json(call.input)


def real(path: Path) -> Path:
    return Path(os.path.realpath(path))
