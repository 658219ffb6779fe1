"""What `changed_files` adds to a shell call in a large repository.

python -m tests.benchmarks.bench_changed_files [FILES]
"""

import asyncio
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import aclosing
from pathlib import Path
from unittest import mock

from hooks_core.domain.events import ToolCall
from hooks_core.domain.tools import SHELL
from hooks_core.system import HookSystem
from tests.support.workspace import Workspace

CALLS = 50


async def added_ms(system, files):
    began = time.perf_counter()
    async with system.changes.track(ToolCall(SHELL, {})) as changed:
        paused = time.perf_counter()
        for file in files:
            file.write_text(str(paused))
        began += time.perf_counter() - paused
    assert set(changed.paths) == set(files)
    return 1000 * (time.perf_counter() - began)


async def measure(workspace, files):
    async with aclosing(HookSystem(workspace.places)) as system:
        print(f"first snapshot, taken while the model thinks: {await added_ms(system, []):.0f} ms")
        for changes in (0, 1, 100):
            times = [await added_ms(system, files[:: len(files) // 100][:changes]) for _ in range(CALLS)]
            print(f"{changes} changed: median {statistics.median(times):.1f} ms, most {max(times):.1f} ms")


def main(count):
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace.create(Path(folder))
        workspace.hook("Stop", "true")
        files = [workspace.write(f"p{n // 600}/d{n // 20}/f{n}.py", str(n)) for n in range(count)]
        with mock.patch.dict(os.environ, workspace.environment, clear=True):
            subprocess.run(["git", "add", "."], cwd=workspace.project, check=True)
            asyncio.run(measure(workspace, files))


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 20_000)
