import pytest

from tests.support.extensions import SMALL


@pytest.mark.parametrize("size", [(80, 24), SMALL], ids=["80x24", "60x20"])
async def test_the_tab_lists_rules_and_removes_one(matcha, workspace, size):
    config = workspace.write("~/.matcha/config.toml", '[permissions]\nallow = ["Bash(pytest *)"]  # mine\n')
    workspace.write("~/.claude/settings.json", {"permissions": {"deny": ["Read(.env)"]}})
    async with matcha(size=size) as ui:
        await ui.send("/permissions")
        await ui.sees("[Permissions]", "Bash(pytest *)", "Read(.env)")
        await ui.picture("listed")
        await ui.press("d")
        await ui.sees("Removed Bash(pytest *).")
    assert config.read_text() == "[permissions]\nallow = []  # mine\n"
