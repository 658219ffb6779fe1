"""The CPU time of Matcha's own work in a step, with no model client, and of resuming 5,000 messages."""

import asyncio
import os
import tempfile
import time
from pathlib import Path
from unittest import mock

from tests.support.chat import chatting
from tests.support.scripted import ScriptedModel, call
from tests.support.workspace import Workspace

STEPS = 2_500


async def measure(workspace):
    workspace.write("notes.txt", "A line of text.\n" * 20)
    model = ScriptedModel([call("read_file", file_path="notes.txt")] * STEPS, context_window=10**8)
    async with chatting(workspace, model=model) as chat:
        started = time.process_time()
        await chat.type()
        print(f"step: {(time.process_time() - started) / STEPS * 1000:.2f} ms")
    started = time.process_time()
    async with chatting(workspace, continue_last=True):
        print(f"resume of {2 * STEPS:,} messages: {time.process_time() - started:.2f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        scratch = Workspace.create(Path(folder))
        with mock.patch.dict(os.environ, scratch.environment, clear=True):
            asyncio.run(measure(scratch))
