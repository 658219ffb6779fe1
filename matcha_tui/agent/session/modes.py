"""Changing the permission mode, which only the user can do."""

from hooks_core.domain.bus import Bus
from hooks_core.domain.events import PermissionMode
from hooks_core.domain.facts import Notice
from hooks_core.domain.questions import ALLOW, Approver, Question, Section
from hooks_core.sources.catalog import Catalog
from hooks_core.support.errors import MatchaError
from matcha_tui.agent.session.config import Config

MODE_MEANINGS = {
    PermissionMode.ASK: "Reads inside the project run; everything else shows a card.",
    PermissionMode.ACCEPT_EDITS: "File edits inside the project run too.",
    PermissionMode.SANDBOXED: "Shell commands run too, in a sandbox: the project only, and no network.",
    PermissionMode.PLAN: "The model reads, runs commands that change nothing, and offers a plan.",
    PermissionMode.READ_ONLY: "Writes, shell commands and MCP calls are refused.",
    PermissionMode.FULL_ACCESS: "Every call runs with no card, and the project's hooks run without trust.",
}
_CYCLE = {
    PermissionMode.ASK: PermissionMode.ACCEPT_EDITS,
    PermissionMode.ACCEPT_EDITS: PermissionMode.SANDBOXED,
    PermissionMode.SANDBOXED: PermissionMode.PLAN,
    PermissionMode.PLAN: PermissionMode.READ_ONLY,
}


def next_mode(mode: PermissionMode) -> PermissionMode:
    """What Shift+Tab leads to, which is never Full access."""
    return _CYCLE.get(mode, PermissionMode.ASK)


def save_mode(config: Config, bus: Bus, mode: PermissionMode) -> None:
    try:
        config.save("permission_mode", mode.value)
        bus.publish(Notice(f"Mode: {mode.label}, saved for next time. {MODE_MEANINGS[mode]}"))
    except (MatchaError, OSError) as error:
        bus.publish(Notice(str(error), "warning"))


async def user_accepts_full_access(catalog: Catalog, approver: Approver) -> bool:
    meaning = f"{MODE_MEANINGS[PermissionMode.FULL_ACCESS]} The model can then remove a guard."
    sections = [Section("", meaning, "warning")]
    catalog.reload()
    untrusted = [
        f"{hook.event}: {hook.summary}  ({catalog.places.short(hook.source)})"
        for hook in catalog.hooks
        if hook.state.awaits_review and hook.scope == "project"
    ]
    if untrusted:
        sections.append(Section("Untrusted hooks that would run", "\n".join(untrusted)))
    return await approver.ask(Question("mode", "Switch to Full access?", tuple(sections))) == ALLOW.id
