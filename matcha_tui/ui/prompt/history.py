"""Earlier prompts of this project, for Up and Down."""

import json
import os
from contextlib import suppress
from functools import cached_property

from hooks_core.support.atomic import PRIVATE, private_folder, replace_file
from hooks_core.support.errors import MatchaError
from hooks_core.support.masking import redact
from hooks_core.support.places import Places

_VERSION = 1
_KEPT = 1_000


class PromptHistory:
    """A file that cannot be read or written costs only the memory between runs."""

    def __init__(self, places: Places) -> None:
        self._file = places.matcha_home / "history" / f"{places.chats.name}.jsonl"
        self._steps_back = 0
        self._draft = ""

    @cached_property
    def _prompts(self) -> list[str]:
        try:
            lines = self._file.read_bytes().splitlines()
        except OSError:
            return []
        prompts = list(dict.fromkeys(filter(None, map(_prompt_of, reversed(lines)))))[:_KEPT][::-1]
        if len(lines) > 2 * _KEPT:
            with suppress(MatchaError):
                replace_file(self._file, b"".join(map(_line_of, prompts)))
        return prompts

    def add(self, text: str) -> None:
        self._steps_back = 0
        with suppress(ValueError):
            self._prompts.remove(text)
        self._prompts.append(text)
        with suppress(OSError):
            private_folder(self._file.parent)
            with open(self._file, "ab", opener=lambda name, flags: os.open(name, flags, PRIVATE)) as file:
                file.write(_line_of(text))

    def step(self, back: int, shown: str) -> str | None:
        """The prompt `back` steps earlier than `shown`, if there is one. The draft comes after the last."""
        steps = self._steps_back + back
        if not 0 <= steps <= len(self._prompts):
            return None
        if self._steps_back == 0:
            self._draft = shown
        self._steps_back = steps
        return self._prompts[-steps] if steps else self._draft


def _line_of(text: str) -> bytes:
    # The newline comes first, so that a line torn by a kill cannot spoil the next.
    return b"\n" + json.dumps({"version": _VERSION, "text": redact(text)}).encode()


def _prompt_of(line: bytes) -> str:
    with suppress(ValueError, RecursionError):
        match json.loads(line):
            case {"text": str(text)}:
                return text
    return ""
