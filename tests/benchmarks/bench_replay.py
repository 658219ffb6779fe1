"""Replay through a small shell guard, against starting that guard as often with `xargs -P`.

python -m tests.benchmarks.bench_replay [CALLS]
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from hooks_core.domain.parts import Text
from hooks_core.domain.tools import call_named
from hooks_core.records import kinds
from hooks_core.records.lines import to_line
from tests.support.workspace import MATCHA, Workspace

GUARD = "#!/bin/bash\nif grep -q forbidden; then echo 'Not that.' >&2; exit 2; fi\n"


def write_transcript(workspace, calls):
    path = workspace.path(f"{calls}.jsonl")
    with path.open("w") as file:
        for number in range(calls):
            command = f"echo {'forbidden' if number % 100 == 0 else number}"
            call = call_named("Bash", {"command": command}, f"call_{number}")
            for record in (kinds.ReplyRecord((), (call,)), kinds.ResultRecord(call.id, (Text("x" * 2000),))):
                print(to_line(record), file=file)
    return path


def measure(workspace, *words):
    """Seconds, peak megabytes and output."""
    began = time.perf_counter()
    process = subprocess.Popen(
        words,
        cwd=workspace.project,
        env=workspace.environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    )
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, words
    return (
        time.perf_counter() - began,
        usage.ru_maxrss / (1 << (20 if sys.platform == "darwin" else 10)),
        output,
    )


def replay(workspace, calls):
    source = write_transcript(workspace, calls)
    seconds, megabytes, output = measure(
        workspace, MATCHA, "hooks", "replay", "new.json", "--from", source, "--json"
    )
    report = json.loads(output)
    assert (report["calls"], len(report["blocked"]), report["failed"]) == (calls, -(-calls // 100), [])
    print(f"replay of {calls:,} calls: {seconds:.2f} s, {megabytes:.1f} MB")
    return seconds


def main(calls):
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace.create(Path(folder))
        workspace.write("guard.sh", GUARD)
        workspace.hook("PreToolUse", "./guard.sh", file="new.json", matcher="Bash")
        replay(workspace, calls // 10)
        ours = replay(workspace, calls)
        bare, _, _ = measure(
            workspace, "sh", "-c", f"seq {calls} | xargs -P {os.cpu_count()} -n 1 ./guard.sh"
        )
        print(f"xargs -P {os.cpu_count()}: {bare:.2f} s\nratio: {ours / bare:.2f}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 10_000)
