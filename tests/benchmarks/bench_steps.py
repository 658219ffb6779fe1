"""Matcha's own share of a chat, in each wire format: `python -m tests.benchmarks.bench_steps [FORMAT...]`.

A step is the time from the end of a reply, which asks for one trivial command, to the next request.
"""

import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path
from statistics import median

from tests.support.model_server import MODELS, ModelServer
from tests.support.scripted import shell
from tests.support.workspace import Workspace

STEPS = 250
SAMPLE = 20


def measure(wire):
    steps = [shell(f"seq {n} {n + 200}") for n in range(STEPS)]
    with tempfile.TemporaryDirectory() as folder, ModelServer(steps) as server:
        workspace = Workspace.create(Path(folder))
        started = time.monotonic()
        done = workspace.matcha("-p", "go", "--permission-mode", "full-access", env=server.environment(wire))
    if len(server.requests) != STEPS + 1:
        sys.exit(f"{wire}: {len(server.requests)} requests for {STEPS} steps\n{done.stderr}")
    gaps = [after.arrived - before.answered for before, after in pairwise(server.requests)]
    return server.requests[0].arrived - started, median(gaps[:SAMPLE]), median(gaps[-SAMPLE:])


def main():
    print(f"{'ms':10}{'start':>10}{'step':>10}{f'step {STEPS}':>10}")
    for wire in sys.argv[1:] or MODELS:
        print(f"{wire:10}" + "".join(f"{1000 * seconds:10.1f}" for seconds in measure(wire)))


if __name__ == "__main__":
    main()
