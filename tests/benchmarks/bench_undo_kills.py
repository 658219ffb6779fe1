"""Kill a session 200 times amid checkpoints, /undo and /redo; every file's content must come back."""

import os
import random
import tempfile
from pathlib import Path
from unittest import mock

from tests.support.undo_kills import kill_and_check
from tests.support.workspace import Workspace

PROJECTS = 20
KILLS_EACH = 10


def main():
    chance = random.Random()
    for done in range(1, PROJECTS + 1):
        with tempfile.TemporaryDirectory() as folder:
            workspace = Workspace.create(Path(folder))
            with mock.patch.dict(os.environ, workspace.environment, clear=True):
                os.chdir(workspace.project)
                for number in range(KILLS_EACH):
                    kill_and_check(workspace, number, chance.uniform(0, 0.15))
        print(f"{done * KILLS_EACH} kills: no content lost (target: none in 200)", flush=True)


if __name__ == "__main__":
    main()
