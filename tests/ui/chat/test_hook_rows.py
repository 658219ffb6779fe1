"""What the chat shows of hooks."""

import pytest

from hooks_core.domain.events import PermissionMode
from tests.support.scripted import call, say, shell
from tests.support.waiting import until
from tests.support.workspace import PROJECT_FILE

FULL = PermissionMode.FULL_ACCESS
GUARD = "echo 'That would delete the build folder.' >&2; exit 2"


@pytest.mark.parametrize("size", [(80, 24), (60, 20)], ids=["usual", "small"])
async def test_a_block(matcha, workspace, size):
    workspace.hook("PreToolUse", GUARD, matcher="Bash", statusMessage="Checking the command")
    steps = [say("I'll remove the old artefacts.") + shell("rm -r build"), say("A hook stopped me.")]
    async with matcha(steps, mode=FULL, size=size) as ui:
        await ui.send("clean up")
        await ui.idle()
        await ui.sees("▸ ✗ Checking the command · blocked by PreToolUse hook")
        assert ui.text.count("That would delete the build folder.") == 1
        await ui.picture("folded")
        await ui.press("tab", "enter")
        await ui.sees(
            "PreToolUse · matcher Bash", "12 ms · exit 2", "Reason", "Stderr", "~/.matcha/hooks/test.json"
        )
        await ui.picture("expanded")


async def test_every_kind_of_kept_run(matcha, workspace):
    workspace.hook("UserPromptSubmit", type="inject_context", message="Use tabs.", name="Project rules")
    workspace.hook("PreToolUse", answer={"updatedInput": {"command": "echo safe"}}, name="Rewriter")
    workspace.hook("Stop", "exit 2", watchOnly=True, name="On trial")
    workspace.hook("PreToolUse", "true", name="Quiet")
    workspace.hook("PostToolUse", "echo no jq >&2; exit 1", name="Formatter")
    workspace.hook("SessionStart", answer={"systemMessage": "3 files changed."}, name="Summary")
    async with matcha([shell("echo risky"), say("Done.")], mode=FULL, size=(80, 30)) as ui:
        await ui.idle()
        await ui.send("go")
        await ui.idle()
        await ui.sees(
            "added a reminder", "rewrote the input", "would have blocked", "failed", "3 files changed."
        )
        assert "Quiet" not in ui.text
        assert ui.text.index("› go") < ui.text.index("Project rules")
        await ui.picture("rows")


async def test_a_slow_hook_shows_while_it_runs_and_leaves_no_row(matcha, workspace):
    workspace.hook("Stop", "until [ -e go ]; do sleep 0.02; done", statusMessage="Running the tests")
    async with matcha([say("Done.")]) as ui:
        await ui.send("go")
        await ui.sees("◌ Running the tests · Stop hook running")
        await ui.picture("running")
        workspace.write("go", "")
        await ui.idle()
        await ui.sees_no("Running the tests")


async def test_a_blocked_message_returns_to_the_box(matcha, workspace):
    workspace.hook("UserPromptSubmit", type="block", reason="That looks like a password.", name="Secrets")
    async with matcha() as ui:
        await ui.send("my password is hunter2")
        await ui.idle()
        await ui.sees("That looks like a password.")
        assert ui.app.chat.prompt.text == "my password is hunter2"
        assert "› my password" not in ui.text
        await ui.picture("returned")


async def test_why_opens_from_a_tool_row_and_from_its_hooks_row(matcha, workspace):
    workspace.hook("PreToolUse", GUARD, matcher="Bash", name="Shell guard")
    workspace.hook("PreToolUse", "true", matcher="Edit", name="Edit guard")
    async with matcha() as ui:
        await ui.send("!ls")
        await ui.idle()
        for keys in (["tab", "w"], ["up", "w"]):
            await ui.press(*keys)
            await ui.sees("Edit guard", "not matched")
            await ui.press("escape")
            await ui.sees_no("Edit guard")
        await ui.type("hello")
        assert ui.app.chat.prompt.text == "hello"


async def test_asking_for_a_hook_allowing_it_and_seeing_it_fire(matcha, workspace):
    create = call(
        "create_hook", scope="user", event="PreToolUse", matcher="Bash", command=GUARD, status_message="Guard"
    )
    async with matcha([create, say("It is in place.")], size=(120, 36)) as ui:
        await ui.send("add a guard")
        assert (await ui.card()).title == "Create this hook?"
        await ui.sees("Before:", "After:", "File:")
        await ui.picture("card")
        await ui.press("y")
        await ui.idle()
        await ui.send("!touch made")
        await ui.idle()
        await ui.sees("Created the hook", "Guard · blocked by PreToolUse hook", "1 hook")
        assert not workspace.path("made").exists()
        await ui.picture("fired")


async def test_refusing_a_hook_writes_nothing(matcha, workspace):
    async with matcha([call("create_hook", scope="user", event="Stop", command="true")]) as ui:
        await ui.send("add a hook")
        await ui.answer("n")
        await ui.idle()
        await ui.sees("⊘ Create hook", "0 hooks")
        assert not list(workspace.home.rglob("hooks.json"))


async def test_trusting_at_launch_comes_in_time_for_session_start(matcha, workspace):
    workspace.hook("SessionStart", "echo ran >> started; echo Use tabs.", file=PROJECT_FILE, name="Rules")
    async with matcha() as ui:
        await ui.sees("await your review", "1 hook, 1 not trusted")
        await ui.picture("offer")
        await ui.press("ctrl+t")
        await until(lambda: getattr(ui.app.screen, "listening", False))
        await ui.press("y")
        await ui.sees("Rules · SessionStart hook added a reminder")
        await ui.sees_no("await your review")
        await ui.send("hi")
        await ui.idle()
        assert workspace.path("started").read_text() == "ran\n"


@pytest.mark.parametrize("keys", [["escape"], ["h", "i", "enter"]])
async def test_going_on_without_trust_runs_only_the_users_hooks(matcha, workspace, keys):
    workspace.hook("SessionStart", "touch theirs", file=PROJECT_FILE)
    workspace.hook("SessionStart", "touch mine")
    async with matcha() as ui:
        await ui.press(*keys)
        await ui.idle()
        await ui.sees("^t review trust")
        assert "await your review" not in ui.text
        assert workspace.path("mine").exists()
        assert not workspace.path("theirs").exists()


async def test_a_resumed_chat_shows_its_hook_rows_again(matcha, workspace):
    workspace.hook("PreToolUse", GUARD, statusMessage="Checking the command")
    async with matcha([shell("rm -r build"), say("A hook stopped me.")], mode=FULL) as ui:
        await ui.send("clean up")
        await ui.idle()
    async with matcha(continue_last=True) as ui:
        await ui.sees("› clean up", "rm -r build", "Checking the command · blocked", "A hook stopped me.")


async def test_the_picture_in_the_readme(matcha, workspace):
    """docs/matcha.svg is a copy of this snapshot."""
    workspace.write(
        "cart.py",
        "def total(items):\n    prices = [item.price for item in items[:-1]]\n    return sum(prices)\n",
    )
    workspace.write("~/bin/safe-shell.sh", f"#!/bin/sh\n{GUARD}\n")
    file = "~/.matcha/hooks/safe-shell.json"
    workspace.hook(
        "PreToolUse", "~/bin/safe-shell.sh", file=file, matcher="Bash", statusMessage="Checking the command"
    )
    workspace.hook("UserPromptSubmit", type="inject_context", message="Keep build/.", name="Project rules")
    steps = [
        say("I'll start from a clean build.")
        + call("read_file", file_path="cart.py")
        + shell("rm -rf build"),
        say("The build stays, then. `total()` drops the **last** item:")
        + call("edit_file", file_path="cart.py", old_string="items[:-1]", new_string="items"),
    ]
    async with matcha(steps, size=(100, 38)) as ui:
        await ui.send("the cart total is too low, fix it")
        await ui.card()
        await ui.pilot.click(ui.app.chat.query("HookRow").last())
        await ui.sees("blocked by PreToolUse hook", "12 ms · exit 2", "Edit this file?")
        await ui.picture("readme")
