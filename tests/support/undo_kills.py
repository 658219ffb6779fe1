"""Killing a session amid checkpoints, /undo and /redo, then checking that every content can be had again.

The session changes all the files, undoes that, and so on for ever.
"""

import asyncio
import fcntl
import itertools
import multiprocessing
import os
import sys
import time
from types import SimpleNamespace

from hooks_core.support.places import Places
from tests.support.chat import chatting
from tests.support.scripted import say, shell

FILES = 40
# Each file is replaced in one step, so that only Matcha could leave half of one.
# It holds the lock while it works, and does not begin once its session is dead.
CHANGE = """import fcntl, os, sys
fcntl.flock(lock := open('../lock', 'a'), fcntl.LOCK_EX)
os.kill(int(sys.argv[1]), 0)
for n in range(%d): open('../t', 'w').write(f'agent {n} ' * 999); os.rename('../t', f'f{n}')"""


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


async def work_for_ever(pipe):
    change = shell(f'exec {sys.executable} -S -c "{CHANGE % FILES}" {os.getpid()}')
    async with chatting(SimpleNamespace(places=Places.find()), *[change, say("done")] * 200) as chat:
        for text in itertools.cycle(("go", "/undo", "/redo", "/undo")):
            pipe.send(chat.session.id)
            await chat.type(text)


def work(environment, folder, pipe):
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(folder)
    asyncio.run(work_for_ever(pipe))


def kill_and_check(workspace, tag, seconds):
    """The kill comes `seconds` into the turn, the undo or the redo: each has its share of tags."""
    originals = {workspace.write(f"f{n}", text := f"user {tag} {n} " * 999): text for n in range(FILES)}
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload([__name__, "matcha_tui.agent.session.undo"])
    ours, theirs = processes.Pipe()
    session = processes.Process(target=work, args=(workspace.environment, workspace.project, theirs))
    session.start()
    theirs.close()
    id, *_ = [ours.recv() for _ in range(tag % 3 + 1)]
    time.sleep(seconds)
    assert session.is_alive(), "the session failed by itself"
    session.kill()
    session.join()
    with workspace.path("../lock").open("a") as lock:  # a command that was running outlives it
        fcntl.flock(lock, fcntl.LOCK_EX)
    for number, (path, text) in enumerate(originals.items()):
        assert path.read_text() in (text, f"agent {number} " * 999)

    async def undo():
        async with chatting(workspace, resume=id) as chat:
            await chat.type("/rewind 1 files")
            return chat.notices, chat.said

    heard = asyncio.run(undo())
    assert all(path.read_text() == text for path, text in originals.items()), heard
