import os
import subprocess
import sys

import pytest

from hooks_core.domain.tools import EDIT, READ, WRITE
from matcha_tui.agent.tools.base import ToolError
from tests.support.chat import chatting
from tests.support.scripted import call, say

as_root = pytest.mark.skipif(sys.platform != "linux" or os.geteuid() != 0, reason="needs root on Linux")


def heard(chat):
    return "\n".join(message.text for message in chat.session.open().actor.conversation.history.messages)


async def test_a_write_needs_a_read_of_what_is_there_now(toolbox, workspace):
    path = workspace.write("a", "one\n")
    with pytest.raises(ToolError, match="unread"):
        await toolbox.run(WRITE, file_path="a", content="x")
    await toolbox.run(READ, file_path="a")
    path.write_text("one\nmine\n")
    await toolbox.run(EDIT, file_path="a", old_string="one", new_string="two")
    with pytest.raises(ToolError, match="has changed since you read it"):
        await toolbox.run(WRITE, file_path="a", content="x")
    assert path.read_text() == "two\nmine\n"

    await toolbox.run(READ, file_path="a")
    await toolbox.run(EDIT, file_path="a", old_string="two", new_string="three")
    await toolbox.run(WRITE, file_path="a", content="x")
    assert path.read_text() == "x"


@pytest.mark.parametrize(
    "step",
    [
        call(EDIT, file_path="a", old_string="x", new_string="y", replace_all=True),
        call(WRITE, file_path="a", content="y"),
    ],
)
async def test_a_card_holds_only_for_what_it_showed(workspace, step):
    path = workspace.write("a", "x")
    answers = [lambda: path.write_text("x x") and "allow"]
    async with chatting(
        workspace, call(READ, file_path="a"), step, say("ok"), mode="ask", answers=answers
    ) as chat:
        await chat.type()

    assert path.read_text() == "x x"
    assert "changed while the user looked" in heard(chat)


@pytest.mark.parametrize(("event", "told"), [("PostToolUse", "-raw\n+tidy"), ("Stop", "since you saw them")])
async def test_the_model_hears_that_a_hook_rewrote_a_file(workspace, event, told):
    hooks = {event: [{"hooks": [{"type": "command", "command": "echo tidy > a"}]}]}
    workspace.write("~/.claude/settings.json", {"hooks": hooks})
    async with chatting(workspace, call(WRITE, file_path="a", content="raw\n"), say("ok"), say("ok")) as chat:
        await chat.type()
        await chat.type("more")

    assert heard(chat).count(told) == 1


@pytest.mark.parametrize(
    ("before", "tool", "input", "after"),
    [
        (b"a\r\nb\r\n", EDIT, {"old_string": "\r\n", "new_string": "\n", "replace_all": True}, b"a\nb\n"),
        (b"a\nb\n", EDIT, {"old_string": "\n", "new_string": "\r\n", "replace_all": True}, b"a\r\nb\r\n"),
        (b"a\r\nb\r\n", WRITE, {"content": "a\nb\n"}, b"a\nb\n"),
        (b"a\r\nb\r\n", WRITE, {"content": "a\nc\n"}, b"a\r\nc\r\n"),
    ],
)
async def test_line_endings_change_only_on_purpose(toolbox, workspace, before, tool, input, after):
    path = workspace.write("a", before)
    await toolbox.run(READ, file_path="a")
    await toolbox.run(tool, file_path="a", **input)

    assert path.read_bytes() == after


@as_root
async def test_an_edit_keeps_owner_and_attributes(toolbox, workspace):
    path = workspace.write("a", "old")
    os.chown(path, 1234, 1235)
    try:
        os.setxattr(path, "user.tag", b"kept")
    except OSError:
        pytest.skip("this file system has no extended attributes")
    await toolbox.run(EDIT, file_path="a", old_string="old", new_string="new")

    assert (path.stat().st_uid, path.stat().st_gid, os.getxattr(path, "user.tag")) == (1234, 1235, b"kept")


@pytest.mark.skipif(sys.platform != "linux", reason="needs a mount namespace")
def test_a_bind_mounted_file_is_written_in_place(workspace):
    source, _ = workspace.write("source", "old and long"), workspace.write("mounted", "")
    inside = ["unshare", "-rm", "sh", "-c", 'mount --bind source mounted && "$@"', "sh"]
    if subprocess.run([*inside, "true"], cwd=workspace.project, capture_output=True).returncode:
        pytest.skip("mounting is not allowed here")
    write = "import hooks_core.support.atomic as a; a.replace_file(a.Path('mounted'), b'new')"
    subprocess.run([*inside, sys.executable, "-c", write], cwd=workspace.project, check=True)

    assert source.read_text() == "new"
    assert not list(workspace.project.glob(".*.tmp"))


async def test_a_read_that_failed_does_not_count(toolbox, workspace):
    workspace.write("a", "one\n")
    with pytest.raises(ToolError, match="past the end"):
        await toolbox.run(READ, file_path="a", offset=50)
    with pytest.raises(ToolError, match="unread"):
        await toolbox.run(WRITE, file_path="a", content="x")
