import asyncio
import os
import subprocess

import pytest

from hooks_core.domain.tools import GLOB, GREP
from matcha_tui.agent.tools import finder
from matcha_tui.agent.tools.base import ToolError

RUNAWAY = r"^(a|a)+\1$"


async def found(toolbox, tool, **input):
    return (await toolbox.run(tool, **input)).text.split("\n")


@pytest.mark.parametrize(
    ("pattern", "names"),
    [
        ("*.py", ["a.py", "src/b.py", "src/deep/é c.py"]),
        ("./*.py", ["a.py"]),
        ("src/*.{py,ts}", ["src/b.py", "src/d.ts"]),
        ("src/**/*.py", ["src/b.py", "src/deep/é c.py"]),
        ("!*.py", ["src/d.ts"]),
        ("*.go", ["No matches."]),
    ],
)
async def test_glob(toolbox, workspace, pattern, names):
    for name in ("a.py", "src/b.py", "src/deep/é c.py", "src/d.ts"):
        workspace.write(name, "")

    assert await found(toolbox, GLOB, pattern=pattern) == names


@pytest.mark.parametrize("folder", [".", "src"])
async def test_what_is_ignored_is_what_git_ignores(toolbox, workspace, folder):
    rules = "\ufeff*.log\r\n!keep.log\r\n/top\r\nbuild/\r\n# note\r\n\\#hash\r\ndocs/**/*.tmp  \r\n{a,b}\r\n"
    workspace.write(".gitignore", rules)
    workspace.write("src/.gitignore", "!mine.log\n/own\ngen/*\n!gen/kept\n")
    workspace.write(".git/info/exclude", "private\n")
    workspace.write("~/.config/git/ignore", "*.swp\n")
    names = (
        "a x.log keep.log mine.log top build/x lib/build #hash docs/a/b.tmp own gen/x gen/kept private .x.swp"
    )
    for name in names.split():
        workspace.write(name, "")
        workspace.write(f"src/{name}", "")
    listed = await asyncio.to_thread(
        subprocess.check_output, ["git", "ls-files", "-o", "--exclude-standard", folder]
    )

    assert sorted(await found(toolbox, GLOB, pattern="*", path=folder)) == listed.decode().splitlines()


async def test_an_ignored_folder_is_searched_when_named(toolbox, workspace):
    workspace.write(".gitignore", "vendor/")
    workspace.write("vendor/a", "tea")

    assert await found(toolbox, GREP, pattern="tea", path="vendor") == ["vendor/a:1:tea"]


async def test_grep_gives_each_line_once_and_skips_what_is_not_text(toolbox, workspace):
    path = workspace.write("a.txt", "\ufefftea for tea\r\n\r\ncoffee\r\nTEA")
    workspace.write("b.md", "tea\n")
    workspace.write("c.txt", b"tea\n\0")
    os.mkfifo(workspace.path("d.txt"))
    result = await toolbox.run(GREP, pattern="(?i)tea$", glob="*.txt")

    assert (result.text, result.files) == ("a.txt:1:tea for tea\na.txt:4:TEA", (str(path),))
    assert await found(toolbox, GREP, pattern="^$") == ["a.txt:2:"]
    assert await found(toolbox, GREP, pattern="tea", path="b.md") == ["b.md:1:tea"]


async def test_links_do_not_lead_out_of_the_searched_folder(toolbox, workspace):
    secret = workspace.write("~/private/secret", "tea")
    workspace.path("file").symlink_to(secret)
    workspace.path("folder").symlink_to(secret.parent)
    workspace.path("inside").symlink_to(workspace.write("own", "tea"))

    assert await found(toolbox, GREP, pattern="tea") == ["inside:1:tea", "own:1:tea"]


async def test_many_matches_are_cut_with_a_note(toolbox, workspace):
    workspace.write("a", "tea\n" * 1000)

    assert (await found(toolbox, GREP, pattern="tea"))[-1].startswith("[These are the first 500 matches.")


@pytest.mark.parametrize(
    ("tool", "input", "message"),
    [
        (GREP, {"pattern": "("}, "not a valid regular expression"),
        (GREP, {"pattern": "(a{9999}){9999}"}, "10,000 repeats"),
        (GREP, {"pattern": "a", "path": "gone"}, "does not exist"),
        (GLOB, {"pattern": "*", "path": "gone"}, "does not exist"),
        (GLOB, {"pattern": "../*"}, "leads out of"),
        (GLOB, {"pattern": "{1..99999}"}, "not a usable glob"),
    ],
)
async def test_bad_input_is_named(toolbox, tool, input, message):
    with pytest.raises(ToolError, match=message):
        await toolbox.run(tool, **input)


async def test_a_runaway_pattern_is_stopped_while_the_loop_runs_on(toolbox, workspace, monkeypatch):
    monkeypatch.setattr(finder, "MATCH_SECONDS", 0.3)
    workspace.write("a", "a" * 60 + "!")
    searching = asyncio.create_task(toolbox.run(GREP, pattern=RUNAWAY))
    turns = 0
    while not searching.done():
        turns += 1
        await asyncio.sleep(0)

    assert turns > 100
    with pytest.raises(ToolError, match="took too long"):
        searching.result()


@pytest.mark.parametrize(("tool", "pattern"), [(GREP, "TOKEN"), (GLOB, "*.env")])
async def test_a_file_that_may_not_be_read_is_left_out(toolbox, workspace, tool, pattern):
    workspace.write(".claude/settings.json", {"permissions": {"deny": ["Read(./.env)"]}})
    workspace.write(".env", "TOKEN=secret")
    sample = workspace.write("sample.env", "TOKEN=")
    toolbox.hooks.catalog.reload()
    assert (await toolbox.run(tool, pattern=pattern)).files == (str(sample),)
