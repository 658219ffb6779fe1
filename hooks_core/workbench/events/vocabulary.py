"""The names that each dialect has for events and tools, asked of the dialects themselves."""

from collections.abc import Iterable
from difflib import get_close_matches
from functools import cache
from pathlib import Path

from hooks_core.dialects import DIALECT_NAMES, dialect_named
from hooks_core.domain import tools
from hooks_core.domain.events import Event, EventName, ToolCall
from hooks_core.domain.hook import Entry, Hook, Origin

BUILT_IN_TOOLS = (*tools.TOOLS, *tools.HOOK_TOOLS)

# Tools that are real in another product and never occur in Matcha.
_ELSEWHERE = {
    "claude": """
        MultiEdit NotebookEdit NotebookRead LS LSP WebSearch TodoWrite TodoRead SlashCommand EnterPlanMode
        EnterWorktree ExitWorktree BashOutput KillBash PowerShell REPL Monitor SendMessage ToolSearch Workflow
        Artifact CronCreate CronDelete CronList TaskGet TaskOutput TeamCreate TeamDelete ScheduleWakeup
        PushNotification RemoteTrigger StructuredOutput ListMcpResourcesTool ReadMcpResourceTool
    """,
    "codex": """
        update_plan view_image write_stdin request_user_input send_input wait_agent close_agent resume_agent
        list_mcp_resources read_mcp_resource
    """,
    "cursor": "Delete List WebSearch TabRead TabWrite ReadLints ComputerUse",
    "gemini": """
        list_directory read_many_files google_web_search save_memory write_todos activate_skill
        enter_plan_mode get_internal_docs
    """,
}
# The same for sources, reasons and the like, by the key that holds them.
_VALUES_ELSEWHERE = {
    "source": "fork",
    "reason": "logout prompt_input_exit bypass_permissions_disabled",
    "error": "oauth_org_not_allowed",
    "notification_type": """
        auth_success elicitation_dialog elicitation_complete elicitation_response agent_needs_input
        agent_completed
    """,
}
# Tools that the other product lacks, so that its files have no name for them.
ONLY_IN_MATCHA = {"codex": (tools.READ, tools.GLOB, tools.GREP), "cursor": (tools.GLOB,)}


def only_elsewhere(dialect: str, subject: str = "tool") -> list[str]:
    """What a matcher in the other product's file may rightly name, though Matcha never sends it."""
    if dialect not in _ELSEWHERE:
        return []
    return (_ELSEWHERE[dialect] if subject == "tool" else _VALUES_ELSEWHERE.get(subject, "")).split()


def closest(word: str, known: Iterable[str], cutoff: float = 0.75) -> str | None:
    """The name that `word` is most likely a misspelling of."""
    by_form = {_bare(name): name for name in reversed(list(known))}
    close = get_close_matches(_bare(word[:100]), by_form, n=1, cutoff=cutoff)
    return by_form[close[0]] if close else None


def _bare(name: str) -> str:
    return name.lower().replace("_", "").replace("-", "")


def probe(dialect: str, native_event: str) -> Hook:
    """A hook with no handler, for asking a dialect what it would do."""
    return Hook(
        origin=Origin(Path(), "user", dialect, Path()),
        entry=Entry(native_event, None, {}),
        event=native_event,
        native_event=native_event,
        triggers=dialect_named(dialect).events[native_event],
    )


def native_name(dialect: str, event: EventName) -> str | None:
    """The dialect's most general event for one of Matcha's."""
    fitting = [name for name, triggers in dialect_named(dialect).events.items() if event in triggers]
    return next((name for name in fitting if EventName.parse(name) is event), next(iter(fitting), None))


def tool_names(dialect: str, call: ToolCall) -> tuple[str, ...]:
    """What the dialect's matchers call a tool."""
    hook = probe(dialect, native_name(dialect, EventName.PRE_TOOL_USE) or "")
    return dialect_named(dialect).subjects(hook, Event(EventName.PRE_TOOL_USE, tool=call)) or ()


@cache
def tools_by_name() -> dict[str, str]:
    """Matcha's tool for each name that any dialect has for it."""
    found: dict[str, str] = {}
    for dialect in DIALECT_NAMES:
        for tool in BUILT_IN_TOOLS:
            for name in tool_names(dialect, ToolCall(tool, {})):
                found.setdefault(name, tool)
    return found


def event_named(spelling: str) -> Hook | None:
    """A probe for the event, in the first dialect that spells one so."""
    for name in DIALECT_NAMES:
        if (native := dialect_named(name).native_event(spelling)) is not None:
            return probe(name, native)
    return None
