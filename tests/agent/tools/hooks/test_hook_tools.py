"""The model's hook tools and the `/hooks-*` commands, in a real session."""

import json
from contextlib import asynccontextmanager

import pytest

from hooks_core import State
from hooks_core.domain.events import PermissionMode
from hooks_core.domain.questions import ALLOW, REFUSE
from hooks_core.domain.schema import HANDLERS
from hooks_core.editing.drafts import fields_for
from matcha_tui.agent.facts import Ending
from matcha_tui.agent.session.options import Options
from matcha_tui.agent.session.session import Session
from matcha_tui.agent.tools.hooks.guide import CREATE_HOOK, HOOKS_GUIDE
from matcha_tui.commands.routing import submit
from tests.support.editing import OWN_FILE, Editing
from tests.support.scripted import ScriptedModel, call, say, shell
from tests.support.workspace import PROJECT_FILE

GUARD = call("create_hook", scope="user", event="PreToolUse", matcher="Bash", command="exit 2", args=[])
SECRET_URL = "https://ann:hunter2@example.com/hook?key=hunter2"


class Person:
    """Answers every card the same way, and sees the results of commands."""

    def __init__(self, answer=ALLOW, has_screens=False):
        self.answer, self.has_screens = answer, has_screens
        self.cards, self.said, self.shown = [], [], []

    async def ask(self, question):
        self.cards.append(question)
        return self.answer.id

    def say(self, text):
        self.said.append(text)

    async def show(self, view):
        self.shown.append(view)
        return self.has_screens


@asynccontextmanager
async def open_session(workspace, person, **options):
    session = Session(Options(places=workspace.places, **options), person)
    await session.start()
    yield session
    await session.close()


async def chat(workspace, *steps, person=None, mode=None):
    model = ScriptedModel(steps)
    async with open_session(workspace, person or Person(), model=model, mode=mode) as session:
        await session.send("go")
    return model


async def test_an_allowed_hook_fires_at_the_next_event(workspace):
    person = Person()
    model = await chat(workspace, GUARD, shell("touch ran"), person=person)
    assert [card.title for card in person.cards] == ["Create this hook?"]
    assert model.saw("Created the hook. It runs from the next matching event.")
    assert model.saw("blocked by PreToolUse hook")
    assert not workspace.path("ran").exists()


async def test_no_hook_can_answer_the_card_and_a_refusal_writes_nothing(workspace):
    workspace.hook("PreToolUse", answer={"permissionDecision": "allow"})
    model = await chat(workspace, GUARD, person=Person(REFUSE))
    assert model.saw("nothing was written")
    assert not workspace.path(OWN_FILE).exists()


async def test_full_access_writes_without_a_card_and_says_so(workspace):
    person, hook = Person(REFUSE), Editing(workspace).create(event="Stop")
    model = await chat(
        workspace, call("delete_hook", id=hook.id), person=person, mode=PermissionMode.FULL_ACCESS
    )
    assert person.cards == []
    assert model.saw("Deleted the hook.")
    assert model.saw("The session has Full access, so it was written without an approval prompt.")


async def test_a_sub_agent_is_refused(workspace):
    steps = call("spawn_subagent", prompt="Add a guard"), GUARD, say("I cannot.")
    model = await chat(workspace, *steps, mode=PermissionMode.FULL_ACCESS)
    assert model.saw("Sub-agents cannot create, change, or delete hooks.")
    assert not workspace.path(OWN_FILE).exists()


async def test_the_list_hides_secrets_even_in_entries_that_do_not_load(workspace):
    workspace.hook("SessionEnd", type="http", url=SECRET_URL, headers={"Key": "hunter2"}, enabled=False)
    workspace.hook("SessionEnd", "true", env=["TOKEN=hunter2"])
    workspace.hook("Stop", "true", file="~/.claude/settings.json")
    model = await chat(workspace, call("list_hooks"))
    http, broken, foreign = map(json.loads, model.requests[-1].history[-1].text.splitlines()[:3])
    assert (http["headers"], broken["state"], foreign["read_only"]) == (
        {"Key": "***"},
        "invalid",
        "claude file",
    )
    assert not model.saw("hunter2")


async def test_a_mask_that_is_sent_back_keeps_its_secret(workspace):
    editing = Editing(workspace)
    hook = editing.create(event="PreCompact", command=f"curl '{SECRET_URL}'", env={"KEY": "hunter2"})
    changes = {"command": "curl -s 'https://***@example.com/hook?key=***'", "env": {"KEY": "***", "NEW": "1"}}
    await chat(workspace, call("change_hook", id=hook.id, **changes))
    (hook,) = editing.hooks
    assert (hook.command, hook.env) == (f"curl -s '{SECRET_URL}'", {"KEY": "hunter2", "NEW": "1"})


@pytest.mark.parametrize(
    "changes", [{"command": "curl https://***@other.example/"}, {"env": {"OTHER": "***"}}]
)
async def test_a_mask_that_stands_for_nothing_is_refused(workspace, changes):
    editing = Editing(workspace)
    hook = editing.create(event="PreCompact", command=f"curl '{SECRET_URL}'", env={"KEY": "hunter2"})
    model = await chat(workspace, call("change_hook", id=hook.id, **changes))
    assert model.saw("only hides a secret")
    assert editing.hooks == [hook]


def test_the_spec_or_the_guide_names_every_field_and_type():
    fields = {field for kind in HANDLERS for field in fields_for(kind)} | HANDLERS.keys()
    told = json.dumps(CREATE_HOOK.parameters) + HOOKS_GUIDE
    assert [field for field in fields if field not in told] == []


async def test_commands_add_list_and_remove_a_path(workspace):
    workspace.hook("Stop", "echo \x1b[31m", file="~/team hooks/a.json")
    async with open_session(workspace, person := Person()) as session:
        for text in ("/hooks-add ~/team hooks", "/hooks-list", "/hooks-remove ~/team hooks", "/hooks-list"):
            assert await submit(session, person, text) is Ending.FINISHED
        assert await submit(session, person, "/hooks-add nowhere") is Ending.FAILED
    added, listed, removed, empty = person.said
    assert added == "Added ~/team hooks: 1 hook, 1 active."
    assert "echo \\x1b[31m" in listed
    assert "Nothing was deleted" in removed
    assert empty == "There are no hooks here."


async def test_trust_opens_the_review_where_there_is_one_and_else_lists_and_grants(workspace):
    workspace.hook("Stop", "make test", file=PROJECT_FILE)
    at_screen, in_script = Person(has_screens=True), Person()
    async with open_session(workspace, in_script) as session:

        async def state_after(person, text):
            await submit(session, person, text)
            return session.hooks.catalog.hooks[0].state

        assert await state_after(at_screen, "/hooks-trust") is State.UNTRUSTED
        assert at_screen.shown == ["trust"]
        assert await state_after(in_script, "/hooks-trust --alwys") is State.UNTRUSTED
        assert await state_after(in_script, "/hooks-trust") is State.ACTIVE
        assert "make test" in in_script.said[-1]
        assert await state_after(in_script, "/hooks-untrust") is State.UNTRUSTED
        assert await state_after(at_screen, "/hooks-trust --always") is State.ACTIVE
        assert session.hooks.catalog.trusted_always == workspace.project
