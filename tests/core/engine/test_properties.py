"""Seeded property tests: whatever the input or the order, the promises hold."""

import asyncio
import json
import shutil

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from hooks_core.dialects import DIALECT_NAMES, dialect_named
from hooks_core.domain.events import Event, ToolCall, ToolResult
from hooks_core.domain.facts import HookFinished
from hooks_core.domain.hook import Entry, Origin
from hooks_core.domain.verdict import Output
from hooks_core.engine.answer_limits import settle, within_powers
from hooks_core.support.text import compact_json
from hooks_core.system import HookSystem
from tests.support.engine import before_shell, event
from tests.support.workspace import PROJECT_FILE, USER_FILE


def seeded(examples):
    return settings(
        max_examples=examples,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )


def any_json(keys, words):
    """JSON that leans towards the keys and words that mean something."""
    texts = (
        st.sampled_from(words.split())
        | st.text(st.characters(), max_size=8)
        | st.sampled_from(["\0", "\ud800", ""])
    )
    scalars = st.none() | st.booleans() | st.integers() | st.floats() | texts
    names = st.sampled_from(keys.split())
    values = st.recursive(
        scalars,
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(names, inner, max_size=3),
        max_leaves=6,
    )
    return st.dictionaries(names, values, max_size=5) | values


HANDLERS = any_json(
    "type command args env timeout matcher hooks if name agents paths url reason message enabled "
    "loop_limit deny",
    "command block ask http prompt Bash ( * ./a.sh $( ~ ~x ${X} Bash(rm*) Read(**) sh",
)
ANSWERS = any_json(
    "decision reason hookSpecificOutput permissionDecision updatedInput updatedToolOutput additionalContext "
    "continue permission updated_input tool_input followup_message env behavior command content stdout",
    "deny block allow ask approve",
)
EVENTS = st.sampled_from(["PreToolUse", "Stop", "BeforeTool", "preToolUse", "state", "\ud800"])
FILES = [
    USER_FILE,
    PROJECT_FILE,
    ".claude/settings.json",
    "~/.codex/hooks.json",
    ".cursor/hooks.json",
    ".gemini/settings.json",
    ".mcp.json",
]


@seeded(150)
@given(events=st.dictionaries(EVENTS, st.lists(HANDLERS, max_size=3) | HANDLERS, max_size=2), other=HANDLERS)
def test_any_json_as_a_hook_file_loads_and_can_be_listed(workspace, events, other):
    extras = dict.fromkeys(("permissions", "hooksConfig", "disableAllHooks", "version"), other)
    for file in FILES:
        workspace.write(file, {"hooks": events, "mcpServers": {"x": other}} | extras)
    system = HookSystem(workspace.places)
    listed = json.loads(compact_json(system.catalog.to_json()).encode())["hooks"]
    assert all(hook["state"] == "active" or hook["reason"] for hook in listed)
    assert len({hook["id"] for hook in listed}) == len(listed)
    assert len(system.explain(before_shell())) <= len(listed)
    assert all(item.sections for item in system.trust.review().items)
    assert all(notice.text.encode() for notice in system.launch_notices())


@seeded(150)
@given(
    reply=ANSWERS,
    code=st.sampled_from([0, 0, 1, 2]),
    tool=st.sampled_from(["run_terminal_command", "edit_file"]),
)
def test_any_json_as_an_answer_is_read_within_its_events_powers(workspace, reply, code, tool):
    call = ToolCall(tool, {"command": "ls", "file_path": "/a", "old_string": "a", "new_string": "b"})
    hook_settings = HookSystem(workspace.places).catalog.settings
    for dialect in map(dialect_named, DIALECT_NAMES):
        origin = Origin(workspace.path("hooks.json"), "user", dialect.name, workspace.project)
        for native, triggers in dialect.events.items():
            hook = dialect.build(Entry(native, None, {"type": "command", "command": "x"}), origin, 60)
            for name in triggers:
                about_tool = Event(name).powers.subject == "tool"
                result = ToolResult(text="out") if name.startswith("PostTool") else None
                happening = Event(name, tool=call if about_tool else None, result=result)
                decoded = dialect.decode(
                    hook, happening, Output(exit_code=code, stdout=json.dumps(reply)), workspace.places
                )
                answer, _ = settle(within_powers(decoded, hook, happening), hook, hook_settings)
                assert answer.decision != "block" or (happening.powers.block and answer.reason.encode())
                assert answer.decision != "ask" or happening.powers.ask


REPLIES = st.sampled_from(
    [
        {},
        {"permissionDecision": "allow"},
        {"decision": "ask", "reason": "sure?"},
        {"decision": "block", "reason": "no"},
        {"continue": False, "stopReason": "enough"},
        {"additionalContext": "note"},
        {"updatedInput": {"command": "one"}},
        {"updatedInput": {"command": "two"}, "permissionDecision": "allow"},
    ]
)


@seeded(12)
@given(replies=st.lists(REPLIES, min_size=3, max_size=3), order=st.permutations(range(3)))
def test_no_order_of_finishing_changes_a_verdict(workspace, replies, order):
    workspace.path(USER_FILE).unlink(missing_ok=True)
    for number, reply in enumerate(replies):
        workspace.hook("PreToolUse", f"until test -e go/{number}; do sleep 0.005; done", answer=reply)

    async def verdict_when_finishing_in(sequence):
        shutil.rmtree(workspace.path("go"), ignore_errors=True)
        system = HookSystem(workspace.places, log=False)
        with system.bus.subscribe(HookFinished) as finished:
            dispatch = asyncio.create_task(system.dispatch(before_shell()))
            for number in sequence:
                workspace.write(f"go/{number}", "")
                # A rewrite is announced only when its round is over.
                if "updatedInput" not in replies[number]:
                    await anext(finished)
            verdict = await dispatch
        return verdict.decision, verdict.reasons, verdict.reminders, verdict.updated_input

    assert asyncio.run(verdict_when_finishing_in(order)) == asyncio.run(
        verdict_when_finishing_in(reversed(order))
    )


class Project:
    """A project whose one hook says which script and which entry ran."""

    def __init__(self, workspace):
        shutil.rmtree(workspace.path("~/.matcha"), ignore_errors=True)
        self.workspace, self.file = workspace, workspace.path(PROJECT_FILE)
        self.reviewed = set()
        for step in (self.write_entry, self.write_script, self.relaunch, self.look):
            step(0)

    def write_entry(self, number):
        self.workspace.write(
            PROJECT_FILE, {"hooks": {"user_prompt": [{"command": f"sh say.sh entry{number}"}]}}
        )

    def write_script(self, number):
        self.workspace.write("say.sh", f"echo script{number} $1")

    def relaunch(self, _):
        self.system = HookSystem(self.workspace.places, log=False)

    def look(self, _):
        self.review = self.system.trust.review()
        script = self.workspace.path("say.sh").read_text()
        self.shown = f"{script.split()[1]} {self.system.catalog.hooks[0].command.split()[-1]}"

    def grant(self, _):
        self.system.trust.grant(self.review)
        self.reviewed.add(self.shown)

    def revoke(self, _):
        self.system.trust.revoke()
        self.reviewed.clear()

    def edit(self, _):
        self.system.catalog.reload()
        editor, change = (
            self.system.editor,
            {"command": f"sh say.sh edit{len(self.system.versions.of(self.file))}"},
        )
        editor.apply(editor.plan_change(self.system.catalog.hooks[0].id, change))

    def restore(self, number):
        for version in self.system.versions.of(self.file)[number : number + 1]:
            if self.system.versions.read(version) != self.file.read_bytes():
                self.system.editor.apply(self.system.editor.plan_restore(version))


ACTIONS = st.sampled_from(
    ["write_entry", "write_script", "look", "grant", "revoke", "edit", "restore", "relaunch"]
)


@seeded(40)
@given(steps=st.lists(st.tuples(ACTIONS, st.integers(0, 2)), min_size=4, max_size=14))
def test_no_sequence_of_edits_trust_and_restore_runs_an_unreviewed_hook(workspace, steps):
    project = Project(workspace)
    for action, number in steps:
        getattr(project, action)(number)
        verdict = asyncio.run(project.system.dispatch(event("UserPromptSubmit")))
        assert set(verdict.reminders) <= project.reviewed
