"""Talking to the model while it works: messages, reasons, plans, questions and the task list."""

import pytest

from hooks_core.domain.events import PermissionMode
from matcha_tui.agent.loop.request.context_use import ContextPart
from matcha_tui.agent.session.turns import MainAgent
from tests.support.scripted import ScriptedModel, call, hang, say, shell
from tests.support.waiting import until

SIZES = pytest.mark.parametrize("size", [(80, 24), (60, 20)], ids=["usual", "small"])
PLAN = "## Fix the total\n\n1. Sum **every** item in `cart.py`.\n2. Add a test, and run `pytest`."
OPTIONS = [
    {"label": "SQLite", "description": "One file, no server"},
    {"label": "Postgres"},
    {"label": "Redis"},
]


async def test_a_draft_is_edited_and_sent_while_a_card_waits(matcha, workspace):
    model = ScriptedModel([shell("touch made")])
    async with matcha(model=model) as ui:
        await ui.send("go")
        await ui.card()
        await ui.type("use tabz")
        await ui.sees("tab comes here")
        await ui.press("backspace", "s", "home", "delete", "U", "enter")
        await ui.sees("queued › Use tabs", "y Allow")
        await ui.card()
        await ui.picture("queued")
        assert not workspace.path("made").exists()
        await ui.press("y")
        await ui.idle()
        assert model.requests[1].history[-1].text == "Use tabs"
        assert len(model.requests) == 2


async def test_a_refusal_carries_a_reason_and_stops_the_rest(matcha, workspace):
    model = ScriptedModel([shell("touch one") + shell("touch two")])
    async with matcha(model=model) as ui:
        await ui.send("go")
        await ui.answer("t")
        await ui.sees("Why not, or what to do instead")
        await ui.press("escape")
        await ui.answer("t")
        await ui.type("not in this folder")
        await ui.picture("typing")
        await ui.press("enter")
        await ui.idle()
        await ui.sees("You said: not in this folder", "Skipped after your refusal", "Message Matcha")
        await ui.picture("refused")
        assert model.saw("The user said: not in this folder")


@SIZES
async def test_a_plan_is_revised_and_approved(matcha, size):
    model = ScriptedModel([call("exit_plan_mode", plan="Delete it."), call("exit_plan_mode", plan=PLAN)])
    async with matcha(model=model, mode=PermissionMode.PLAN, size=size) as ui:
        await ui.send("go")
        await ui.answer("t")
        await ui.send("mend it")
        await ui.sees("Fix the total", "Sum every item in cart.py.")
        await ui.card()
        await ui.picture("card")
        await ui.press("a")
        await ui.idle()
        await ui.sees("approved", "Accept edits", "Sum every item in cart.py.")
        assert model.saw("The user said: mend it")


@SIZES
async def test_questions_are_answered_by_key_by_ticks_and_in_words(matcha, size):
    questions = [
        {"question": "Which store?", "options": OPTIONS},
        {"question": "Which to test?", "options": OPTIONS, "multiSelect": True},
        {"question": "Its name?"},
    ]
    model = ScriptedModel([call("ask_user", questions=questions)])
    async with matcha(model=model, size=size) as ui:
        await ui.send("go")
        await ui.answer("2")
        await ui.sees("Which to test?")
        await ui.card()
        await ui.press("3", "right", "space")
        await ui.picture("ticked")
        await ui.press("enter")
        await ui.sees("Its name?")
        await ui.answer("t")
        await ui.send("shop")
        await ui.idle()
        assert model.saw("Which store? → Postgres\nWhich to test? → SQLite, Redis\nIts name? → shop")


@SIZES
async def test_the_task_list_shows_the_tasks_in_hand(matcha, size):
    subjects = ["Read the cart", "Mend [/the] total", "Add a test", "Run the tests", "Write it up"]
    adding = sum(
        (call("create_task", subject=subject) for subject in subjects[1:]),
        call("create_task", subject=subjects[0]),
    )
    working = call("update_task", taskId="1", status="completed") + call(
        "update_task", taskId=2, status="in_progress"
    )
    async with matcha([adding, working, hang()], size=size) as ui:
        await ui.send("go")
        await ui.sees("1 of 5 done", "● Mend [/the] total")
        await ui.picture("working")
        await ui.press("escape")
        await ui.sees_no("○ Add a test")
        await ui.sees("● Mend [/the] total")
        await ui.send("/clear")
        await ui.sees_no("of 5 done")


async def test_no_size_crashes_the_app(matcha):
    steps = [
        call("create_task", subject="Look") + call("write_file", file_path="a.py", content="x = 1\n"),
        call("ask_user", questions=[{"question": "Which?", "options": OPTIONS}]),
        say(f"{PLAN}\n\n> | a | b |\n> |-|-|\n> | 1 | 漢 |\n\n```py\nx = 1\n```\n---\ndone", reasoning="Hm."),
    ]
    async with matcha(steps, size=(4, 4)) as ui:

        async def shrink():
            for size in [(1, 1), (2, 30), (3, 2), (4, 24), (5, 5), (6, 24), (9, 3), (300, 1), (80, 24)]:
                await ui.pilot.resize_terminal(*size)

        await shrink()
        await ui.send("go")
        for key in "y1":
            await ui.card()
            await shrink()
            await ui.answer(key)
        await ui.idle()
        await ui.press("ctrl+o")
        await ui.type("/")
        await shrink()
        for key in ("f1", "f2"):
            await ui.press(key)
            await until(lambda: not ui.app.chat.is_active)
            await shrink()
            await ui.press("escape")
        await ui.sees("done")


async def test_the_app_warns_when_the_chat_cannot_be_saved(matcha, workspace):
    workspace.places.chats.parent.mkdir(parents=True)
    workspace.places.chats.write_text("in the way")
    async with matcha() as ui:
        await ui.send("go")
        await ui.sees("Cannot save the chat", "done")
        assert "--resume" not in await ui.app.close()


async def test_leaving_says_how_to_resume(matcha):
    async with matcha() as ui:
        await ui.send("go")
        await ui.idle()
        assert await ui.app.close() == f"To go on with this chat: matcha --resume {ui.session.id[:8]}"


async def test_a_folder_is_completed_and_attached(matcha, workspace):
    workspace.write("src/shop/cart.py", "x = 1\n")
    async with matcha() as ui:
        await ui.type("list @sho")
        await ui.sees("› @src/shop/")
        await ui.press("tab", "enter")
        await ui.sees("✓ @src/shop/ · 1 file", "done")


async def test_context_is_drawn_as_bars(matcha, monkeypatch):
    # Real sizes depend on the scratch folder's name, and on every tool's wording.
    parts = [
        ContextPart("System prompt", 400),
        ContextPart("Built-in tools", 2_500),
        ContextPart("Tool results", 21_000),
    ]
    monkeypatch.setattr(MainAgent, "context_use", lambda agent: parts)
    async with matcha(size=(60, 20)) as ui:
        await ui.send("/context")
        await ui.sees("About 23,900 tokens of 200,000 (12%)")
        await ui.picture("bars")
