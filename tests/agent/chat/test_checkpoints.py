import asyncio
import os
import shutil

import pytest

from hooks_core.domain.tools import WRITE
from matcha_tui.agent.chat.checkpoints import scanner, store
from matcha_tui.agent.chat.checkpoints.reverting import apply
from matcha_tui.agent.facts import Ending
from tests.support.chat import chatting
from tests.support.scripted import call, say, shell
from tests.support.undo_kills import kill_and_check, tree
from tests.support.waiting import until

LINES = "".join(f"{number}\n" for number in range(20))


@pytest.mark.parametrize("is_repository", [True, False])
async def test_undo_and_redo_put_back_whatever_the_shell_did(workspace, is_repository):
    for name in ("a", "b", "src/deep/c", "swap", "tool", "é\nx"):
        workspace.write(name, f"{name}\r\n")
    workspace.write("image", b"\0\xff")
    workspace.path("link").symlink_to("a")
    if not is_repository:
        shutil.rmtree(workspace.path(".git"))
    before = tree(workspace.project)
    command = (
        "echo new > a; rm b é*; mv src lib; rm swap; mkdir -p swap/in; touch swap/in/x; chmod +x tool; "
        "echo >> image; ln -sf tool link; ln -s ~ src"
    )
    async with chatting(workspace, shell(command), say("done")) as chat:
        await chat.type()
        after = tree(workspace.project)
        await chat.type("/diff")
        assert "File: a\n@@ -1 +1 @@\n-a\r\n+new" in chat.said[-1]
        assert "\nDeletes: b, src/deep/c" in chat.said[-1]

        await chat.type("/undo")
        assert "do not cover git's own data" in chat.said[-1]
        assert tree(workspace.project) == before != after
        await chat.type("/redo")
        assert tree(workspace.project) == after
        await chat.type("/undo")
        assert tree(workspace.project) == before
        assert await chat.type("/undo") is Ending.FAILED


async def test_git_is_left_alone_and_nothing_that_it_names_runs(workspace):
    workspace.write("a", "old\n")
    workspace.git("add", "a")
    workspace.git("commit", "-m", "a")
    workspace.write(".gitattributes", "* filter=x diff=x text eol=crlf\n")
    for key in ("core.fsmonitor", "filter.x.clean", "filter.x.smudge", "diff.x.textconv"):
        workspace.git("config", key, f"touch {workspace.path('~/ran')}")
    inside = tree(workspace.path(".git"))
    async with chatting(workspace, call(WRITE, file_path="b", content="x"), say("done")) as chat:
        workspace.path("~/ran").unlink(missing_ok=True)
        for text in ("go", "/diff", "/undo"):
            await chat.type(text)

    assert not workspace.path("b").exists()
    assert tree(workspace.path(".git")) == inside
    assert not workspace.path("~/ran").exists()


async def test_later_edits_are_merged_kept_or_overwritten_as_asked(workspace):
    apart, same = workspace.write("apart", LINES), workspace.write("same", "old\n")
    steps = (shell("sed -i.bak s/^2$/two/ apart; rm apart.bak; echo new > same"), say("done"))
    answers = ["allow", "refuse", "allow", "allow", "force", "allow"]
    async with chatting(workspace, *steps, mode="ask", answers=answers) as chat:
        await chat.type()
        apart.write_text(apart.read_text() + "mine\n")
        same.write_text("mine\n")
        await chat.type("/undo")
        assert "two" in apart.read_text()
        assert any("-two\n+2" in section.text for section in chat.questions[-1].sections)

        await chat.type("/undo")
        assert (apart.read_text(), same.read_text()) == (f"{LINES}mine\n", "mine\n")
        assert "no other work is lost: same" in chat.said[-1]
        await chat.type("/redo")
        await chat.type("/undo")
        assert same.read_text() == "old\n"
        await chat.type("/redo")
        assert same.read_text() == "mine\n"


async def test_what_the_user_saves_while_a_card_waits_is_theirs(workspace):
    async def save_meanwhile():
        await asyncio.sleep(0.06)  # the times of files are what is tested
        workspace.write("mine", "typed")
        await asyncio.sleep(0.06)
        return "allow"

    steps = (shell("touch a; sleep 60", run_in_background=True), shell("touch b"), say("done"))
    async with chatting(
        workspace, *steps, mode="ask", interactive=True, answers=["allow", save_meanwhile, "allow"]
    ) as chat:
        await chat.type()
        await chat.type("/undo")

    assert list(tree(workspace.project)) == ["mine"]


async def test_what_is_not_covered_is_named_and_never_deleted(workspace, monkeypatch):
    monkeypatch.setattr(scanner, "MAX_FILE_MB", 0)
    for name, text in {".gitignore": "", "big": "x"}.items():
        workspace.write(name, text)
    async with chatting(workspace, shell("echo y > big"), say("done")) as chat:
        await chat.type()
        await chat.type("/undo")
    assert "Not covered: big (over 10 MB)" in chat.said[-1]

    monkeypatch.setattr(scanner, "MAX_FILE_MB", 10)
    for name, text in {".gitignore": ".env\nbuild/\n", ".env": "key", "build/out": "x"}.items():
        workspace.write(name, text)
    async with chatting(workspace, shell("rm .gitignore; echo more >> .env"), say("done")) as chat:
        await chat.type()
        await chat.type("/undo")

    assert "Not covered: .env (ignored)" in chat.said[-1]
    assert {".gitignore", ".env", "build/out"} <= tree(workspace.project).keys()


@pytest.mark.parametrize("most_files", [0, 100])
async def test_the_file_tools_are_covered_anywhere(workspace, monkeypatch, most_files):
    monkeypatch.setattr(scanner, "MAX_FILES", most_files)
    workspace.write(".gitignore", ".env\nbuild/\n")
    files = [workspace.write(name, "old") for name in (".env", "build/a", "~/notes")]
    edits = [call("edit_file", file_path=str(file), old_string="old", new_string="new") for file in files]
    async with chatting(workspace, *edits, say("done")) as chat:
        await chat.type()
        assert [file.read_text() for file in files] == ["new"] * 3
        await chat.type("/undo")

    assert [file.read_text() for file in files] == ["old"] * 3
    assert ("covers only the file tools" in chat.notices) == (most_files == 0)


@pytest.mark.parametrize(
    ("scope", "files", "remembers"),
    [("files", ["a"], True), ("chat", ["a", "b", "c"], False), ("", ["a"], False)],
)
async def test_rewind_holds_after_a_resume_and_can_be_taken_back(workspace, scope, files, remembers):
    steps = [step for name in "abc" for step in (shell(f"touch {name}"), say(f"made {name}"))]
    async with chatting(workspace, *steps) as chat:
        for text in ("first", "second", "third", f"/rewind 2 {scope}"):
            await chat.type(text)
    assert sorted(tree(workspace.project)) == files

    async with chatting(workspace, continue_last=True) as chat:

        def texts():
            return [message.text for message in chat.session.open().actor.conversation.history.messages]

        assert ("first" in texts(), "second" in texts()) == (True, remembers)
        await chat.type("/redo")
        assert "made c" in texts()
    assert sorted(tree(workspace.project)) == ["a", "b", "c"]


async def test_old_checkpoints_and_their_contents_are_dropped(workspace, monkeypatch):
    monkeypatch.setattr(store, "KEPT_CHECKPOINTS", 2)
    steps = [step for number in range(5) for step in (shell(f"echo {number} > a"), say("done"))]
    async with chatting(workspace, *steps) as chat:
        for text in ["go"] * 5 + ["/rewind 1 files"]:
            await chat.type(text)
        assert "is not kept" in chat.notices
        count = "SELECT count(*) FROM contents"
        checkpoints = chat.session.open().actor.checkpoints
        assert await checkpoints.use(lambda keeper: keeper.store._db.execute(count).fetchone()) == (3,)
        await chat.type("/undo")

    assert workspace.path("a").read_text() == "3\n"


async def test_they_can_be_switched_off(workspace):
    workspace.write("~/.matcha/config.toml", "checkpoints = false")
    async with chatting(workspace, shell("touch a"), say("done")) as chat:
        await chat.type()
        await chat.type("/undo")

    assert "Checkpoints are off" in chat.notices
    assert not workspace.places.checkpoints.exists()


def test_a_kill_loses_no_content(workspace):
    for number in range(3):
        kill_and_check(workspace, number, 0.02)


@pytest.mark.parametrize(("then", "left"), [("/undo", []), ("/redo", ["a", "b"])])
async def test_a_redo_that_is_cut_short_can_go_either_way(workspace, monkeypatch, then, left):
    def write_one_and_die(rewrites):
        apply(rewrites[:1])
        raise OSError

    async with chatting(workspace, shell("touch a b"), say("done")) as chat:
        await chat.type()
        await chat.type("/undo")
        with monkeypatch.context() as patch:
            patch.setattr("matcha_tui.agent.session.undo.apply", write_one_and_die)
            await chat.type("/redo")
        await chat.type(then)

    assert sorted(tree(workspace.project)) == left


def edit(path, old, new):
    return call("edit_file", file_path=path, old_string=old, new_string=new)


@pytest.mark.parametrize("then", [edit("a", "17", "x"), shell("sed -i.b s/17/x/ a; rm a.b")])
async def test_what_the_user_saves_between_two_changes_to_a_file_stays(workspace, then):
    file = workspace.write("a", LINES)

    async def save_meanwhile():
        checkpoints = chat.session.open().actor.checkpoints
        await until(lambda: checkpoints._has_looked)
        await checkpoints.use(lambda _: None)
        file.write_text(file.read_text().replace("10", "mine"))
        await asyncio.sleep(0.06)  # the times of files are what is tested
        return "allow"

    steps = (edit("a", "\n2\n", "\ntwo\n"), shell("touch b"), then, say("done"))
    answers = ["allow", save_meanwhile, "allow", "allow"]
    async with chatting(workspace, *steps, mode="ask", answers=answers) as chat:
        await chat.type()
        assert file.read_text() == LINES.replace("\n2", "\ntwo").replace("10", "mine").replace("17", "x")
        await chat.type("/undo")

    assert file.read_text() == LINES.replace("10", "mine")


@pytest.mark.parametrize(
    "steps",
    [
        (shell("echo old > b"), edit("b", "old", "new")),
        (shell("mv a b"), edit("b", "old", "new")),
        (shell("rm a"), call(WRITE, file_path="a", content="new")),
        (shell("echo old > .env"), edit(".env", "old", "new")),
    ],
)
async def test_a_file_that_the_shell_and_then_a_file_tool_changed(workspace, steps):
    workspace.write("a", "old")
    workspace.write(".gitignore", ".env")
    before = tree(workspace.project)
    async with chatting(workspace, *steps, say("done")) as chat:
        await chat.type()
        await chat.type("/undo")

    assert tree(workspace.project) == before


async def test_the_only_copy_of_an_ignored_file_stays(workspace):
    workspace.write(".gitignore", ".env")
    for name in (".env", "a"):
        os.utime(workspace.write(name, name), (0, 0))
    async with chatting(workspace, shell("mv .env settings; mv a b; echo > c"), say("done")) as chat:
        await chat.type()
        await chat.type("/undo")

    assert sorted(tree(workspace.project)) == [".gitignore", "a", "settings"]
    assert "no other work is lost: settings" in chat.said[-1]


async def test_a_turn_that_removed_an_ignored_file_is_not_passed_over(workspace):
    workspace.write(".gitignore", ".env")
    workspace.write(".env", "key")
    steps = [
        step for line in ("touch a", "rm .env", "mkdir __pycache__") for step in (shell(line), say("ok"))
    ]
    async with chatting(workspace, *steps) as chat:
        for text in ("one", "two", "three", "/undo"):
            await chat.type(text)

    assert "Not covered: .env (ignored)" in chat.said[-1]
    assert workspace.path("a").exists()


@pytest.mark.parametrize(("command", "left"), [("/rewind 2", ["a"]), ("/undo", [])])
async def test_a_turn_that_a_message_joined(workspace, command, left):
    async def type_meanwhile():
        typed.append(asyncio.create_task(chat.type("and b")))
        await until(lambda: chat.session.queued)
        return "allow"

    typed, steps = [], (shell("touch a"), shell("touch b"), say("done"))
    async with chatting(workspace, *steps, mode="ask", answers=[type_meanwhile, "allow", "allow"]) as chat:
        await chat.type()
        await typed[0]
        await chat.type(command)

    assert list(tree(workspace.project)) == left


@pytest.mark.parametrize("command", ["chmod 700 in", "ln in/a b; echo more >> b"])
async def test_a_folders_mode_and_a_change_through_a_hard_link(workspace, command):
    file = workspace.write("in/a", "old")
    mode = file.parent.stat().st_mode
    await asyncio.sleep(0.03)  # a file that is just written is read again anyway
    async with chatting(workspace, shell(command), say("done")) as chat:
        await chat.type()
        await chat.type("/undo")

    assert (file.parent.stat().st_mode, file.read_text()) == (mode, "old")


async def test_what_an_agent_hook_does_between_turns_is_no_turns(workspace):
    workspace.hook("SessionStart", type="agent", prompt="Set up.")
    inquiry = (
        shell("touch early"),
        call(WRITE, file_path="b", content=""),
        call("StructuredOutput", ok=True),
    )
    async with chatting(workspace, *inquiry, shell("touch late"), say("done")) as chat:
        await chat.type()
        await chat.type("/undo")

    assert sorted(tree(workspace.project)) == ["b", "early"]
