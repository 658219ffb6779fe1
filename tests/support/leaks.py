"""Many hook runs that finish, time out or are interrupted, and what is left after them."""

import asyncio
import os
import random
import subprocess
import threading
from collections import Counter
from contextlib import aclosing
from pathlib import Path

from hooks_core.domain.facts import HookFinished, HookStarted
from hooks_core.system import HookSystem
from tests.support.engine import event
from tests.support.waiting import until

AT_ONCE = 8


def resources(marker):
    listing = subprocess.run(["ps", "-eo", "ppid=,stat=,args="], capture_output=True, text=True).stdout
    rows = [row.split(maxsplit=2) for row in listing.splitlines()]
    return {
        "processes": sum(marker in row[-1] or (row[0] == str(os.getpid()) and "Z" in row[1]) for row in rows),
        "descriptors": len(list(Path("/dev/fd").iterdir())),
        "tasks": len(asyncio.all_tasks()),
        "threads": threading.active_count(),
    }


async def churn(workspace, runs):
    """How the runs ended. Fails if anything outlives them."""
    sleep = f"sleep 600.{os.getpid()}"
    workspace.hook("Notification", "cat", matcher="finish")
    workspace.hook("Notification", f"{sleep} & {sleep}", matcher="timeout", timeout=0.02)
    workspace.hook("Notification", f"{sleep} & wait", matcher="interrupt")
    chance, before = random.Random(1), resources(sleep)

    async def fire(system, count):
        for kind in chance.choices(["finish", "timeout", "interrupt"], k=count):
            with system.bus.subscribe(HookStarted) as started:
                dispatch = asyncio.create_task(system.dispatch(event("Notification", subject=kind)))
                while (await anext(started)).run.matcher != kind:
                    pass
            # A second Esc may land while the first is still being dealt with.
            for _ in range(chance.randint(1, 2) if kind == "interrupt" else 0):
                await asyncio.sleep(chance.random() / 100)
                dispatch.cancel()
            await asyncio.wait([dispatch])

    async with aclosing(HookSystem(workspace.places, log=False)) as system:
        finished = system.bus.subscribe(HookFinished)
        await asyncio.gather(*(fire(system, runs // AT_ONCE) for _ in range(AT_ONCE)))
    await until(lambda: all(count <= before[name] for name, count in resources(sleep).items()))
    return Counter(fact.run.outcome.value for fact in finished.take())
