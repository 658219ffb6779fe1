"""Searches against ripgrep in 200,000 files with 150 ignore rules, and checkpoints in 20,000.

Name `search` or `checkpoints` to run only that. A number after it sets how many files.
"""

import asyncio
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from unittest import mock

from tests.support.chat import chatting
from tests.support.scripted import call, say, shell
from tests.support.workspace import Workspace

ROUNDS = 5


def fill(workspace, files):
    kinds = ("*.gen{}", "build{}/", "/out{}/**/*.tmp", "cache{}-*", "**/tmp{}/*.log")
    workspace.write(".gitignore", "\n".join(kinds[n % 5].format(n) for n in range(150)))
    for n in range(files):
        name = f"p{n // 2000}/m{n // 20}/f{n}.{'rs' if n % 1000 == 0 else 'py'}"
        workspace.write(name, "import os\n" * 20 + "needle\n" * (n % 1000 == 0))
    subprocess.run(["git", "add", "-A"], check=True)


async def timed(work):
    started = time.perf_counter()
    await work
    return 1000 * (time.perf_counter() - started)


async def search(workspace):
    for step, words in (
        (call("glob", pattern="**/*.rs"), ["--files", "-g", "*.rs"]),
        (call("grep", pattern="needle"), ["-n", "needle"]),
    ):
        argv, ours, theirs = ["rg", "--hidden", "-g", "!.git", *words, "."], [], []
        async with chatting(workspace, *[step, say("ok")] * ROUNDS) as chat:
            for _ in range(ROUNDS):
                ours.append(await timed(chat.type()))
                theirs.append(await timed(asyncio.to_thread(subprocess.check_output, argv)))
        assert set(chat.statuses) == {"done"}
        a, b = median(ours), median(theirs)
        print(f"{step.calls[0][0]}: {a:.0f} ms, ripgrep {b:.0f} ms: {a / b:.2f}x (target: under 2x)")


def after_a_second(step):
    return lambda request: asyncio.sleep(1, step)


async def checkpoints(workspace):
    turns, requests = {}, {}
    for setting in ("false", "true"):
        workspace.write("~/.matcha/config.toml", f"checkpoints = {setting}")
        steps = [step for n in range(ROUNDS + 1) for step in (shell(f"echo {setting} > new{n}"), say("ok"))]
        async with chatting(workspace, *steps) as chat:
            started, turn = time.perf_counter(), asyncio.create_task(timed(chat.type()))
            while not chat.model.requests:  # noqa: ASYNC110
                await asyncio.sleep(0)
            requests[setting] = 1000 * (time.perf_counter() - started)
            first = await turn
            later = median([await timed(chat.type()) for _ in range(ROUNDS)])
        async with chatting(workspace, shell(f"echo {setting} > new"), say("ok")) as chat:
            relaunched = await timed(chat.type())
        async with chatting(workspace, after_a_second(shell(f"echo {setting} > new")), say("ok")) as chat:
            turns[setting] = (first, later, relaunched, await timed(chat.type()))
    first, later, relaunched, overlapped = (
        on - off for on, off in zip(turns["true"], turns["false"], strict=True)
    )
    print(
        f"first request: {requests['true']:.0f} ms, {requests['false']:.0f} ms with none (target: no later)"
    )
    print(f"the first checkpoint: {first:.0f} ms, for which only the first change waits")
    print(
        f"a later turn: {later:+.0f} ms; the first of a new session: {relaunched:+.0f} ms (target: under 100)"
    )
    print(f"the first of a new session, if the model takes a second to reply: {overlapped:+.0f} ms")


def main():
    for measure, files in ((search, 200_000), (checkpoints, 20_000)):
        if sys.argv[1:2] in ([], [measure.__name__]):
            with tempfile.TemporaryDirectory() as folder:
                workspace = Workspace.create(Path(folder))
                with mock.patch.dict(os.environ, workspace.environment, clear=True):
                    os.chdir(workspace.project)
                    fill(workspace, int(sys.argv[2]) if sys.argv[2:] else files)
                    asyncio.run(measure(workspace))


if __name__ == "__main__":
    main()
