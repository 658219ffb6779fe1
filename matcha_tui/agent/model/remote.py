"""A model on a server: loaded in the background, and asked again when that can help."""

import asyncio
import random
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from matcha_tui.agent.model.environment import read_setup
from matcha_tui.agent.model.interface import Message, ModelError, PassingError, Progress, Reply, ToolSpec
from matcha_tui.agent.model.loading import load_off_loop, make_client

if TYPE_CHECKING:
    from matcha_tui.agent.model.client import Client

DEFAULT_WINDOW = 128_000
BACK_OFF_SECONDS: tuple[float, ...] = (0.5, 1, 2, 4)
LONGEST_WAIT_SECONDS = 60


class RemoteModel:
    def __init__(self, name: str) -> None:
        self.name = name
        self._loading: asyncio.Future[Client] | None = None
        self._client: Client | None = None

    @property
    def context_window(self) -> int:
        return (self._client and self._client.context_window) or DEFAULT_WINDOW

    async def prepare(self) -> None:
        await self._loaded()

    async def _loaded(self) -> "Client":
        if self._client is None:
            self._loading = self._loading or load_off_loop(partial(make_client, read_setup(self.name)))
            # An import cannot be stopped, and the next message will want it.
            self._client = await asyncio.shield(self._loading)
        return self._client

    async def reply(
        self,
        instructions: str,
        history: Sequence[Message],
        tools: Sequence[ToolSpec],
        on_progress: Callable[[Progress], None],
    ) -> Reply:
        client = await self._loaded()
        tries = 0
        while True:
            try:
                return await client.stream(instructions, history, tools, on_progress)
            except PassingError as error:
                tries += 1
                wait = _wait_before_retry(error, tries)
                retry = f"Trying again in {wait:.1f} s ({tries} of {len(BACK_OFF_SECONDS)})."
                on_progress(Progress("retry", f"{error.cause} {retry}"))
            await asyncio.sleep(wait)

    async def aclose(self) -> None:
        client, self._client, self._loading = self._client, None, None
        if client:
            await client.aclose()


def _wait_before_retry(error: PassingError, tries: int) -> float:
    asked = error.retry_after or 0
    if asked > LONGEST_WAIT_SECONDS:
        raise ModelError(f"{error.cause} It asks for a wait of {asked:,.0f} s. {error.advice}", error.kind)
    if tries > len(BACK_OFF_SECONDS):
        raise ModelError(f"{error.cause} Matcha tried {tries} times. {error.advice}", error.kind)
    return max(asked, BACK_OFF_SECONDS[tries - 1] * random.uniform(0.8, 1.2))
