"""Reading redirections, and the text of here-documents."""

import re

from hooks_core.shell.line import Redirection
from hooks_core.shell.parser.scanner import BLANKS, Scanner, ShellSyntaxError, token
from hooks_core.shell.parser.words import WordReader
from hooks_core.support.lazy_dataclass import lazy_dataclass

_ARROW = token(r"&>>?|(?:\d++|\{\w++\})?(<<[<-]?|<[>&]|>[>|&]|[<>](?!\())")
_LINE = token(r"(?=.)([^\n]*+)\n?")
_JOINED_LINE = token(r"(?=.)((?:[^\\\n]++|\\.?)*+)\n?")


@lazy_dataclass(frozen=True)
class _HereDocument:
    redirection: Redirection
    expands: bool


class RedirectionReader:
    def __init__(self, scanner: Scanner, words: WordReader) -> None:
        self._scanner, self._words = scanner, words
        self.found: list[Redirection] = []
        self.waiting: list[_HereDocument] = []
        """The here-documents whose text starts at the next line."""

    def redirection(self) -> Redirection | None:
        """The one that is next, if any."""
        scanner = self._scanner
        if not (found := scanner.take(_ARROW)):
            return None
        scanner.take(BLANKS)
        arrow, start = found[1] or found[0], scanner.position
        if not (target := self._words.word()):
            raise ShellSyntaxError
        redirection = Redirection(arrow.decode(), target, target.text if arrow == b"<<<" else None)
        if arrow in (b"<<", b"<<-"):
            is_quoted = re.search(r"""['"]|\\(?!\n)""", scanner.text_since(start))
            self.waiting.append(_HereDocument(redirection, expands=not is_quoted))
        self.found.append(redirection)
        return redirection

    def here_documents(self, *, in_subshell: bool) -> None:
        waiting, self.waiting = self.waiting, []
        for document in waiting:
            start, end = self._scanner.position, self._skip_text(document, in_subshell)
            document.redirection.text = self._scanner.source[start:end].decode(errors="replace")
            if document.expands:
                count = len(self._words.substitutions)
                self._words.here_text(start, end)
                document.redirection.substitutions = self._words.substitutions_since(count)

    def _skip_text(self, document: _HereDocument, in_subshell: bool) -> int:
        """Where the text ends. As in bash, the delimiter may be missing, or have a `)` after it."""
        scanner, delimiter = self._scanner, document.redirection.target.text.encode(errors="replace")
        while found := scanner.take(_JOINED_LINE if document.expands else _LINE):
            line = found[1].replace(b"\\\n", b"")
            line = line.lstrip(b"\t") if document.redirection.arrow == "<<-" else line
            if line == delimiter:
                return found.start()
            if in_subshell and line.startswith(delimiter + b")"):
                scanner.position = found.end(1) - len(line) + len(delimiter)
                return found.start()
        return scanner.end
