"""What the usual number, and ten times that, of hooks, chats, checkpoints, skills and files cost.

Each figure is the processor time of a whole headless run that continues the last chat and changes a file.
"""

import asyncio
import os
import resource
import shutil
import tempfile
from contextlib import chdir
from pathlib import Path
from unittest import mock

from tests.support.chat import chatting
from tests.support.model_server import ModelServer
from tests.support.scripted import say, shell
from tests.support.workspace import USER_FILE, Workspace

RUNS = 3


def hooks(workspace, count):
    rules = [{"type": "block", "if": f"Bash(tool{n} *)", "reason": "No."} for n in range(count)]
    workspace.write(USER_FILE, {"hooks": {"PreToolUse": rules}})


def chats(workspace, count):
    checkpoints(workspace, 1)
    with mock.patch.dict(os.environ, workspace.environment, clear=True):
        (first,) = workspace.places.chats.glob("*.jsonl")
    for n in range(count):
        shutil.copy(first, first.with_stem(f"copy-{n}"))


def checkpoints(workspace, count):
    async def take():
        steps = [step for n in range(count) for step in (shell(f"echo {n} > f{n % 10}"), say("Done."))]
        async with chatting(workspace, *steps) as chat:
            for _ in range(count):
                await chat.type()

    with mock.patch.dict(os.environ, workspace.environment, clear=True), chdir(workspace.project):
        asyncio.run(take())


def skills(workspace, count):
    for n in range(count):
        text = f"---\nname: skill-{n}\ndescription: Does job {n}.\n---\n" + "A step of the job.\n" * 100
        workspace.write(f"~/.claude/skills/skill-{n}/SKILL.md", text)


def files(workspace, count):
    for n in range(count):
        workspace.write(f"p{n // 20}/f{n}.py", f"value = {n}\n" * 20)


def run(workspace):
    with ModelServer([shell("echo $RANDOM > changed"), say("Done.")]) as server:
        used = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        done = workspace.matcha(
            "-c", "-p", "go", "--permission-mode", "full-access", env=server.environment()
        )
        assert (done.returncode, done.stdout.strip()) == (0, "Done."), done.stderr
        return 1000 * (sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used)


def cost(fill, count):
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace.create(Path(folder))
        fill(workspace, count)
        return min(run(workspace) for _ in range(RUNS))


def main():
    print(f"with none: {cost(files, 0):.0f} ms")
    for fill, usual in ((hooks, 50), (chats, 500), (checkpoints, 20), (skills, 100), (files, 2_000)):
        few, many = cost(fill, usual), cost(fill, 10 * usual)
        figures = f"{usual:,}: {few:.0f} ms; {10 * usual:,}: {many:.0f} ms"
        print(f"{fill.__name__:12}{figures}; {many / few:.1f}x (target: at most 10x)")


if __name__ == "__main__":
    main()
