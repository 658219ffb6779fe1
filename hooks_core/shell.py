"""Reading a shell line as the commands that it would run."""

import codecs
import re
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

MAX_LENGTH = 1 << 20
MAX_SECONDS = 0.5
_CHUNK = 4096
_LONGEST_VALUE = 1024
_SUBSHELLS = ("subshell", "command_substitution", "process_substitution")
_CHAINS = ("list", "pipeline", "negated_command")
_SPLIT_IN = ("command", "command_name", "concatenation", "file_redirect", "unary_expression")
_VARIABLES = ("simple_expansion", "expansion")
_SUBSTITUTIONS = (*_VARIABLES, "command_substitution", "arithmetic_expansion", "process_substitution")
_BUILTINS = ("declaration_command", "unset_command")
_VARIABLE = re.compile(r"\$(\w+)|\$\{(\w+)(?::?[-=?](.*))?\}", re.DOTALL)
_GIT_ROOT = re.compile(r"(\$\(|`)\s*git\s+rev-parse\s+--show-toplevel\b[^)`]*[)`]")
_ESCAPE = re.compile(r"\\(x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|[0-3]?[0-7]{1,2}|[abfnrtv\\'\"])")
GIT_ROOT = "git root"
"""The key under which `variables` may hold what `$(git rev-parse --show-toplevel)` prints."""


@dataclass(frozen=True, slots=True)
class Word:
    text: str
    """Without its quotes. An expansion whose value is not known stays as written."""
    known: bool = True
    span: tuple[int, int] = (0, 0)
    """Its bytes in the line."""


@dataclass(frozen=True, slots=True)
class Command:
    words: tuple[Word, ...]
    stdin: Word | None = None
    """The file after `<`."""
    subshell_end: int | None = None
    """The byte at which the subshell that it runs in ends, and with it the effect of a `cd`."""


@dataclass(frozen=True, slots=True)
class Line:
    commands: tuple[Command, ...]
    """In the order written, substitutions included."""
    is_single: bool
    """One command, with no redirection, assignment, comment or unknown expansion."""
    has_error: bool
    """It is not valid shell, or it is too long or too involved to read."""
    bare_variables: tuple[tuple[str, int, int], ...]
    """Each unquoted variable that the shell would split on spaces: its name and its bytes."""


class _TooComplexError(Exception):
    """Reading the line would take too much time or memory."""


def parse_commands(line: str) -> list[list[str]] | None:
    """The words of each command in `line`, leading assignments dropped; None if it cannot be parsed."""
    if (parsed := _parse_plain(line)).has_error:
        return None
    return [[word.text for word in command.words] for command in parsed.commands]


@lru_cache(maxsize=8)
def _parse_plain(line: str) -> Line:
    return parse_line(line, None)


def parse_line(line: str, variables: Mapping[str, str] | None) -> Line:
    """Parse `line`. With `variables`, those and the line's own assignments are filled in."""
    try:
        return _Reader(line.encode(errors="replace"), variables).read()
    except _TooComplexError:
        return Line((), is_single=False, has_error=True, bare_variables=())


@cache
def _parser() -> "Parser":
    import tree_sitter_bash
    from tree_sitter import Language, Parser

    return Parser(Language(tree_sitter_bash.language()))


def _walk(root: "Node") -> Iterator[tuple["Node", str, list["Node"]]]:
    """Each node, its parent's type, and the redirections that the grammar hangs on a list that it ends."""
    # Asking a node for its parent searches down from the root, so this hands down what is needed.
    stack: list[tuple[Node, str, list[Node]]] = [(root, "", [])]
    while stack:
        node, _, redirects = visit = stack.pop()
        yield visit
        for child in reversed(node.named_children):
            if node.type == "redirected_statement" and child.start_byte == node.start_byte:
                stack.append((child, node.type, node.children_by_field_name("redirect")))
            else:
                ends_chain = node.type in _CHAINS and child.end_byte == node.end_byte
                stack.append((child, node.type, redirects if ends_chain else []))


class _Reader:
    def __init__(self, source: bytes, variables: Mapping[str, str] | None) -> None:
        self._source = source
        self._variables = variables
        self._assigned: dict[str, str | None] = {}
        self._commands: list[Command] = []
        self._subshell_ends: list[int] = []
        self._bare_variables: list[tuple[str, int, int]] = []
        self._has_error = False
        self._deadline = time.thread_time() + MAX_SECONDS
        self._room = 4 * MAX_LENGTH
        """Characters left for words, which repeat the text of every substitution nested in them."""

    def read(self) -> Line:
        root = self._parse()
        for node, parent, redirects in _walk(root):
            self._visit(node, parent, redirects)
        commands = tuple(self._commands)
        only = root.children[0] if root.child_count == 1 else None
        is_single = (
            only is not None
            and only.type == "command"
            and only.children[0].type == "command_name"
            and not only.children_by_field_name("redirect")
            and all(word.known for word in commands[0].words)
        )
        return Line(commands, is_single, root.has_error or self._has_error, tuple(self._bare_variables))

    def _parse(self) -> "Node":
        if len(self._source) <= _CHUNK:
            return _parser().parse(self._source).root_node
        if len(self._source) > MAX_LENGTH:
            raise _TooComplexError
        # The grammar is quadratic on some text. To stop it, its input ends when the time is up.
        tree = _parser().parse(lambda at, _: b"" if self._is_late() else self._source[at : at + _CHUNK])
        if self._is_late():
            raise _TooComplexError
        return tree.root_node

    def _is_late(self) -> bool:
        return len(self._source) > _CHUNK and time.thread_time() > self._deadline

    def _visit(self, node: "Node", parent: str, redirects: list["Node"]) -> None:
        while self._subshell_ends and self._subshell_ends[-1] <= node.start_byte:
            self._subshell_ends.pop()
        if node.type in _SUBSHELLS:
            self._subshell_ends.append(node.end_byte)
        elif node.type == "command":
            parts = node.children_by_field_name("name") + node.children_by_field_name("argument")
            self._add(parts, node.children_by_field_name("redirect") + redirects)
        elif node.type in _BUILTINS:
            self._add(node.children, redirects)
        elif node.type == "variable_assignment" and parent != "command":
            self._assign(node)
        elif node.type == "heredoc_redirect":
            self._add_backticks(node)
        elif (
            node.type in _VARIABLES
            and parent in _SPLIT_IN
            and (name := _VARIABLE.fullmatch(self._text(node)))
        ):
            self._bare_variables.append((name[1] or name[2], node.start_byte, node.end_byte))

    def _add(self, parts: list["Node"], redirects: list["Node"]) -> None:
        stdin = None
        for redirect in redirects:
            targets = redirect.children_by_field_name("destination")
            # The grammar gives a redirection every word after it; only the first is its file.
            parts = parts + targets[1:] + redirect.children_by_field_name("argument")
            if targets and self._text(redirect).startswith("<"):
                stdin = self._word(targets[0])
        words: list[Word] = []
        for word in map(self._word, sorted(parts, key=lambda part: part.start_byte)):
            # The grammar also splits some single words, such as one continued on the next line.
            if words and not self._source[words[-1].span[1] : word.span[0]].replace(b"\\\n", b""):
                last = words.pop()
                word = Word(last.text + word.text, last.known and word.known, (last.span[0], word.span[1]))
            words.append(word)
        self._commands.append(Command(tuple(words), stdin, next(reversed(self._subshell_ends), None)))

    def _add_backticks(self, heredoc: "Node") -> None:
        """The grammar misses backticks in a here-document, which the shell does run."""
        texts = {child.type: self._text(child) for child in heredoc.named_children}
        if not set(texts.get("heredoc_start", "'")) & set("'\"\\"):
            for inner in re.findall(r"`([^`]*)`", re.sub(r"\\.", "", texts.get("heredoc_body", ""))):
                line = parse_line(inner, None)
                self._spend(len(inner))
                self._has_error |= line.has_error
                for found in line.commands:
                    self._commands.append(
                        Command(tuple(Word(word.text, known=False) for word in found.words))
                    )

    def _assign(self, node: "Node") -> None:
        name, value = node.child_by_field_name("name"), node.child_by_field_name("value")
        if self._variables is None or name is None:
            return
        word = self._word(value) if value else Word("")
        self._assigned[self._text(name)] = word.text if word.known else None

    def _word(self, node: "Node") -> Word:
        pieces = list(self._pieces(node))
        text = "".join(text for text, _ in pieces)
        self._spend(len(text))
        if self._variables is not None and re.match(r"~(/|$)", self._text(node)):
            text = self._variables.get("HOME", "~") + text[1:]
        return Word(text, all(known for _, known in pieces), (node.start_byte, node.end_byte))

    def _spend(self, characters: int) -> None:
        self._room -= characters
        if self._room < 0 or self._is_late():
            raise _TooComplexError

    def _pieces(self, node: "Node") -> Iterator[tuple[str, bool]]:
        text = self._text(node)
        if node.type in ("command_name", "concatenation", "variable_assignment", "translated_string"):
            for child in node.named_children if node.type == "translated_string" else node.children:
                yield from self._pieces(child)
        elif node.type == "string":
            yield from self._quoted_pieces(node)
        elif node.type == "raw_string":
            yield text[1:-1], True
        elif node.type == "ansi_c_string":
            yield _ESCAPE.sub(lambda found: codecs.decode(found[0], "unicode_escape"), text[2:-1]), True
        elif node.type in _SUBSTITUTIONS:
            value = self._value_of(text)
            yield text if value is None else value, value is not None
        else:
            yield re.sub(r"\\\n|\\(.)", r"\1", text), True

    def _quoted_pieces(self, node: "Node") -> Iterator[tuple[str, bool]]:
        position = node.start_byte + 1
        for child in node.named_children:
            if child.type in _SUBSTITUTIONS:
                yield self._quoted_text(position, child.start_byte), True
                yield from self._pieces(child)
                position = child.end_byte
        yield self._quoted_text(position, node.end_byte - 1), True

    def _quoted_text(self, start: int, end: int) -> str:
        return re.sub(r"\\\n|\\([$`\"\\])", r"\1", self._source[start:end].decode(errors="replace"))

    def _value_of(self, expansion: str) -> str | None:
        if self._variables is None:
            return None
        # Inside quotes, the grammar counts the space before an expansion as part of it.
        bare = expansion.lstrip()
        value = None
        if found := _VARIABLE.fullmatch(bare):
            name = found[1] or found[2]
            value = self._assigned.get(name, self._variables.get(name))
            if value is None and found[3] is not None and not set(found[3]) & set("$`'\"\\"):
                value = found[3]
        elif _GIT_ROOT.fullmatch(bare):
            value = self._variables.get(GIT_ROOT)
        elif bare in ("$(pwd)", "`pwd`"):
            value = self._variables.get("PWD")
        # Without a bound, `a=$a$a; a=$a$a; ...` would fill the memory.
        return None if value is None or len(value) > _LONGEST_VALUE else expansion.removesuffix(bare) + value

    def _text(self, node: "Node") -> str:
        return self._source[node.start_byte : node.end_byte].decode(errors="replace")
