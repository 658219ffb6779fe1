"""`matcha hooks` and its subcommands."""

import json

import pexpect
import pytest

from hooks_core import Event, EventName, Hooks
from hooks_core.support.errors import MatchaError
from matcha_tui.cli.hooks import main
from tests.support.editing import OWN_FILE
from tests.support.workspace import MATCHA, PROJECT_FILE


@pytest.fixture
def hooks(capsys):
    def run(*words):
        assert main(list(words)) == 0
        output = capsys.readouterr().out
        return json.loads(output) if "--json" in words else output

    return run


def states(hooks):
    return [hook["state"] for hook in hooks("--json")["hooks"]]


def test_the_list_has_every_entry_its_reason_and_the_problems(hooks, workspace):
    workspace.hook("PreToolUse", "echo '[/b]\x1b[2J'", matcher="Bash")
    workspace.hook("Stop", "make test", file=PROJECT_FILE)
    broken = workspace.write("~/.matcha/hooks/broken.json", "{")
    listed = hooks("--json")
    first, second = (hook["id"] for hook in listed["hooks"])
    assert [problem["file"] for problem in listed["problems"]] == [str(broken)]
    assert hooks() == hooks("list")
    lines = hooks().splitlines()
    assert f"  {first}  active     PreToolUse Bash  command  echo '[/b]\\x1b[2J'" in lines
    assert f"  {second}  untrusted  Stop             command  make test" in lines
    assert lines[-1] == "1 item not trusted. To review: matcha hooks trust"


def test_a_hooks_life_from_creation_to_restore(hooks):
    fields = ("name=gate", "command=a=b", "timeout=5", 'env={"KEY": "hunter2"}', "agents=main")
    made = hooks("create", "Stop", *fields, "--yes", "--json")["hook"]
    assert (made["command"], made["timeout"], made["agents"]) == ("a=b", 5, ["main"])
    assert "hunter2" not in hooks("show", made["id"][:5])

    hooks("disable", "gate")
    hooks("change", "gate", "timeout=", "watch-only=true", "-y")
    shown = hooks("show", "gate", "--json")
    assert (shown["state"], shown["timeout"], shown["fields"]["watch_only"]) == ("disabled", 60, True)
    assert hooks("enable", "gate") == "gate is active.\n"

    hooks("delete", "gate", "-y")
    assert states(hooks) == []
    version = hooks("versions", "--json")["versions"][0]["id"]
    assert f"{version}  " in hooks("versions")
    assert '+            "name": "gate",' in hooks("diff", version)
    hooks("restore", version, "-y")
    assert states(hooks) == ["active"]


def test_a_person_is_not_spoken_of_as_the_user(hooks):
    said = hooks("create", "Stop", "name=gate", "command=true", "--scope", "project", "-y")
    said += hooks("change", "gate", "timeout=5", "-y") + hooks("delete", "gate", "-y")
    assert "once you trust it" in said
    assert "the user" not in said


def test_review_trust_and_untrust(hooks, workspace):
    workspace.write("guard.sh", "#!/bin/sh\nexit 2\n")
    workspace.hook("PreToolUse", "./guard.sh", file=PROJECT_FILE)
    assert "exit 2" in hooks("review")
    with pytest.raises(MatchaError, match="--yes"):
        main(["trust"])
    assert states(hooks) == ["untrusted"]
    hooks("trust", "--yes")
    assert states(hooks) == ["active"]
    workspace.write("guard.sh", "#!/bin/sh\nexit 0\n")
    assert "+exit 0" in hooks("review")
    assert [item["status"] for item in hooks("review", "--json")["items"]] == ["changed"]
    assert hooks("untrust") == "No longer trusted: ~/shop.\n"


def test_add_and_remove(hooks, workspace):
    workspace.hook("Stop", "true", file="~/more.json")
    hooks("add", "~/more.json")
    assert states(hooks) == ["active"]
    hooks("remove", "~/more.json")
    assert states(hooks) == []


async def test_runs(hooks, workspace):
    assert hooks("runs") == "No run has been logged.\n"
    workspace.hook("UserPromptSubmit", "echo Closed >&2; exit 2", name="door")
    async with Hooks() as library:
        await library.dispatch(Event(EventName.USER_PROMPT_SUBMIT))
    assert hooks("runs").endswith("blocked  door  Closed\n")
    assert "Reason    Closed" in hooks("runs", "door", "--details")
    assert [run["exit_code"] for run in hooks("runs", "--json")["runs"]] == [2]
    assert "1 run, 1 block, 0 failures" in hooks("show", "door")


@pytest.mark.parametrize(
    ("words", "code", "told"),
    [
        (["shw"], 2, "No such command"),
        (["--json", "list"], 2, "Put --json after list"),
        (["create", "Stop", "true"], 2, "has no field name"),
        (["create", "Stop", "command=true", "async=maybe"], 2, "true or false"),
        (["create", "Stop", "command=true", "timeout=0"], 1, "from 1 to 3600"),
        (["create", "Stop", "command=true"], 1, "Add --yes"),
        (["show", "nothing"], 1, "No hook has the id or name nothing"),
        (["restore", "../1"], 1, "No version ../1 is kept"),
    ],
)
def test_mistakes_get_a_plain_message_and_their_exit_code(workspace, words, code, told):
    result = workspace.matcha("hooks", *words)
    assert (result.returncode, result.stdout) == (code, "")
    assert told in result.stderr
    assert not workspace.path(OWN_FILE).exists()


@pytest.mark.parametrize(("answer", "written"), [("y", True), ("", False)])
def test_a_terminal_is_shown_the_card_and_asked(workspace, answer, written):
    with pexpect.spawn(MATCHA, ["hooks", "create", "Stop", "command=true"], timeout=60) as terminal:
        for text in ("Create this hook?", "Before:", "After:", "File:", "[y/N]"):
            terminal.expect_exact(text)
        terminal.sendline(answer)
        terminal.expect(pexpect.EOF)
    assert workspace.path(OWN_FILE).exists() is written


@pytest.mark.parametrize("words", [["--json"], ["runs"]])
def test_it_loads_no_interface_and_no_model_library(workspace, words):
    workspace.hook("Stop", "true")
    result = workspace.matcha("hooks", *words, env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "hooks_core.sources.catalog" in imported
    assert imported.isdisjoint({"textual", "rich", "pydantic_ai", "mcp", "acp", "pygls", "httpx"})
