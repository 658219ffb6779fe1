"""Launch until typed text shows, in tmux."""

import argparse
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.benchmarks.agents import add_peer_options, matcha
from tests.support.model_server import ModelServer
from tests.support.waiting import wait_until
from tests.support.workspace import Workspace

BARE_TEXTUAL = """
from textual.app import App
from textual.widgets import TextArea

class Bare(App):
    def compose(self):
        yield TextArea()

Bare().run()
"""
TYPED = "zq"
GIVE_UP_SECONDS = 20


class Tmux:
    def __init__(self, workspace):
        self._workspace = workspace

    def __call__(self, *words):
        command = ["tmux", "-u", "-f", "/dev/null", "-S", self._workspace.home / "tmux", *words]
        environment, folder = self._workspace.environment, self._workspace.project
        return subprocess.run(command, env=environment, cwd=folder, capture_output=True, text=True).stdout


def time_launch(tmux, command):
    """Echo is off, so only the program can show the text. It is typed again in case it was dropped."""
    line = f"stty -echo; echo ready; read go; exec env {command}"
    tmux("new-session", "-d", "-s", "run", "-x", "120", "-y", "36", line)
    wait_until(lambda: "ready" in tmux("capture-pane", "-p", "-t", "run"))
    start = time.perf_counter()
    tmux("send-keys", "-t", "run", "Enter")
    try:
        while time.perf_counter() - start < GIVE_UP_SECONDS:
            screen = tmux("capture-pane", "-p", "-t", "run", ";", "send-keys", "-t", "run", TYPED)
            if TYPED in screen:
                return (time.perf_counter() - start) * 1000
            time.sleep(0.005)
        sys.exit(f"{command} never showed the text:\n{screen}")
    finally:
        tmux("kill-session", "-t", "run")
        time.sleep(1.5)  # for it to finish exiting, which would slow the next


def command_of(agent, workspace, server):
    variables = (f"{name}={value}" for name, value in agent.prepare(workspace, server).items())
    return shlex.join([*variables, agent.program])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_peer_options(parser)
    parser.add_argument("--runs", type=int, default=15)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, ModelServer() as server:
        workspace = Workspace.create(Path(folder))
        commands = {
            agent.name: command_of(agent, workspace, server) for agent in (matcha(), *arguments.peers)
        }
        commands["a bare Textual app"] = shlex.join([sys.executable, "-c", BARE_TEXTUAL])
        tmux = Tmux(workspace)
        tmux("new-session", "-d", "-s", "idle", "cat")
        try:
            rounds = [[time_launch(tmux, line) for line in commands.values()] for _ in range(arguments.runs)]
        finally:
            tmux("kill-server")
    for name, times in zip(commands, zip(*rounds, strict=True), strict=True):
        print(f"{statistics.median(times):6.0f} ms median  {min(times):6.0f} ms best  {name}")


if __name__ == "__main__":
    main()
