"""Kill a writer of hooks, trust and transcripts 200 times; nothing that it confirmed may be lost."""

import os
import random
import tempfile
from collections import Counter
from pathlib import Path
from unittest import mock

from tests.support.killing import assert_nothing_lost, kill_while_writing
from tests.support.workspace import Workspace

PROJECTS = 20
KILLS_EACH = 10


def main():
    chance, totals = random.Random(7), Counter()
    for _ in range(PROJECTS):
        with tempfile.TemporaryDirectory() as folder:
            workspace = Workspace.create(Path(folder))
            with mock.patch.dict(os.environ, workspace.environment, clear=True):
                for number in range(KILLS_EACH):
                    confirmed = kill_while_writing(workspace, f"k{number}", chance.uniform(0, 0.2))
                    assert_nothing_lost(workspace.places, f"k{number}", confirmed)
                    totals.update(kind for kind, _ in confirmed)
    print(
        f"{PROJECTS * KILLS_EACH} kills: every file opened, and none of these writes was lost: {dict(totals)}"
    )


if __name__ == "__main__":
    main()
