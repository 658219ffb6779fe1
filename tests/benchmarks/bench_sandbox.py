"""What the sandbox adds to a command, with 20 rules and 20,000 files.

python -m tests.benchmarks.bench_sandbox [FILES]
"""

import asyncio
import os
import statistics
import sys
import tempfile
import time
from contextlib import aclosing
from pathlib import Path
from unittest import mock

from hooks_core.support.process.run import run_process
from tests.support.sandbox import Box
from tests.support.workspace import Workspace

CALLS = 50
TARGET_MS = 10
PATTERNS = ("*.pem", ".env*", "**/secret/**", "/p1/d30/**", "~/**/*.key", "p*/d7/*.py", "vendor/**", "*.lock")
PATTERNS += ("/p2/**", "id_[er]*")
WORK = {
    "start Python": "python -c 'import asyncio, json, unittest'",
    "read 2,000 files": "cat p1[0-2]/*/*.py p13/d39?/*.py > /dev/null",
    "make and remove 2,000 files": "mkdir t; touch t/{1..2000}; rm -r t",
}


async def median_ms(run, command, calls):
    times = []
    for _ in range(calls):
        began = time.perf_counter()
        assert (await run(command)).exit_code == 0
        times.append(1000 * (time.perf_counter() - began))
    return statistics.median(times)


async def measure(workspace):
    project = str(workspace.project)
    bwrap = ["bwrap", "--unshare-all", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]
    bwrap += ["--bind", project, project, "bash", "-c"]

    def bare(command):
        return run_process([*bwrap, command], folder=workspace.project, env=os.environ)

    async with aclosing(Box(workspace.places)) as box:
        print(f"first command, with the start and the probe: {await median_ms(box.run, 'true', 1):.0f} ms")
        ours, theirs = [await median_ms(run, "true", CALLS) for run in (box.run, bare)]
        print(f"`true`: {ours:.1f} ms, bare bubblewrap {theirs:.1f} ms")
        print(f"added: {ours - theirs:.1f} ms (target: at most {TARGET_MS})")
        box.host.look_again()
        print(f"a later turn's first command: {await median_ms(box.run, 'true', 1):.0f} ms")
        for name, command in WORK.items():
            ours, theirs = [await median_ms(run, command, 5) for run in (box.run, bare)]
            print(f"{name}: {ours:.0f} ms, bare bubblewrap {theirs:.0f} ms")


def main(count):
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace.create(Path(folder))
        rules = [f"{tool}({pattern})" for tool in ("Read", "Edit") for pattern in PATTERNS]
        workspace.write(".claude/settings.json", {"permissions": {"deny": rules}})
        for n in range(count):
            workspace.write(f"p{n // 600}/d{n // 20}/f{n}.py", str(n))
        with mock.patch.dict(os.environ, workspace.environment, clear=True):
            asyncio.run(measure(workspace))


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 20_000)
