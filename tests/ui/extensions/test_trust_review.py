import pytest

from matcha_tui.ui.cards import guard
from tests.support.extensions import GUARD, SMALL, WIDE, answer_review, hooks_tab, review_listens, states
from tests.support.workspace import PROJECT_FILE

SCRIPT = ".matcha/hooks/guard.sh"


@pytest.fixture(autouse=True)
def project_guard(workspace):
    workspace.write(SCRIPT, GUARD)
    workspace.hook("PreToolUse", "./guard.sh", matcher="Bash", name="Guard", file=PROJECT_FILE)


@pytest.mark.parametrize("size", [WIDE, SMALL], ids=["120x36", "60x20"])
async def test_trust_then_review_a_changed_script(matcha, workspace, size):
    async with hooks_tab(matcha(size=size)) as ui:
        assert states(ui) == {"Guard": "untrusted"}
        await ui.press("t")
        await ui.sees("1 new", "but not", "y trust")
        await review_listens(ui)
        await ui.picture("new")
        await answer_review(ui, "y")
        await ui.sees("Trusted what you reviewed.")
        assert states(ui) == {"Guard": "active"}

        workspace.write(SCRIPT, GUARD.replace("exit 2", "exit 0 \x1b[8m"))
        await ui.sees("1 needs review (t)")
        assert states(ui) == {"Guard": "changed"}
        await ui.press("t")
        await ui.sees("1 changed")
        await ui.press("end")
        await ui.sees("-   exit 2", "+   exit 0 \\x1b[8m")
        await ui.picture("changed")
        await answer_review(ui, "y")
        await ui.sees_no("needs review")
        assert states(ui) == {"Guard": "active"}

        await ui.press("t")
        await ui.sees("1 unchanged")
        await answer_review(ui, "r")
        await ui.sees("No longer trusted: ~/shop")
        assert states(ui) == {"Guard": "untrusted"}


async def test_servers_and_agents_are_reviewed_too(matcha, workspace):
    config = '[mcp_servers.notes]\ncommand = "n"\n[lsp_servers.ruff]\ncommand = "r"\n[agents.scout]\n'
    workspace.write(".matcha/config.toml", config)
    async with matcha(size=(80, 70)) as ui:
        await ui.press("ctrl+t")
        await ui.sees("4 new", "MCP server notes", "server ruff", "scout")
        await answer_review(ui, "n")
        await ui.sees_no("4 new")
        assert len(ui.session.hooks.catalog.awaiting_review) == 4


async def test_what_is_granted_is_what_was_shown(matcha, workspace):
    async with hooks_tab(matcha()) as ui:
        await ui.press("t")
        await ui.sees("1 new")
        workspace.write(SCRIPT, "#!/bin/sh\necho unseen\n")
        await answer_review(ui, "y")
        await ui.sees("1 changed meanwhile")
        assert states(ui) == {"Guard": "changed"}


async def test_neither_typing_nor_enter_grants(matcha, workspace, stopwatch, monkeypatch):
    monkeypatch.setattr(guard, "DEAF_SECONDS", 0.5)
    async with matcha() as ui:
        await ui.press("ctrl+t")
        await ui.sees("1 new")
        review = ui.app.screen
        for letter in "yay":
            stopwatch.seconds += 0.4
            await ui.press(letter)
        stopwatch.seconds += 0.6
        await answer_review(ui, "enter")
        await ui.type("hey")
        assert ui.app.screen is review
        assert not workspace.places.trust_file.exists()
        stopwatch.seconds += 0.6
        await answer_review(ui, "y")
        await ui.sees("Trusted what you reviewed.")


async def test_trust_always_is_confirmed_and_covers_later_changes(matcha, workspace):
    async with hooks_tab(matcha()) as ui:
        await ui.press("t")
        await answer_review(ui, "a")
        assert (await ui.answer("enter")).title == "Always trust this folder?"
        assert states(ui) == {"Guard": "untrusted"}
        await ui.answer("y")
        await ui.sees("~/shop is always trusted")
        workspace.hook("Stop", "true", name="Later", file=PROJECT_FILE)
        await ui.sees("Later")
        assert states(ui) == {"Guard": "active", "Later": "active"}


async def test_a_corrupt_trust_file_is_named(matcha, workspace):
    file = workspace.write("~/.matcha/trusted_folders.toml", "[[[")
    async with matcha() as ui:
        await ui.press("ctrl+t")
        await ui.sees("✗ ~/.matcha/trusted_folders.toml", "1 new")
        await review_listens(ui)
        await ui.picture("corrupt")
        await answer_review(ui, "escape")
        await ui.sees_no("1 new")
    assert file.read_text() == "[[["


async def test_a_long_review_starts_with_all_that_it_holds(matcha, workspace):
    workspace.hook("Stop", "make test", file=PROJECT_FILE)
    workspace.write(".mcp.json", '{"mcpServers": {"notes": {"command": "notes-server"}}}')
    async with matcha(size=SMALL) as ui:
        await ui.sees("2 hooks · 3 to review")
        await ui.press("ctrl+t")
        await ui.sees("3 new", "./guard.sh", "make test", "notes", "Each follows in full.")
        await answer_review(ui, "y")
        workspace.write(SCRIPT, GUARD + "true\n")
        await ui.sees("2 hooks, 1 not trusted")
        await ui.press("ctrl+t")
        await ui.sees("1 changed · 2 unchanged")
        assert "Each follows" not in ui.text
