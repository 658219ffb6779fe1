"""Reading the terminal. Textual's parser takes a paste a character at a time: seconds for each megabyte."""

import codecs
import os
import select
from collections.abc import Iterator

from textual._xterm_parser import XTermParser
from textual.drivers.linux_driver import LinuxDriver
from textual.events import Paste
from textual.message import Message

_START, _END = "\x1b[200~", "\x1b[201~"
_POLL_SECONDS = 0.1


class InputReader:
    """Takes each paste whole, and leaves all else to Textual's parser."""

    def __init__(self) -> None:
        self.keys = XTermParser()
        self._pasted: list[str] | None = None
        self._tail = ""
        """The end of the paste so far, which may be the start of its closing mark."""

    def feed(self, text: str) -> Iterator[Message]:
        while text:
            if self._pasted is None:
                keys, mark, text = text.partition(_START)
                yield from self.keys.feed(keys) if keys else ()
                self._pasted, self._tail = [] if mark else None, ""
                continue
            piece, mark, text = (self._tail + text).partition(_END)
            if mark:
                yield Paste("".join([*self._pasted, piece]).replace("\0", ""))
                self._pasted = None
            else:
                self._pasted.append(piece[: -len(_END)])
                self._tail = piece[-len(_END) :]


class PasteDriver(LinuxDriver):
    def run_input_thread(self) -> None:
        reader, decoder = InputReader(), codecs.getincrementaldecoder("utf-8")(errors="replace")
        while not self.exit_event.is_set():
            if select.select([self.fileno], [], [], _POLL_SECONDS)[0]:
                # A closed terminal sends SIGCONT too, at which Textual loses track of this thread.
                if not (data := self._read()):
                    return
                for message in reader.feed(decoder.decode(data)):
                    self.process_message(message)
            for message in reader.keys.tick():
                self.process_message(message)

    def _read(self) -> bytes:
        try:
            return os.read(self.fileno, 1 << 16)
        except OSError:
            return b""
