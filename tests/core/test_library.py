"""The public API, and the documents that describe it."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

import hooks_core
from hooks_core import Agent, Event, EventName, HookConflictError, HookError, HookNotFoundError, Hooks
from hooks_core.domain.file_schema import file_schema

DOCS = Path(__file__).parents[2] / "docs"
ASK = {"type": "ask", "reason": "Sure?"}


@pytest.fixture
async def hooks(workspace):
    async with Hooks(workspace=workspace.project) as hooks:
        yield hooks


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)


def python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout


def test_create_get_update_and_delete(hooks):
    first = hooks.create(name="careful", event="pre_tool_use", action=ASK, matcher="Bash")
    assert (first.name, first.event, first.reason, first.scope) == ("careful", "PreToolUse", "Sure?", "user")
    assert hooks.list() == [hooks.get(first.id)] == [first]

    second = hooks.update(first.id, action={"type": "block"}, status_message="No")
    assert second.action == {"type": "block", "name": "careful", "statusMessage": "No"}
    assert second.matcher == "Bash"
    assert hooks.update(second.id, action=second.action) == second
    with pytest.raises(HookNotFoundError):
        hooks.get(first.id)

    hooks.delete(second.id)
    assert hooks.list() == []


async def test_attached_agents_decide_who_it_runs_for_and_keep_it_from_deletion(hooks):
    async def blocked():
        events = [Event(EventName.USER_PROMPT_SUBMIT, agent=Agent(name=name)) for name in ("main", "tester")]
        return [event.agent.name for event in events if (await hooks.dispatch(event)).blocked]

    hook = hooks.create(event="UserPromptSubmit", action={"type": "block"})
    assert await blocked() == ["main", "tester"]
    with pytest.raises(HookConflictError, match="every agent"):
        hooks.detach(hook.id, "main")
    hook = hooks.attach(hooks.attach(hook.id, "tester").id, "tester")
    assert hook.agents == await blocked() == ["tester"]
    hook = hooks.attach(hook.id, "main")
    with pytest.raises(HookConflictError, match="tester, main"):
        hooks.delete(hook.id)
    hook = hooks.detach(hooks.detach(hook.id, "main").id, "tester")
    assert hook.agents == await blocked() == []
    hooks.delete(hook.id)


async def test_it_sees_files_that_others_change(hooks, workspace):
    event = Event(EventName.USER_PROMPT_SUBMIT)
    assert not (await hooks.dispatch(event)).blocked
    path = workspace.hook("UserPromptSubmit", type="block", reason="Closed.")
    assert (await hooks.dispatch(event)).reason == "Closed."
    path.write_text("{")
    assert [problem.file for problem in hooks.problems()] == [path]


def test_a_workspace_that_is_missing_is_refused(workspace):
    with pytest.raises(HookError, match="is not a folder"):
        Hooks(workspace.path("typo"))


def test_public_names_load_on_first_use():
    assert [getattr(hooks_core, name).__name__ for name in hooks_core.__all__] == hooks_core.__all__
    assert not hasattr(hooks_core, "HookSystem")
    loaded = "import sys, hooks_core; print([name for name in sys.modules if 'hooks_core.' in name])"
    assert python(loaded) == "[]\n"


def test_the_documented_agent_loop_prints_what_the_page_says():
    (code,), (output,) = blocks("library.md", "python"), blocks("library.md", "text")
    assert python(code) == output


def test_the_documented_hook_files_load(hooks, workspace):
    for number, text in enumerate(blocks("writing-hooks.md", "json")):
        workspace.write(f"~/.matcha/hooks/{number}.json", text)
    assert {hook.state for hook in hooks.list()} == {"active"}
    assert hooks.problems() == []


def test_the_published_schema_is_current():
    published = json.loads((DOCS / "hooks.schema.json").read_text())
    assert published == file_schema(), "Run: matcha hooks schema > docs/hooks.schema.json"
