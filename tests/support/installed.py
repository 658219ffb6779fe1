"""Uses an installed Matcha from outside the checkout: python -m tests.support.installed PROGRAM"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.model_server import ModelServer
from tests.support.scripted import say, shell
from tests.support.workspace import Workspace

GUARD = """
def check(payload):
    if "forbidden" in payload["tool_input"]["command"]:
        return {"decision": "block", "reason": "not today"}
"""


def check(program, workspace):
    """Yields the name of each part that has passed."""

    def run(*argv, env=None, input=""):
        environment = workspace.environment | {"PATH": "/usr/local/bin:/usr/bin:/bin"} | (env or {})
        options = {"cwd": workspace.project, "env": environment, "input": input, "text": True, "timeout": 120}
        done = subprocess.run(argv, capture_output=True, **options)
        assert done.returncode == 0, done
        return done

    def chat(command, mode):
        with ModelServer([shell(command), say("Done.")]) as server:
            run(program, "-p", "go", "--permission-mode", mode, env=server.environment())
        return server

    assert "blocked by PreToolUse hook" in run(program, "--demo", "-p").stderr
    yield "the demo"

    if shutil.which("bwrap"):
        chat("touch inside ~/outside", "sandboxed")
        assert (workspace.path("inside").exists(), workspace.path("~/outside").exists()) == (True, False)
        yield "a sandboxed command"

    workspace.write("~/.matcha/hooks/guard.py", GUARD)
    workspace.hook("PreToolUse", type="python", function="guard.py:check", matcher="Bash")
    assert chat("touch forbidden", "full-access").saw("not today")
    assert not workspace.path("forbidden").exists()
    yield "a Python hook"

    run(program, "hooks", "connect", "claude", "--yes")
    settings = json.loads(workspace.path("~/.claude/settings.json").read_text())
    command = settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"]
    call = {
        "hook_event_name": "PreToolUse",
        "tool_name": "Bash",
        "tool_input": {"command": "touch forbidden"},
    }
    payload = json.dumps(call | {"session_id": "a", "cwd": str(workspace.project)})
    answer = json.loads(run("sh", "-c", command, input=payload).stdout)["hookSpecificOutput"]
    assert (answer["permissionDecision"], "not today" in answer["permissionDecisionReason"]) == ("deny", True)
    run(program, "hooks", "disconnect", "claude", "--yes")
    yield "a connected hook"

    run(program, "hooks", "new", "guard-commands", "--yes")
    run(program, "hooks", "test")
    yield "a recipe with its examples"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        parts = ", ".join(check(sys.argv[1], Workspace.create(Path(folder))))
    print(f"The installed program passed: {parts}.")
