"""What a shell command prints: shown as it comes, in order, and kept in a file if it is long or goes on."""

import asyncio
import codecs
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

from hooks_core.support.files import remove_older
from hooks_core.support.process.pipes import Capture
from hooks_core.support.text import plain
from matcha_tui.agent.chat.streaming import KeyFilter
from matcha_tui.agent.tools.output import OUTPUT_LIMIT

KEPT_BYTES = 8 << 20
"""Of each stream, for hooks."""
FILE_LIMIT = 100_000_000
KEPT_DAYS = 7
_HALF = OUTPUT_LIMIT // 2 - 1000
"""The rest is room for the exit code and the notes."""
_Decoder = codecs.getincrementaldecoder("utf-8")


class ShellOutput:
    def __init__(self, path: Path, on_text: Callable[[str], None], *, is_for_hooks: bool) -> None:
        self.path, self._on_text = path, on_text
        self.is_for_hooks = is_for_hooks
        """Hooks see it before the model does, and want output and errors apart."""
        self._head, self._tail, self._length = "", "", 0
        self._keys = KeyFilter()
        self._is_filed, self._room, self._fault = False, FILE_LIMIT, ""
        # Only a single pipe keeps the order of writes that come at the same moment.
        pipes = [os.pipe() for _ in range(2 if is_for_hooks else 1)]
        self.streams = (pipes[0][1], pipes[-1][1])
        """For the command's output and its errors."""
        loop = asyncio.get_running_loop()
        self._captures = [
            Capture(loop, end, partial(self._decode, _Decoder(errors="replace")), KEPT_BYTES)
            for end, _ in pipes
        ]

    def listen(self) -> None:
        """Once the command has its ends of the pipes, or has failed to start."""
        for end in set(self.streams):
            os.close(end)
        for capture in self._captures:
            capture.listen()

    def end_call(self) -> tuple[str, str]:
        """Output and errors so far, for hooks. What comes later is no longer shown."""
        texts = [capture.finish() for capture in self._captures]
        self._add(self._keys.flush())
        self._on_text = lambda _: None
        return texts[0], "".join(texts[1:])

    def keep_in_file(self) -> None:
        if not self._is_filed:
            self._is_filed = True
            try:
                self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                # Other projects' too, which may never run again.
                remove_older(self.path.parents[1].glob("*/*.log"), KEPT_DAYS)
            except OSError as error:
                self._fault = error.strerror or ""
            self._write(self._head + self._tail)

    @property
    def text(self) -> str:
        """Its start and its end, where a build's first error and its summary are."""
        if not (missing := self._length - len(self._head) - len(self._tail)):
            return plain(self._head + self._tail).rstrip()
        note = f"[Output trimmed: {missing:,} characters are left out here. {self.whereabouts}]"
        return plain(f"{self._head}\n{note}\n{self._tail}").rstrip()

    @property
    def last_lines(self) -> str:
        return "\n".join(plain((self._head + self._tail)[-2000:]).rstrip().split("\n")[-20:])

    @property
    def whereabouts(self) -> str:
        if self._fault:
            return f"The output cannot be saved: {self._fault}."
        part = "The output" if self._room > 0 else f"The first {FILE_LIMIT:,} characters of the output"
        return f"{part} can be read in {self.path}"

    def _decode(self, decoder: codecs.IncrementalDecoder, chunk: bytes) -> None:
        self._add(self._keys.feed(decoder.decode(chunk)))

    def _add(self, text: str) -> None:
        if not text:
            return
        self._length += len(text)
        if self._length > 2 * _HALF:
            self.keep_in_file()
        if self._is_filed:
            self._write(text)
        room = _HALF - len(self._head)
        self._head += text[:room]
        self._tail = (self._tail + text[room:])[-_HALF:]
        self._on_text(text)

    def _write(self, text: str) -> None:
        if self._room > 0 and not self._fault:
            kept, self._room = text[: self._room], self._room - len(text)
            try:
                with self.path.open("a", encoding="utf-8", newline="") as file:
                    # read_file takes a NUL for a binary file.
                    file.write(
                        kept.replace("\0", "") + ("" if self._room > 0 else "\n[The file ends here.]\n")
                    )
            except OSError as error:
                self._fault = error.strerror or ""
