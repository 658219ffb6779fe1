"""bash's grammar, as far as it says where each command starts and ends."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from hooks_core.shell.line import Command, Line, Word
from hooks_core.shell.redirections import RedirectionReader
from hooks_core.shell.scanner import BLANKS, Pattern, Scanner, ShellSyntaxError, token
from hooks_core.shell.values import Values
from hooks_core.shell.words import CLOSING, WordReader

_WORD_END = r"(?![^ \t\n|&;<>()])"
_COMPOUND = rf"\(|(?:\{{|if|while|until|for|select|case|\[\[){_WORD_END}"


def _keyword(choices: str) -> Pattern:
    return token(f"({choices}){_WORD_END}")


_NEWLINE = token(r"\n")
_SEPARATOR = token(r";(?![;&])|&")
_JOINER = token(r"&&|\|[|&]?")
_END_OF_LIST = token(rf"\Z|\)|;[;&]|(?:\}}|then|elif|else|fi|do|done|in|esac|\]\]){_WORD_END}")
# Before a plain command `time` stays a word, since it may also be the program.
_PREFIX = token(
    rf"!{_WORD_END}|(?:time(?:[ \t]+-p)?|coproc[ \t]+\w+)[ \t]+(?=!|{_COMPOUND})|coproc{_WORD_END}"
)
_OPENER = token(rf"{_COMPOUND}|function{_WORD_END}")
_THEN, _DO, _DONE, _FI, _IN, _ESAC = map(_keyword, ("then", "do", "done", "fi", "in", "esac"))
_BRANCH, _CLOSING_BRACE, _END_OF_TEST = map(_keyword, ("elif|else|fi", r"\}", r"\]\]"))
_IN_TEST = token(r"[ \t\n()|&]|[<>](?!\()|\\\n")
_OPENING, _BAR = token(r"\("), token(r"\|")
_END_OF_CASE = token(r";;&?|;&")
_FUNCTION = token(r"[ \t]*\([ \t]*\)")
_ASSIGNMENT = token(r"([A-Za-z_]\w*+)(?:\[[^]\n(`]*+\])?\+?=")
_DECLARATIONS = ("export", "declare", "typeset", "local", "readonly")


@dataclass(slots=True)
class _Subshell:
    end: int | None = None


@dataclass(slots=True)
class _Draft:
    """A command takes its place in the order before its words are read, since they may hold others."""

    subshell: _Subshell
    words: list[Word] = field(default_factory=list)
    stdin: Word | None = None


class LineReader:
    def __init__(self, source: bytes, variables: Mapping[str, str] | None) -> None:
        self._scanner, self._values = Scanner(source), Values(variables)
        self._words = WordReader(self._scanner, self._values, self._substitution)
        self._redirections = RedirectionReader(self._scanner, self._words)
        self._drafts: list[_Draft] = []
        self._subshells = [_Subshell()]

    def read(self) -> Line:
        """May raise TooComplexError or RecursionError."""
        try:
            self._list()
            has_error = self._scanner.position < self._scanner.end
        except ShellSyntaxError:
            has_error = True
        commands = [Command(tuple(d.words), d.stdin, d.subshell.end) for d in self._drafts if d.words]
        return Line(
            tuple(commands),
            is_single=bool(commands) and not has_error and self._is_whole_line(commands[0]),
            has_error=has_error,
            bare_variables=tuple(self._words.bare_variables),
            inputs=tuple(word.text for word in self._redirections.inputs),
            outputs=tuple(word.text for word in self._redirections.outputs),
        )

    def _is_whole_line(self, command: Command) -> bool:
        edges = [0, *(edge for word in command.words for edge in word.span), self._scanner.end]
        gaps = (self._scanner.source[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
        is_bare = not any(gap.replace(b"\\\n", b"").strip() for gap in gaps)
        return is_bare and all(word.known for word in command.words)

    # Lists

    def _list(self) -> None:
        scanner = self._scanner
        self._skip_lines()
        while not scanner.peek(_END_OF_LIST):
            self._command()
            while scanner.take(_JOINER):
                self._skip_lines()
                self._command()
            if not (scanner.take(_SEPARATOR) or scanner.peek(_NEWLINE)):
                return
            self._skip_lines()

    def _body(self, closer: Pattern) -> bytes:
        """At least one command, then the token that ends them."""
        self._skip_lines()
        if self._scanner.peek(_END_OF_LIST):
            raise ShellSyntaxError
        self._list()
        return self._scanner.expect(closer)[0]

    def _subshell(self, closer: Pattern | None) -> None:
        scanner = self._scanner
        self._subshells.append(_Subshell() if scanner.is_in_line else self._subshells[-1])
        self._list()
        if not (scanner.take(closer) if closer else scanner.position == scanner.end):
            raise ShellSyntaxError
        ended = self._subshells.pop()
        if scanner.is_in_line:
            ended.end = scanner.position

    def _substitution(self, closer: Pattern | None) -> None:
        """A line break in it does not start the here-documents of the line around it."""
        waiting, self._redirections.waiting = self._redirections.waiting, []
        self._subshell(closer)
        self._redirections.waiting[:0] = waiting

    def _skip_lines(self) -> None:
        self._scanner.take(BLANKS)
        while self._scanner.take(_NEWLINE):
            self._redirections.here_documents(in_subshell=len(self._subshells) > 1)
            self._scanner.take(BLANKS)

    # Commands

    def _command(self) -> None:
        scanner = self._scanner
        while scanner.take(_PREFIX):
            scanner.take(BLANKS)
        if scanner.peek(_END_OF_LIST):
            raise ShellSyntaxError
        if not self._words.arithmetic():
            if not (opener := scanner.take(_OPENER)):
                self._simple_command()
                return
            self._compound(opener[0])
        scanner.take(BLANKS)
        while self._redirections.redirection():
            scanner.take(BLANKS)

    def _compound(self, opener: bytes) -> None:
        match opener:
            case b"(":
                self._subshell(CLOSING)
            case b"{":
                self._body(_CLOSING_BRACE)
            case b"if":
                self._branches()
            case b"while" | b"until":
                self._body(_DO)
                self._body(_DONE)
            case b"for" | b"select":
                self._loop()
            case b"case":
                self._cases()
            case b"[[":
                self._test()
            case _:
                self._required_word()
                self._scanner.take(_FUNCTION)
                self._function_body()

    def _branches(self) -> None:
        branch = b"elif"
        while branch == b"elif":
            self._body(_THEN)
            branch = self._body(_BRANCH)
        if branch == b"else":
            self._body(_FI)

    def _loop(self) -> None:
        scanner = self._scanner
        scanner.take(BLANKS)
        if not self._words.arithmetic():
            self._values.assign(self._required_word().text, None)
            self._skip_lines()
            if scanner.take(_IN):
                while self._next_word():
                    pass
        scanner.take(BLANKS)
        scanner.take(_SEPARATOR)
        self._skip_lines()
        if scanner.take(_DO):
            self._body(_DONE)
        else:
            self._function_body()

    def _cases(self) -> None:
        scanner = self._scanner
        self._required_word()
        self._skip_lines()
        scanner.expect(_IN)
        self._skip_lines()
        while not scanner.take(_ESAC):
            scanner.take(_OPENING)
            self._required_word()
            while scanner.take(_BAR):
                self._required_word()
            scanner.expect(CLOSING)
            self._list()
            if not (scanner.take(_END_OF_CASE) or scanner.peek(_ESAC)):
                raise ShellSyntaxError
            self._skip_lines()

    def _test(self) -> None:
        while not self._scanner.take(_END_OF_TEST):
            if not (self._scanner.take(_IN_TEST) or self._words.word()):
                raise ShellSyntaxError

    def _function_body(self) -> None:
        self._skip_lines()
        if not self._scanner.peek(_OPENER):
            raise ShellSyntaxError
        self._command()

    def _simple_command(self) -> None:
        scanner, start = self._scanner, self._scanner.position
        draft, assigned = _Draft(self._subshells[-1]), dict[str, str | None]()
        self._drafts.append(draft)
        while self._redirection(draft) or self._assignment(draft, assigned) or self._argument(draft):
            if len(draft.words) == 1 and scanner.take(_FUNCTION):
                draft.words.clear()
                self._function_body()
                return
            scanner.take(BLANKS)
        if scanner.position == start:
            raise ShellSyntaxError
        # Those in front of a program last only while it runs.
        if not draft.words or draft.words[0].text in _DECLARATIONS:
            for name, value in assigned.items():
                self._values.assign(name, value)

    def _redirection(self, draft: _Draft) -> bool:
        if (found := self._redirections.redirection()) and found[0] == b"<":
            draft.stdin = found[1]
        return found is not None

    def _argument(self, draft: _Draft) -> bool:
        if word := self._words.word():
            draft.words.append(word)
        return word is not None

    def _assignment(self, draft: _Draft, assigned: dict[str, str | None]) -> bool:
        scanner = self._scanner
        if (draft.words and draft.words[0].text not in _DECLARATIONS) or not (
            found := scanner.take(_ASSIGNMENT)
        ):
            return False
        name, target = found[1].decode(), found[0].decode(errors="replace")
        value = self._array() if scanner.peek(_OPENING) else self._words.word() or Word("")
        assigned[name] = value.text if value.known and target == f"{name}=" else None
        if draft.words:
            span = (found.start(), scanner.position) if scanner.is_in_line else (0, 0)
            draft.words.append(Word(target + value.text, value.known, span))
        return True

    def _array(self) -> Word:
        start = self._scanner.expect(_OPENING).start()
        self._skip_lines()
        while self._words.word():
            self._skip_lines()
        self._scanner.expect(CLOSING)
        return Word(self._scanner.text_since(start), known=False)

    def _next_word(self) -> Word | None:
        self._scanner.take(BLANKS)
        word = self._words.word()
        self._scanner.take(BLANKS)
        return word

    def _required_word(self) -> Word:
        if word := self._next_word():
            return word
        raise ShellSyntaxError
