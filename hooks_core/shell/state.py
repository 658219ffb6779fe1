"""What a shell carries from one command to the next: its folder and its variables."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from hooks_core.shell.expansion import SEPARATOR
from hooks_core.shell.line import Word
from hooks_core.shell.parser.values import LONGEST_VALUE
from hooks_core.shell.programs.options import read_arguments
from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.text import is_path


@lazy_dataclass(frozen=True)
class ShellState:
    folder: Path | None
    """None after a `cd` to a place that the line does not tell."""
    values: frozenset[tuple[str, str]] = frozenset()
    previous: Path | None = None
    pushed: tuple[Path | None, ...] = ()

    @property
    def variables(self) -> dict[str, str]:
        folders = {"PWD": self.folder, "OLDPWD": self.previous}
        return dict(self.values) | {name: str(folder) for name, folder in folders.items() if folder}

    def assigning(self, values: Mapping[str, str | None]) -> "ShellState":
        """None forgets a value."""
        merged = dict(self.values) | dict(values)
        return replace(self, values=frozenset((k, v) for k, v in merged.items() if v is not None))

    def with_arguments(self, words: Sequence[Word]) -> "ShellState":
        """`words` as `$0`, `$1` and so on."""
        texts = [word.text if word.known else None for word in words]
        numbered = dict.fromkeys("0123456789") | {str(n): text for n, text in enumerate(texts[:10])}
        whole = None if not words or None in texts[1:] else SEPARATOR.join(map(str, texts[1:]))
        return self.assigning(numbered | {"@": whole})

    def after_set(self, program: str, arguments: Sequence[Word]) -> "ShellState":
        """After a `set` or `shift`."""
        texts, held = [word.text for word in arguments], self.variables.get("@")
        # Without a bound, `set -- "$@$@"` again and again would fill the memory.
        if program == "set" and texts[:1] == ["--"] and sum(map(len, texts)) <= LONGEST_VALUE:
            return self.with_arguments([Word("", known=False), *arguments[1:]])
        if program == "shift" and held and not texts:
            return self.with_arguments([Word("", known=False), *map(Word, held.split(SEPARATOR)[1:])])
        return self.with_arguments([])

    def entering(self, target: Word, *, physical: bool = True) -> "ShellState":
        start = Path("/") if target.text.startswith("/") else self.folder
        if not (start and target.known and (not target.text or is_path(target.text))):
            return replace(self, folder=None, previous=self.folder)
        folder = (os.path.realpath if physical else os.path.normpath)(start / target.text)
        return replace(self, folder=Path(folder), previous=self.folder)

    def after_move(self, program: str, arguments: Sequence[Word]) -> "ShellState":
        """After a `cd`, `pushd` or `popd` that works."""
        own = read_arguments(arguments, "")
        if program == "popd":
            *below, top = self.pushed or (self.folder,)
            return replace(self, folder=None if arguments else top, previous=self.folder, pushed=tuple(below))
        home = self.variables.get("HOME") if program == "cd" else None
        target = own.operands[0] if own.operands else Word(home or "", known=bool(home))
        if target.text == "-":
            target = Word(str(self.previous), known=bool(self.previous))
        moved = self.entering(target, physical=own.has("-P"))
        return replace(moved, pushed=(*self.pushed, self.folder)) if program == "pushd" else moved
