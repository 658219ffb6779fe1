"""The app with a long chat: time to resume, memory, and how soon a key shows while a reply streams.

python -m tests.benchmarks.bench_long_chat [MESSAGES...]

Each size takes about twenty seconds, most of them spent waiting between keys and for memory to settle.
"""

import asyncio
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from unittest import mock

import pexpect

from hooks_core.domain.parts import Text
from hooks_core.records import kinds
from hooks_core.records.transcript import Transcript, new_chat_id
from matcha_tui.agent.model.interface import Progress
from matcha_tui.cli.main import main as matcha
from tests.support.real_terminal import RealTerminal
from tests.support.scripted import ScriptedModel, pieces
from tests.support.workspace import Workspace

REPLY = """\
The **total** skipped the last item, because `range` stops one short of its end.

- Loop over every item
- Round once, at the end

```python
def total(items):
    return round(sum(item.price for item in items), 2)
```

"""
WORDS_A_SECOND = 200
KEYS = "αβγδεζηθικλμνξοπρστυφχψωабвгдежзийклмнопрстуфхцчшщ"
RUNS = 5


class EndlessModel(ScriptedModel):
    async def reply(self, instructions, history, tools, on_progress, effort=""):
        while True:
            for piece in pieces(f"{REPLY}STREAMING\n\n"):
                on_progress(Progress("text", piece))
                await asyncio.sleep(1 / WORDS_A_SECOND)


def run_the_app():
    """`matcha --continue`, with the endless model in place of a real one."""
    sys.argv[1:] = ["--continue", "--model", "endless"]
    with mock.patch("matcha_tui.agent.model.pool.connect", return_value=EndlessModel(context_window=10**9)):
        matcha()


def store_chat(workspace, messages):
    with mock.patch.dict("os.environ", workspace.environment, clear=True):
        file = workspace.places.chats / f"{new_chat_id()}.jsonl"
    transcript = Transcript.create(file, file.stem)
    for number in range(messages // 2):
        transcript.append(kinds.UserRecord((Text(f"Why is total {number} wrong?"),)))
        transcript.append(kinds.ReplyRecord((Text(REPLY + "LAST" * (number == messages // 2 - 1)),)))
    transcript.close()
    return file


def wait_for(terminal, text):
    """Seconds until `text` is written. The bytes are searched: emulating the screen would be slower."""
    start = time.perf_counter()
    terminal.child.expect_exact(text, timeout=30)
    return time.perf_counter() - start


def drain(terminal, seconds):
    end = time.perf_counter() + seconds
    while (left := end - time.perf_counter()) > 0:
        with suppress(pexpect.TIMEOUT):
            terminal.child.read_nonblocking(1 << 16, timeout=left)


def time_resume(workspace, marker):
    start = time.perf_counter()
    with RealTerminal(workspace, "--continue", size=(120, 36)) as terminal:
        wait_for(terminal, marker)
        seconds = time.perf_counter() - start
        drain(terminal, 1)
        kilobytes = int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(terminal.child.pid)]))
    return seconds * 1000, kilobytes / 1024


def time_keys(workspace, marker):
    code = f"from {__spec__.name} import run_the_app; run_the_app()"
    environment = {"PYTHONPATH": str(Path(__file__).parents[2])}
    with RealTerminal(
        workspace, "-c", code, program=sys.executable, env=environment, size=(120, 36)
    ) as terminal:
        wait_for(terminal, marker)
        terminal.type("go\r")
        wait_for(terminal, "STREAMING")
        times = []
        for key in KEYS:
            drain(terminal, 0.1)
            terminal.type(key)
            times.append(wait_for(terminal, key) * 1000)
    return statistics.median(times), statistics.quantiles(times, n=20)[-1]


def main(sizes):
    print("messages  stored MB  resume ms  memory MB  key ms: median  95th")
    for messages in sizes:
        with tempfile.TemporaryDirectory() as folder:
            workspace = Workspace.create(Path(folder))
            stored = store_chat(workspace, messages).stat().st_size / 2**20 if messages else 0
            marker = "LAST" if messages else "no earlier chat"
            resumes = [time_resume(workspace, marker) for _ in range(RUNS)]
            resume, memory = map(statistics.median, zip(*resumes, strict=True))
            median, slow = time_keys(workspace, marker)
        print(
            f"{messages:8}  {stored:9.1f}  {resume:9.0f}  {memory:9.1f}  {median:14.0f}  {slow:4.0f}",
            flush=True,
        )


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or [0, 500, 5000])
