"""A model on a server: connected at its first use, and asked again while that can help."""

import asyncio
import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from matcha_tui.agent.model.connection import Connection
from matcha_tui.agent.model.environment import read_setup, stated_window
from matcha_tui.agent.model.interface import Message, ModelError, PassingError, Progress, Reply, ToolSpec
from matcha_tui.agent.model.loading import load_off_loop
from matcha_tui.agent.model.traits import traits_of
from matcha_tui.agent.model.wire.exchange import ModelRequest, OnProgress

DEFAULT_WINDOW = 128_000
BACK_OFF_SECONDS: tuple[float, ...] = (0.5, 1, 2, 4, 8, 15, 15, 15)
LONGEST_WAIT_SECONDS = 600


class RemoteModel:
    def __init__(self, name: str) -> None:
        self.name = name
        self.effort: str | None = None
        self._loading: asyncio.Future[Connection] | None = None
        self._connection: Connection | None = None
        self._known_window = traits_of(name.partition(":")[2]).window

    @property
    def context_window(self) -> int:
        connection = self._connection
        served, listed = (connection.window, connection.prices.window) if connection else (None, None)
        return stated_window() or served or self._known_window or listed or DEFAULT_WINDOW

    async def prepare(self) -> None:
        connection = await self._connected()
        if not (stated_window() or self._known_window):
            await connection.prices.load()

    async def _connected(self) -> Connection:
        if self._connection is None:
            self._loading = self._loading or load_off_loop(partial(Connection, read_setup(self.name)))
            try:
                # An import cannot be stopped, and the next message will want it.
                self._connection = await asyncio.shield(self._loading)
            except ModelError:
                self._loading = None  # the user may yet enter the key that it lacks
                raise
        return self._connection

    async def reply(
        self,
        instructions: str,
        history: Sequence[Message],
        tools: Sequence[ToolSpec],
        on_progress: OnProgress,
        effort: str = "",
    ) -> Reply:
        connection = await self._connected()
        request = ModelRequest(instructions, history, tools, effort or self.effort)
        # Each kind of fault has its own tries: an empty reply after a busy minute is still asked for again.
        tries, wasted = Counter[int | None](), 0.0
        failed_with: list[int] = []
        while True:
            try:
                reply = await connection.ask(request, on_progress, failed_with)
            except PassingError as error:
                tries[error.tries] += 1
                error.cost = wasted = wasted + error.cost
                wait = _wait_before_retry(error, tries[error.tries])
                place = f"{tries[error.tries]} of {_most_retries(error)}"
                on_progress(Progress("retry", f"{error.cause} Trying again in {wait:.1f} s ({place})."))
                await asyncio.sleep(wait)
            except ModelError as error:
                error.cost += wasted
                raise
            else:
                cost = (reply.usage.cost or 0) + wasted
                return replace(reply, usage=replace(reply.usage, cost=cost)) if wasted else reply

    async def aclose(self) -> None:
        """The window stays as it was learnt, for the report of a run that has ended."""
        self._known_window = self.context_window if self._connection else self._known_window
        connection, self._connection, self._loading = self._connection, None, None
        if connection:
            await connection.client.aclose()


def _most_retries(error: PassingError) -> int:
    return min(error.tries - 1, len(BACK_OFF_SECONDS)) if error.tries else len(BACK_OFF_SECONDS)


def _wait_before_retry(error: PassingError, tries: int) -> float:
    asked = error.retry_after or 0
    if asked > LONGEST_WAIT_SECONDS:
        why = f"It asks for a wait of {asked:,.0f} s."
    elif tries > _most_retries(error):
        why = f"Matcha tried {tries} times."
    else:
        return max(BACK_OFF_SECONDS[tries - 1] * random.uniform(1, 1.2), asked)
    failure = ModelError(f"{error.cause} {why} {error.advice}", error.kind)
    failure.cost = error.cost
    raise failure
