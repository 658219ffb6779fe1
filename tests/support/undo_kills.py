"""Killing a session amid checkpoints, /undo and /redo, then checking that every content can be had again.

As a program, this is that session: it changes all the files, undoes that, and so on for ever.
"""

import asyncio
import itertools
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

from hooks_core.support.places import Places
from tests.support.chat import chatting
from tests.support.scripted import say, shell

FILES = 40
# Each file is replaced in one step, so that only Matcha could leave half of one.
CHANGE = (
    "import os\nfor n in range(%d): open('../t', 'w').write(f'agent {n} ' * 999); os.rename('../t', f'f{n}')"
)


def tree(folder):
    """Each path's mode and content, but for git's own."""
    return {
        str(path.relative_to(folder)): (
            path.lstat().st_mode,
            path.readlink() if path.is_symlink() else path.is_file() and path.read_bytes(),
        )
        for path in folder.rglob("*")
        if ".git" not in path.relative_to(folder).parts
    }


async def work_for_ever():
    change = shell(f'{sys.executable} -S -c "{CHANGE % FILES}"')
    async with chatting(SimpleNamespace(places=Places.find()), *[change, say("done")] * 200) as chat:
        await chat.type("/diff")
        print(chat.session.id, flush=True)
        for text in itertools.cycle(("go", "/undo", "/redo", "/undo")):
            await chat.type(text)


def kill_and_check(workspace, tag, seconds):
    originals = {workspace.write(f"f{n}", text := f"user {tag} {n} " * 999): text for n in range(FILES)}
    environment = workspace.environment | {"PYTHONPATH": str(Path(__file__).parents[2])}
    command = [sys.executable, "-m", __name__]
    with subprocess.Popen(command, cwd=workspace.project, env=environment, stdout=subprocess.PIPE) as session:
        id = session.stdout.readline().decode().strip()
        time.sleep(seconds)
        assert session.poll() is None, "the session failed by itself"
        session.kill()
    time.sleep(0.15)  # a command that was running outlives it
    for number, (path, text) in enumerate(originals.items()):
        assert path.read_text() in (text, f"agent {number} " * 999)

    async def undo():
        async with chatting(workspace, resume=id) as chat:
            await chat.type("/rewind 1 files")
            return chat.notices, chat.said

    heard = asyncio.run(undo())
    assert all(path.read_text() == text for path, text in originals.items()), heard


if __name__ == "__main__":
    asyncio.run(work_for_ever())
