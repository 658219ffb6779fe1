"""The `python` handler: a function in a process that stays up.

Each function has its own process, so that one which hangs or crashes costs no other its answer or its state.
"""

import asyncio
import os
from dataclasses import replace

from hooks_core.dialects import dialect_named
from hooks_core.domain.events import Event, EventName
from hooks_core.domain.hook import Hook
from hooks_core.domain.verdict import Answer, Output
from hooks_core.handlers.command import ready_to_start, where_it_is_now
from hooks_core.handlers.context import Handled, RunContext, failed
from hooks_core.handlers.python_process import PythonWorker, WorkerSlot
from hooks_core.sources.states import run_key
from hooks_core.support.text import compact_json


async def run(hook: Hook, event: Event, context: RunContext) -> Handled:
    dialect, launch = dialect_named(hook.dialect), hook.launch
    assert launch is not None
    launch = where_it_is_now(launch, context.places)
    script, function = launch.scripts[0], hook.function.rpartition(":")[2]
    if not os.path.isfile(script):
        return failed(f"Its script {script} does not exist.")
    if (slot := context.workers.get(key := run_key(hook))) is None:
        slot = context.workers[key] = WorkerSlot()
    assert isinstance(slot, WorkerSlot)
    env = {"MATCHA_SESSION_ID": event.chat.session_id or "none"}
    if event.name is EventName.SESSION_START:
        _, env = ready_to_start(hook, launch, event, context)
    lines = ({"timeout": hook.timeout, "env": env}, dialect.encode(hook, event, context.places))
    request = "".join(f"{compact_json(line)}\n" for line in lines).encode()

    # The timeout starts with its turn, or a call that waits behind a hang would get by unchecked.
    async with slot.turn:
        if not (slot.worker and slot.worker.is_current):
            await slot.aclose()
        if slot.worker is None:
            _, env = ready_to_start(hook, launch, event, context)
            slot.worker = PythonWorker(script, function, launch.folder, env)
        worker = slot.worker
        try:
            async with asyncio.timeout(hook.timeout):
                reply = await worker.call(request)
        except TimeoutError:
            reply = {"failure": f"It timed out after {hook.timeout:g} s."}
        stdout, stderr = worker.take_printed()

    output = Output(exit_code=None, stdout=stdout, stderr=stderr)
    if "failure" in reply:
        return failed(reply["failure"], output)
    if reply["answer"] is None:
        return Handled(Answer(), output)
    returned = replace(output, exit_code=0, stdout=reply["answer"])
    return Handled(dialect.decode(hook, event, returned, context.places), output)
