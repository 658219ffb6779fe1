"""How long the Hooks tab takes to open with 500 hooks and 50,000 logged runs."""

import statistics
import tempfile
import time
from pathlib import Path
from unittest import mock

from hooks_core.domain.runs import HookRun
from hooks_core.system import HookSystem
from tests.benchmarks.bench_long_chat import drain, wait_for
from tests.support.real_terminal import RealTerminal
from tests.support.workspace import Workspace

HOOKS, RUNS, OPENINGS = 500, 50_000, 8
F2, ESCAPE = "\x1bOQ", "\x1b"


def fill(workspace):
    handlers = [{"command": f"echo {number}", "name": f"Guard {number}"} for number in range(HOOKS)]
    workspace.write("~/.matcha/hooks/many.json", {"hooks": {"PreToolUse": [{"hooks": handlers}]}})
    system = HookSystem(workspace.places)
    for number in range(RUNS):
        hook = system.catalog.hooks[number % HOOKS]
        took, when = number % 37, time.time()
        system.runs.add(
            HookRun(
                id=str(number),
                hook_id=hook.id,
                label=hook.label,
                event=hook.event,
                duration_ms=took,
                started_at=when,
            )
        )
    system.runs.close()


def time_openings(workspace):
    """Milliseconds from F2 until the list and the first hook's statistics reach the terminal."""
    times = []
    with RealTerminal(workspace, size=(120, 36)) as terminal:
        wait_for(terminal, f"{HOOKS} hooks")
        drain(terminal, 2)
        for _ in range(OPENINGS):
            terminal.type(F2)
            times.append(wait_for(terminal, f"{RUNS // HOOKS} runs") * 1000)
            drain(terminal, 0.5)
            terminal.type(ESCAPE)
            drain(terminal, 1)
    return times


def main():
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace.create(Path(folder))
        with mock.patch.dict("os.environ", workspace.environment, clear=True):
            fill(workspace)
        first, *later = time_openings(workspace)
    print(
        f"{HOOKS} hooks, {RUNS:,} runs: first opening {first:.0f} ms, later {statistics.median(later):.0f} ms"
    )


if __name__ == "__main__":
    main()
