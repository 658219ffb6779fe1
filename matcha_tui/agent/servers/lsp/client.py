"""A connection to a language server through pygls."""

import asyncio
import logging
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.io_ import run_async
from pygls.lsp.client import LanguageClient
from pygls.protocol import default_converter

from hooks_core.support.text import Json
from matcha_tui.agent.servers import ServerError
from matcha_tui.agent.servers.lsp.documents import Documents, OpenDocument
from matcha_tui.agent.servers.lsp.findings import Finding
from matcha_tui.agent.servers.lsp.settings import LspSettings
from matcha_tui.agent.servers.program import Program

SILENCE_LIMIT = 3
_QUIET_SECONDS = 0.2
_SHUTDOWN_SECONDS = 0.3
_SHOWN = (None, types.DiagnosticSeverity.Error, types.DiagnosticSeverity.Warning)
_ASK_AGAIN = (types.LSPErrorCodes.ServerCancelled, types.LSPErrorCodes.ContentModified)
_ACKNOWLEDGED = (
    types.CLIENT_REGISTER_CAPABILITY,
    types.CLIENT_UNREGISTER_CAPABILITY,
    types.WINDOW_SHOW_MESSAGE_REQUEST,
    types.WINDOW_WORK_DONE_PROGRESS_CREATE,
    types.WORKSPACE_DIAGNOSTIC_REFRESH,
)
_CAPABILITIES = types.ClientCapabilities(
    workspace=types.WorkspaceClientCapabilities(configuration=True, workspace_folders=True),
    text_document=types.TextDocumentClientCapabilities(
        synchronization=types.TextDocumentSyncClientCapabilities(did_save=True),
        publish_diagnostics=types.PublishDiagnosticsClientCapabilities(version_support=True),
        diagnostic=types.DiagnosticClientCapabilities(),
    ),
)

# With no handler, the library's tracebacks would go to the terminal.
logging.getLogger("pygls").addHandler(logging.NullHandler())


def _make_converter() -> Any:
    converter = default_converter()  # type: ignore[no-untyped-call]
    converter.register_structure_hook(types.ServerCapabilities, _read_capabilities)
    return converter


def _read_capabilities(offered: Json, _: type) -> types.ServerCapabilities:
    """Only the two that are used. pygls drops the whole answer if it cannot read one, as with ruff's."""
    sync, pulls = offered.get("textDocumentSync"), offered.get("diagnosticProvider") not in (None, False)
    saves = isinstance(sync, dict) and sync.get("save") not in (None, False)
    return types.ServerCapabilities(
        text_document_sync=types.TextDocumentSyncOptions(save=saves),
        diagnostic_provider=types.DiagnosticOptions(False, False) if pulls else None,
    )


class LspConnection:
    def __init__(self, name: str, settings: LspSettings, program: Program, folder: Path) -> None:
        self._name, self._settings, self._program = name, settings, program
        self._folder = types.WorkspaceFolder(folder.as_uri(), folder.name)
        self._client = LanguageClient("matcha", version("matcha-tui"), converter_factory=_make_converter)
        self._client.protocol.set_writer(program)
        self._documents = Documents(self._client, settings)
        self._pulls = False
        self._silences = 0
        self._ended = asyncio.Event()
        answers: dict[str, Callable[[Any], object]] = {
            types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS: lambda params: self._documents.take_published(params),
            types.WORKSPACE_CONFIGURATION: lambda params: [
                self._section(item.section) for item in params.items
            ],
            types.WORKSPACE_WORKSPACE_FOLDERS: lambda _: [self._folder],
        }
        # pygls marks each handler with its method, so each must be a function of its own.
        for method in (*answers, *_ACKNOWLEDGED):
            self._client.feature(method)(answers.get(method, lambda _: None))

    async def run(self, on_ready: Callable[[], None]) -> None:
        """Serve until cancelled. Raises ServerError when the server dies or stops answering."""
        reader = asyncio.create_task(self._read())
        greeting = asyncio.create_task(self._initialize())
        try:
            await asyncio.wait([reader, greeting], return_when=asyncio.FIRST_COMPLETED)
            if not reader.done():
                greeting.result()
                on_ready()
                await self._ended.wait()
            if reader.done():
                raise reader.result()
            raise ServerError(f"It did not answer {SILENCE_LIMIT} times in a row.")
        finally:
            self._ended.set()
            try:
                if greeting.done() and not reader.done():
                    await self._shut_down()
            finally:
                reader.cancel()
                greeting.cancel()

    async def check(self, path: Path) -> list[Finding]:
        """What the server finds in this file within its timeout."""
        if (document := self._documents.show(path)) is None:
            return []
        # Some servers say nothing of a clean file, but each must refuse an unknown `$/` request.
        probe = self._client.protocol.send_request_async("$/ping", {})
        answer = asyncio.create_task(self._pull(document) if self._pulls else self._await_push(document))
        ended = asyncio.create_task(self._ended.wait())
        waits: list[asyncio.Future[Any]] = [answer, ended]
        try:
            await asyncio.wait(waits, timeout=self._settings.timeout, return_when=asyncio.FIRST_COMPLETED)
            self._silences = 0 if answer.done() or probe.done() else self._silences + 1
        finally:
            for waiting in (probe, *waits):
                waiting.cancel()
            await asyncio.gather(probe, *waits, return_exceptions=True)
        if self._silences >= SILENCE_LIMIT:
            self._ended.set()
        return [self._finding(path, found) for found in document.diagnostics if found.severity in _SHOWN]

    async def _read(self) -> ServerError:
        """Handle messages until the output ends, and say why it did."""
        with suppress(asyncio.IncompleteReadError, ValueError):
            await run_async(threading.Event(), self._program.stdout, self._client.protocol)
        departure = await self._program.departure()
        self._ended.set()
        return departure

    async def _initialize(self) -> None:
        params = types.InitializeParams(
            _CAPABILITIES,
            process_id=os.getpid(),
            client_info=types.ClientInfo(self._client.name, self._client.version),
            root_uri=self._folder.uri,
            workspace_folders=[self._folder],
            initialization_options=self._settings.initialization_options,
        )
        try:
            offered = (await self._client.initialize_async(params)).capabilities
        except JsonRpcException as error:
            raise ServerError(f"It refused to start: {error.message}") from None
        self._pulls = offered.diagnostic_provider is not None
        self._documents.wants_saves = bool(getattr(offered.text_document_sync, "save", False))
        self._client.initialized(types.InitializedParams())
        if settings := self._settings.settings:
            self._client.workspace_did_change_configuration(types.DidChangeConfigurationParams(settings))

    async def _shut_down(self) -> None:
        with suppress(TimeoutError, JsonRpcException):
            async with asyncio.timeout(_SHUTDOWN_SECONDS):
                await self._client.shutdown_async(None)
            self._client.exit(None)

    async def _pull(self, document: OpenDocument) -> None:
        params = types.DocumentDiagnosticParams(document.identifier)
        while True:
            try:
                answer = await self._client.text_document_diagnostic_async(params)
            except JsonRpcException as error:
                if error.code not in _ASK_AGAIN:
                    return await self._await_push(document)
                await asyncio.sleep(_QUIET_SECONDS)
            else:
                pushed = document.diagnostics if document.published.is_set() else []
                document.diagnostics = [*pushed, *getattr(answer, "items", ())]
                return None

    async def _await_push(self, document: OpenDocument) -> None:
        await document.published.wait()
        # A server may publish in rounds: syntax first, then types.
        heard = None
        while heard is not document.diagnostics:
            heard = document.diagnostics
            await asyncio.sleep(_QUIET_SECONDS)

    def _section(self, name: str | None) -> object:
        value: Any = self._settings.settings
        for key in name.split(".") if name else ():
            value = value.get(key) if isinstance(value, dict) else None
        return value

    def _finding(self, path: Path, diagnostic: types.Diagnostic) -> Finding:
        start = diagnostic.range.start
        source = f"{diagnostic.source or self._name} {diagnostic.code or ''}"
        is_warning = diagnostic.severity == types.DiagnosticSeverity.Warning
        return Finding(is_warning, path, start.line + 1, start.character + 1, diagnostic.message, source)
