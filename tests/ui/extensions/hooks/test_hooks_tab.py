import itertools
from types import SimpleNamespace

import pytest

from hooks_core.editing import versions
from tests.support.extensions import GUARD, SMALL, WIDE, add_guard, add_many_sources, hooks_tab, states
from tests.support.ui import NOW
from tests.support.workspace import USER_FILE


@pytest.mark.parametrize("size", [WIDE, (80, 24), SMALL], ids=["120x36", "80x24", "60x20"])
async def test_hooks_are_grouped_by_source(matcha, workspace, size):
    add_many_sources(workspace)
    async with hooks_tab(matcha(size=size)) as ui:
        await ui.press("down", "down")
        titles = [row.line.plain for row in ui.app.screen.view.shown if row.children]
        assert titles == ["Problems (1)", "Global (3)", "Global · Claude Code (1)", "Project (1)"]
        await ui.sees("1 needs review (t)", "● active", "space on/off", "esc close")
        assert "\x1b" not in ui.text
        await ui.picture("installed")


async def test_with_no_hooks_each_view_says_what_it_is_for(matcha):
    async with hooks_tab(matcha(None)) as ui:
        await ui.sees("No hooks yet", "r recipes")
        await ui.picture("empty")
        for words in ("No hook has run", "No versions yet", "No problems in 0 hooks"):
            await ui.press("right")
            await ui.sees(words)
        await ui.press("escape")
        await ui.sees_no("Extensions")


async def test_space_switches_a_hook_and_leaves_its_file_alone(matcha, workspace):
    written = add_guard(workspace).read_bytes()
    async with hooks_tab(matcha()) as ui:
        await ui.press("space")
        await ui.sees("Checking the command is now disabled.")
        assert states(ui) == {"Checking the command": "disabled"}
        await ui.press("space")
        await ui.sees("is now active.")
    assert workspace.path(USER_FILE).read_bytes() == written


async def test_search_narrows_the_list_and_esc_widens_it_again(matcha, workspace):
    add_many_sources(workspace)
    async with hooks_tab(matcha()) as ui:
        view = ui.app.screen.view
        await ui.press("slash")
        await ui.type("claude prett")
        await ui.sees_no("Checking the")
        await ui.press("enter")
        assert (len(view.shown), view.hook.command) == (2, "prettier --check .")
        await ui.picture("found")
        await ui.press("e")
        await ui.sees("Matcha does not edit that file.")
        await ui.press("slash")
        await ui.type("[/x]")
        await ui.sees("Nothing matches.")
        await ui.press("escape")
        await ui.sees("Problems (1)", "[Installed]")


async def test_enter_folds_a_group_and_opens_a_hook(matcha, workspace):
    add_guard(workspace)
    async with hooks_tab(matcha(size=SMALL)) as ui:
        await ui.press("up", "enter")
        await ui.sees("▸ Global (1)")
        assert len(ui.app.screen.view.shown) == 1
        await ui.press("enter", "down", "enter")
        await ui.sees("never fired", "./guard.sh", "esc back")
        await ui.picture("reading")
        await ui.press("escape")
        await ui.sees("▾ Global (1)")


async def test_saved_files_and_runs_show_at_once_and_the_highlight_stays(matcha, workspace):
    add_guard(workspace)
    async with hooks_tab(matcha(size=WIDE)) as ui:
        workspace.hook("Stop", "make lint", file="~/.matcha/hooks/a.json")
        await ui.sees("make lint")
        assert ui.app.screen.view.hook.label == "Checking the command"
        await ui.session.run_shell("echo rm -rf")
        await ui.sees("1 run · 1 block · 0 failures", "12 ms")


@pytest.mark.parametrize("size", [WIDE, SMALL], ids=["120x36", "60x20"])
async def test_recent_runs_have_their_details(matcha, workspace, size):
    add_guard(workspace)
    async with matcha(size=size) as ui:
        await ui.session.run_shell("true")
        await ui.send("/hooks")
        await ui.sees("[Installed]")
        await ui.press("right")
        await ui.sees("no objection")
        await ui.session.run_shell("echo rm -rf")
        await ui.sees("blocked  Checking")
        await ui.press("home")
        await ui.sees("blocked by PreToolUse hook", "Call      echo rm -rf")
        assert [row.item.outcome for row in ui.app.screen.view.shown] == ["blocked", "passed"]
        await ui.picture("runs")


async def test_a_guard_that_only_prints_errors_is_pointed_out(matcha, workspace):
    workspace.hook("PreToolUse", "echo 'jq: not found' >&2", name="Leaky guard")
    async with hooks_tab(matcha(size=WIDE)) as ui:
        await ui.session.run_shell("true")
        await ui.sees("see advice", "It exited 0 while printing on stderr")


async def test_a_path_is_added_and_removed(matcha, workspace):
    file = workspace.hook("Stop", "make team", file="~/team hooks/all.json")
    async with hooks_tab(matcha()) as ui:
        await ui.press("a")
        await ui.send("~/team hook")
        await ui.sees("There is no file or folder at")
        await ui.send("s")
        await ui.sees("Hooks now load from ~/team hooks.", "Added · ~/team hooks (1)")
        assert states(ui) == {"make team": "active"}
        await ui.press("a")
        await ui.sees("plugin")
        await ui.picture("form")
        await ui.press("escape", "home")
        await ui.sees("d remove path")
        await ui.press("d")
        assert (await ui.answer("y")).title == "Stop loading this path?"
        await ui.sees("No hooks yet")
        assert states(ui) == {}
    assert file.exists()


async def test_a_deleted_hook_is_restored(matcha, workspace):
    written = add_guard(workspace).read_bytes()
    async with hooks_tab(matcha(size=WIDE)) as ui:
        await ui.press("d")
        await ui.answer("n")
        await ui.sees("Nothing was written.")
        assert workspace.path(USER_FILE).read_bytes() == written
        await ui.press("d")
        assert (await ui.answer("y")).title == "Delete this hook?"
        await ui.sees("Deleted the hook. Undo it under Versions", "No hooks yet")
        await ui.press("right", "right")
        await ui.sees("Restoring changes", '"./guard.sh"')
        await ui.picture("versions")
        await ui.press("r")
        assert (await ui.card()).title == "Restore this version?"
        await ui.picture("card")
        await ui.press("y")
        await ui.sees("Restored")
        assert states(ui) == {"Checking the command": "active"}
    assert workspace.path(USER_FILE).read_bytes() == written


async def test_a_deleted_file_is_restored(matcha, workspace):
    async with hooks_tab(matcha(size=SMALL)) as ui:
        editor = ui.session.hooks.editor
        file = editor.apply(editor.plan_create("user", {"event": "Stop", "command": "make test"})).hook.source
        written = file.read_bytes()
        file.unlink()
        await ui.press("right", "right")
        await ui.sees("Deleted · ~/.matcha/hooks/hooks.json", "Restoring this brings it")
        await ui.picture("deleted")
        await ui.press("r")
        await ui.answer("y")
        await ui.sees("Restored")
    assert file.read_bytes() == written


async def test_versions_open_on_the_last_change_and_then_on_its_undoing(matcha, monkeypatch):
    ticks = itertools.count(NOW)
    monkeypatch.setattr(versions, "time", SimpleNamespace(time=lambda: next(ticks)))
    async with hooks_tab(matcha()) as ui:
        editor = ui.session.hooks.editor
        fields = {"event": "Stop", "command": "./gate.sh"}
        editor.apply(editor.plan_create("user", fields, scripts={"gate.sh": "#!/bin/sh\n"}))
        await ui.sees("gate.sh")
        await ui.press("d")
        await ui.answer("y")
        await ui.sees("No hooks yet")
        await ui.press("right", "right", "r")
        await ui.answer("y")
        await ui.sees("Restored ~/.matcha/hooks/hooks.json")
        assert states(ui) == {"./gate.sh": "active"}
        assert ui.app.screen.view.item.cause == "Before restoring a version"


async def test_a_new_project_hook_says_how_to_trust_it(matcha):
    async with hooks_tab(matcha()) as ui:
        await ui.press("r", "p")
        await ui.answer("y")
        await ui.sees("Created the hook. Outside Full access, it runs once you trust it")
        assert "the user" not in ui.text


async def test_a_hook_with_a_long_path_is_known_by_its_script(matcha, workspace):
    workspace.write("~/.claude/hooks/of/the/whole/team/guard.sh", GUARD)
    command = '"$HOME"/.claude/hooks/of/the/whole/team/guard.sh'
    workspace.hook("PreToolUse", command, file="~/.claude/settings.json")
    async with matcha() as ui:
        await ui.send("!echo rm -rf")
        await ui.sees("✗ guard.sh · blocked")
        await ui.press("ctrl+o")
        await ui.sees(f"Runs      {command}", "Stderr    (same as the reason)")
        await ui.press("f2")
        await ui.sees("PreToolUse   guard.sh")
        await ui.press("right")
        await ui.sees("blocked  guard.sh")
