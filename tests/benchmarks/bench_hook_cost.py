"""What the engine adds to a hook: a declared one, and a command against a bare spawn of it.

python -m tests.benchmarks.bench_hook_cost
"""

import asyncio
import os
import statistics
import subprocess
import tempfile
import time
from contextlib import aclosing
from pathlib import Path
from unittest import mock

from hooks_core.system import HookSystem
from tests.support.engine import before_shell
from tests.support.workspace import USER_FILE, Workspace

RUNS = 2000
COMMAND = "cat >/dev/null"


async def dispatch_ms(system, number):
    event = before_shell(f"git status --short {number}")
    began = time.perf_counter()
    verdict = await system.dispatch(event)
    took = 1000 * (time.perf_counter() - began)
    assert len(verdict.runs) == 1
    return took


def spawn_ms():
    began = time.perf_counter()
    subprocess.run(["bash", "-c", COMMAND], input=b"{}\n", capture_output=True, check=True)
    return 1000 * (time.perf_counter() - began)


async def measure(workspace):
    workspace.hook("PreToolUse", type="block", reason="Not in this folder.", matcher="Bash")
    async with aclosing(HookSystem(workspace.places)) as system:
        print(
            f"declared hook: {statistics.median([await dispatch_ms(system, n) for n in range(RUNS)]):.3f} ms"
        )

    workspace.path(USER_FILE).unlink()
    workspace.hook("PreToolUse", COMMAND, matcher="Bash")
    async with aclosing(HookSystem(workspace.places)) as system:
        pairs = [(await dispatch_ms(system, n), spawn_ms()) for n in range(RUNS)]
    hook, bare = map(statistics.median, zip(*pairs, strict=True))
    print(f"command hook: {hook:.2f} ms; bare spawn: {bare:.2f} ms; added: {hook - bare:.2f} ms")


def listing_seconds(workspace):
    for number in range(20):
        workspace.hook("PreToolUse", f"python3 guard{number}.py", matcher=f"mcp__server{number}__.*")
    times = []
    for _ in range(15):
        began = time.perf_counter()
        assert workspace.matcha("hooks").returncode == 0
        times.append(time.perf_counter() - began)
    return statistics.median(times)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        place = Workspace.create(Path(folder))
        with mock.patch.dict(os.environ, place.environment, clear=True):
            asyncio.run(measure(place))
        print(f"matcha hooks, with 21 hooks: {listing_seconds(place):.2f} s")
