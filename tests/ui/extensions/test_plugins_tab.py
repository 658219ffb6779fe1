import pytest

from tests.support.extensions import SMALL
from tests.support.plugins import PROJECT_SETTINGS, install, switch


@pytest.mark.parametrize("size", [(80, 24), SMALL], ids=["80x24", "60x20"])
async def test_the_tab_shows_each_plugins_parts_and_switches_it(matcha, workspace, size):
    root = install(workspace, command="git-guard", description="Guards [/git]", outputStyles="./styles")
    workspace.write(f"{root}/commands/hello.md", "Say hello.")
    install(workspace, "team", on=None)
    switch(workspace, True, "team", PROJECT_SETTINGS)
    async with matcha(size=size) as ui:
        await ui.send("/plugins")
        await ui.sees("[Plugins]", "team@shop (untrusted)", "Guards [/git]", "no output styles")
        await ui.picture("listed")
        await ui.press("space")
        await ui.sees("kit is now disabled.")
        await ui.press("space")
        await ui.sees("kit is now active.")


async def test_an_empty_tab_adds_a_folder(matcha, workspace):
    workspace.write("~/kit/.cursor-plugin/plugin.json", {"name": "kit"})
    async with matcha(size=SMALL) as ui:
        await ui.send("/plugins")
        await ui.sees("No plugins yet")
        await ui.picture("empty")
        await ui.press("a")
        await ui.send("~/kit")
        await ui.sees("Added ~/kit.", "kit Cursor")
