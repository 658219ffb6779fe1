"""What 30 plugins with 200 skills add to a headless start, and to the first request."""

import json
import resource
import statistics
import tempfile
import time
from pathlib import Path

from tests.support.model_server import ModelServer
from tests.support.plugins import hooks_of, install
from tests.support.scripted import say
from tests.support.workspace import Workspace

PLUGINS, SKILLS, RUNS, TARGET_MS = 30, 200, 15, 100
SKILL = "---\nname: skill-{0}\ndescription: Does job {0}. {1}\n---\n{2}"


def fill(workspace):
    roots = [install(workspace, f"kit-{n}", command="") for n in range(PLUGINS)]
    for root in roots:
        workspace.write(f"{root}/guard.sh", "#!/bin/sh\n")
        hooks = hooks_of('"${CLAUDE_PLUGIN_ROOT}/guard.sh" before', timeout=10)
        hooks |= hooks_of('sh "${CLAUDE_PLUGIN_ROOT}/guard.sh" after', "PostToolUse")
        hooks["PreToolUse"][0]["matcher"] = "Edit|Write"
        workspace.write(f"{root}/hooks/hooks.json", {"hooks": hooks})
        workspace.write(f"{root}/commands/hello.md", "---\ndescription: Say hello\n---\nHello.")
    for n in range(SKILLS):
        text = SKILL.format(n, "Use it when that job is asked for. " * 6, "A step of the job.\n" * 200)
        workspace.write(f"{roots[n % PLUGINS]}/skills/skill-{n}/SKILL.md", text)


def start(workspace):
    """Milliseconds by the clock and of CPU, and the first request's size."""
    with ModelServer([say("Done.")]) as server:
        began, used = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        done = workspace.matcha("-p", "go", env=server.environment())
        assert (done.returncode, done.stderr) == (0, ""), done.stderr
        cpu = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used
        return 1000 * (time.perf_counter() - began), 1000 * cpu, len(json.dumps(server.requests[0].body))


def main():
    with tempfile.TemporaryDirectory() as folder:
        bare, full = (Workspace.create(Path(folder, name)) for name in ("bare", "full"))
        fill(full)
        pairs = [(start(bare), start(full)) for _ in range(RUNS)]
    clock, cpu, size = (statistics.median(b[n] - a[n] for a, b in pairs) for n in range(3))
    print(
        f"{PLUGINS} plugins and {SKILLS} skills add {clock:.0f} ms to the start (target: under {TARGET_MS})"
    )
    print(f"They add {cpu:.0f} ms of CPU, and {size:,.0f} bytes to the first request")


if __name__ == "__main__":
    main()
