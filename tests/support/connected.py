"""Calling Matcha as a connected agent would: through the command in that agent's file."""

import json
import subprocess

from hooks_core.editing.connections import Connections
from hooks_core.system import HookSystem


def change_connection(workspace, host, *, connect=True):
    system = HookSystem(workspace.places, log=False)
    connections = Connections(system.catalog, system.versions)
    edit = connections.plan(host, connect=connect)
    connections.apply(edit)
    return edit.target.path


def registered_command(file):
    item = next(iter(json.loads(file.read_text())["hooks"].values()))[-1]
    return item.get("hooks", [item])[0]["command"]


def call(workspace, command, payload, **env):
    text = json.dumps({"session_id": "s", "cwd": str(workspace.project)} | payload)
    options = {"env": workspace.environment | env, "capture_output": True, "text": True}
    return subprocess.run(["sh", "-c", command], input=text, cwd=workspace.project, **options)


def stop_servers(workspace):
    """A server ends once its socket is gone."""
    for path in workspace.path("~/.matcha/bridge").glob("*"):
        path.unlink()


def shell_payload(command, event="PreToolUse", tool="Bash", **more):
    return {"hook_event_name": event, "tool_name": tool, "tool_input": {"command": command}, **more}
