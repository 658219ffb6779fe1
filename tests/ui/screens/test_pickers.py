"""Help, and choosing a chat, a model or a theme."""

import os

import pytest
from textual.events import Key

from tests.support.scripted import ScriptedModel, say
from tests.support.ui import NOW
from tests.support.waiting import until


async def test_help(matcha):
    async with matcha(size=(120, 36)) as ui:
        await ui.press("f1")
        await ui.sees("Stop generating", "/compact")
        assert "/hooks-add" not in ui.text
        await ui.picture("open")
        await ui.press("escape")
        await ui.sees_no("Keys and commands")


async def test_resuming_from_the_list(matcha, workspace):
    async with matcha([say("About carts."), say("About taxes.")]) as ui:
        for text in ("fix the [/cart]", "/clear", "explain the tax rules"):
            await ui.send(text)
            await ui.idle()
        assert "About carts." not in ui.text
    for file in workspace.places.chats.glob("*.jsonl"):
        moment = NOW - (7200 if "carts" in file.read_text() else 60)
        os.utime(file, (moment, moment))
    async with matcha(pick_chat=True) as ui:
        await ui.sees("fix the [/cart]", "2 hours ago", "explain the tax rules")
        await ui.picture("open")
        await ui.send("cart")
        await ui.sees("About carts.")


async def test_resume_with_no_earlier_chat(matcha):
    async with matcha() as ui:
        await ui.send("/resume")
        await ui.sees("This project has no earlier chats.")


async def test_choosing_a_model(matcha, workspace, monkeypatch):
    monkeypatch.setattr("matcha_tui.agent.model.pool.connect", lambda name: ScriptedModel(name=name))
    async with matcha(None) as ui:
        await ui.send("/model")
        await ui.sees("Choose a model", "needs ANTHROPIC_API_KEY")
        await ui.picture("open")
        await ui.send("ollama:tiny")
        await ui.sees("· ollama:tiny ·", "The model is now ollama:tiny, and is saved")
        assert 'model = "ollama:tiny"' in workspace.path("~/.matcha/config.toml").read_text()


async def test_a_theme_is_previewed_undone_and_saved(matcha):
    async with matcha([say("Use `sum`:\n\n```python\nprint(sum([1, 2]))\n```")]) as ui:
        await ui.send("hi")
        await ui.idle()
        for last_key, theme in (("escape", "matcha"), ("enter", "textual-light")):
            await ui.send("/theme")
            await ui.sees("Choose a theme")
            await ui.type("textual-li")
            await until(lambda: ui.app.theme == "textual-light")
            await ui.press(last_key)
            await ui.idle()
            assert ui.app.theme == theme
        await ui.picture("light")
        for theme in ("ansi-dark", "nord", "matcha"):
            ui.app.theme = theme
            await ui.settle()
            assert "print(sum([1, 2]))" in ui.text
    async with matcha() as ui:
        assert ui.app.theme == "textual-light"


async def test_help_says_when_it_scrolls(matcha):
    async with matcha(size=(60, 20)) as ui:
        await ui.press("f1")
        await ui.sees("↑↓ scroll")
        await ui.press("end")
        await ui.sees("/quit")


@pytest.mark.parametrize("keys", [["f1"], ["f2"], ["ctrl+t"], ["tab", "w"]], ids="+".join)
async def test_a_key_that_repeats_opens_one_screen(matcha, keys):
    async with matcha() as ui:
        await ui.send("!true")
        await ui.idle()
        await ui.press(*keys[:-1])
        for _ in range(3):
            ui.app.post_message(Key(keys[-1], None))
        await until(lambda: len(ui.app.screen_stack) > 1)
        await ui.settle()
        assert len(ui.app.screen_stack) == 2
