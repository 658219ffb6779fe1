"""Reading a shell line as the commands that it would run."""

import codecs
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

MAX_LENGTH = 1 << 20
_VARIABLES = ("simple_expansion", "expansion")
_SUBSTITUTIONS = (*_VARIABLES, "command_substitution", "arithmetic_expansion", "process_substitution")
_BUILTINS = ("declaration_command", "unset_command")
_VARIABLE = re.compile(r"\$(\w+)|\$\{(\w+)(?::?[-=?](.*))?\}", re.DOTALL)
_GIT_ROOT = re.compile(r"(\$\(|`)\s*git\s+rev-parse\s+--show-toplevel\b[^)`]*[)`]")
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


@dataclass(frozen=True, slots=True)
class Line:
    commands: tuple[Command, ...]
    """In the order written, substitutions included."""
    is_single: bool
    """One command, with no redirection, assignment, comment or unknown expansion."""
    has_error: bool
    bare_variables: tuple[tuple[str, int, int], ...]
    """Each unquoted variable that the shell would split on spaces: its name and its bytes."""


def parse_commands(line: str) -> list[list[str]] | None:
    """The words of each command in `line`, leading assignments dropped; None if it cannot be parsed."""
    if len(line) > MAX_LENGTH or (parsed := _parse_plain(line)).has_error:
        return None
    return [[word.text for word in command.words] for command in parsed.commands]


@lru_cache(maxsize=8)
def _parse_plain(line: str) -> Line:
    return parse_line(line, None)


def parse_line(line: str, variables: Mapping[str, str] | None) -> Line:
    """Parse `line`. With `variables`, those and the line's own assignments are filled in."""
    source = line.encode(errors="replace")
    root = _parser().parse(source).root_node
    reader = _Reader(source, variables)
    for node in _walk(root):
        reader.visit(node)
    commands = reader.commands()
    only = root.children[0] if root.child_count == 1 else None
    is_single = (
        only is not None
        and only.type == "command"
        and only.children[0].type == "command_name"
        and not only.children_by_field_name("redirect")
        and all(word.known for word in commands[0].words)
    )
    return Line(commands, is_single, root.has_error or reader.has_error, tuple(reader.bare_variables))


@cache
def _parser() -> "Parser":
    import tree_sitter_bash
    from tree_sitter import Language, Parser

    return Parser(Language(tree_sitter_bash.language()))


def _walk(root: "Node") -> Iterator["Node"]:
    stack = [root]
    while stack:
        node = stack.pop()
        yield node
        stack.extend(reversed(node.named_children))


class _Reader:
    def __init__(self, source: bytes, variables: Mapping[str, str] | None) -> None:
        self._source = source
        self._variables = variables
        self._assigned: dict[str, str | None] = {}
        self._words: list[list[Word]] = []
        self._stdin: dict[int, Word] = {}
        self.bare_variables: list[tuple[str, int, int]] = []
        self.has_error = False

    def commands(self) -> tuple[Command, ...]:
        return tuple(Command(tuple(words), self._stdin.get(n)) for n, words in enumerate(self._words))

    def visit(self, node: "Node") -> None:
        if node.type == "command":
            self._add(node, node.children_by_field_name("name") + node.children_by_field_name("argument"))
        elif node.type in _BUILTINS:
            self._add(node, node.children)
        elif node.type == "variable_assignment":
            self._assign(node)
        elif node.type == "heredoc_redirect":
            self._add_backticks(node)
        elif node.type in _VARIABLES and _is_split(node) and (name := _VARIABLE.fullmatch(self._text(node))):
            self.bare_variables.append((name[1] or name[2], node.start_byte, node.end_byte))

    def _add(self, command: "Node", parts: list["Node"]) -> None:
        for redirect in _redirects(command):
            targets = redirect.children_by_field_name("destination")
            # The grammar gives a redirection every word after it; only the first is its file.
            parts = parts + targets[1:] + redirect.children_by_field_name("argument")
            if targets and self._text(redirect).startswith("<"):
                self._stdin[len(self._words)] = self._word(targets[0])
        words: list[Word] = []
        for word in map(self._word, sorted(parts, key=lambda part: part.start_byte)):
            # The grammar also splits some single words, such as one continued on the next line.
            if words and not self._source[words[-1].span[1] : word.span[0]].replace(b"\\\n", b""):
                last = words.pop()
                word = Word(last.text + word.text, last.known and word.known, (last.span[0], word.span[1]))
            words.append(word)
        self._words.append(words)

    def _add_backticks(self, heredoc: "Node") -> None:
        """The grammar misses backticks in a here-document, which the shell does run."""
        texts = {child.type: self._text(child) for child in heredoc.named_children}
        if not set(texts.get("heredoc_start", "'")) & set("'\"\\"):
            for inner in re.findall(r"`([^`]*)`", re.sub(r"\\.", "", texts.get("heredoc_body", ""))):
                line = parse_line(inner, None)
                self.has_error |= line.has_error
                self._words += [[Word(w.text, known=False) for w in found.words] for found in line.commands]

    def _assign(self, node: "Node") -> None:
        name, value = node.child_by_field_name("name"), node.child_by_field_name("value")
        if self._variables is None or name is None or (node.parent and node.parent.type == "command"):
            return
        word = self._word(value) if value else Word("")
        self._assigned[self._text(name)] = word.text if word.known else None

    def _word(self, node: "Node") -> Word:
        pieces = list(self._pieces(node))
        text = "".join(text for text, _ in pieces)
        if self._variables is not None and re.match(r"~(/|$)", self._text(node)):
            text = self._variables.get("HOME", "~") + text[1:]
        return Word(text, all(known for _, known in pieces), (node.start_byte, node.end_byte))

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
            yield (
                re.sub(
                    r"\\(x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|[0-3]?[0-7]{1,2}|[abfnrtv\\'\"])",
                    _escaped,
                    text[2:-1],
                ),
                True,
            )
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
        return None if value is None else expansion.removesuffix(bare) + value

    def _text(self, node: "Node") -> str:
        return self._source[node.start_byte : node.end_byte].decode(errors="replace")


def _escaped(found: re.Match[str]) -> str:
    return codecs.decode(found[0], "unicode_escape")


def _is_split(variable: "Node") -> bool:
    parent = variable.parent
    return parent is not None and parent.type in (
        "command",
        "command_name",
        "concatenation",
        "file_redirect",
        "unary_expression",
    )


def _redirects(command: "Node") -> list["Node"]:
    """The command's redirections. The grammar hangs a trailing one on the whole list or pipeline."""
    found = command.children_by_field_name("redirect")
    node = command
    while (parent := node.parent) and parent.type in ("list", "pipeline", "negated_command"):
        if parent.end_byte != command.end_byte:
            return found
        node = parent
    if parent and parent.type == "redirected_statement":
        found = found + parent.children_by_field_name("redirect")
    return found
