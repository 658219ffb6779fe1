"""Typing, completing, pasting and recalling messages."""

import json
import stat

import pytest
from textual import events

from matcha_tui.ui.prompt.completion import FileIndex
from matcha_tui.ui.prompt.history import PromptHistory
from tests.support.scripted import ScriptedModel
from tests.support.waiting import until


async def test_new_lines(matcha):
    async with matcha(model=(model := ScriptedModel())) as ui:
        await ui.press("a", "ctrl+j", "b", "shift+enter", "c", "backslash", "enter", "d")
        assert ui.app.chat.prompt.text == "a\nb\nc\nd"
        await ui.picture("lines")
        await ui.press("enter")
        await ui.idle()
        assert model.saw("a\nb\nc\nd")


async def test_keys_that_arrive_together_keep_their_order(matcha):
    async with matcha(model=(model := ScriptedModel())) as ui:
        for key in ["a", "x", "backspace", "c", "left", "b", "enter", "z"]:
            ui.app.post_message(events.Key(key, key if len(key) == 1 else None))
        await until(lambda: model.requests)
        assert model.requests[0].history[-1].text == "abc"
        assert ui.app.chat.prompt.text == "z"


async def test_the_command_menu(matcha):
    async with matcha() as ui:
        await ui.type("/")
        await ui.sees("› /help", "/clear")
        await ui.picture("open")
        await ui.type("hooks")
        await ui.sees("› /hooks")
        assert "/hooks-list" not in ui.text
        await ui.send("-list")
        await ui.sees("no hooks")
        await ui.type("/mod")
        await ui.press("down", "tab")
        assert ui.app.chat.prompt.text == "/mode "
        await ui.send("read-only")
        await ui.sees("· Read only ·")
        await ui.send("/hel")
        await ui.sees("Keys and commands")


async def test_escape_closes_the_menu_and_keeps_the_text(matcha):
    async with matcha() as ui:
        await ui.type("/c")
        await ui.press("escape")
        await ui.sees_no("/clear")
        assert ui.app.chat.prompt.text == "/c"


async def test_file_completion(matcha, workspace):
    for name in ("src/cart.py", "docs/café art.md", "tests/test_cart.py", "build/cart.py", "README.md"):
        workspace.write(name, f"inside {name}")
    workspace.write(".gitignore", "build/\n")
    async with matcha(model=(model := ScriptedModel()), size=(60, 20)) as ui:
        await ui.type("read @cart")
        await ui.sees("› @src/cart.py", "café art.md")
        await ui.sees_no("README")
        assert "build/" not in ui.text
        await ui.picture("open")
        await ui.press("up", "enter")
        assert ui.app.chat.prompt.text == 'read @"docs/café art.md" '
        await ui.press("enter")
        await ui.idle()
        assert model.saw("inside docs/café art.md")


@pytest.mark.parametrize(
    ("word", "best"), [("@]^\\", "@a]^\\"), ("@MAIN", "@x/main.c"), ("@xmc", "@x/main.c")]
)
def test_file_ranking(workspace, word, best):
    for name in ("a]^\\", "domain.c", "x/main.c", "x/main\x1b[2J.c"):
        workspace.write(name, "")
    found = [completion.text for completion in FileIndex(workspace.project).complete(word)]
    assert found[0] == best
    assert not any("\x1b" in text for text in found)


async def test_a_large_paste_is_a_label_until_it_is_sent(matcha):
    log = "\r\n".join(f"line {number}" for number in range(5000))
    async with matcha(model=(model := ScriptedModel())) as ui:
        prompt = ui.app.chat.prompt
        for text in ("why?\r", log, "\x1b[31mred"):
            ui.app.post_message(events.Paste(text))
        await ui.sees("[Pasted text #2: 8 characters]")
        await ui.press("backspace")
        assert prompt.text == "why?\n[Pasted text #1: 5,000 lines]"
        await ui.picture("label")
        await ui.press("enter")
        await ui.idle()
        assert model.saw("why?\n" + log.replace("\r", ""))


async def test_history_outlives_the_app_and_keeps_the_draft(matcha):
    async with matcha() as ui:
        for text in ("first", "/hooks-list", "/mode", "third"):
            await ui.send(text)
            await ui.idle()
    async with matcha() as ui:
        await ui.type("draft")
        seen = []
        for key in ["up"] * 5 + ["down"] * 4:
            await ui.press(key)
            seen.append(ui.app.chat.prompt.text)
        earlier = ["third", "/mode", "/hooks-list", "first"]
        assert seen == [*earlier, "first", *earlier[-2::-1], "draft"]


def test_the_history_file_is_private_bounded_and_survives_damage(workspace, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-0123456789abcdef0123")
    PromptHistory(workspace.places).add("use sk-0123456789abcdef0123")
    (file,) = workspace.path("~/.matcha/history").iterdir()
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert "0123456789" not in file.read_text()
    lines = [json.dumps({"version": 1, "text": str(number)}) for number in range(2500)]
    file.write_bytes("\n".join(lines).encode() + b'\n[]\n\xff\n{"text": "to')
    PromptHistory(workspace.places).add("new")
    history = PromptHistory(workspace.places)
    assert [history.step(1, ""), history.step(1, "")] == ["new", "2499"]
    assert len(file.read_text().split("\n")) < 1100


async def test_ctrl_c_clears_and_twice_quits(matcha):
    async with matcha() as ui:
        await ui.type("a draft")
        await ui.press("ctrl+c")
        await ui.sees("^c again to quit", "Message Matcha…")
        await ui.press("up")
        assert ui.app.chat.prompt.text == "a draft"
        await ui.press("ctrl+c")
        assert ui.app.return_code is None
        await ui.press("ctrl+c")
        assert ui.app.return_code == 0


async def test_shift_tab_cycles_the_modes(matcha):
    async with matcha() as ui:
        for label in ("Accept edits", "Sandboxed", "Plan", "Read only", "Ask"):
            await ui.press("shift+tab")
            await ui.sees(f"~/shop · {label} ·")
