"""10,000 hook runs with timeouts and interrupts must leave no process, descriptor, task or thread.

python -m tests.benchmarks.bench_leaks [RUNS]
"""

import asyncio
import os
import sys
import tempfile
from pathlib import Path
from unittest import mock

from tests.support.leaks import churn
from tests.support.workspace import Workspace

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace.create(Path(folder))
        with mock.patch.dict(os.environ, workspace.environment, clear=True):
            endings = asyncio.run(churn(workspace, int(sys.argv[1]) if sys.argv[1:] else 10_000))
    print(f"nothing left after {endings.total()} runs: {dict(endings)}")
