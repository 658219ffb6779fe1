"""Keeping what Markdown would take out of talk about code: `__init__.py`, `2*3*4`, `src/*.py`, line ends."""

import re

from markdown_it.rules_core import StateCore
from markdown_it.token import Token

_REST_OF_A_GLOB = re.compile(r"/|\.\w")


def keep_literal_marks(state: StateCore) -> None:
    """A rule for markdown-it's core chain."""
    for block in state.tokens:
        tokens = block.children or []
        opened: list[int] = []
        for index, token in enumerate(tokens):
            if token.type == "softbreak":
                token.type = "hardbreak"
            elif token.type in ("em_open", "strong_open"):
                opened.append(index)
            elif token.type in ("em_close", "strong_close") and _is_code(tokens, start := opened.pop()):
                for place in (start, index):
                    tokens[place] = Token("text", "", 0, content=token.markup)


def _is_code(tokens: list[Token], opener: int) -> bool:
    before, after = _text(tokens, opener - 1)[-1:], _text(tokens, opener + 1)
    # Only ASCII: languages without spaces put emphasis in the middle of a word.
    is_inside_a_word = (before.isascii() and before.isalnum()) or (before == "/" and not after[:1].isalnum())
    match tokens[opener].markup:
        case "__":
            return after.isidentifier()
        case "*":
            return is_inside_a_word or bool(_REST_OF_A_GLOB.match(after))
        case "**":
            return is_inside_a_word or after.startswith("/*")
    return False


def _text(tokens: list[Token], index: int) -> str:
    return tokens[index].content if index >= 0 and tokens[index].type == "text" else ""
