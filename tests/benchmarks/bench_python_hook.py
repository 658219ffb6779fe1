"""What a warm Python hook costs a call, engine and run log included.

python -m tests.benchmarks.bench_python_hook
"""

import asyncio
import os
import statistics
import tempfile
from contextlib import aclosing
from pathlib import Path
from unittest import mock

from hooks_core.system import HookSystem
from tests.benchmarks.bench_hook_cost import RUNS, dispatch_ms
from tests.support.workspace import Workspace


async def measure(workspace):
    workspace.write("~/.matcha/hooks/guard.py", "def check(payload):\n    return None\n")
    workspace.hook("PreToolUse", type="python", function="guard.py:check", matcher="Bash")
    async with aclosing(HookSystem(workspace.places)) as system:
        first, *warm = [await dispatch_ms(system, number) for number in range(RUNS)]
    print(
        f"a Python hook: {statistics.median(warm):.2f} ms a call (target: under 1); the first, {first:.0f} ms"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        place = Workspace.create(Path(folder))
        with mock.patch.dict(os.environ, place.environment, clear=True):
            asyncio.run(measure(place))
