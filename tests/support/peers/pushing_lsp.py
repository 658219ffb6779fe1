"""A language server that publishes a diagnostic for each line with its configured word, and no others.

A file that says FREEZE makes it hang, and one that says CRASH makes it exit.
"""

import logging
import os
import sys
import time

from lsprotocol import types
from pygls.lsp.server import LanguageServer

logging.disable()
server = LanguageServer("pushing", "1")


@server.feature(types.TEXT_DOCUMENT_DID_OPEN)
@server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
async def check(params):
    document = server.workspace.get_text_document(params.text_document.uri)
    if "FREEZE" in document.source:
        time.sleep(600)
    if "CRASH" in document.source:
        print("panicked", file=sys.stderr, flush=True)
        os._exit(3)
    wanted = types.ConfigurationParams([types.ConfigurationItem(section="pushing.word")])
    [word] = await server.workspace_configuration_async(wanted)
    diagnostics = [
        types.Diagnostic(
            types.Range(types.Position(number, line.index(word)), types.Position(number, len(line))),
            f"{word} in {document.language_id}",
            types.DiagnosticSeverity.Hint if "hint" in line else types.DiagnosticSeverity.Error,
        )
        for number, line in enumerate(document.lines)
        if word in line
    ]
    if diagnostics:
        server.text_document_publish_diagnostics(
            types.PublishDiagnosticsParams(document.uri, diagnostics, document.version)
        )


server.start_io()
