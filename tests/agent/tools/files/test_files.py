import os

import pytest

from hooks_core.domain.tools import EDIT, READ, WRITE
from matcha_tui.agent.tools.base import ToolError
from matcha_tui.agent.tools.files.textfile import MAX_FILE_BYTES
from matcha_tui.agent.tools.output import OUTPUT_LIMIT

BOM = b"\xef\xbb\xbf"
ARGUMENTS = {READ: {}, WRITE: {"content": "x"}, EDIT: {"old_string": "a", "new_string": "b"}}


@pytest.mark.parametrize("data", ["é\nb\n".encode(), BOM + "é\r\nb\r\n".encode()])
async def test_lines_are_numbered_however_the_file_was_saved(toolbox, workspace, data):
    workspace.write("my notes.txt", data)
    result = await toolbox.run(READ, file_path="my notes.txt")

    assert (result.text, result.content, result.total_lines) == ("1\té\n2\tb", "é\nb\n", 2)


async def test_a_part_says_how_to_read_on(toolbox, workspace):
    workspace.write("a", "a\nb\nc\nd")

    part = await toolbox.run(READ, file_path="a", offset=2, limit=2)
    assert part.text == "2\tb\n3\tc\n[Lines 2 to 3 of 4. Use offset 4 to read on.]"
    with pytest.raises(ToolError, match="the file has 4 lines"):
        await toolbox.run(READ, file_path="a", offset=5)


async def test_long_lines_and_files_are_cut_with_a_note(toolbox, workspace):
    workspace.write("a", ("x" * 5000 + "\n") * 100)
    text = (await toolbox.run(READ, file_path="a")).text

    assert len(text) <= OUTPUT_LIMIT
    assert "[cut: 3,000 more characters]" in text
    assert text.endswith("[Lines 1 to 14 of 100. Use offset 15 to read on.]")


@pytest.mark.parametrize("tool", ARGUMENTS)
@pytest.mark.parametrize(
    ("make", "message"),
    [
        (os.mkdir, "is a folder"),
        (os.mkfifo, "is a pipe"),
        (lambda path: path.write_bytes(b"a\0b"), "is binary"),
        (lambda path: path.write_bytes(b"a" * (MAX_FILE_BYTES + 1)), "limit of 10 MB"),
        (lambda path: path.symlink_to(path), "Cannot read"),
    ],
)
async def test_what_is_not_a_text_file_gets_a_plain_error(toolbox, workspace, tool, make, message):
    make(workspace.path("odd"))

    with pytest.raises(ToolError, match=message):
        await toolbox.run(tool, file_path="odd", **ARGUMENTS[tool])


@pytest.mark.parametrize("tool", [READ, EDIT])
async def test_a_missing_file_is_named(toolbox, tool):
    with pytest.raises(ToolError, match="gone does not exist"):
        await toolbox.run(tool, file_path="gone", **ARGUMENTS[tool])


async def test_writing_makes_folders_and_reports_the_change(toolbox, workspace):
    assert toolbox.preview(WRITE, file_path="a/b", content="x\n") == [
        ("New file", "a/b"),
        ("", "@@ -0,0 +1 @@\n+x"),
    ]
    assert not workspace.path("a").exists()

    first = await toolbox.run(WRITE, file_path="a/b", content="x\n")
    second = await toolbox.run(WRITE, file_path="a/b", content="y\n")

    assert [(each.before, each.content) for each in (first, second)] == [(None, "x\n"), ("x\n", "y\n")]
    assert workspace.path("a/b").read_text() == "y\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (b"a\nb\nc", b"x\n\\1\nc"),
        (BOM + b"a\r\nb\r\nc\r\n", BOM + b"x\r\n\\1\r\nc\r\n"),
        (b"a\r\nb\r\nc\nd\r\n", b"x\r\n\\1\r\nc\nd\r\n"),
    ],
)
async def test_an_edit_keeps_every_other_byte_the_mode_and_the_link(toolbox, workspace, before, after):
    target = workspace.write("real", before)
    target.chmod(0o751)
    workspace.path("link").symlink_to("real")
    edit = {"file_path": "link", "old_string": "a\nb", "new_string": "x\n\\1"}

    name, (_, diff) = toolbox.preview(EDIT, **edit)
    await toolbox.run(EDIT, **edit)

    assert name == ("File", "link → real")
    assert "-a\n-b\n+x\n+\\1\n c" in diff
    assert (target.read_bytes(), target.stat().st_mode & 0o777) == (after, 0o751)
    assert workspace.path("link").is_symlink()


@pytest.mark.parametrize(
    ("data", "old", "new", "message"),
    [
        (b"a a", "a", "b", "occurs 2 times"),
        (b"a", "z", "b", "is not in"),
        (b"a", "a", "a", "are the same"),
        (b"a", "", "b", "is empty"),
        (b"a caf\xe9", "a ", "b", "is not UTF-8"),
        (b"a", "a", "\ud83d", "surrogate"),
    ],
)
async def test_a_refused_edit_changes_nothing(toolbox, workspace, data, old, new, message):
    path = workspace.write("folder/a", data)

    with pytest.raises(ToolError, match=message):
        await toolbox.run(EDIT, file_path="folder/a", old_string=old, new_string=new)
    assert [(file, file.read_bytes()) for file in path.parent.iterdir()] == [(path, data)]


async def test_replace_all(toolbox, workspace):
    path = workspace.write("a", "a a")
    await toolbox.run(EDIT, file_path="a", old_string="a", new_string="b", replace_all=True)

    assert path.read_text() == "b b"
