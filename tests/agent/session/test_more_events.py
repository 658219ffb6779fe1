"""The events around set-up, models and changes on disk."""

import pytest

from matcha_tui.agent.facts import Ending
from tests.support.chat import chatting, json_lines
from tests.support.scripted import ScriptedModel, fail, say, shell
from tests.support.waiting import until

CLAUDE = "~/.claude/settings.json"
RECORD = "cat >> ~/log"


def logged(workspace, *keys):
    return [tuple(map(line.get, keys)) for line in json_lines(workspace.path("~/log"))]


@pytest.mark.parametrize(("flag", "trigger"), [("--init-only", "init"), ("--maintenance", "maintenance")])
def test_setup_fires_before_session_start_when_asked(workspace, flag, trigger):
    for event in ("SessionStart", "Setup"):
        workspace.hook(event, RECORD, file=CLAUDE)
    assert workspace.matcha(flag, *(["-p", "!true"] if trigger != "init" else [])).returncode == 0
    workspace.matcha("-p", "!true")
    assert logged(workspace, "hook_event_name", "trigger") == [
        ("Setup", trigger),
        *[("SessionStart", None)] * 2,
    ]


async def test_a_hook_can_keep_the_model_and_hears_of_a_switch(workspace):
    workspace.hook("PreModelSwitch", "echo dear >&2; exit 2", matcher=".*:big", file=CLAUDE)
    workspace.hook("PostModelSwitch", f"{RECORD}; echo SWITCHED", file=CLAUDE)
    small = ScriptedModel(name="a:small")
    async with chatting(workspace) as chat:
        chat.session.open().actor.state.models._by_name |= {"a:small": small, "a:big": ScriptedModel()}
        assert await chat.type("/model a:big") is Ending.FAILED
        await chat.type("/model a:small")
        await chat.type()
    assert logged(workspace, "from_model", "to_model") == [("scripted", "a:small")]
    assert small.saw("SWITCHED")


async def test_each_tool_hears_of_a_request_in_its_own_words(workspace):
    workspace.hook("PostModelRequest", "cat >> ~/codex", file="~/.codex/hooks.json")
    workspace.hook("AfterModel", "cat >> ~/gemini", file="~/.gemini/settings.json")
    workspace.hook("MessageDisplay", "cat >> ~/claude", file=CLAUDE)
    workspace.write(
        "~/.cursor/hooks.json", {"hooks": {"afterAgentThought": [{"command": "cat >> ~/cursor"}]}}
    )
    async with chatting(workspace, say("Hi", reasoning="Hm"), fail()) as chat:
        await chat.type()
        await chat.type()
    codex, (gemini,), (claude,), (cursor,) = (
        json_lines(workspace.path(f"~/{name}")) for name in ("codex", "gemini", "claude", "cursor")
    )
    assert [line["status"] for line in codex] == ["completed", "failed"]
    assert gemini["llm_request"]["messages"] == [{"role": "user", "content": "go"}]
    assert (gemini["llm_response"]["text"], claude["delta"], cursor["text"]) == ("Hi", "Hi", "Hm")


async def test_a_hook_can_keep_a_request_from_the_model(workspace):
    workspace.hook("PreModelRequest", "grep -q CARD42 && exit 2; true")
    async with chatting(workspace, shell("echo CARD$((40+2))")) as chat:
        assert await chat.type() is Ending.HALTED
    assert not chat.model.saw("CARD42")


async def test_file_changed_fires_for_the_files_that_are_named_or_asked_for(workspace):
    workspace.hook("FileChanged", RECORD, matcher=r"\.env|a.txt", file=CLAUDE)
    workspace.hook("FileChanged", "cat >> ~/log; :", matcher="lock$", file=CLAUDE)
    asked = {"hookEventName": "SessionStart", "watchPaths": [str(workspace.path("sub/x.lock"))]}
    workspace.hook("SessionStart", answer={"hookSpecificOutput": asked}, file=CLAUDE)
    workspace.write("a.txt", "1")
    async with chatting(workspace, shell("touch .env other; rm a.txt")) as chat:
        await chat.type()
        workspace.write("sub/x.lock", "while the chat is idle")
        await until(lambda: len(logged(workspace)) >= 3)
    assert logged(workspace, "file_path", "event")[:3] == [
        (str(workspace.path(name)), event)
        for name, event in ((".env", "add"), ("a.txt", "unlink"), ("sub/x.lock", "add"))
    ]


@pytest.mark.parametrize(("code", "statuses"), [(0, ["done", "done"]), (2, ["done", "blocked"])])
@pytest.mark.parametrize(
    "change", ["echo {} > .claude/settings.local.json", "rm .claude/settings.local.json"]
)
async def test_a_blocked_config_change_leaves_the_guard_in_force(workspace, change, code, statuses):
    workspace.hook("ConfigChange", f"{RECORD}; exit {code}", file=CLAUDE)
    file = workspace.hook("PreToolUse", "grep -q danger && exit 2; true", file=".claude/settings.local.json")
    async with chatting(workspace, shell(change), shell("echo danger")) as chat:
        await chat.type()
        chat.session.hooks.catalog.reload()
        assert len(chat.session.hooks.catalog.hooks) == (2 if code else 1)
    assert chat.statuses == statuses
    assert logged(workspace, "source", "file_path") == [("local_settings", str(file))]


@pytest.mark.parametrize("code", [0, 2])
async def test_a_new_skill_is_a_config_change_even_in_an_idle_chat(workspace, code):
    workspace.hook("ConfigChange", f"{RECORD}; exit {code}", matcher="skills", file=CLAUDE)
    async with chatting(workspace) as chat:
        workspace.write(".claude/commands/new2.md", "text")
        catalog = chat.session.hooks.catalog
        await until(lambda: logged(workspace) and not catalog.holds.waiting)
        assert (catalog.definitions.find("new2") is None) is bool(code)
