"""The process in which a Python hook lives: python -P python_worker.py SCRIPT FUNCTION DESCRIPTOR.

Each request is two lines of JSON, its settings and the payload, and gets one line back. They travel on a
socket of their own, so that nothing which the hook prints can be taken for an answer.
"""

import json
import os
import signal
import sys
from collections.abc import Awaitable
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

# Matcha ends a run at its timeout. This later alarm is for when Matcha itself was killed.
_ALARM_GRACE_SECONDS = 5


class _HookFunction:
    def __init__(self, script: str, name: str) -> None:
        self._script, self._name = script, name
        self._module: ModuleType | None = None
        self._seen = set(sys.modules)
        self._loop: AbstractEventLoop | None = None

    def answer(self, payload: object) -> dict[str, object]:
        try:
            if not callable(function := getattr(self._load(), self._name, None)):
                return {"failure": f"Its script {self._script} has no function {self._name}."}
            answer = function(payload)
            if isinstance(answer, Awaitable):
                answer = self._finish(answer)
            if not isinstance(answer, dict | None):
                kind = type(answer).__name__
                return {"failure": f'It returned a {kind}. Return None, or {{"decision": "block", ...}}.'}
            return {"answer": None if answer is None else json.dumps(answer, default=os.fspath)}
        except SystemExit as ending:
            return {"failure": f'It called exit({ending.code}). To block, return {{"decision": "block"}}.'}
        except BaseException as error:
            return {"failure": self._describe(error)}

    def new_files(self) -> list[str]:
        """The files of the modules imported since the last call, other than installed ones."""
        if len(sys.modules) == len(self._seen):
            return []
        names, self._seen = sys.modules.keys() - self._seen, set(sys.modules)
        files = (vars(sys.modules[name]).get("__file__") for name in names if sys.modules[name])
        installed = tuple(f"{prefix}/lib" for prefix in (sys.prefix, sys.base_prefix))
        return [file for file in files if isinstance(file, str) and not file.startswith(installed)]

    @property
    def is_loaded(self) -> bool:
        return self._module is not None

    def _load(self) -> ModuleType:
        if self._module is None:
            # From its source: a cached copy is not what was reviewed, and may be a second out of date.
            module = sys.modules["matcha_hook"] = ModuleType("matcha_hook")
            module.__file__ = self._script
            with open(self._script, "rb") as file:  # noqa: PTH123 (pathlib would slow the start)
                exec(compile(file.read(), self._script, "exec", dont_inherit=True), vars(module))
            self._module = module
        return self._module

    def _finish(self, answer: Awaitable[object]) -> object:
        """On one loop for all calls, so that a client or a lock made in one works in the next."""
        if self._loop is None:
            import asyncio

            self._loop = asyncio.new_event_loop()
        return self._loop.run_until_complete(answer)

    def _describe(self, error: BaseException) -> str:
        import traceback

        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename != __file__]
        print("".join(traceback.format_list(frames)), end="", file=sys.stderr)
        own = [frame.lineno for frame in frames if frame.filename == self._script]
        where = f" ({self._script.rpartition('/')[2]}, line {own[-1]})" if own else ""
        return f"{type(error).__name__}: {error}{where}"


def main() -> None:
    script, name, descriptor = sys.argv[1:]
    os.set_inheritable(int(descriptor), False)
    sys.argv, sys.dont_write_bytecode = [script], True
    sys.path.insert(0, os.path.realpath(script).rpartition("/")[0])
    function, streams, worker = _HookFunction(script, name), (sys.stdout, sys.stderr), os.getpid()
    channel = int(descriptor)
    with os.fdopen(channel, "rb") as requests, os.fdopen(channel, "wb", closefd=False) as replies:
        for line in requests:
            settings = json.loads(line)
            os.environ.update(settings["env"])
            signal.alarm(min(int(settings["timeout"]) + _ALARM_GRACE_SECONDS, 2**31 - 1))
            reply = function.answer(json.loads(requests.readline()))
            for stream in streams:
                if not stream.closed:
                    stream.flush()
            if os.getpid() != worker:  # the hook forked, and this is its child
                os._exit(0)
            signal.alarm(0)
            reply |= {"files": function.new_files(), "loaded": function.is_loaded}
            replies.write(json.dumps(reply).encode() + b"\n")
            replies.flush()


if __name__ == "__main__":
    main()
