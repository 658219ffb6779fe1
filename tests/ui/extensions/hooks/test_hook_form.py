import json

import pytest

from hooks_core.domain.schema import HANDLERS
from hooks_core.editing.drafts import fields_for
from matcha_tui.ui.extensions.hooks.form_fields import HOOK_FIELDS
from tests.support.extensions import SMALL, WIDE, add_guard, fill, go_to, hooks_tab, states
from tests.support.workspace import USER_FILE


def only_handler(path):
    (groups,) = json.loads(path.read_text())["hooks"].values()
    return groups[0]["hooks"][0]


@pytest.mark.parametrize("kind", HANDLERS)
def test_the_form_has_every_field_of_every_type(kind):
    offered = {field.key for field in HOOK_FIELDS if field.belongs_to(kind)}
    assert offered == {"event", "matcher", "type", *fields_for(kind)} - {"enabled"}


async def test_a_hook_is_created_with_no_model_and_fires(matcha, workspace):
    async with hooks_tab(matcha(None, size=WIDE)) as ui:
        await ui.press("n")
        await fill(ui, "Matcher", "Bash")
        await fill(ui, "Command", "echo 'Not [/today]' >&2")
        await ui.press("ctrl+j")
        await ui.type("exit 2")
        await ui.sees("exit 2")
        await ui.picture("form")
        await ui.press("enter")
        assert (await ui.answer("y")).title == "Create this hook?"
        await ui.sees("Created the hook", "Global (1)")
        handler = only_handler(workspace.path("~/.matcha/hooks/hooks.json"))
        assert handler == {"type": "command", "command": "echo 'Not [/today]' >&2\nexit 2"}
        await ui.press("escape")
        await ui.send("!ls")
        await ui.sees("blocked by PreToolUse hook")


async def test_an_error_or_a_refusal_loses_nothing_typed(matcha, workspace):
    async with hooks_tab(matcha(size=SMALL)) as ui:
        await ui.press("n", "right")
        await fill(ui, "Command", "make test")
        await fill(ui, "Timeout", "soon")
        await ui.press("up", "enter")
        await ui.sees("The timeout must be a whole number", "✗ Timeout")
        assert ui.app.focused.value == "soon"
        await ui.picture("error")
        await fill(ui, "Timeout", "5")
        await fill(ui, "Arguments", "'open")
        await ui.press("enter")
        await ui.sees("Arguments: A quote is not closed")
        await ui.press("ctrl+u", "enter")
        await ui.answer("n")
        await ui.sees("Nothing was written.")
        assert not workspace.path(".matcha").exists()
        await ui.press("escape")
        await ui.sees("Press esc again")
        await ui.press("enter")
        await ui.answer("y")
        await ui.sees("Project (1)", "1 needs review (t)")
    handler = only_handler(workspace.path(".matcha/hooks/hooks.json"))
    assert handler == {"type": "command", "command": "make test", "timeout": 5}


async def test_an_edit_changes_only_what_was_touched(matcha, workspace):
    odd = {"args": [], "env": {"A": "two\nlines"}, "description": " \x1b[31m ", "x-team": "core"}
    file = workspace.hook("Stop", "true", name="Old", **odd)
    async with hooks_tab(matcha()) as ui:
        await ui.press("e")
        await ui.sees("Edit hook in", "\\x1b[31m")
        await ui.press("enter")
        await ui.sees("Nothing has changed.")
        await fill(ui, "Name", "New")
        await go_to(ui, "Watch only")
        await ui.press("space", "enter")
        assert (await ui.answer("y")).title == "Change this hook?"
        await ui.sees("Changed the hook")
        assert ui.app.screen.view.hook.name == "New"
    assert (
        only_handler(file) == {"type": "command", "command": "true", "name": "New", "watchOnly": True} | odd
    )


async def test_another_type_swaps_the_fields(matcha, workspace):
    file = workspace.hook("PreToolUse", "true")
    async with hooks_tab(matcha()) as ui:
        await ui.press("e")
        await go_to(ui, "Type")
        await ui.press("left", "left", "left")
        await fill(ui, "Reason", "Sure?")
        await ui.sees_no("Command")
        await ui.picture("ask")
        await ui.press("enter")
        await ui.answer("y")
        await ui.sees("Changed the hook")
    assert only_handler(file) == {"type": "ask", "reason": "Sure?"}


async def test_an_unsupported_hook_can_be_mended(matcha, workspace):
    workspace.hook("Stop", "true", type="comand", name="Typo")
    async with hooks_tab(matcha()) as ui:
        await ui.press("end", "e")
        await go_to(ui, "Type")
        await ui.press("right", "enter")
        await ui.answer("y")
        await ui.sees("Changed the hook")
        assert states(ui) == {"Typo": "active"}


async def test_a_hook_that_changed_meanwhile_is_not_overwritten(matcha, workspace):
    add_guard(workspace)
    async with hooks_tab(matcha()) as ui:
        await ui.press("e")
        await fill(ui, "Name", "Mine")
        workspace.write(USER_FILE, {"hooks": {}})
        await ui.press("enter")
        await ui.sees("That hook no longer exists.", "Mine")
        await ui.press("escape", "escape")
        await ui.sees("No hooks yet")


async def test_a_recipe_is_added_through_the_card(matcha):
    async with hooks_tab(matcha()) as ui:
        await ui.press("r")
        await ui.sees("Guard secret files", "guard_commands.py")
        await ui.picture("recipes")
        await ui.press("enter")
        assert (await ui.answer("y")).title == "Create this hook?"
        await ui.sees("Created the hook")
        await ui.press("r", "down", "p")
        await ui.answer("y")
        await ui.sees("Project (1)")
        assert states(ui) == {
            "Guard against destructive commands": "active",
            "Guard secret files": "untrusted",
        }
