"""One try at a request: fitted to the server, sent again without what it refuses, and then checked."""

import os
import re
from collections.abc import Callable
from copy import copy
from dataclasses import replace

from hooks_core.support.masking import mask_url, redact
from matcha_tui.agent.model.environment import Setup
from matcha_tui.agent.model.fitting import local_servers
from matcha_tui.agent.model.fitting.images import ImageFilter
from matcha_tui.agent.model.fitting.tool_list import ToolList
from matcha_tui.agent.model.interface import (
    ModelError,
    PassingError,
    Progress,
    Reply,
    RequestedCall,
    ToolReturn,
    Usage,
)
from matcha_tui.agent.model.prices import PriceList
from matcha_tui.agent.model.traits import traits_of
from matcha_tui.agent.model.wire import failures
from matcha_tui.agent.model.wire.exchange import Client, ModelRequest, OnProgress, ProviderError, Tokens

_REFUSED_EFFORT = (
    r"(?<!best.)(\b|_)effort\b|output_config|(reasoning|think) value|not support (thinking|reasoning)"
    r"|budget_tokens|thinking.?(config|level|budget)|thinking is not|expected\W+thinking"
    r"|\Wthinking\W+extra inputs|(parameter|argument)\W+(supplied\W+)?reasoning(?![.\w])"
)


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
        self._asks_ollama = local_servers.is_ollama(setup)

    async def ask(self, wanted: ModelRequest, on_progress: OnProgress, failed_with: list[int]) -> Reply:
        """One try, unless the server names something that a request can do without. Raises ModelError.

        `failed_with` gathers the statuses that this request's tries end in.
        """
        if wanted.effort and not self._traits.efforts:
            text = f"{self._setup.name} does not reason, so the effort has no effect."
            self._tell("effort", text, on_progress)
        unlearn: Callable[[], None] | None = None
        while True:
            lessons = self._lessons
            history = self._images.fit(wanted.history, on_progress)
            tools = self._tools.fit(wanted.tools, on_progress)
            effort = self._traits.nearest_effort(wanted.effort)
            request = ModelRequest(wanted.instructions, history, tools, effort)
            try:
                return await self._answer(request, on_progress, is_refitted=bool(unlearn))
            except ProviderError as error:
                from matcha_tui.agent.model.wire.server_errors import explain

                fault, before = explain(error, self._setup), self._way_back()
                # A server's own fault may hold any words, so they count only when it comes a second time.
                is_chance = isinstance(fault, PassingError) and failed_with.count(error.status) != 1
                if is_chance or not self._learn(error, fault, request, on_progress, lessons):
                    failed_with.append(error.status)
                    if unlearn and not (fault.context_full or fault.kind == "rate_limit"):
                        unlearn()
                    raise fault from error
                unlearn = unlearn or before
                if error.in_stream:
                    on_progress(Progress("retry", ""))

    def _way_back(self) -> Callable[[], None]:
        """Undoes the lessons from here on. Those that did not help must not cost the rest of the chat."""
        kept = self._traits, copy(self._tools), copy(self._images), set(self._told)
        restore_client = self.client.way_back()

        def restore() -> None:
            self._traits, self._tools, self._images, self._told = kept
            self._lessons += 1
            restore_client()

        return restore

    def _learn(
        self, error: ProviderError, fault: ModelError, sent: ModelRequest, on_progress: OnProgress, known: int
    ) -> bool:
        """Whether a change may help. `known` is the number of lessons that the request was fitted with."""
        from matcha_tui.agent.model.wire import server_errors

        if fault.context_full:
            self.window = server_errors.stated_window(error) or self.window
        elif not server_errors.may_be_mended(error):
            return False
        if known != self._lessons:  # another request has brought one since
            return True
        if fault.context_full:
            has_changed = bool(self.window and self.client.make_room(error, self.window))
        else:
            has_changed = (
                self._tools.adapt(error, sent.tools)
                or self._images.adapt(error, sent.history, on_progress)
                or self._adapt_effort(error, sent.effort, server_errors.detail(error), on_progress)
                or self.client.adapt(error, sent, on_progress)
                or self._tools.adapt_blindly(error, fault, sent.tools)
            )
        self._lessons += has_changed
        return has_changed

    def _adapt_effort(
        self, error: ProviderError, effort: str | None, said: str, on_progress: OnProgress
    ) -> bool:
        """A refusal that lists the levels which the server takes leaves those; any other leaves none."""
        if not effort or not error.says(_REFUSED_EFFORT) or error.says("adaptive"):
            return False
        words = set(re.findall(r"\w+", error.text.lower())) - {effort}
        self._traits = replace(self._traits, efforts=tuple(e for e in self._traits.efforts if e in words))
        if not self._traits.efforts:
            text = f"{self._setup.name} goes without the effort setting, which its server refused{said}."
            self._tell("effort", text, on_progress)
        return True

    async def _answer(self, request: ModelRequest, on_progress: OnProgress, *, is_refitted: bool) -> Reply:
        loading = self.prices.load_soon()
        try:
            received = await self.client.stream(request, on_progress)
        finally:
            loading.cancel()
        reply, tokens = received.reply, received.tokens
        if tokens.cache_read > tokens.input:  # some gateways leave these out of the input
            tokens.input += tokens.cache_read + tokens.cache_write
        cost = await self.prices.cost(tokens, received.model)
        # With a part left out, its count is not to be compared with the last one.
        await self._check_window(request, Tokens() if is_refitted else tokens, on_progress)
        has_ended = received.finish in ("whole", "length")
        unparsed = local_servers.unparsed_call(reply, request.tools, self._setup) if has_ended else None
        if fault := unparsed or failures.of_ending(received, self._setup):
            fault.cost = cost or 0
            raise fault
        if reply.calls and not self._call_ids:  # those from before a resume or a switch
            self._call_ids = {m.call_id for m in request.history if isinstance(m, ToolReturn)}
        calls = tuple(map(self._with_own_id, reply.calls))
        return replace(reply, calls=calls, usage=Usage(tokens.input, tokens.output, cost))

    def _with_own_id(self, call: RequestedCall) -> RequestedCall:
        """Results, hooks and rows go by the id, and servers repeat it or leave it out."""
        if not call.id or call.id in self._call_ids:
            call = replace(call, id=f"call_{os.urandom(8).hex()}")
        self._call_ids.add(call.id)
        return call

    async def _check_window(self, request: ModelRequest, tokens: Tokens, on_progress: OnProgress) -> None:
        setup = self._setup
        if self._asks_ollama:
            window = local_servers.loaded_window(await self.client.get("/api/ps"), setup.model)
            warning = local_servers.small_window(window, setup) if window else ""
            # The user may start Ollama again with a larger one, as the warning says.
            self.window, self._asks_ollama = window or self.window, bool(warning)
            self._tell("window", warning, on_progress)
        is_own_server = setup.provider.url or setup.prefix == "ollama"
        if is_own_server and "window" not in self._told and not self._traits.window:
            self._tell("window", local_servers.dropped_start(request, tokens, setup), on_progress)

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
