"""Reading one word: its quotes, escapes and expansions."""

import codecs
import re
from collections.abc import Callable
from typing import Literal

from hooks_core.shell.line import Block, Word, WordPiece
from hooks_core.shell.parser.scanner import Pattern, Scanner, ShellSyntaxError, token
from hooks_core.shell.parser.values import VARIABLE, Values

CLOSING = token(r"\)")
# The last choice is the bracket of an extended glob, such as `!(a|b)`.
_UNQUOTED = token(r"""(?:[^ \t\n|&;<>()'"`$\\]++|\\.?|(?<=[?*+@!])\([^()`$]++\))+""")
_SINGLE_QUOTED = token(r"'([^']*+)'")
_ANSI_QUOTED = token(r"\$'((?:[^'\\]++|\\.)*)'")
_OPENING_QUOTE = token(r'\$?"')
_CLOSING_QUOTE = token('"')
_QUOTED = token(r'(?:[^"`$\\]++|\\.)+')
_HERE_TEXT = token(r"(?:[^`$\\]++|\\.?)+")
_PARAMETER = token(r"\$(?:[A-Za-z_]\w*+|[-\d@*#?$!])")
_SUBSTITUTION = token(r"\$\(")
_PROCESS = token(r"[<>]\(")
_BACKTICKS = token(r"`((?:[^`\\]++|\\.)*)`")
_BRACED = token(r"\$\{")
_IN_BRACES = token(r"""(?:[^}'"`$\\]++|\\.|\$?'[^']*+')+""")
_CLOSING_BRACE = token(r"\}")
_DOLLAR = token(r"\$")
_ARITHMETIC = token(r"\$?\(\(")
_OLD_ARITHMETIC = token(r"\$\[")
_PLAIN_BRACES = re.compile(r"\$\{\w+((:?[-+]|[#%/]).*)?\}", re.DOTALL)
_SPECIAL = re.compile(r"[*?\[{]")
_BRACKET = re.compile(rb"[()]")
_TILDE = token(r"~(?![^/ \t\n|&;<>()])")
_ANSI_ESCAPE = re.compile(
    r"\\(x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U0000[0-9a-fA-F]{4}|[0-3]?[0-7]{1,2}|[abfnrtv\\'\"])"
)
_UNQUOTED_ESCAPE = re.compile(rb"\\\n|\\(.)")
_QUOTED_ESCAPE = re.compile(rb'\\\n|\\([$`"\\])')


class WordReader:
    def __init__(self, scanner: Scanner, values: Values, subshell: Callable[[Pattern | None], Block]) -> None:
        """`subshell` reads a substitution's commands, up to the given token or else the end of the text."""
        self._scanner, self._values, self._subshell = scanner, values, subshell
        self.bare_variables: list[tuple[str, int, int]] = []
        self.substitutions: list[Block] = []
        self.evaluates_text = False

    def substitutions_since(self, count: int) -> list[Block]:
        """Takes those that were read since there were `count`."""
        taken, self.substitutions[count:] = self.substitutions[count:], []
        return taken

    def word(self) -> Word | None:
        scanner, start = self._scanner, self._scanner.position
        pieces = [_piece("home", self._values.home)] if scanner.take(_TILDE) else []
        while piece := self._piece():
            pieces.append(piece)
        span = (start, scanner.position) if scanner.is_in_line else (0, 0)
        return _joined(pieces, span) if pieces else None

    def here_text(self, start: int, end: int) -> None:
        """Read the substitutions in text that is otherwise only data."""
        scanner = self._scanner
        with scanner.within(scanner.source, start, end):
            while scanner.take(_HERE_TEXT) or self._expansion():
                pass
            if scanner.position < end:
                raise ShellSyntaxError

    def arithmetic(self) -> bool:
        """Read `((...))` or `$((...))` if that is next. `((a); b)` is a subshell in a subshell."""
        scanner, depth = self._scanner, 0
        if not (opening := scanner.peek(_ARITHMETIC)):
            return False
        for bracket in _BRACKET.finditer(scanner.source, opening.end(), scanner.end):
            scanner.spend(0)
            depth += 1 if bracket[0] == b"(" else -1
            if depth < 0 and scanner.source.startswith(b")", bracket.end(), scanner.end):
                numbers = scanner.source[opening.end() : bracket.start()]
                self.evaluates_text |= bool(numbers.strip(b"0123456789+-*/%() "))
                self.here_text(opening.end(), bracket.start())
                scanner.position = bracket.end() + 1
                return True
            if depth < 0:
                break
        return False

    def _piece(self) -> Word | None:
        scanner, start = self._scanner, self._scanner.position
        if found := scanner.take(_UNQUOTED):
            bare = WordPiece("bare", found[0].replace(b"\\\n", b"").decode(errors="replace"))
            return Word(_unescaped(found[0], _UNQUOTED_ESCAPE).text, pieces=(bare,))
        if found := scanner.take(_SINGLE_QUOTED):
            return Word(found[1].decode(errors="replace"))
        if found := scanner.take(_ANSI_QUOTED):
            text = found[1].decode(errors="replace")
            return Word(_ANSI_ESCAPE.sub(lambda escape: codecs.decode(escape[0], "unicode_escape"), text))
        if scanner.take(_OPENING_QUOTE):
            return self._quoted()
        if scanner.take(_PROCESS):
            self._substitution(CLOSING)
            return _piece("quoted expansion", scanner.text_since(start))
        piece = self._expansion()
        if piece and scanner.is_in_line and (variable := VARIABLE.fullmatch(scanner.text_since(start))):
            self.bare_variables.append((variable[1] or variable[2], start, scanner.position))
        return piece

    def _quoted(self) -> Word:
        pieces = []
        while not self._scanner.take(_CLOSING_QUOTE):
            found = self._scanner.take(_QUOTED)
            if not (piece := _unescaped(found[0], _QUOTED_ESCAPE) if found else self._expansion()):
                raise ShellSyntaxError
            pieces.append(piece if piece.known else _piece("quoted expansion", piece.text))
        return _joined(pieces)

    def _substitution(self, closer: Pattern | None) -> None:
        block = self._subshell(closer)
        self.substitutions.append(block)

    def _expansion(self) -> Word | None:
        scanner, start = self._scanner, self._scanner.position
        if found := scanner.take(_BACKTICKS):
            self._backticks(found)
        elif scanner.take(_BRACED):
            self._braces()
            self.evaluates_text |= not _PLAIN_BRACES.fullmatch(scanner.text_since(start))
        elif scanner.peek(_SUBSTITUTION):
            if not self.arithmetic():
                scanner.take(_SUBSTITUTION)
                self._substitution(CLOSING)
        elif not scanner.take(_PARAMETER):
            self.evaluates_text |= bool(scanner.peek(_OLD_ARITHMETIC))
            return Word("$") if scanner.take(_DOLLAR) else None
        written = scanner.text_since(start)
        value = self._values.of(written)
        return _piece("expansion", written) if value is None else Word(value)

    def _backticks(self, found: re.Match[bytes]) -> None:
        scanner, inner = self._scanner, re.sub(rb"\\([$`\\])", rb"\1", found[1])
        stretch = (scanner.source, *found.span(1)) if inner == found[1] else (inner, 0, len(inner))
        with scanner.within(*stretch):
            self._substitution(None)

    def _braces(self) -> None:
        scanner = self._scanner
        while not scanner.take(_CLOSING_BRACE):
            if scanner.take(_OPENING_QUOTE):
                self._quoted()
            elif not (scanner.take(_IN_BRACES) or self._expansion()):
                raise ShellSyntaxError


def _unescaped(text: bytes, escape: Pattern) -> Word:
    return Word((escape.sub(rb"\1", text) if b"\\" in text else text).decode(errors="replace"))


def _piece(kind: Literal["home", "expansion", "quoted expansion"], text: str) -> Word:
    return Word(text, known=kind == "home", pieces=(WordPiece(kind, text),))


def _joined(parts: list[Word], span: tuple[int, int] = (0, 0)) -> Word:
    pieces = tuple(piece for part in parts for piece in part.pieces or [WordPiece("quoted", part.text)])
    is_plain = all(
        kind == "quoted" or (kind == "bare" and not _SPECIAL.search(text)) for kind, text in pieces
    )
    text = "".join(part.text for part in parts)
    return Word(text, all(part.known for part in parts), span, () if is_plain else pieces)
