"""A model on a server: each request fitted to it, its answer checked, and asked again when that can help."""

import asyncio
import os
import random
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from hooks_core.support.masking import mask_url, redact
from matcha_tui.agent.model.environment import Setup, read_setup, stated_window
from matcha_tui.agent.model.fitting import local_servers
from matcha_tui.agent.model.fitting.images import ImageFilter
from matcha_tui.agent.model.fitting.tool_list import ToolList
from matcha_tui.agent.model.interface import (
    Message,
    ModelError,
    PassingError,
    Progress,
    Reply,
    RequestedCall,
    ToolSpec,
    Usage,
)
from matcha_tui.agent.model.loading import load_off_loop
from matcha_tui.agent.model.prices import PriceList
from matcha_tui.agent.model.traits import traits_of
from matcha_tui.agent.model.wire import failures
from matcha_tui.agent.model.wire.exchange import Client, ModelRequest, OnProgress, ProviderError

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

    async def _connected(self) -> "Connection":
        if self._connection is None:
            self._loading = self._loading or load_off_loop(partial(Connection, read_setup(self.name)))
            # An import cannot be stopped, and the next message will want it.
            self._connection = await asyncio.shield(self._loading)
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
        request, tries, wasted = ModelRequest(instructions, history, tools, effort or self.effort), 0, 0.0
        while True:
            try:
                reply = await connection.ask(request, on_progress)
            except PassingError as error:
                tries, wasted = tries + 1, wasted + error.cost
                wait, most = _wait_before_retry(error, tries, wasted), _most_retries(error)
                on_progress(
                    Progress("retry", f"{error.cause} Trying again in {wait:.1f} s ({tries} of {most}).")
                )
                await asyncio.sleep(wait)
            else:
                cost = reply.usage.cost
                return (
                    replace(reply, usage=replace(reply.usage, cost=cost + wasted))
                    if cost and wasted
                    else reply
                )

    async def aclose(self) -> None:
        """The window stays as it was learnt, for the report of a run that has ended."""
        self._known_window = self.context_window if self._connection else self._known_window
        connection, self._connection, self._loading = self._connection, None, None
        if connection:
            await connection.client.aclose()


class Connection:
    """A client, and what has been learnt of the server from its answers."""

    def __init__(self, setup: Setup) -> None:
        self.client = _client(setup)
        setup = self.client.setup
        self.prices = PriceList(setup)
        self.window: int | None = None
        self._setup, self._traits = setup, traits_of(setup.model)
        self._tools = ToolList(setup)
        self._images = ImageFilter(setup.name, takes_images=self._traits.images)
        self._lessons = 0
        self._call_ids: set[str] = set()
        self._told: set[str] = set()

    async def ask(self, wanted: ModelRequest, on_progress: OnProgress) -> Reply:
        """One try, unless the server names something that a request can do without. Raises ModelError."""
        if wanted.effort and not self._traits.efforts:
            self._tell(
                "effort", f"{self._setup.name} does not reason, so the effort has no effect.", on_progress
            )
        while True:
            lessons = self._lessons
            history = self._images.fit(wanted.history, on_progress)
            tools = self._tools.fit(wanted.tools, on_progress)
            request = ModelRequest(
                wanted.instructions, history, tools, self._traits.nearest_effort(wanted.effort)
            )
            try:
                return await self._answer(request, on_progress)
            except ProviderError as error:
                fault = failures.of_server(error, self._setup)
                if fault.context_full:
                    self.window = failures.stated_window(error) or self.window
                    raise fault from error
                # Another request, a sub-agent's, may have met the same refusal first.
                if not failures.may_be_mended(error) or not (
                    lessons != self._lessons or self._adapt(error, request, on_progress)
                ):
                    raise fault from error
                if error.in_stream:
                    on_progress(Progress("retry", ""))

    def _adapt(self, error: ProviderError, request: ModelRequest, on_progress: OnProgress) -> bool:
        has_changed = (
            self._tools.adapt(error, request.tools)
            or self._images.adapt(error, request.history, on_progress)
            or self.client.adapt(error, request, on_progress)
            or self._tools.simplify_all(error, request.tools)
        )
        self._lessons += has_changed
        return has_changed

    async def _answer(self, request: ModelRequest, on_progress: OnProgress) -> Reply:
        loading = self.prices.load_soon()
        try:
            received = await self.client.stream(request, on_progress)
        finally:
            loading.cancel()
        reply, tokens = received.reply, received.tokens
        cost = await self.prices.cost(tokens, received.model)
        await self._check_window(request, tokens.input, on_progress)
        fault = failures.of_ending(received, self._setup)
        if fault := fault or local_servers.unparsed_call(reply, request.tools, self._setup):
            fault.cost = cost or 0
            raise fault
        calls = tuple(map(self._with_own_id, reply.calls))
        return replace(reply, calls=calls, usage=Usage(tokens.input, tokens.output, cost))

    def _with_own_id(self, call: RequestedCall) -> RequestedCall:
        """Results, hooks and rows go by the id, and servers repeat it or leave it out."""
        if not call.id or call.id in self._call_ids:
            call = replace(call, id=f"call_{os.urandom(8).hex()}")
        self._call_ids.add(call.id)
        return call

    async def _check_window(self, request: ModelRequest, counted: int, on_progress: OnProgress) -> None:
        setup = self._setup
        if local_servers.is_ollama(setup) and "asked" not in self._told:
            self._told.add("asked")
            if window := local_servers.loaded_window(await self.client.get("/api/ps"), setup.model):
                self.window = window
                self._tell("window", local_servers.small_window(window, setup), on_progress)
        if (
            "window" not in self._told
            and not self._traits.window
            and (setup.provider.url or "asked" in self._told)
        ):
            self._tell("window", local_servers.dropped_start(request, counted, setup), on_progress)

    def _tell(self, topic: str, text: str, on_progress: OnProgress) -> None:
        if text and topic not in self._told:
            self._told.add(topic)
            on_progress(Progress("notice", text))


def _client(setup: Setup) -> Client:
    try:
        if setup.provider.format:
            from matcha_tui.agent.model.formats.client import DirectClient

            return DirectClient(setup)
        from matcha_tui.agent.model.library.client import LibraryClient

        return LibraryClient(setup)
    except ModelError:
        raise
    except Exception as error:  # a malformed address, proxy or certificate file, most likely
        cause = mask_url(redact(str(error))).rstrip(".")
        advice = "Check its address, and your proxy and certificate variables."
        raise ModelError(f"Cannot set up {setup.name} ({cause}). {advice}") from error


def _most_retries(error: PassingError) -> int:
    return min(error.tries - 1, len(BACK_OFF_SECONDS)) if error.tries else len(BACK_OFF_SECONDS)


def _wait_before_retry(error: PassingError, tries: int, wasted: float = 0) -> float:
    asked = error.retry_after or 0
    if asked > LONGEST_WAIT_SECONDS:
        why = f"It asks for a wait of {asked:,.0f} s."
    elif tries > _most_retries(error):
        why = f"Matcha tried {tries} times."
    else:
        return max(BACK_OFF_SECONDS[tries - 1] * random.uniform(1, 1.2), asked)
    failure = ModelError(f"{error.cause} {why} {error.advice}", error.kind)
    failure.cost = wasted
    raise failure
