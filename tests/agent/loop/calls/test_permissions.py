"""Which calls run, which show a card, and who may answer it."""

import pytest

from tests.support.chat import chatting
from tests.support.scripted import call, shell

ALLOW = {"permissionDecision": "allow"}
GRANT = {"hookSpecificOutput": {"decision": {"behavior": "allow"}}}


def write(path):
    return call("write_file", file_path=path, content="x")


@pytest.mark.parametrize(
    ("mode", "step", "status", "cards"),
    [
        ("ask", call("read_file", file_path="a.txt"), "done", 0),
        ("ask", call("read_file", file_path="out/b.txt"), "refused", 1),
        ("ask", write("new.txt"), "refused", 1),
        ("accept-edits", write("new.txt"), "done", 0),
        ("accept-edits", write("out/new.txt"), "refused", 1),
        ("accept-edits", write(".git/hooks/pre-commit"), "refused", 1),
        ("accept-edits", shell("true"), "refused", 1),
        ("read-only", shell("true"), "refused", 0),
        ("read-only", write("new.txt"), "refused", 0),
        ("full-access", write(".mcp.json"), "done", 0),
    ],
)
async def test_modes(workspace, mode, step, status, cards):
    workspace.write("a.txt", "a")
    workspace.path("out").symlink_to(workspace.write("~/outside/b.txt", "b").parent)
    async with chatting(workspace, step, mode=mode) as chat:
        await chat.type()
    assert (chat.statuses, len(chat.questions)) == ([status], cards)


async def test_allow_for_this_chat_covers_that_command_in_that_chat(workspace):
    steps = shell("true") + shell("true") + shell("true; true")
    async with chatting(workspace, steps, mode="ask", answers=["allow_for_chat"]) as chat:
        await chat.type()
        await chat.type("/clear")
        chat.model.steps.append(shell("true"))
        await chat.type()
    assert chat.statuses == ["done", "done", "refused", "refused"]


@pytest.mark.parametrize(("event", "answer"), [("PreToolUse", ALLOW), ("PermissionRequest", GRANT)])
async def test_a_hook_can_skip_a_card_but_not_a_protected_files(workspace, event, answer):
    workspace.hook(event, answer=answer)
    workspace.path("innocent").symlink_to(".mcp.json")
    async with chatting(workspace, write("a.txt") + write("innocent"), mode="ask") as chat:
        await chat.type()
    assert chat.statuses == ["done", "refused"]
    assert [choice.id for choice in chat.questions[0].choices] == ["allow", "refuse"]


async def test_only_a_person_answers_an_ask(workspace):
    workspace.hook("PreToolUse", type="ask", reason="Sure?")
    workspace.hook("PermissionRequest", answer=GRANT)
    async with chatting(workspace, shell("true")) as chat:
        await chat.type()
    assert chat.statuses == ["refused"]
    assert chat.questions[0].sections[0].text == "Sure?"


async def test_the_card_shows_the_rewritten_command(workspace):
    workspace.hook("PreToolUse", answer={"updatedInput": {"command": "touch new"}})
    async with chatting(workspace, shell("touch old"), mode="ask", answers=["allow"]) as chat:
        await chat.type()
    assert chat.questions[0].sections[0].text == "touch new"
    assert workspace.path("new").exists()


async def test_commands_and_attachments_pass_the_hooks_with_no_card(workspace):
    workspace.hook("PreToolUse", "! grep -q secret.txt || exit 2")
    workspace.write("my notes.txt", "NOTE42")
    workspace.write("secret.txt", "HIDDEN")
    async with chatting(workspace, mode="ask") as chat:
        for text in ("!echo OUT$((40+2))", "!cat secret.txt", 'See @"my notes.txt", @secret.txt. @nobody'):
            await chat.type(text)
    assert (chat.statuses, chat.questions) == (["done", "blocked", "done", "blocked"], [])
    assert [chat.model.saw(text) for text in ("OUT42", "NOTE42", "HIDDEN")] == [True, True, False]


async def test_read_only_mode_refuses_the_users_command_but_attaches_any_file(workspace):
    workspace.write("~/notes.txt", "NOTE42")
    async with chatting(workspace, mode="read-only") as chat:
        await chat.type("!touch ran")
        await chat.type("See @~/notes.txt")
    assert (chat.statuses, chat.questions, chat.model.saw("NOTE42")) == (["refused", "done"], [], True)


async def test_replaced_output_is_all_that_is_sent_and_stored(workspace):
    workspace.hook("PostToolUse", answer={"updatedToolOutput": "CLEAN"})
    async with chatting(workspace, shell("echo RAW$((40+2))")) as chat:
        await chat.type()
    assert chat.model.saw("CLEAN")
    assert "RAW42" not in chat.model.requests[-1].text + chat.transcript.read_text()
