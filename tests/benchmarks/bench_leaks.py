"""10,000 hook runs with timeouts and interrupts must leave no process, descriptor, task or thread.

python -m tests.benchmarks.bench_leaks [RUNS]
"""

import asyncio
import os
import sys
import tempfile
from pathlib import Path
from unittest import mock

from tests.support import leaks
from tests.support.workspace import Workspace

# Where init is slow to reap orphans, as in many containers, each killed run waits out its whole grace.
AT_ONCE = 40

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace.create(Path(folder))
        with (
            mock.patch.dict(os.environ, workspace.environment, clear=True),
            mock.patch.object(leaks, "AT_ONCE", AT_ONCE),
        ):
            endings = asyncio.run(leaks.churn(workspace, int(sys.argv[1]) if sys.argv[1:] else 10_000))
    print(f"nothing left after {endings.total()} runs: {dict(endings)}")
