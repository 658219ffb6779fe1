"""The event bus: facts go, in order, to each observer's own queue."""

import asyncio
from collections import deque
from typing import Self

from hooks_core.domain.facts import Fact


class Subscription:
    """Every fact published since it was opened. Read it with `async for`; close it when done."""

    def __init__(self, bus: "Bus", kinds: tuple[type[Fact], ...]) -> None:
        self._bus = bus
        self._kinds = kinds or (Fact,)
        self._facts: deque[Fact] = deque()
        self._arrived = asyncio.Event()
        self._idle = asyncio.Event()
        self._idle.set()
        self._closed = False

    def _put(self, fact: Fact) -> None:
        if isinstance(fact, self._kinds):
            self._facts.append(fact)
            self._idle.clear()
            self._arrived.set()

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Fact:
        while not self._facts:
            self._idle.set()
            if self._closed:
                raise StopAsyncIteration
            self._arrived.clear()
            await self._arrived.wait()
        return self._facts.popleft()

    def take(self) -> list[Fact]:
        """The facts that are waiting, without waiting for more."""
        facts = list(self._facts)
        self._facts.clear()
        return facts

    async def caught_up(self) -> None:
        """Wait until the `async for` reader has dealt with every fact so far."""
        if not self._closed:
            await self._idle.wait()

    def close(self) -> None:
        """Stop receiving. The reader still gets the facts that are waiting, then ends."""
        self._closed = True
        self._bus._subscriptions = [other for other in self._bus._subscriptions if other is not self]
        self._arrived.set()
        self._idle.set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class Bus:
    """Publishing never waits and runs no observer's code, so none can delay or change a verdict."""

    def __init__(self) -> None:
        self._subscriptions: list[Subscription] = []

    def subscribe(self, *kinds: type[Fact]) -> Subscription:
        subscription = Subscription(self, kinds)
        self._subscriptions.append(subscription)
        return subscription

    def publish(self, fact: Fact) -> None:
        """Call this on the event loop's thread."""
        for subscription in self._subscriptions:
            subscription._put(fact)

    def close(self) -> None:
        for subscription in self._subscriptions:
            subscription.close()
