"""What a connected agent pays for a call, as a multiple of `python -c pass`. Both start through sh.

python -m tests.benchmarks.bench_connected
"""

import os
import shlex
import statistics
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

from tests.support.connected import call, change_connection, registered_command, shell_payload, stop_servers
from tests.support.workspace import Workspace

RUNS = 60


def measure(workspace):
    for number in range(50):
        workspace.hook("PreToolUse", type="block", reason="No.", **{"if": f"Bash(tool{number} *)"})
    command = registered_command(change_connection(workspace, "claude"))

    def took(line, payload):
        began = time.perf_counter()
        done = call(workspace, line, payload)
        assert done.returncode == 0, done.stderr
        assert ("deny" in done.stdout) == ("tool49" in str(payload))
        return 1000 * (time.perf_counter() - began)

    print(f"the first call, which starts the server: {took(command, shell_payload('ls')):.0f} ms")
    kinds = {
        "python -c pass": (f"{shlex.quote(sys.executable)} -c pass", {}, ""),
        "50 declared hooks, none matching": (command, shell_payload("git status"), " (target: 8)"),
        "50 declared hooks, one blocking": (command, shell_payload("tool49 go"), " (target: 8)"),
        "an event with no hook": (command, shell_payload("ls", "PostToolUse"), " (target: 4)"),
    }
    rounds = [[took(line, payload) for line, payload, _ in kinds.values()] for _ in range(RUNS)]
    medians = [statistics.median(times) for times in zip(*rounds, strict=True)]
    for (name, (_, _, target)), median in zip(kinds.items(), medians, strict=True):
        print(f"{name}: {median:.1f} ms, {median / medians[0]:.1f} times{target}")
    stop_servers(workspace)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        place = Workspace.create(Path(folder))
        with mock.patch.dict(os.environ, place.environment, clear=True):
            measure(place)
