"""Cards: each kind, and the guard that keeps typing from answering one."""

import asyncio

import pytest

from hooks_core.domain.events import PermissionMode
from hooks_core.domain.questions import Question, Section
from matcha_tui.ui.cards import guard
from tests.support.scripted import call, say, shell
from tests.support.waiting import until
from tests.support.workspace import PROJECT_FILE

SMALL = (60, 20)


@pytest.fixture
def guarded(stopwatch, monkeypatch):
    monkeypatch.setattr(guard, "PAUSE_SECONDS", 1.0)
    monkeypatch.setattr(guard, "DEAF_SECONDS", 0.5)
    return stopwatch


async def test_a_command(matcha, workspace):
    async with matcha([shell("echo once >> log", description="Note it")] * 2 + [shell("touch no")]) as ui:
        await ui.send("go")
        await ui.card()
        await ui.sees("y Allow")
        assert ui.text.index("○ Run") < ui.text.index("y Allow")
        await ui.picture("card")
        await ui.press("a")
        await ui.sees("touch no")
        await ui.answer("escape")
        await ui.idle()
        assert workspace.path("log").read_text() == "once\nonce\n"
        assert not workspace.path("no").exists()
        assert ui.app.focused is ui.app.chat.prompt
        await ui.picture("refused")


@pytest.mark.parametrize("size", [(80, 24), SMALL], ids=["80x24", "60x20"])
async def test_always_allow_saves_a_rule(matcha, workspace, size):
    lines = ("mkdir a && touch a/b", "touch c", "touch d && rm -f c a-file-with-a-very-long-name its-end")
    async with matcha([shell(line) for line in lines], size=size) as ui:
        await ui.send("go")
        await ui.card()
        await ui.sees("p Always allow")
        await ui.picture("card")
        await ui.press("p")
        await ui.sees("`rm -f c", "its-end`")
        await ui.answer("escape")
        await ui.idle()
        assert [workspace.path(name).exists() for name in ("a/b", "c", "d")] == [True, True, False]
    assert '"Bash(touch *)"' in workspace.path("~/.matcha/allowed.json").read_text()


async def test_a_guard_that_a_job_removes_asks(matcha, workspace):
    file = workspace.hook("PreToolUse", type="block", name="No touching", **{"if": "Bash(touch *)"})
    job = shell(f"until [ -e go ]; do sleep 0.01; done; rm {file}", run_in_background=True)
    async with matcha([job]) as ui:
        await ui.send("go")
        await ui.answer("y")
        await ui.idle()
        workspace.write("go", "")
        await ui.sees("1 guard went missing")
        await ui.idle()
        await ui.send("!touch made")
        assert "while job 1" in (await ui.card()).sections[1].text


async def test_a_long_edit_scrolls_while_the_choices_stay(matcha, workspace):
    workspace.write("list.txt", "top\nmiddle\nend\n")
    rows = "\n".join(f"row {number}" for number in range(40))
    edit = call("edit_file", file_path="list.txt", old_string="middle", new_string=rows)
    async with matcha([edit], size=SMALL) as ui:
        await ui.send("go")
        await ui.card()
        await ui.sees("2 - middle", "y Allow", "scroll for more", "Message Matcha…")
        await ui.picture("card")
        await ui.press(*["pagedown"] * 9)
        await ui.sees("row 39", "y Allow")
        await ui.press("enter")
        await ui.idle()
        assert "row 39" in workspace.path("list.txt").read_text()


async def test_control_characters_are_spelled_out(matcha):
    async with matcha([shell("touch a\r\x1b[2Kls \u202e[/foo]")]) as ui:
        await ui.send("go")
        await ui.card()
        await ui.sees("touch a\\r\\x1b[2Kls \\u202e[/foo]")
        await ui.picture("card")


async def test_a_hook_asks(matcha, workspace):
    workspace.hook("PreToolUse", type="ask", reason="Pushing needs a second look.", name="Pushes")
    async with matcha([shell("echo pushed")], mode=PermissionMode.FULL_ACCESS) as ui:
        await ui.send("go")
        assert (await ui.card()).kind == "ask"
        await ui.picture("card")


async def test_a_broken_guard_asks(matcha, workspace):
    workspace.hook("PreToolUse", "exit 7", onFailure="ask", name="Guard")
    async with matcha(size=SMALL) as ui:
        await ui.send("!true")
        assert (await ui.card()).kind == "guard"
        await ui.sees("exit code 7", "hook running")
        await ui.picture("card")


async def test_a_changed_guard_asks(matcha, workspace):
    workspace.write("guard.sh", "#!/bin/sh\nexit 2\n")
    workspace.hook("PreToolUse", "./guard.sh", file=PROJECT_FILE, name="Guard")
    async with matcha() as ui:
        trust = ui.session.hooks.trust
        trust.grant(trust.review())
        workspace.write("guard.sh", "#!/bin/sh\nexit 0\n")
        await ui.sees("1 not trusted", "^t review trust")
        await ui.send("!touch made")
        await ui.card()
        await ui.sees("Guard")
        await ui.answer("escape")
        await ui.idle()
        assert not workspace.path("made").exists()


@pytest.mark.parametrize(("tool", "fields"), [("change_hook", {"timeout": 5}), ("delete_hook", {})])
async def test_a_change_to_a_hook(matcha, workspace, tool, fields):
    file = workspace.hook("Stop", "true", name="Gate")
    before = file.read_text()
    async with matcha([lambda _: call(tool, id=ui.session.hooks.catalog.hooks[0].id, **fields)]) as ui:
        await ui.send("go")
        assert (await ui.card()).title == f"{tool.partition('_')[0].title()} this hook?"
        await ui.picture("card")
        await ui.press("y")
        await ui.idle()
        assert file.read_text() != before


async def test_enter_alone_never_grants_full_access(matcha, workspace):
    workspace.hook("Stop", "./deploy.sh", file=PROJECT_FILE)
    async with matcha() as ui:
        await ui.press("escape")
        await ui.send("/mode full-access")
        await ui.answer("enter")
        await ui.press("enter")
        await ui.sees("./deploy.sh")
        assert ui.session.mode is PermissionMode.ASK
        await ui.picture("card")
        await ui.press("y")
        await ui.sees("~/shop · Full access")


async def test_typing_cannot_answer_a_card(matcha, workspace, guarded):
    async with matcha([shell("touch made")]) as ui:
        chat = ui.app.chat
        await ui.send("go")
        await ui.sees("y Allow")
        guarded.seconds += 0.9
        await ui.type("yay")
        await ui.picture("waiting")
        assert ui.app.focused is chat.prompt

        await ui.press("tab")
        guarded.seconds += 0.4
        await ui.press("y", "enter", "escape")
        assert chat.cards.card is ui.app.focused

        await ui.type(" many")
        assert ui.app.focused is chat.prompt
        assert chat.prompt.text == "yay many"

        guarded.seconds += 60
        await ui.settle()
        await ui.type("y")
        await ui.press("backspace", "tab")
        assert not workspace.path("made").exists()
        guarded.seconds += 0.6
        await ui.answer("y")
        await ui.idle()
        assert workspace.path("made").exists()
        assert chat.prompt.text == "yay many"


async def test_stopping_withdraws_a_card(matcha, workspace):
    async with matcha([shell("touch made")]) as ui:
        await ui.send("go")
        await ui.card()
        await ui.press("ctrl+c")
        await ui.idle()
        await ui.sees_no("y Allow")
        assert ui.app.focused is ui.app.chat.prompt
        assert not workspace.path("made").exists()


async def test_cards_come_one_at_a_time(matcha):
    async with matcha() as ui:
        both = asyncio.gather(*(ui.app.link.ask(Question("tool", title)) for title in ("First?", "Second?")))
        await ui.sees("First?")
        assert "Second?" not in ui.text
        await ui.answer("y")
        await ui.sees("Second?")
        await ui.card()
        await ui.press("right", "enter")
        assert await both == ["allow", "refuse"]


async def test_a_card_comes_over_an_open_modal_and_can_be_withdrawn(matcha):
    question = Question("tool", "Run this command?", (Section("", "make deploy", "shell"),))
    async with matcha() as ui:
        await ui.press("f1")
        await ui.sees("Keys and commands")
        asking = asyncio.create_task(ui.app.link.ask(question))
        await ui.card()
        await ui.picture("card")
        await ui.press("y")
        assert await asking == "allow"

        asking = asyncio.create_task(ui.app.link.ask(question))
        await ui.card()
        asking.cancel()
        await ui.sees_no("make deploy")
        await ui.sees("Keys and commands")


async def test_a_covered_card_guards_itself_again(matcha, guarded):
    async with matcha() as ui:
        asking = asyncio.create_task(ui.app.link.ask(Question("tool", "Go?")))
        await until(lambda: ui.app.focused is ui.app.chat.cards.card)
        await ui.press("f1")
        await ui.sees("Keys and commands")
        guarded.seconds += 5
        await ui.press("escape", "escape")
        assert not asking.done()
        guarded.seconds += 5
        await ui.answer("y")
        assert await asking == "allow"


async def test_answering_returns_to_the_end_of_the_chat(matcha):
    story = say("\n\n".join(f"Part {number}." for number in range(30)))
    async with matcha([story + shell("echo first"), shell("echo second")]) as ui:
        await ui.send("go")
        await ui.card()
        await ui.press("pageup")
        await ui.sees_no("○ Run")
        await ui.press("y")
        await ui.sees("○ Run  echo second")
