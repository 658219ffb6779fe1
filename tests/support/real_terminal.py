"""A program in a real terminal, whose screen can be read."""

import os
import termios
import time
from contextlib import suppress

import pexpect
import pyte

from tests.support.waiting import DEADLINE
from tests.support.workspace import MATCHA


class _Screen(pyte.Screen):
    def __init__(self, columns, lines):
        super().__init__(columns, lines)
        self.bells = 0

    def bell(self, *_):
        self.bells += 1


class RealTerminal:
    def __init__(self, workspace, *words, program=MATCHA, env=None, size=(80, 24)):
        self.screen = _Screen(*size)
        self.output = ""
        self._stream = pyte.Stream(self.screen)
        self.child = pexpect.spawn(
            program,
            list(words),
            cwd=workspace.project,
            env=workspace.environment | {"TERM": "xterm-256color"} | (env or {}),
            dimensions=size[::-1],
            encoding="utf-8",
            maxread=1 << 16,
        )
        self.child.delaybeforesend = self.child.delayafterread = None

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.child.close(force=True)

    @property
    def text(self):
        return "\n".join(line.rstrip() for line in self.screen.display)

    @property
    def is_restored(self):
        """It echoes whole lines again, off the alternate screen, with a cursor and no mouse reports."""
        flags = termios.tcgetattr(self.child.child_fd)[3]
        modes = {"1049": "l", "25": "h", "1003": "l", "2004": "l"}
        return bool(flags & termios.ECHO and flags & termios.ICANON) and all(
            self.output.rpartition(f"\x1b[?{mode}")[2][:1] == state for mode, state in modes.items()
        )

    @property
    def last_words(self):
        """What was printed after it left the alternate screen."""
        return self.output.rpartition("\x1b[?1049l")[2]

    def type(self, text):
        self.child.send(text)

    def signal(self, number):
        os.kill(self.child.pid, number)

    def sees(self, text):
        self.until(lambda: text in self.text)

    def exit_code(self):
        self.until(lambda: self.child.flag_eof and not self.child.isalive())
        return self.child.exitstatus

    def until(self, condition):
        end = time.monotonic() + DEADLINE
        while not condition():
            assert time.monotonic() < end, self.text
            with suppress(pexpect.TIMEOUT, pexpect.EOF):
                chunk = self.child.read_nonblocking(1 << 16, timeout=0.02)
                self.output += chunk
                self._stream.feed(chunk)
