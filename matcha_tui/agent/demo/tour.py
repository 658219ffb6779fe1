"""The demo's scripted model."""

import asyncio
import re
from collections.abc import Callable, Generator, Sequence
from dataclasses import replace
from itertools import count

from hooks_core.domain.tools import EDIT, READ, SHELL, WRITE
from matcha_tui.agent.model.interface import Message, Progress, Reply, RequestedCall, ToolReturn, ToolSpec

REQUEST = "Tidy up, take 10% off orders of three tins or more, and add a hook that protects .env files."
_WORD_SECONDS = 0.03
# On a small screen the next step soon pushes the last out of sight.
_READING_SECONDS = 1.5
_FULL_PRICE = "    return PRICES[tea] * tins\n"
_ALWAYS_OFF = "    return PRICES[tea] * tins * 0.9\n"
_BULK_OFF = "    discount = 0.9 if tins >= 3 else 1\n    return PRICES[tea] * tins * discount\n"
_ENV_HOOK: dict[str, object] = {
    "scope": "user",
    "name": "protect-env",
    "event": "PreToolUse",
    "matcher": "Write|Edit",
    "type": "block",
    "reason": "Files named .env hold secrets and are edited by hand.",
    "examples": [
        {"tool": "Write", "input": {"file_path": ".env"}, "expect": "block"},
        {"tool": "Write", "input": {"file_path": "prices.py"}, "expect": "pass"},
    ],
}
_CLOSING = """\
That is the end of the tour. Now try:

- `/hooks` to see these hooks, their runs and their versions
- `!rm -r orders` to meet the guard yourself

I am only a script. For real work, quit and start `matcha` in your own project."""
_AFTERWARDS = "I am a scripted model, and my script has ended. `/hooks` and `!commands` still work."

Script = Generator[Reply, bool, None]
"""It is sent whether its last call was carried out."""


def _calling(text: str, tool: str, /, **arguments: object) -> Reply:
    return Reply(text, (RequestedCall("", tool, arguments),))


def _tour() -> Script:
    yield _calling("I'll clear out the old folders first.", SHELL, command="rm -rf build orders")
    yield _calling("A **guard** stopped that before it ran. On to the discount.", READ, file_path="prices.py")
    change = {"file_path": "prices.py", "old_string": _FULL_PRICE, "new_string": _ALWAYS_OFF}
    if (yield _calling("One line should do it.", EDIT, **change)):
        yield Reply("The discount is in. All done!")
        fix = change | {"old_string": _ALWAYS_OFF, "new_string": _BULK_OFF}
        yield _calling("The **Stop hook** sent me back: one tin should be full price.", EDIT, **fix)
    wrong, right = (_ENV_HOOK | {"if": rule} for rule in ("Edit(.env.*)", "Edit(.env)"))
    yield _calling("Now the hook, with two **examples** of what it should do.", "create_hook", **wrong)
    created = yield _calling("An example caught my mistake before you saw a card.", "create_hook", **right)
    if created:
        yield _calling("It applies at once. Let me try it.", WRITE, file_path=".env", content="DEBUG=1\n")
    yield Reply(_CLOSING)


class TourModel:
    effort: str | None = None
    name = "scripted demo"
    context_window = 200_000

    def __init__(self, *, paced: bool) -> None:
        self._paced = paced
        self._script: Script | None = None
        self._unfinished: Reply | None = None
        """A step that Esc cut short is played again, since the later ones count on it."""
        self._call_numbers = count(1)

    async def prepare(self) -> None:
        """There is nothing to load."""

    async def reply(
        self,
        instructions: str,
        history: Sequence[Message],
        tools: Sequence[ToolSpec],
        on_progress: Callable[[Progress], None],
        effort: str = "",
    ) -> Reply:
        await asyncio.sleep(_READING_SECONDS * self._paced)
        if not tools:
            return Reply("This was a scripted tour of Matcha's hooks.")
        reply = self._unfinished = self._unfinished or self._next(history)
        for word in re.findall(r"\s*\S+", reply.text):
            on_progress(Progress("text", word))
            await asyncio.sleep(_WORD_SECONDS * self._paced)
        self._unfinished = None
        calls = tuple(replace(call, id=f"demo_{next(self._call_numbers)}") for call in reply.calls)
        return replace(reply, calls=calls)

    def _next(self, history: Sequence[Message]) -> Reply:
        if self._script is None:
            self._script = _tour()
            return next(self._script)
        result = next((message for message in reversed(history) if isinstance(message, ToolReturn)), None)
        try:
            return self._script.send(result is not None and not result.failed)
        except StopIteration:
            return Reply(_AFTERWARDS)

    async def aclose(self) -> None:
        """There is nothing to close."""
