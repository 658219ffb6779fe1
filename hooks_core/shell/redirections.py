"""Reading redirections, and the text of here-documents."""

import re
from dataclasses import dataclass

from hooks_core.shell.line import Word
from hooks_core.shell.scanner import BLANKS, Scanner, ShellSyntaxError, token
from hooks_core.shell.words import WordReader

_ARROW = token(r"&>>?|(?:\d++|\{\w++\})?(<<[<-]?|<[>&]|>[>|&]|[<>](?!\())")
_LINE = token(r"(?=.)([^\n]*+)\n?")


@dataclass(frozen=True, slots=True)
class _HereDocument:
    delimiter: bytes
    is_indented: bool
    expands: bool


class RedirectionReader:
    def __init__(self, scanner: Scanner, words: WordReader) -> None:
        self._scanner, self._words = scanner, words
        self.inputs: list[Word] = []
        self.outputs: list[Word] = []
        self.waiting: list[_HereDocument] = []
        """The here-documents whose text starts at the next line."""

    def redirection(self) -> tuple[bytes, Word] | None:
        """The arrow and its word, if one is next."""
        scanner = self._scanner
        if not (found := scanner.take(_ARROW)):
            return None
        scanner.take(BLANKS)
        arrow, start = found[1] or found[0], scanner.position
        if not (target := self._words.word()):
            raise ShellSyntaxError
        if arrow in (b"<<", b"<<-"):
            is_quoted = re.search(r"""['"\\]""", scanner.text_since(start))
            delimiter = target.text.encode(errors="replace")
            self.waiting.append(_HereDocument(delimiter, arrow == b"<<-", expands=not is_quoted))
        if arrow in (b"<", b"<>"):
            self.inputs.append(target)
        if b">" in arrow and not (arrow == b">&" and re.fullmatch(r"\d*-?", target.text)):
            self.outputs.append(target)
        return arrow, target

    def here_documents(self, *, in_subshell: bool) -> None:
        waiting, self.waiting = self.waiting, []
        for document in waiting:
            start, end = self._scanner.position, self._skip_text(document, in_subshell)
            if document.expands:
                self._words.here_text(start, end)

    def _skip_text(self, document: _HereDocument, in_subshell: bool) -> int:
        """Where the text ends. As in bash, the delimiter may be missing, or have a `)` after it."""
        scanner = self._scanner
        while found := scanner.take(_LINE):
            line = found[1].lstrip(b"\t") if document.is_indented else found[1]
            if line == document.delimiter:
                return found.start()
            if in_subshell and line.startswith(document.delimiter + b")"):
                scanner.position = found.end(1) - len(line) + len(document.delimiter)
                return found.start()
        return scanner.end
