"""All the servers of one kind, kept in step with their declarations and with trust."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar

from hooks_core.domain.bus import Bus, Subscription
from hooks_core.domain.facts import HooksChanged, TrustChanged
from hooks_core.sources.catalog import Catalog
from hooks_core.sources.declarations import Declaration
from hooks_core.support.errors import MatchaError
from matcha_tui.agent.facts import ServersChanged
from matcha_tui.agent.servers import ServerStatus

if TYPE_CHECKING:
    from matcha_tui.agent.servers.server import Server

ServerT = TypeVar("ServerT", bound="Server[Any]")


class ServerGroup(ABC, Generic[ServerT]):
    kind: ClassVar[str]

    def __init__(self, catalog: Catalog, bus: Bus) -> None:
        self._catalog, self._bus = catalog, bus
        self._servers: list[ServerT] = []
        self._follower: asyncio.Task[None] | None = None
        self._stopping: set[asyncio.Task[None]] = set()
        self._closed = False

    def start(self) -> None:
        """Follow the declarations from now on. Waits for nothing."""
        if not self._follower and not self._closed:
            changes = self._bus.subscribe(HooksChanged, TrustChanged)
            self._follower = asyncio.create_task(self._follow(changes))
            self._follower.add_done_callback(lambda _: changes.close())
        self._update()

    def statuses(self) -> list[ServerStatus]:
        self._match_declarations()
        return [server.status() for server in self._servers]

    async def try_all(self) -> None:
        """Start every server that may, needed or not, and wait until each runs or has failed."""
        self._launch(lambda server: True)
        await asyncio.gather(*(server.settled() for server in self._servers))

    async def restart(self, name: str) -> None:
        """Stop the server and begin to start it again; its status tells how that goes."""
        self.start()
        named = [server for server in self._servers if server.name == name]
        if not named:
            raise MatchaError(f"No server is named {name}.")
        for server in named:
            server.stop()
        # The new process may need a port or a lock that the old one holds.
        await asyncio.gather(*(server.stopped() for server in named))
        self._servers = [server for server in self._servers if server not in named]
        self._launch(lambda server: server.name == name)

    async def aclose(self) -> None:
        self._closed = True
        self._match_declarations()
        if self._follower:
            self._follower.cancel()
        await asyncio.gather(*self._stopping, *filter(None, [self._follower]), return_exceptions=True)

    @abstractmethod
    def _make(self, declaration: Declaration) -> ServerT: ...

    def _declarations(self) -> list[Declaration]:
        return [declared for declared in self._catalog.declarations if declared.kind == self.kind]

    def _update(self) -> None:
        self._match_declarations()

    def _launch(self, wanted: Callable[[ServerT], bool]) -> None:
        def waiting() -> list[ServerT]:
            self._match_declarations()
            return [server for server in self._servers if server.can_start and wanted(server)]

        if waiting():
            # Trust covers a script as it was reviewed, and it may have changed since the last look.
            self._catalog.reload()
            for server in waiting():
                server.start()

    async def _follow(self, changes: Subscription) -> None:
        async for _ in changes:
            self._update()

    def _match_declarations(self) -> None:
        before = self._servers
        self._servers = [
            next((server for server in before if server.declaration == declared), None)
            or self._make(declared)
            for declared in ([] if self._closed else self._declarations())
        ]
        for server in before:
            if server not in self._servers:
                server.stop()
                task = asyncio.create_task(server.stopped())
                self._stopping.add(task)
                task.add_done_callback(self._stopping.discard)
        if self._servers != before:
            self._bus.publish(ServersChanged())
