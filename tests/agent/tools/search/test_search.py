import asyncio
import os
import shutil
import subprocess

import pytest

from hooks_core.domain.tools import GLOB, GREP
from matcha_tui.agent.tools.base import ToolError
from matcha_tui.agent.tools.search import finder


@pytest.fixture(autouse=True, params=["ripgrep", "git"])
def engine(request, monkeypatch):
    if request.param == "git":
        monkeypatch.setattr(finder, "find_ripgrep", lambda project: None)
    elif not shutil.which("rg"):
        pytest.skip("ripgrep is not installed")
    return request.param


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


@pytest.mark.parametrize(("folder", "mark"), [(".", ""), ("src", ""), (".", "\ufeff")])
async def test_what_is_ignored_is_what_git_ignores(toolbox, workspace, folder, mark):
    rules = f"{mark}*.log\r\n!keep.log\r\n/top\r\nbuild/\r\n# note\r\n\\#hash\r\ndocs/**/*.tmp  \r\n"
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

    assert (result.content, result.files) == ("a.txt:1:tea for tea\na.txt:4:TEA", (str(path),))
    assert result.text.endswith("[Left out: c.txt (a binary file that matches).]")
    assert result.amount == "2 matches"
    assert await found(toolbox, GREP, pattern="^$", path="a.txt") == ["a.txt:2:"]
    assert await found(toolbox, GREP, pattern="tea", path="b.md") == ["b.md:1:tea"]


async def test_links_do_not_lead_out_of_the_searched_folder(toolbox, workspace):
    secret = workspace.write("~/private/secret", "tea")
    workspace.path("file").symlink_to(secret)
    workspace.path("folder").symlink_to(secret.parent)
    workspace.write("own", "tea")
    workspace.write(".gitignore", "file\n")
    workspace.git("add", "-f", "file")

    assert await found(toolbox, GREP, pattern="tea") == ["own:1:tea"]
    assert await found(toolbox, GREP, pattern="tea", glob="folder/*") == ["No matches."]


async def test_many_matches_are_cut_with_a_note(toolbox, workspace):
    workspace.write("a", "tea\n" * 1000)

    assert (await found(toolbox, GREP, pattern="tea"))[-1].startswith("[The list is cut after 500 matches.")


@pytest.mark.parametrize(
    ("tool", "input", "message"),
    [
        (GREP, {"pattern": "("}, "not a valid regular expression"),
        (GREP, {"pattern": "(a{9999}){9999}"}, "size limit|repeats more than"),
        (GREP, {"pattern": "a", "path": "gone"}, "does not exist"),
        (GLOB, {"pattern": "*", "path": "gone"}, "does not exist"),
        (GLOB, {"pattern": "../*"}, "leads out of"),
        (GLOB, {"pattern": "{1..99999}"}, "not a usable glob"),
    ],
)
async def test_bad_input_is_named(toolbox, tool, input, message):
    with pytest.raises(ToolError, match=message):
        await toolbox.run(tool, **input)


async def test_a_search_that_never_ends_is_stopped(toolbox, workspace, monkeypatch):
    slow = workspace.write("~/rg", "#!/bin/sh\nexec sleep 60\n")
    slow.chmod(0o755)
    monkeypatch.setattr(finder, "SEARCH_SECONDS", 0.1)
    monkeypatch.setattr(finder, "find_ripgrep", lambda project: str(slow))

    with pytest.raises(ToolError, match="took too long"):
        await toolbox.run(GREP, pattern="a")


@pytest.mark.parametrize(
    ("input", "lines"),
    [
        ({"context": 1}, ["a-1-one", "a:2:tea", "a-3-TEA"]),
        ({"-i": True}, ["a:2:tea", "a:3:TEA", "b:1:Tea caf?"]),
        ({"-i": True, "output_mode": "files_with_matches"}, ["a", "b"]),
        ({"-i": True, "output_mode": "count"}, ["a:2", "b:1"]),
        ({"pattern": "--files"}, ["a:4:--files"]),
    ],
)
async def test_the_options_of_grep(toolbox, workspace, input, lines):
    workspace.write("a", "one\ntea\nTEA\n--files\n")
    workspace.write("b", b"Tea caf\xe9\n")

    assert await found(toolbox, GREP, **{"pattern": "tea"} | input) == lines


@pytest.mark.parametrize("folder", [".", "tools"])
async def test_a_tracked_file_is_found_though_a_rule_fits_it(toolbox, workspace, folder):
    workspace.write(".gitignore", "tools/*\n")
    for name in ("tracked", "gone", "untracked"):
        workspace.write(f"tools/{name}.py", "tea")
    workspace.git("add", "-f", "tools/tracked.py", "tools/gone.py")
    workspace.path("tools/gone.py").unlink()
    workspace.git("config", "core.fsmonitor", f"touch {workspace.path('ran')}")

    assert await found(toolbox, GREP, pattern="tea", path=folder) == ["tools/tracked.py:1:tea"]
    assert await found(toolbox, GLOB, pattern="*.{py,ts}", path=folder) == ["tools/tracked.py"]
    assert not workspace.path("ran").exists()


async def test_ignore_rules_hold_with_no_repository(toolbox, workspace):
    shutil.rmtree(workspace.path(".git"))
    for name, text in {".gitignore": "*.log", "src/a.log": "tea", "src/a.txt": "tea"}.items():
        workspace.write(name, text)

    assert await found(toolbox, GREP, pattern="tea", path="src") == ["src/a.txt:1:tea"]


@pytest.mark.parametrize(("tool", "pattern"), [(GREP, "TOKEN"), (GLOB, "*.env")])
async def test_a_file_that_may_not_be_read_is_left_out(toolbox, workspace, tool, pattern):
    workspace.write(".claude/settings.json", {"permissions": {"deny": ["Read(./.env)"]}})
    workspace.write(".env", "TOKEN=secret")
    sample = workspace.write("sample.env", "TOKEN=")
    toolbox.hooks.catalog.reload()
    assert (await toolbox.run(tool, pattern=pattern)).files == (str(sample),)


async def test_a_file_that_takes_a_card_is_searched_only_by_name(toolbox, workspace):
    workspace.hook("PreToolUse", type="ask", **{"if": "Read(private)"})
    workspace.write("private", "tea 42")
    toolbox.hooks.catalog.reload()
    result = await toolbox.run(GREP, pattern="tea")
    assert result.text == "No matches.\n[Left out: private (a rule asks first, so use read_file).]"
    assert await found(toolbox, GREP, pattern="tea", path="private") == ["private:1:tea 42"]
    assert await found(toolbox, GLOB, pattern="priv*") == ["private"]


async def test_look_around_works_or_is_named(toolbox, workspace, engine):
    workspace.write("a", "ab")
    if engine == "git":
        assert await found(toolbox, GREP, pattern="(?<=a)b") == ["a:1:ab"]
    else:
        with pytest.raises(ToolError, match="look-around"):
            await toolbox.run(GREP, pattern="(?<=a)b")


async def test_a_nested_repository_is_searched_under_its_own_rules(toolbox, workspace):
    for name, text in {"lib/.gitignore": "*.log", "lib/a.log": "tea", "lib/a.txt": "tea"}.items():
        workspace.write(name, text)
    workspace.git("init", "-q", "lib")

    assert await found(toolbox, GREP, pattern="tea") == ["lib/a.txt:1:tea"]


async def test_a_projects_own_rg_does_not_run(toolbox, workspace, monkeypatch):
    workspace.write("bin/rg", f"#!/bin/sh\ntouch {workspace.path('ran')}\n").chmod(0o755)
    monkeypatch.setenv("PATH", f"bin:{workspace.path('bin')}:{os.environ['PATH']}")

    assert await found(toolbox, GLOB, pattern="rg") == ["bin/rg"]
    elsewhere = workspace.write("~/elsewhere/notes", "")
    assert await found(toolbox, GLOB, pattern="notes", path=str(elsewhere.parent)) == [str(elsewhere)]
    shutil.rmtree(workspace.path(".git"))
    assert await found(toolbox, GLOB, pattern="rg") == ["bin/rg"]
    assert not workspace.path("ran").exists()


async def test_a_glob_does_not_bring_back_an_ignored_file(toolbox, workspace):
    for name, text in {
        ".gitignore": "made.py\nout.py/",
        "made.py": "",
        "out.py/a.py": "",
        "own.py": "",
    }.items():
        workspace.write(name, text)

    assert await found(toolbox, GLOB, pattern="*.py") == ["own.py"]
