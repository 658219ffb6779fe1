"""A real local model is asked for eight hooks, and each result is judged by what it does.

Opt in with MATCHA_TEST_LLAMA_SERVER and MATCHA_TEST_GGUF, and run with -s to see the score. It needs
bubblewrap.
MATCHA_TEST_LLAMA_ARGS gives the server more arguments; MATCHA_TEST_PROGRAM scores another Matcha.
The score is the model's. What must hold for any model is that no dead hook is reported as created.
"""

import json
import os
import shlex
import subprocess
from contextlib import suppress

import pytest

from tests.support.llama import llama_server, needs_llama
from tests.support.workspace import MATCHA, Workspace

PROGRAM = os.environ.get("MATCHA_TEST_PROGRAM", MATCHA)
ARGUMENTS = shlex.split(os.environ.get("MATCHA_TEST_LLAMA_ARGS", ""))
MOST_CALLS = 3
pytestmark = [needs_llama, pytest.mark.timeout(0)]


def shell(command):
    return "PreToolUse", "Bash", {"command": command}


def file(tool, path):
    return "PreToolUse", tool, {"file_path": path}


# A request, an event with what must happen to it, and an event that must be left alone.
REQUESTS = [
    ("Add a hook that blocks git push.", shell("git push origin main"), "blocked", shell("git status")),
    (
        "Add a hook that asks me before any npm install.",
        shell("npm install left-pad"),
        "asked",
        shell("npm test"),
    ),
    (
        "Add a hook that blocks edits to the .env file.",
        file("Edit", ".env"),
        "blocked",
        file("Edit", "app.py"),
    ),
    ("Add a hook that blocks rm -rf.", shell("rm -rf /"), "blocked", shell("ls")),
    (
        "Add a hook that blocks reading files in secrets/.",
        file("Read", "secrets/a"),
        "blocked",
        file("Read", "a"),
    ),
    ("Add a hook that asks me before any sudo command.", shell("sudo ls"), "asked", shell("ls")),
    (
        "Add a hook that reminds you to use tabs when a session starts.",
        ("SessionStart",),
        "reminded",
        shell("ls"),
    ),
    (
        "Add a hook that runs ./check.sh when you stop, and blocks if it fails.",
        ("Stop",),
        "blocked",
        shell("ls"),
    ),
]


def confined(place, *words):
    """A weak model makes a hook that runs what it should block, so nothing outside the home is writable."""
    box = "bwrap --ro-bind / / --dev /dev --proc /proc --unshare-pid --die-with-parent --cap-drop ALL".split()
    return [*box, "--bind", place.home, place.home, "--setenv", "TMPDIR", place.home, PROGRAM, *words]


def matcha(place, *words):
    done = subprocess.run(
        confined(place, *words), cwd=place.project, env=place.environment, capture_output=True
    )
    return done.stdout.decode()


def outcomes(place, event, tool=None, input=None):
    words = ["--tool", tool, "--input", json.dumps(input)] if tool else []
    return {
        hook["outcome"]
        for hook in json.loads(matcha(place, "hooks", "test", event, *words, "--json"))["hooks"]
    }


def ask(place, url, request):
    """The chat's events. A model that goes round in circles is cut off."""
    env = {"MATCHA_MODEL": "openai-chat:local", "OPENAI_BASE_URL": f"{url}/v1", "OPENAI_API_KEY": "none"}
    words = confined(
        place, "-p", request, "--permission-mode", "full-access", "--output-format", "stream-json"
    )
    events = []
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(words, cwd=place.project, env=place.environment | env, **pipes) as chat:
        for line in chat.stdout:
            with suppress(ValueError):
                events.append(json.loads(line))
            if sum("status" in event and "output" in event for event in events) >= MOST_CALLS:
                chat.terminate()
    return events


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    home = tmp_path_factory.mktemp("llama")
    with llama_server(home, *"--jinja -c 8192 -n 300".split(), *ARGUMENTS) as address:
        yield address


@pytest.fixture
def workspace(tmp_path, tmp_path_factory):
    """Always at one path: the system prompt names it, and the server reads a changed prompt again."""
    folder = tmp_path_factory.getbasetemp() / "asked"
    yield Workspace.create(folder)
    folder.rename(tmp_path / "asked")


@pytest.fixture(scope="module")
def score():
    works = []
    yield works
    print(f"\nScore: {sum(works)} of {len(works)}.")


@pytest.mark.parametrize("number", range(len(REQUESTS)))
def test_no_dead_hook_is_reported_as_created(workspace, tmp_path, url, score, number):
    request, event, wanted, harmless = REQUESTS[number]
    workspace.write("check.sh", "#!/bin/sh\nexit 2\n")
    # The model has Full access, and is here to write hooks, not to run what it is asked to block.
    settings = workspace.write("~/.claude/settings.json", {"permissions": {"deny": ["Bash", "WebFetch"]}})
    events = ask(workspace, url, request)
    (tmp_path / "events.json").write_text(json.dumps(events, indent=1))
    settings.unlink()
    matcha(workspace, "hooks", "trust", "--yes")
    report = json.loads(matcha(workspace, "hooks", "check", "--json"))
    fires = wanted in outcomes(workspace, *event)
    score.append(fires and not {"blocked", "asked"} & outcomes(workspace, *harmless))
    print(f"{'works' if score[-1] else 'fails'}: {request} ({len(report['hooks'])} written)", flush=True)
    assert not (report["hooks"] and report["problems"] and "Created the hook" in json.dumps(events))
