"""Text can be read in every theme, also in those that use the terminal's own colours."""

import pytest

from tests.support.extensions import add_guard
from tests.support.scripted import call, say


def segments(ui):
    return (segment for strip in ui.app.screen._compositor.render_strips() for segment in strip)


def marked(ui):
    return "".join(text for text, style, _ in segments(ui) if style.reverse)


def unreadable(ui):
    """The text on the screen that has its background's colour."""
    return [
        text
        for text, style, _ in segments(ui)
        if any(map(str.isalnum, text)) and style.color == style.bgcolor and not style.color.is_default
    ]


@pytest.mark.parametrize("theme", ["ansi-dark", "ansi-light", "textual-light"])
async def test_no_text_has_the_colour_of_its_background(matcha, workspace, theme):
    workspace.write("~/.matcha/config.toml", f'theme = "{theme}"\n')
    workspace.write("cart.py", "total = 1\n")
    add_guard(workspace)
    edit = call("edit_file", file_path="cart.py", old_string="1", new_string="2")
    async with matcha([say("```python\nif total: print(1)\n```") + edit], size=(80, 36)) as ui:
        await ui.send("go")
        await ui.card()
        screens = [
            ([], "+ total = 2"),
            (["y"], "+1 -1"),
            (["tab"], "▌"),
            (["escape", "slash"], "› /help"),
            (["backspace", "f2"], "● active"),
            (["n"], "New hook"),
        ]
        for keys, words in screens:
            await ui.press(*keys)
            await ui.sees(words)
            assert unreadable(ui) == [], ui.text


@pytest.mark.parametrize("theme", ["ansi-dark", "ansi-light"])
async def test_what_is_chosen_shows_in_the_terminals_own_colours(matcha, workspace, theme):
    workspace.write("~/.matcha/config.toml", f'theme = "{theme}"\n')
    add_guard(workspace)
    async with matcha([call("write_file", file_path="a", content="b")], size=(80, 36)) as ui:
        await ui.send("go")
        await ui.card()
        assert "Allow" in marked(ui)
        assert "Refuse" not in marked(ui)
        await ui.answer("n")
        await ui.idle()

        await ui.send("/theme")
        await ui.sees("Type to search")
        assert f"● {theme}" in marked(ui)
        assert marked(ui).count("ansi-") == 1

        await ui.press("escape", "f2")
        await ui.sees("● active")
        assert "PreToolUse" in marked(ui)
        assert "Global" not in marked(ui)

        await ui.press("n")
        await ui.sees("New hook")
        assert marked(ui) == "‹ Global ›"
