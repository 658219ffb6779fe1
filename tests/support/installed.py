"""Uses an installed Matcha from outside the checkout: python -m tests.support.installed PROGRAM"""

import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.model_server import ModelServer
from tests.support.scripted import say, shell
from tests.support.workspace import Workspace


def check(program, workspace):
    def run(*words, env=None):
        environment = workspace.environment | {"PATH": "/usr/local/bin:/usr/bin:/bin"} | (env or {})
        options = {"cwd": workspace.project, "env": environment, "input": "", "text": True, "timeout": 120}
        return subprocess.run([program, *words], capture_output=True, **options)

    demo = run("--demo", "-p")
    assert (demo.returncode, "blocked by PreToolUse hook" in demo.stderr) == (0, True), demo

    workspace.hook("PreToolUse", "echo not today >&2; exit 2")
    with ModelServer([shell("touch ran"), say("I was stopped.")]) as server:
        guarded = run("-p", "go", "--permission-mode", "full-access", env=server.environment())
    assert (guarded.returncode, guarded.stdout.strip()) == (0, "I was stopped."), guarded
    assert server.saw("not today")
    assert not workspace.path("ran").exists()

    recipe = run("hooks", "new", "guard-commands", "--yes")
    assert recipe.returncode == 0, recipe


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        check(sys.argv[1], Workspace.create(Path(folder)))
    print("The installed program passed: the demo, a guarded headless run and a recipe.")
