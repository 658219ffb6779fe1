"""The life of one declared server."""

import asyncio
import shlex
from abc import ABC, abstractmethod
from importlib import import_module
from pathlib import Path
from typing import ClassVar, Generic, TypeVar

from hooks_core.domain.bus import Bus
from hooks_core.domain.facts import Notice
from hooks_core.domain.hook import State
from hooks_core.sources.declarations import Declaration, server_variables
from hooks_core.sources.launch.isolation import isolated
from hooks_core.support.masking import MASK, mask_url, redact
from hooks_core.support.places import Places
from hooks_core.support.text import cut, one_line, plain
from matcha_tui.agent.facts import ServersChanged
from matcha_tui.agent.model.loading import load_off_loop
from matcha_tui.agent.servers import ServerError, ServerState, ServerStatus
from matcha_tui.agent.servers.program import Program
from matcha_tui.agent.servers.settings import ServerSettings

SettingsT = TypeVar("SettingsT", bound=ServerSettings)

_INACTIVE: dict[State, ServerState] = {
    State.UNTRUSTED: "untrusted",
    State.CHANGED: "untrusted",
    State.DISABLED: "disabled",
    State.DUPLICATE: "disabled",
}
_SHORTEST_SECRET = 8
_STOP_SECONDS = 2


class Server(ABC, Generic[SettingsT]):
    """It runs once. A restart, or a change to its declaration, makes a new one."""

    client_module: ClassVar[str]
    """Holds the import of the protocol's library, which takes about a second."""
    settings_type: type[SettingsT]
    settings: SettingsT
    """Set unless the declaration is inactive or wrong."""

    def __init__(self, declaration: Declaration, places: Places, bus: Bus) -> None:
        self.declaration, self.name = declaration, declaration.name
        self.state: ServerState = "idle"
        self._places, self._bus = places, bus
        self._detail = ""
        self._secrets: list[str] = []
        self._program: Program | None = None
        self._task: asyncio.Task[None] | None = None
        self._startup = asyncio.timeout(None)
        self._settled = asyncio.Event()
        self._environment = server_variables(places) | declaration.variables
        self._read_declaration()

    @property
    def can_start(self) -> bool:
        return self.state == "idle" and self._task is None

    def status(self) -> ServerStatus:
        declaration = self.declaration
        return ServerStatus(
            self.name, declaration.scope, declaration.source, self.state, self._detail, self._summary()
        )

    def start(self) -> None:
        self._enter("starting")
        self._task = asyncio.create_task(self._live())

    async def settled(self) -> None:
        """Wait until it is no longer starting."""
        while self.state == "starting":
            await self._settled.wait()

    def stop(self) -> None:
        # One that has failed is already ending its process.
        if self._task and self.state in ("starting", "running"):
            self._task.cancel()
            self._enter("idle")

    async def stopped(self) -> None:
        """Wait for the end that `stop` or a failure began, and cut short a farewell that gets no answer."""
        while self._task and not self._task.done():
            await asyncio.wait([self._task], timeout=_STOP_SECONDS)
            self._task.cancel()

    def without_secrets(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, MASK)
        return mask_url(redact(text))

    @abstractmethod
    async def _serve(self) -> None:
        """Connect, call `_now_running`, and stay. Raise to fail; return to be connected again."""

    def _now_running(self) -> None:
        self._startup.reschedule(None)
        self._enter("running", self.settings.ignored_keys_note)

    def _read_declaration(self) -> None:
        state, fields = self.declaration.state, self.declaration.fields
        if state is not State.ACTIVE:
            self.state, self._detail = _INACTIVE.get(state, "failed"), self.declaration.state_reason
        elif fields.get("enabled") is False or fields.get("disabled") is True:
            self.state, self._detail = "disabled", "It is switched off in its file."
        else:
            try:
                self.settings = self.settings_type.read(fields, self._environment)
            except ServerError as error:
                self._fail(str(error))
            else:
                self._detail = self.settings.ignored_keys_note
                self._secrets = [text for text in self.settings.secrets if len(text) >= _SHORTEST_SECRET]

    def _summary(self) -> str:
        """Its command or address as written, since a variable's value may be a secret."""
        fields = self.declaration.fields
        args = fields.get("args")
        line = shlex.join(map(str, [fields.get("command", ""), *(args if isinstance(args, list) else ())]))
        address = next((value for key, value in fields.items() if key.lower().endswith("url")), "")
        return mask_url(line if fields.get("command") else str(address))

    async def _load_client(self) -> None:
        await load_off_loop(lambda: import_module(self.client_module))

    async def _live(self) -> None:
        settings = self.settings
        try:
            if data := self.declaration.variables.get("CLAUDE_PLUGIN_DATA"):
                Path(data).mkdir(parents=True, exist_ok=True)
            if settings.command:
                argv, env = [settings.command, *settings.args], self._environment | settings.env
                if self.declaration.scope == "user":
                    argv, env = isolated(argv, env, self.declaration.folder, self._places, at_launch=True)
                self._program = await Program.start(argv, self.declaration.folder, env)
            await self._load_client()
            while self.state != "idle":
                async with asyncio.timeout(settings.startup_timeout) as self._startup:
                    await self._serve()
                if self.state == "running":
                    self._enter("starting")
        except Exception as error:  # whatever a server or its library does costs only this server
            if self.state != "idle":
                self._fail(self._explain(error))
        finally:
            if self._program:
                await self._program.end()

    def _explain(self, error: Exception) -> str:
        if self._startup.expired():
            seconds = self.settings.startup_timeout
            return f'It did not answer within {seconds:g} s. If it is only slow, raise "startup_timeout".'
        return cut(plain(str(error) or type(error).__name__), 1000)

    def _fail(self, reason: str) -> None:
        stderr = self._program.stderr_tail if self._program else ""
        reason, stderr = self.without_secrets(reason), self.without_secrets(stderr)
        self._enter("failed", f"{reason}\n{stderr}".strip())
        source = self._places.short(self.declaration.source)
        last_words = f" Its stderr ends: {one_line(stderr.splitlines()[-1], 200)}" if stderr else ""
        text = f"The {self.declaration.title} ({source}) failed. {one_line(reason, 400)}{last_words}"
        self._bus.publish(Notice(text, "warning"))

    def _enter(self, state: ServerState, detail: str = "") -> None:
        self.state, self._detail = state, detail
        if state == "starting":
            self._settled.clear()
        else:
            self._settled.set()
        self._bus.publish(ServersChanged())
