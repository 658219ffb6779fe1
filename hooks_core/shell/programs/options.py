"""Telling a program's options, and their values, from its operands."""

from collections.abc import Sequence
from dataclasses import replace

from hooks_core.shell.line import Word
from hooks_core.support.lazy_dataclass import lazy_dataclass


@lazy_dataclass(frozen=True)
class Arguments:
    options: list[tuple[str, Word | None]]
    """Each option by its full name, with its value if it takes one."""
    operands: list[Word]

    def has(self, names: str) -> bool:
        return any(name in names.split() for name, _ in self.options)

    def values(self, names: str) -> list[Word]:
        return [value for name, value in self.options if value and name in names.split()]


def read_arguments(words: Sequence[Word], valued: str, *, mixed: bool = False) -> Arguments:
    """As getopt reads them. Options end at the first operand, unless they may be `mixed` with operands."""
    names, found, remaining = valued.split(), Arguments([], []), iter(words)
    for word in remaining:
        text = word.text
        if text == "--":
            found.operands.extend(remaining)
        elif text.startswith("--") or text in names:
            name, equals, value = text.partition("=")
            if equals and name not in names:  # `--out=x` is `--output=x`
                name = next((full for full in names if full.startswith(name)), name)
            given = replace(word, text=value) if equals else next(remaining, None) if name in names else None
            found.options.append((name, given))
        elif text.startswith("-") and text != "-":
            # Short options cluster, and the rest of the word may be a value: `-Eu root`, `-n3`.
            for end, letter in enumerate(text[1:], 2):
                if f"-{letter}" in names:
                    given = replace(word, text=text[end:]) if text[end:] else next(remaining, None)
                    found.options.append((f"-{letter}", given))
                    break
                found.options.append((f"-{letter}", None))
        else:
            found.operands.extend([word] if mixed else [word, *remaining])
    return found
