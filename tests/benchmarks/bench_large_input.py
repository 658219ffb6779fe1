"""The real app's processor time for a 5 MB paste, and for the list of 5,000 chats. Linux only."""

import os
import tempfile
from pathlib import Path
from threading import Thread
from unittest import mock

from hooks_core.domain.parts import Text
from hooks_core.records.kinds import UserRecord
from hooks_core.records.transcript import Transcript, new_chat_id
from tests.benchmarks.bench_long_chat import drain
from tests.support.model_server import ModelServer
from tests.support.real_terminal import RealTerminal
from tests.support.scripted import say
from tests.support.workspace import Workspace

CHATS = 5_000
PASTE = "2026-01-01 12:00:00 INFO a line of a long log, ok\r" * 100_000
TARGET_SECONDS = 1


def processor_seconds(terminal):
    fields = Path(f"/proc/{terminal.child.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def measure(terminal, label, keys, until):
    before = processor_seconds(terminal)
    Thread(target=terminal.type, args=(keys,)).start()
    terminal.sees(until)
    print(f"{label}: {processor_seconds(terminal) - before:.2f} s (target: under {TARGET_SECONDS} s)")


def main():
    with tempfile.TemporaryDirectory() as folder, ModelServer([say("Read it.")]) as server:
        workspace = Workspace.create(Path(folder))
        with mock.patch.dict("os.environ", workspace.environment, clear=True):
            chats = workspace.places.chats
        for number in range(CHATS):
            chat = Transcript.create(chats / f"{(id := new_chat_id())}.jsonl", id)
            chat.append(UserRecord((Text(f"Question {number}."),)))
            chat.close()
        with RealTerminal(workspace, env=server.environment()) as terminal:
            terminal.sees("0 hooks")
            drain(terminal, 3)
            measure(terminal, "pasting 5 MB", f"\x1b[200~{PASTE}\x1b[201~", "[Pasted text")
            measure(terminal, "sending it", "\r", "Read it.")
            measure(terminal, f"listing {CHATS:,} chats", "/resume\r", "1 message")
            measure(terminal, "searching them", "1234", "Question 1234.")


if __name__ == "__main__":
    main()
