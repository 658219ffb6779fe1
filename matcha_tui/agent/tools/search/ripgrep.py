"""Searching with the system's ripgrep."""

import os
import re
import shutil
import subprocess
import tempfile
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

from hooks_core.support.errors import HookError
from hooks_core.support.fingerprints import content
from hooks_core.support.git.ignore import IgnoreRules
from matcha_tui.agent.tools.base import ToolError
from matcha_tui.agent.tools.search.engine import Hit, Query, SearchEngine

# Only what git would ignore is left out, whatever the user has set up for their own searches.
_ALWAYS = ("--no-config", "--hidden", "--no-ignore-dot", "--no-ignore-messages", "--null", "--glob=!.git")
_FOR_LINES = (
    "--crlf --binary --with-filename --line-number --no-heading --no-context-separator "
    "--max-columns=2000 --max-columns-preview"
).split()
_FEW = 2_000
_ERROR_BYTES = 20_000
_FILES_A_RUN = 500
_OUTPUT = re.compile(r"\./([^\0]+?)(?:\0(\d+)([:-]?)(.*)|: binary file matches \(found .*)\n")
_UNREADABLE = re.compile(r"^(?:rg: )?(\./.*?): (.*?)(?: \(os error \d+\))?$", re.MULTILINE)


def find_ripgrep(projects: Sequence[Path]) -> str | None:
    """A search takes no card, so a copy that a project could have put on PATH does not count."""
    if any((content(project / ".gitignore").data or b"").startswith(BOM_UTF8) for project in projects):
        return None  # before version 15, ripgrep would lose that file's first rule
    folders = [Path(folder) for folder in os.get_exec_path() if folder.startswith("/")]
    outside = (str(folder) for folder in folders if not any(map(folder.is_relative_to, projects)))
    return shutil.which("rg", path=os.pathsep.join(outside))


class Ripgrep(SearchEngine):
    def __init__(self, program: str, folder: Path, root: Path | None) -> None:
        super().__init__(folder, root)
        self._program = program
        self._process: subprocess.Popen[bytes] | None = None

    def stop(self) -> None:
        super().stop()
        if self._process:
            self._process.kill()

    def files(self, below: str, name: str) -> Iterator[list[str]]:
        few = self._few_named(below, name)
        return self._listed(self._walk(below, name)) if few is None else iter([few])

    def _few_named(self, below: str, name: str) -> list[str] | None:
        """`--glob` is twice as quick, but overrules the ignore rules, so git checks what it finds."""
        if not (self.root and name.strip("*")):
            return None
        found = list(
            islice(chain.from_iterable(self._listed([f"--glob={name}", "--glob=!.git", f"./{below}"])), _FEW)
        )
        inner = self.folder.relative_to(self.root)
        with suppress(HookError):
            if len(found) < _FEW and not IgnoreRules(self.root).ignored(
                [f"./{inner / path}" for path in found]
            ):
                return found
        return None

    def _listed(self, places: list[str]) -> Iterator[list[str]]:
        for piece in self._run(["--files", *places], b"\0"):
            yield [path[2:] for path in piece.split("\0")[:-1]]

    def lines(self, query: Query, below: str, name: str, is_wanted: Callable[[str], bool]) -> Iterator[Hit]:
        return self._matches(query, self._walk(below, name), is_wanted)

    def lines_in(self, query: Query, paths: Iterable[str]) -> Iterator[Hit]:
        named = [f"./{path}" for path in paths]
        for start in range(0, len(named), _FILES_A_RUN):
            yield from self._matches(query, named[start : start + _FILES_A_RUN], bool)

    def _matches(self, query: Query, places: list[str], is_wanted: Callable[[str], bool]) -> Iterator[Hit]:
        options = ["--count" if query.counts else f"--context={query.context}", f"--regexp={query.pattern}"]
        options += [f"--max-count={query.most}"] if query.most else []
        options += ["--ignore-case"] if query.ignores_case else []
        for piece in self._run([*_FOR_LINES, *options, *places], b"\n"):
            for path, number, mark, text in _OUTPUT.findall(piece):
                if not is_wanted(path):
                    continue
                if not number:
                    self.skipped[path] = "a binary file that matches"
                else:
                    yield Hit(path, int(number), mark, text.removesuffix("\r"))

    def _walk(self, below: str, name: str) -> list[str]:
        outside = [] if self.root else ["--no-require-git"]
        typed = [f"--type-add=wanted:{name}", "--type=wanted"] if name.strip("*") else []
        return [*outside, *typed, f"./{below}"]

    def _run(self, arguments: Sequence[str], end: bytes) -> Iterator[str]:
        """Its output as it comes, in pieces that stop at an `end`. Raises TimeoutError once stopped."""
        with tempfile.TemporaryFile() as errors:
            self._process = process = subprocess.Popen(
                [self._program, *_ALWAYS, *arguments],
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=errors,
                start_new_session=True,
            )
            assert process.stdout
            with process:
                try:
                    rest = b""
                    while not self._stopped.is_set() and (chunk := os.read(process.stdout.fileno(), 1 << 16)):
                        whole, found, rest = (rest + chunk).rpartition(end)
                        yield os.fsdecode(whole + found)
                finally:
                    process.kill()
            self.check()
            said = os.fsdecode(os.pread(errors.fileno(), _ERROR_BYTES, 0))
        self.skipped |= {path[2:]: why.lower() for path, why in _UNREADABLE.findall(said)}
        if said and not _UNREADABLE.match(said):
            why = said.removeprefix("rg: ").partition("\n\n")[0].strip()
            raise ToolError(f"The pattern is not a valid regular expression for ripgrep: {why}")
