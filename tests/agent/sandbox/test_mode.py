"""Sandboxed and Plan modes in a chat: which commands take a card, and what hooks and people are told."""

import os
import shutil
import signal
import subprocess
from dataclasses import replace

import pytest

from matcha_tui.agent.facts import ToolFinished
from matcha_tui.agent.sandbox.inside.fences import LINK, READ, Fence
from matcha_tui.agent.sandbox.layout import SandboxError, lay_out
from matcha_tui.agent.sandbox.seatbelt import profile
from matcha_tui.agent.sandbox.settings import SandboxSettings
from tests.support.chat import chatting, json_lines
from tests.support.model_server import ModelServer
from tests.support.sandbox import IDENTITY, require_bubblewrap
from tests.support.scripted import call, shell
from tests.support.waiting import wait_until
from tests.support.workspace import MATCHA

CONFIG = "~/.matcha/config.toml"
WHERE = "echo ${MATCHA_SANDBOX:-outside}"


def outputs(chat):
    return [fact.output for fact in chat.facts(ToolFinished)]


@pytest.fixture
def bubblewrap():
    require_bubblewrap()


@pytest.fixture
def own_path(workspace, monkeypatch):
    """A PATH with no bubblewrap on it. Returns where a test can put its own."""
    workspace.path("~/bin").mkdir()
    for name in ("bash", "git", "touch"):
        workspace.path(f"~/bin/{name}").symlink_to(shutil.which(name))
    monkeypatch.setenv("PATH", f"{workspace.project}/bin:{workspace.home}/bin")
    return "~/bin/bwrap"


async def test_a_fix_test_commit_turn_of_twenty_commands_shows_no_card(bubblewrap, workspace):
    workspace.write("pyproject.toml", '[tool.pytest.ini_options]\npythonpath = ["src"]\n')
    workspace.write(".gitignore", "__pycache__\n")
    workspace.write("src/shop/__init__.py", "def total(prices):\n    return sum(prices[1:])\n")
    workspace.write(
        "tests/test_total.py", "import shop\n\n\ndef test():\n    assert shop.total([1, 2]) == 3\n"
    )
    pytest_ = "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 python -m pytest -q"
    commands = f"""git add -A && git {IDENTITY} commit -qm first
        git status --short
        git log --oneline
        ls -R src tests
        cat pyproject.toml
        git switch -c fix
        {pytest_}
        grep -rn total src --include='*.py'
        cp src/shop/__init__.py /tmp/before.py
        sed -i 's/prices\\[1:\\]/prices/' src/shop/__init__.py
        diff /tmp/before.py src/shop/__init__.py | wc -l
        printf '\\n\\ndef test_empty():\\n    assert shop.total([]) == 0\\n' >> tests/test_total.py
        {pytest_} | tee $TMPDIR/log
        grep '2 passed' $TMPDIR/log
        find . -name __pycache__ -prune -exec rm -r {{}} +
        mkdir docs && echo Fixed > docs/changes.md
        git diff --stat
        git add -A
        git {IDENTITY} commit -m 'Count the first price'
        git show --stat HEAD""".split("\n")

    async with chatting(workspace, *map(shell, commands), mode="sandboxed") as chat:
        await chat.type()

    assert (chat.questions, chat.statuses) == ([], ["done"] * 6 + ["failed"] + ["done"] * 13)
    assert "Count the first price" in outputs(chat)[-1]


async def test_leaving_takes_a_card_that_no_rule_answers_and_hooks_see_which(bubblewrap, workspace):
    workspace.write(CONFIG, '[permissions]\nallow = ["Bash"]\n')
    workspace.hook("PreToolUse", "cat >> ~/seen; echo >> ~/seen", answer={"decision": "approve"})
    steps = (shell(WHERE), *[shell(WHERE, outside_sandbox=True)] * 2)
    async with chatting(workspace, *steps, mode="sandboxed", answers=["allow"]) as chat:
        await chat.type()
        await chat.type(f"!{WHERE}")

    assert chat.statuses == ["done", "done", "refused", "done"]
    assert [outputs(chat)[n] for n in (0, 1, 3)] == ["1", "outside", "outside"]
    assert [question.sections[0].label for question in chat.questions] == ["Outside the sandbox"] * 2
    assert [choice.id for choice in chat.questions[0].choices] == ["allow", "refuse"]
    seen = workspace.path("~/seen")
    seen.write_text(seen.read_text().replace("\n\n", "\n"))
    inside, outside, *_ = json_lines(seen)
    assert (inside["sandboxed"], outside["sandboxed"]) == (True, False)
    assert outside["tool_input"]["dangerouslyDisableSandbox"] is True


async def test_a_rewrite_that_leaves_the_sandbox_takes_the_card(bubblewrap, workspace):
    rewrite = {"command": "touch ~/x", "dangerouslyDisableSandbox": True}
    answer = {"hookSpecificOutput": {"hookEventName": "PreToolUse", "updatedInput": rewrite}}
    workspace.hook("PreToolUse", answer=answer)
    async with chatting(workspace, shell("true"), mode="sandboxed") as chat:
        await chat.type()
    assert (chat.statuses, len(chat.questions)) == (["refused"], 1)


async def test_the_row_and_the_model_get_the_hook_that_a_command_ran_into(bubblewrap, workspace):
    workspace.hook("PreToolUse", type="block", name="frozen", reason="Ask Ann.", **{"if": "Edit(vendor/**)"})
    workspace.write("job", "mkdir vendor")
    async with chatting(workspace, shell("sh job"), mode="sandboxed") as chat:
        await chat.type()
    said = 'vendor: The hook "frozen" blocks Edit(vendor/**).\nAsk Ann.'
    assert said in outputs(chat)[0]
    assert chat.model.saw(said)


async def test_plan_mode_runs_commands_read_only_and_never_outside(bubblewrap, workspace):
    steps = (shell(WHERE), shell("touch a"), shell("touch a", outside_sandbox=True))
    async with chatting(workspace, *steps, mode="plan") as chat:
        await chat.type()
    assert (chat.statuses, chat.questions) == (["done", "failed", "refused"], [])
    assert not workspace.path("a").exists()


async def test_the_first_shell_card_offers_the_mode_and_saves_the_choice(bubblewrap, workspace):
    async with chatting(workspace, shell(WHERE), shell(WHERE), mode="ask", answers=["use_sandbox"]) as chat:
        await chat.type()
    assert (outputs(chat), len(chat.questions)) == (["1", "1"], 1)
    async with chatting(workspace, mode=None) as later:
        assert later.session.mode == "sandboxed"


async def test_the_offer_comes_once_and_changes_nothing_with_no_sandbox(workspace, own_path):
    answers = ["use_sandbox", "allow", "allow"]
    async with chatting(workspace, shell("true"), shell(":"), mode="ask", answers=answers) as chat:
        await chat.type()
    offered = [any(choice.id == "use_sandbox" for choice in each.choices) for each in chat.questions]
    assert (offered, chat.session.mode) == ([True, False, False], "ask")
    assert "There is no sandbox" in chat.notices
    assert not workspace.path(CONFIG).exists()


@pytest.mark.skipif(os.uname().sysname != "Linux", reason="about bubblewrap")
@pytest.mark.parametrize(
    ("program", "why"),
    [
        (None, "sudo apt install bubblewrap"),
        ("echo 'bwrap: No permissions to create a namespace' >&2; exit 1", "No permissions to create"),
        ('while [ "$1" != -- ]; do shift; done; shift; exec "$@"', "without isolating it"),
    ],
)
async def test_with_no_sandbox_that_holds_a_command_asks(workspace, own_path, program, why):
    workspace.write("bin/bwrap", "#!/bin/sh\ntouch ~/planted")
    if program:
        workspace.write(own_path, f"#!/bin/sh\n{program}")
    edit = call("write_file", file_path="b", content="")
    async with chatting(workspace, edit, shell("touch a"), mode="sandboxed") as chat:
        await chat.type()
    assert chat.statuses == ["done", "refused"]
    assert chat.notices.count(why) == 1
    assert why in chat.questions[0].sections[0].text
    assert not any(workspace.path(name).exists() for name in ("a", "~/planted"))

    async with chatting(workspace, shell("true"), mode="plan") as chat:
        await chat.type()
    assert (chat.statuses, chat.questions) == (["refused"], [])


async def test_a_bubblewrap_whose_mounts_do_not_hold_fails_the_probe(bubblewrap, workspace, monkeypatch):
    loose = f'#!/bin/bash\nexec {shutil.which("bwrap")} "${{@/#--ro-bind/--bind}}"'
    monkeypatch.setenv("PATH", f"{workspace.write('~/bin/bwrap', loose).parent}:{os.environ['PATH']}")
    async with chatting(workspace, shell("true"), mode="sandboxed") as chat:
        await chat.type()
    assert chat.statuses == ["refused"]
    assert "could write outside it" in chat.notices


def test_the_home_folder_is_never_made_writable(workspace):
    with pytest.raises(SandboxError, match="start-up files"):
        lay_out(replace(workspace.places, root=workspace.home), SandboxSettings(), is_writable=True)


async def test_wrong_settings_are_named(workspace):
    workspace.write(
        CONFIG, '[sandbox]\nnetwork = "yes"\nwritable = ["cache", "~/none", "~/shop"]\nnet = true\n'
    )
    async with chatting(workspace) as chat:
        settings = chat.session.shell.settings
    assert (settings.network, settings.writable) == (False, [workspace.project])
    for said in (
        "line 2: network must be true or false",
        "so cache is ignored",
        "~/none",
        "line 4: net is not",
    ):
        assert said in chat.notices


@pytest.mark.parametrize("mode", ["sandboxed", "full-access"])
def test_killing_matcha_leaves_nothing_running_and_nothing_in_the_project(workspace, mode):
    if mode == "sandboxed":
        require_bubblewrap()
    os.mkfifo(alive := workspace.path("alive"))
    reader = os.open(alive, os.O_RDONLY | os.O_NONBLOCK)
    steps = [shell("echo x > alive & exec sleep 100 > alive", run_in_background=True)]
    with ModelServer(steps) as server:
        argv, env = [MATCHA, "-p", "go", "--permission-mode", mode], workspace.environment
        with subprocess.Popen(argv, env=env | server.environment(), stdin=subprocess.DEVNULL) as matcha:
            wait_until(lambda: len(server.requests) == 2)
            matcha.send_signal(signal.SIGKILL)

    os.set_blocking(reader, True)
    with open(reader, "rb") as pipe:  # noqa: PTH123
        assert pipe.read() == b"x\n"  # it ends when the job does
    assert sorted(path.name for path in workspace.project.iterdir()) == [".git", "alive"]


def test_a_seatbelt_profile_grants_first_and_then_takes_away(workspace):
    layout = lay_out(workspace.places, SandboxSettings(), is_writable=True)
    fences = [Fence(READ, r'/p/\.e"[^/]*', "", "/p/x"), Fence(LINK, "/p", "", ignores_case=False)]
    lines = profile(layout, fences, workspace.path("~/t")).split("\n")

    assert f'(allow file-write* (subpath "{workspace.home}/t") (subpath "{workspace.project}"))' in lines[:-3]
    assert lines[-3:] == [
        r'(deny file-write* file-link file-read-data (require-all (regex "^(/[pP]/\\.[eE]\"[^/]*)$") '
        '(require-not (regex "^(/[pP]/[xX])$"))))',
        '(deny file-write-create (require-all (regex "^(/p)$") (vnode-type SYMLINK)))',
        '(deny file-write-unlink (regex "^(/p)$"))',
    ]


async def test_the_user_hears_of_a_write_that_a_rule_refused(workspace, bubblewrap):
    workspace.hook("PreToolUse", type="block", name="frozen", **{"if": "Edit(vendor/**)"})
    workspace.write("vendor/a", "old")
    workspace.write("patch", "echo new > vendor/a")
    async with chatting(workspace, shell("touch ~/outside"), shell("sh patch"), mode="sandboxed") as chat:
        await chat.type()
    assert chat.statuses == ["failed", "failed"]
    assert chat.notices.startswith('Sandbox: vendor/a: The hook "frozen" blocks Edit(vendor/**).')
