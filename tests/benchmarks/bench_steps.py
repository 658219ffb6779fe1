"""An agent's own share of a headless chat with a scripted model: start, steps and memory.

A step is the time from the end of a reply, which asks for one trivial command, to the next request.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path
from statistics import median

from tests.benchmarks.agents import add_peer_options, matcha
from tests.support.model_server import MODELS, ModelServer
from tests.support.workspace import Workspace

SHORT, LONG, SAMPLE = 25, 250, 20


def chat(agent, steps=SHORT, *, hooks=0, idle_hooks=0, lines=1):
    """Milliseconds to the first request, the median of the last steps, and peak megabytes."""
    script = [agent.shell(f"seq {lines}; echo {number} >> ~/ran") for number in range(steps)]
    with tempfile.TemporaryDirectory() as folder, ModelServer(script) as server:
        workspace = Workspace.create(Path(folder))
        ran, fired, memory = (workspace.write(f"~/{name}", "") for name in ("ran", "fired", "memory"))
        for number in range(hooks):
            line = f"cat >/dev/null; echo {number} >> ~/fired"
            workspace.hook("PreToolUse", line, matcher="Bash", file=agent.hook_file)
        for number in range(idle_hooks):
            workspace.hook(
                "PreToolUse", f"true {number}", matcher=f"mcp__s{number}__.*", file=agent.hook_file
            )
        environment = workspace.environment | agent.prepare(workspace, server)
        # A direct child's peak memory would start at this process's own.
        command = ["time", "-f", "%M", "-o", memory, agent.program, *agent.headless.split()]
        started = time.monotonic()
        done = subprocess.run(
            command, cwd=workspace.project, env=environment, input="", capture_output=True, text=True
        )
        counts = [len(server.requests) - 1, *(len(file.read_text().split()) for file in (ran, fired))]
        if counts != [steps, steps, steps * hooks]:
            sys.exit(f"{agent.name}: {counts} steps, commands and hook runs\n{done.stderr}")
        gaps = [after.arrived - before.answered for before, after in pairwise(server.requests)]
        start = server.requests[0].arrived - started
        return 1000 * start, 1000 * median(gaps[-SAMPLE:]), int(memory.read_text()) / 1024


def measure(agent):
    start, step, memory = chat(agent)
    return {
        "step, ms": step,
        "step with 1 hook, ms": chat(agent, hooks=1)[1],
        "step with 10 hooks, ms": chat(agent, hooks=10)[1],
        "step with 200 idle hooks, ms": chat(agent, idle_hooks=200)[1],
        f"step {LONG}, ms": chat(agent, LONG, lines=200)[1],
        "peak memory, MB": memory,
        "start, ms": start,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_peer_options(parser)
    parser.add_argument("--formats", action="store_true", help="measure Matcha in each wire format")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    agents = [matcha(wire, name=wire) for wire in MODELS] if arguments.formats else [matcha()]
    agents += arguments.peers
    rounds = [[measure(agent) for agent in agents] for _ in range(arguments.rounds)]
    print(f"{'':30}" + "".join(f"{agent.name:>10}" for agent in agents))
    for figure in rounds[0][0]:
        medians = (median(run[figure] for run in runs) for runs in zip(*rounds, strict=True))
        print(f"{figure:30}" + "".join(f"{value:10.1f}" for value in medians))


if __name__ == "__main__":
    main()
