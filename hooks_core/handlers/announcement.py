"""A command hook that makes itself async, by printing `{"async": true}` as its first line."""

import asyncio
import json
from contextlib import suppress
from dataclasses import replace

from hooks_core.domain.hook import Hook
from hooks_core.support.process.run import RunControl

DEFAULT_SECONDS = 15
_MAX_MILLISECONDS = 86_400_000
_LINE_LIMIT = 1000


class AsyncAnnouncement(RunControl):
    """Listens for that line."""

    def __init__(self, hook: Hook) -> None:
        super().__init__(on_stdout=self._hear)
        self.heard: asyncio.Future[Hook] = asyncio.get_running_loop().create_future()
        """The hook as an async one, once it has said so."""
        self._hook, self._start = hook, b""

    def _hear(self, chunk: bytes) -> None:
        if self.heard.done() or b"\n" in self._start or len(self._start) > _LINE_LIMIT:
            return
        self._start += chunk[:_LINE_LIMIT]
        said = None
        if b'"async"' in (line := self._start.partition(b"\n")[0]):
            with suppress(ValueError, RecursionError):
                said = json.loads(line)
        if isinstance(said, dict) and said.get("async") is True:
            asked = said.get("asyncTimeout")
            is_given = isinstance(asked, int | float) and 0 < asked <= _MAX_MILLISECONDS
            self.timeout = max(self._hook.timeout, asked / 1000 if asked and is_given else DEFAULT_SECONDS)
            self.heard.set_result(replace(self._hook, is_async=True, timeout=self.timeout))
