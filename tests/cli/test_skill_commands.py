"""The user's commands through `matcha -p` and an editor."""

from tests.support.editor import editor_of
from tests.support.model_server import ModelServer
from tests.support.scripted import say
from tests.support.waiting import until


def test_headless_takes_piped_text_and_exits_1_on_a_refused_line(workspace):
    workspace.write("~/.claude/commands/sum.md", "Summarise for $0.")
    workspace.write("~/.claude/commands/make.md", "!`touch ran`")
    with ModelServer([say("Short.")]) as server:
        done = workspace.matcha("-p", "/sum kids", input="PIPED", env=server.environment())
        refused = workspace.matcha("-p", "/make", env=server.environment())
    assert (done.stdout, server.saw("PIPED"), server.saw("Summarise for kids.")) == ("Short.\n", True, True)
    assert (refused.returncode, "allowed-tools" in refused.stderr) == (1, True)


async def test_an_editor_is_offered_a_command_once_it_is_saved(workspace):
    async with editor_of(workspace, [say("Shipped.")]) as editor:
        id = await editor.open()
        await until(lambda: editor.of_kind("available_commands_update"))
        workspace.write("~/.matcha/commands/git/ship.md", "Ship !`printf it`")
        await until(
            lambda: editor.of_kind("available_commands_update")[-1].available_commands[-1].name == "git:ship"
        )
        editor.answers = ["allow"]
        assert await editor.prompt(id, "/git:ship") == "end_turn"
        assert ("Shipped." in editor.text(), len(editor.cards)) == (True, 1)
