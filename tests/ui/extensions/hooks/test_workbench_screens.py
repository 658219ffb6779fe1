import pytest

from hooks_core.domain.events import PermissionMode
from tests.support.extensions import SMALL, WIDE, add_guard, fill, go_to, hooks_tab
from tests.support.scripted import say, shell
from tests.support.waiting import is_alive, until
from tests.support.workspace import PROJECT_FILE


async def chat_with_calls(ui):
    await ui.send("tidy up")
    await ui.sees("Tidied.")
    await ui.idle()


def tidying(matcha, **options):
    steps = [shell("echo rm -rf build"), shell("true"), say("Tidied.")]
    return matcha(steps, mode=PermissionMode.FULL_ACCESS, **options)


async def test_check_finds_a_matcher_that_selects_nothing(matcha, workspace):
    file = workspace.hook("PreToolUse", "true", matcher="bash")
    async with hooks_tab(matcha()) as ui:
        await ui.press("left")
        await ui.sees("[Check]", "Bash")
        assert [row.item.file for row in ui.app.screen.view.shown] == [file]
        await ui.picture("check")
        file.write_text(file.read_text().replace("bash", "Bash"))
        await ui.sees("No problems in 1 hook.")


@pytest.mark.parametrize("size", [WIDE, SMALL], ids=["120x36", "60x20"])
async def test_a_hook_is_tested_on_typed_input(matcha, workspace, size):
    add_guard(workspace)
    workspace.hook("PreToolUse", "true", matcher="Edit", name="Edit guard")
    async with hooks_tab(matcha(None, size=size)) as ui:
        await ui.press("x")
        await ui.sees("PreToolUse", "Bash", '{"command": "echo hello"}', "side effects")
        await ui.press("enter")
        await ui.sees("Decision: pass")
        await fill(ui, "Input", '{"command": "rm -rf build"')
        await ui.press("enter")
        await ui.sees("The input is not valid JSON")
        await ui.send("}")
        await ui.sees("Decision: block", "That would delete too much.", "not matched Edit guard")
        await ui.picture("blocked")
        await go_to(ui, "Hooks")
        await ui.press("right", "enter")
        await ui.sees_no("Edit guard")
        assert ui.session.hooks.runs.recent() == []


async def test_the_test_is_filled_in_from_the_hook(matcha, workspace):
    workspace.hook("SessionStart", "echo Welcome back", matcher="resume")
    async with hooks_tab(matcha()) as ui:
        await ui.press("x", "enter")
        await ui.sees('{"source": "resume"}', "reminded", "Welcome back")
        await ui.press("down", "space", "space")
        assert '{"source": "resume"}' in ui.text
        await ui.press("up", "up", "right", "enter")
        await ui.sees('{"prompt": "Say hello."}', "No hook here is for UserPromptSubmit.")


async def test_replay_warns_first_and_lists_what_would_be_blocked(matcha, workspace):
    async with tidying(matcha) as ui:
        await chat_with_calls(ui)
        add_guard(workspace)
        await ui.press("f2")
        await ui.sees("Checking the command")
        await ui.press("p")
        await ui.sees("side effects", "~/.matcha/hooks/test.json")
        await ui.picture("before")
        await ui.press("enter")
        await ui.sees("Replayed 2 calls: 1 blocked", "echo rm -rf build", "That would delete too much.")
        await ui.picture("after")


async def test_replay_is_cancelled_with_its_hooks(matcha, workspace):
    pid_file = workspace.path("pid")
    async with tidying(matcha) as ui:
        await chat_with_calls(ui)
        workspace.hook("PreToolUse", "echo $$ >> pid; exec sleep 60", name="Slow")
        await ui.press("f2")
        await ui.sees("Slow")
        await ui.press("p", "enter")
        pid = int((await until(lambda: pid_file.exists() and pid_file.read_text().split()))[0])
        await ui.sees("0%", "esc cancel")
        await ui.press("escape")
        await ui.sees("Cancelled.", "esc close")
        await until(lambda: not is_alive(pid))


async def test_replay_shows_an_untrusted_file_before_running_it(matcha, workspace):
    workspace.hook("PreToolUse", "touch ran", file=PROJECT_FILE)
    async with hooks_tab(matcha()) as ui:
        await ui.press("p", "enter")
        question = await ui.answer("n")
        assert question.kind == "trust"
        assert any("touch ran" in section.text for section in question.sections)
        await ui.sees("side effects")
        assert "Replayed" not in ui.text


@pytest.mark.parametrize("size", [(80, 24), SMALL], ids=["80x24", "60x20"])
async def test_why_tells_what_each_hook_did(matcha, workspace, size):
    add_guard(workspace)
    workspace.hook("PreToolUse", "true", matcher="Edit", name="Edit guard")
    workspace.hook("PreToolUse", "true", name="Team guard", file=PROJECT_FILE)
    async with matcha(size=size) as ui:
        await ui.send("!echo rm -rf")
        await ui.idle()
        await ui.press("tab", "w")
        await ui.sees("✗ blocked Checking the command", "not matched Edit guard", "untrusted Team guard")
        await ui.picture("why")


@pytest.mark.parametrize(
    ("rule", "sample"),
    [
        ("Bash(git push *)", '"git push"'),
        ("Bash(npm run:*)", '"npm run"'),
        ("Edit(src/**/*.py)", '"src/example.py"'),
        ("Read(./.env)", '"./.env"'),
        ("Grep", '"pattern"'),
    ],
)
async def test_the_test_opens_on_a_call_that_the_rule_selects(matcha, workspace, rule, sample):
    workspace.hook("PreToolUse", type="block", reason="Not that.", **{"if": rule})
    async with hooks_tab(matcha()) as ui:
        await ui.press("x", "enter")
        await ui.sees(sample, "Decision: block")


async def test_the_sample_follows_the_tool_until_it_is_edited(matcha, workspace):
    add_guard(workspace)
    async with hooks_tab(matcha()) as ui:
        await ui.press("x", "up")
        await fill(ui, "Tool", "Read")
        await ui.sees('{"file_path": "example.txt"}')
        await ui.press("down", "end")
        await fill(ui, "Input", '{"command": "ls"}')
        await ui.press("up", "end")
        await fill(ui, "Tool", "Bash")
        await ui.press("enter")
        await ui.sees("Decision: pass", "Bash · ls")
