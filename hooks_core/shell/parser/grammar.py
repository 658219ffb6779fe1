"""bash's grammar, as far as it says where each command starts and ends."""

from collections.abc import Mapping

from hooks_core.shell.line import Block, Command, Line, Word, WordPiece
from hooks_core.shell.parser.redirections import RedirectionReader
from hooks_core.shell.parser.scanner import BLANKS, Pattern, Scanner, ShellSyntaxError, token
from hooks_core.shell.parser.values import Values
from hooks_core.shell.parser.words import CLOSING, WordReader
from hooks_core.support.lazy_dataclass import lazy_dataclass

_WORD_END = r"(?![^ \t\n|&;<>()])"
_COMPOUND = rf"\(|(?:\{{|if|while|until|for|select|case|\[\[){_WORD_END}"


def _keyword(choices: str) -> Pattern:
    return token(f"({choices}){_WORD_END}")


_NEWLINE = token(r"\n")
_SEPARATOR = token(r";(?![;&])|&")
_JOINER, _PIPE = token(r"&&|\|\|"), token(r"\|(?!\|)&?")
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
_PLAIN_WORD = token(r"[\w./:@%+,-]++(?![^ \t\n|&;)])")


def _amended(name: str, target: str, value: Word) -> Word:
    """The whole value after `a+=x` or `a+=(x)`. After `a[1]=x` it is not known."""
    if "[" in target:
        return Word(value.text, known=False)
    earlier = WordPiece("quoted expansion", f"${{{name}[@]}}")
    if value.elements:
        return Word(value.text, known=False, elements=(Word("", pieces=(earlier,)), *value.elements))
    added = value.pieces or ([WordPiece("quoted", value.text)] if value.known else [])
    return Word(value.text, known=False, pieces=(earlier, *added))


@lazy_dataclass()
class _Subshell:
    end: int | None = None


class LineReader:
    def __init__(self, source: bytes, variables: Mapping[str, str] | None) -> None:
        self._scanner, self._values = Scanner(source), Values(variables)
        self._words = WordReader(self._scanner, self._values, self._substitution)
        self._redirections = RedirectionReader(self._scanner, self._words)
        self._commands: list[tuple[Command, _Subshell]] = []
        """A command takes its place in the order before its words are read, since they may hold others."""
        self._subshells = [_Subshell()]

    def read(self) -> Line:
        """May raise TooComplexError or RecursionError."""
        try:
            tree = self._list()
        except ShellSyntaxError:
            tree = None
        has_error = tree is None or self._scanner.position < self._scanner.end
        for command, subshell in self._commands:
            command.subshell_end = subshell.end
        commands = [command for command, _ in self._commands if command.words]
        return Line(
            tuple(commands),
            is_single=bool(commands) and not has_error and self._is_whole_line(commands[0]),
            has_error=has_error,
            bare_variables=tuple(self._words.bare_variables),
            inputs=tuple(each.target.text for each in self._redirections.found if each.reads),
            outputs=tuple(each.target.text for each in self._redirections.found if each.writes),
            tree=None if has_error else tree,
            evaluates_text=self._words.evaluates_text,
        )

    def _is_whole_line(self, command: Command) -> bool:
        edges = [0, *(edge for word in command.words for edge in word.span), self._scanner.end]
        gaps = (self._scanner.source[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
        is_bare = not any(gap.replace(b"\\\n", b"").strip() for gap in gaps)
        return is_bare and all(word.known for word in command.words)

    # Lists

    def _list(self) -> Block:
        scanner, parts = self._scanner, list[Command | Block]()
        self._skip_lines()
        while not scanner.peek(_END_OF_LIST):
            chain = self._chain()
            separator = scanner.take(_SEPARATOR)
            parts.append(Block("subshell", [chain]) if separator and separator[0] == b"&" else chain)
            if not (separator or scanner.peek(_NEWLINE)):
                break
            self._skip_lines()
        return Block("list", parts)

    def _chain(self) -> Command | Block:
        parts, joiner = [self._pipeline()], b""
        while found := self._scanner.take(_JOINER):
            if joiner not in (b"", found[0]):
                parts = [Block("and" if joiner == b"&&" else "or", parts)]
            joiner = found[0]
            self._skip_lines()
            parts.append(self._pipeline())
        return Block("and" if joiner == b"&&" else "or", parts) if joiner else parts[0]

    def _pipeline(self) -> Command | Block:
        stages = [self._command()]
        while self._scanner.take(_PIPE):
            self._skip_lines()
            stages.append(self._command())
        return Block("pipe", stages) if stages[1:] else stages[0]

    def _body(self, closer: Pattern) -> Block:
        """At least one command, then the token that ends them, which is the block's name."""
        self._skip_lines()
        if self._scanner.peek(_END_OF_LIST):
            raise ShellSyntaxError
        return Block("list", self._list().parts, self._scanner.expect(closer)[0].decode())

    def _subshell(self, closer: Pattern | None) -> Block:
        scanner = self._scanner
        self._subshells.append(_Subshell() if scanner.is_in_line else self._subshells[-1])
        body = self._list()
        if not (scanner.take(closer) if closer else scanner.position == scanner.end):
            raise ShellSyntaxError
        ended = self._subshells.pop()
        if scanner.is_in_line:
            ended.end = scanner.position
        return Block("subshell", body.parts)

    def _substitution(self, closer: Pattern | None) -> Block:
        """A line break in it does not start the here-documents of the line around it."""
        waiting, self._redirections.waiting = self._redirections.waiting, []
        block = self._subshell(closer)
        self._redirections.waiting[:0] = waiting
        return block

    def _skip_lines(self) -> None:
        self._scanner.take(BLANKS)
        while self._scanner.take(_NEWLINE):
            self._redirections.here_documents(in_subshell=len(self._subshells) > 1)
            self._scanner.take(BLANKS)

    # Commands

    def _command(self) -> Command | Block:
        scanner, count = self._scanner, len(self._words.substitutions)
        if prefix := scanner.take(_PREFIX):
            scanner.take(BLANKS)
            kind = "not" if prefix[0] == b"!" else "subshell" if prefix[0].startswith(b"co") else "list"
            return Block(kind, [self._command()])  # type: ignore[arg-type]
        if scanner.peek(_END_OF_LIST):
            raise ShellSyntaxError
        if self._words.arithmetic():
            parts = self._redirected(Block("list", []))
        elif opener := scanner.take(_OPENER):
            parts = self._redirected(self._compound(opener[0]))
        else:
            parts = [self._simple_command()]
        parts[:0] = self._words.substitutions_since(count)
        return Block("list", parts) if parts[1:] else parts[0]

    def _redirected(self, block: Block) -> list[Command | Block]:
        """A block's redirections come before it, as a command with no words."""
        opening = Command([])
        self._scanner.take(BLANKS)
        while self._redirection(opening):
            self._scanner.take(BLANKS)
        return [opening, block] if opening.redirections else [block]

    def _compound(self, opener: bytes) -> Block:
        match opener:
            case b"(":
                return self._subshell(CLOSING)
            case b"{":
                return self._body(_CLOSING_BRACE)
            case b"if":
                return self._branches()
            case b"while" | b"until":
                return Block("loop", [self._body(_DO), self._body(_DONE)])
            case b"for" | b"select":
                return self._loop()
            case b"case":
                return self._cases()
            case b"[[":
                return self._test()
            case _:
                name = self._required_word().text
                self._scanner.take(_FUNCTION)
                return Block("function", [self._function_body()], name)

    def _branches(self) -> Block:
        test, body = self._body(_THEN), self._body(_BRANCH)
        other = [] if body.name == "fi" else [self._branches() if body.name == "elif" else self._body(_FI)]
        return Block("list", [test, Block("branches", [body, *other])])

    def _loop(self) -> Block:
        scanner, name, values = self._scanner, "", []
        scanner.take(BLANKS)
        if not self._words.arithmetic():
            self._values.assign(name := self._required_word().text, None)
            self._skip_lines()
            if scanner.take(_IN):
                values = list(iter(self._next_word, None))
        scanner.take(BLANKS)
        scanner.take(_SEPARATOR)
        self._skip_lines()
        return Block(
            "loop", [self._body(_DONE) if scanner.take(_DO) else self._function_body()], name, values
        )

    def _cases(self) -> Block:
        scanner, bodies = self._scanner, []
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
            bodies.append(Block("branches", [self._list()]))  # one may fall through to the next
            if not (scanner.take(_END_OF_CASE) or scanner.peek(_ESAC)):
                raise ShellSyntaxError
            self._skip_lines()
        return Block("list", bodies)

    def _test(self) -> Block:
        self._words.evaluates_text = True
        while not self._scanner.take(_END_OF_TEST):
            if not (self._scanner.take(_IN_TEST) or self._words.word()):
                raise ShellSyntaxError
        return Block("list", [])

    def _function_body(self) -> Command | Block:
        self._skip_lines()
        if not self._scanner.peek(_OPENER):
            raise ShellSyntaxError
        return self._command()

    def _simple_command(self) -> Command | Block:
        scanner, start, words = self._scanner, self._scanner.position, list[Word]()
        command = Command(words)
        self._commands.append((command, self._subshells[-1]))
        while (
            self._plain_argument(words)
            or self._redirection(command)
            or self._assignment(command, words)
            or self._argument(words)
        ):
            if len(words) == 1 and scanner.take(_FUNCTION):
                name = words.pop().text
                return Block("function", [self._function_body()], name)
            scanner.take(BLANKS)
        if scanner.position == start:
            raise ShellSyntaxError
        if command.keeps_assignments:
            for name, value in command.assigned.items():
                self._values.assign(name, value.text if value.known else None)
        return command

    def _redirection(self, command: Command) -> bool:
        if found := self._redirections.redirection():
            command.redirections.append(found)
        return found is not None

    def _plain_argument(self, words: list[Word]) -> bool:
        """Most words have nothing special in them, and every call of a hook waits for this reading."""
        if found := self._scanner.take(_PLAIN_WORD):
            words.append(Word(found[0].decode(), span=found.span() if self._scanner.is_in_line else (0, 0)))
        return found is not None

    def _argument(self, words: list[Word]) -> bool:
        if word := self._words.word():
            words.append(word)
        return word is not None

    def _assignment(self, command: Command, words: list[Word]) -> bool:
        scanner = self._scanner
        if not (command.keeps_assignments and (found := scanner.take(_ASSIGNMENT))):
            return False
        name, target = found[1].decode(), found[0].decode(errors="replace")
        value = self._array() if scanner.peek(_OPENING) else self._words.word() or Word("")
        command.assigned[name] = value if target == f"{name}=" else _amended(name, target, value)
        self._words.evaluates_text |= target != f"{name}="
        if words:
            span = (found.start(), scanner.position) if scanner.is_in_line else (0, 0)
            words.append(Word(target + value.text, value.known, span))
        return True

    def _array(self) -> Word:
        start, self._words.evaluates_text = self._scanner.expect(_OPENING).start(), True
        self._skip_lines()
        elements = []
        while word := self._words.word():
            elements.append(word)
            self._skip_lines()
        self._scanner.expect(CLOSING)
        return Word(self._scanner.text_since(start), known=False, elements=tuple(elements))

    def _next_word(self) -> Word | None:
        self._scanner.take(BLANKS)
        word = self._words.word()
        self._scanner.take(BLANKS)
        return word

    def _required_word(self) -> Word:
        if word := self._next_word():
            return word
        raise ShellSyntaxError
