import pytest

from tests.support.extensions import SMALL
from tests.support.scripted import say


def add_set_up(workspace):
    review = "---\ndescription: Review [/the] change\nargument-hint: [focus]\nmemory: user\n"
    workspace.write(
        "~/.claude/skills/review/SKILL.md", f"{review}allowed-tools: Bash(git diff *)\n---\n!`git diff`"
    )
    workspace.write(".claude/commands/git/sync.md", "---\ndescription: Pull and push\n---\n!`git pull`")
    workspace.write(".claude/agents/critic.md", "---\ndescription: It has no name\n---\nFind faults.")
    workspace.write("AGENTS.md", "Use tabs.")


@pytest.mark.parametrize("size", [(80, 24), SMALL], ids=["80x24", "60x20"])
async def test_the_tab_lists_what_was_found_and_what_waits(matcha, workspace, size):
    add_set_up(workspace)
    async with matcha(size=size) as ui:
        await ui.send("/skills")
        await ui.sees("[Skills]", "/review", "/git:sync (waiting)", "memory is ignored")
        await ui.picture("listed")
        await ui.press("slash")
        await ui.type("critic")
        await ui.sees("needs a `name`")


async def test_an_empty_tab_says_how_to_add_one_and_shows_it_once_saved(matcha, workspace):
    async with matcha(size=SMALL) as ui:
        await ui.send("/skills")
        await ui.sees("No skills yet")
        await ui.picture("empty")
        workspace.write("~/.matcha/skills/notes/SKILL.md", "Write notes.")
        await ui.sees("/notes Write notes.")


async def test_the_menu_offers_commands_and_one_runs(matcha, workspace):
    workspace.write("~/.claude/commands/git/sync.md", "---\nargument-hint: [remote]\n---\nPull from $0.")
    async with matcha([say("Pulled.")]) as ui:
        await ui.type("/git:")
        await ui.sees("/git:sync [remote]", "Pull from $0.")
        await ui.press("tab")
        await ui.send("origin")
        await ui.sees("/git:sync origin", "Pulled.")
