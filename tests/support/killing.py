"""Killing a process while it writes hooks, trust and a transcript, then checking what it had confirmed.

As a program, this is that process: it prints each write once the write has returned.
"""

import itertools
import json
import subprocess
import sys
import time
from pathlib import Path

from hooks_core.domain.parts import Text
from hooks_core.records import kinds
from hooks_core.records.transcript import Transcript
from hooks_core.support.places import Places
from hooks_core.system import HookSystem


def write_for_ever(tag):
    system = HookSystem(Places.find())
    transcript = Transcript.create(system.places.chats / f"{tag}.jsonl", tag)
    for number in itertools.count():
        name = f"{tag}-{number}"
        fields = {"event": "Stop", "name": name, "command": f"echo {name}"}
        system.editor.apply(system.editor.plan_create("project", fields))
        print("hook", name, flush=True)
        system.trust.grant(system.trust.review())
        print("trust", name, flush=True)
        for part in range(20):
            transcript.append(kinds.UserRecord((Text(f"{name}-{part} {'x' * 20_000}"),)))
            print("message", f"{name}-{part}", flush=True)


def kill_while_writing(workspace, tag, seconds):
    """Kill a writer `seconds` after its first write. Returns the (kind, name) of all that it confirmed."""
    environment = workspace.environment | {"PYTHONPATH": str(Path(__file__).parents[2])}
    command = [sys.executable, "-m", __name__, tag]
    with subprocess.Popen(command, cwd=workspace.project, env=environment, stdout=subprocess.PIPE) as writer:
        output = writer.stdout.readline()
        time.sleep(seconds)
        assert writer.poll() is None, "the writer failed by itself"
        writer.kill()
        output += writer.stdout.read()
    return [tuple(line.split()) for line in output.decode().split("\n")[:-1]]


def assert_nothing_lost(places, tag, confirmed):
    system = HookSystem(places)
    assert system.catalog.problems == []
    transcript, records = Transcript.reopen(places.chats / f"{tag}.jsonl")
    transcript.close()
    messages = [record for record in records if isinstance(record, kinds.UserRecord)]
    assert len([json.loads(line) for line in transcript.path.read_text().splitlines()]) == len(messages) + 1
    found = {("hook", hook.name) for hook in system.catalog.hooks}
    found |= {("trust", hook.name) for hook in system.catalog.hooks if hook.runs}
    found |= {("message", message.parts[0].text.split()[0]) for message in messages}
    assert set(confirmed) <= found
    (path,) = system.versions.files()
    for version in system.versions.of(path):
        assert isinstance(json.loads(system.versions.read(version) or "{}"), dict)


if __name__ == "__main__":
    write_for_ever(sys.argv[1])
