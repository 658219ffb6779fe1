"""The files that a language server has open, and what it has said about them."""

import asyncio
from dataclasses import field
from pathlib import Path

from lsprotocol import types
from pygls.lsp.client import LanguageClient
from pygls.uris import to_fs_path

from hooks_core.support.files import text_if_small
from hooks_core.support.lazy_dataclass import lazy_dataclass
from matcha_tui.agent.servers.lsp.settings import LspSettings

OPEN_LIMIT = 50
SIZE_LIMIT = 2 << 20


@lazy_dataclass()
class OpenDocument:
    path: Path
    text: str
    version: int = 1
    diagnostics: list[types.Diagnostic] = field(default_factory=list)
    """What the server has sent or answered for this version."""
    published: asyncio.Event = field(default_factory=asyncio.Event)

    @property
    def identifier(self) -> types.TextDocumentIdentifier:
        return types.TextDocumentIdentifier(self.path.as_uri())


class Documents:
    def __init__(self, client: LanguageClient, settings: LspSettings) -> None:
        self._client, self._settings = client, settings
        self._open: dict[Path, OpenDocument] = {}
        self.wants_saves = False

    def show(self, path: Path) -> OpenDocument | None:
        """Bring the server up to date with the disk. None if this file cannot be checked."""
        # A server trusts an open file over the disk, and a shell command may have changed any of them.
        for each in [*(other for other in self._open if other != path), path]:
            self._refresh(each)
        if len(self._open) > OPEN_LIMIT:
            self._close(next(other for other in self._open if other != path))
        return self._open.get(path)

    def take_published(self, params: types.PublishDiagnosticsParams) -> None:
        document = self._open.get(Path(to_fs_path(params.uri) or ""))
        if document and params.version in (None, document.version):
            document.diagnostics = list(params.diagnostics)
            document.published.set()

    def _refresh(self, path: Path) -> None:
        text, before = text_if_small(path, SIZE_LIMIT), self._open.get(path)
        if text is None:
            self._close(path)
            return
        if before and before.text == text:
            return
        self._open[path] = document = OpenDocument(path, text, before.version + 1 if before else 1)
        uri = path.as_uri()
        if before:
            changed = types.VersionedTextDocumentIdentifier(version=document.version, uri=uri)
            whole = types.TextDocumentContentChangeWholeDocument(text)
            self._client.text_document_did_change(types.DidChangeTextDocumentParams(changed, [whole]))
        else:
            item = types.TextDocumentItem(uri, self._settings.language_of(path), document.version, text)
            self._client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        if self.wants_saves:
            self._client.text_document_did_save(types.DidSaveTextDocumentParams(document.identifier, text))

    def _close(self, path: Path) -> None:
        if document := self._open.pop(path, None):
            self._client.text_document_did_close(types.DidCloseTextDocumentParams(document.identifier))
