"""Working out, at load, how a command hook will start and which files it will run."""

import os
import re
import shlex
from collections import ChainMap
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from hooks_core.dialects import dialect_named
from hooks_core.domain.hook import Hook, Launch
from hooks_core.shell import GIT_ROOT, Command, Word, parse_line
from hooks_core.shell.scripts import Script, scripts_of
from hooks_core.support.lazy_pattern import lazy_pattern
from hooks_core.support.places import Places, bash_path

PROJECT_VARIABLES = ("MATCHA_PROJECT_DIR", "HUM_PROJECT_DIR", "CLAUDE_PROJECT_DIR")
_VARIABLE = r"\$\{?(\w+)\}?"
_LITERAL = lazy_pattern(r"(~/)?[\w \"'./=:,@+-]*")


def plan_launch(hook: Hook, places: Places) -> Launch:
    planner = _Planner(hook, places)
    if hook.function:
        # A Python hook's script is found, trusted and protected as a program that is named by its path.
        script, _, name = hook.function.rpartition(":")
        path = script if "/" in script else f"./{script}"
        return _Planner(replace(hook, command=path), places).without_shell([name])
    return planner.with_shell() if hook.args is None else planner.without_shell(hook.args)


class _Planner:
    def __init__(self, hook: Hook, places: Places) -> None:
        dialect = dialect_named(hook.dialect)
        self._hook = hook
        self._folder = dialect.working_folder(hook, places)
        self._provided = dict.fromkeys(PROJECT_VARIABLES, str(hook.origin.folder))
        self._provided |= dialect.variables(hook, places) | dict(hook.origin.variables)
        here = {"PWD": str(self._folder), GIT_ROOT: str(places.root)}
        # Copying the environment for each hook is slow, and most commands name nothing in it.
        text = f"{hook.command} {hook.args}"
        is_closed = "~" not in text and not re.search("[$`]", re.sub(_VARIABLE, self._hide_provided, text))
        inherited = {} if is_closed else dialect.inherited_variables(places)
        self._known = ChainMap(here, self._provided, hook.env, inherited)  # type: ignore[arg-type]
        self._found: list[tuple[Script, Path]] = []
        self._moved: dict[tuple[int, int], str] = {}
        """The words that must be replaced, because the shell would look elsewhere for their files."""
        self._modules: list[Path] = []
        self._lookups: dict[Path, bool] = {}

    def with_shell(self) -> Launch:
        line = parse_line(self._hook.command, self._known)
        self._resolve(line.commands)
        source = self._hook.command.encode()
        # Quoting Matcha's variables lets `$CLAUDE_PROJECT_DIR/guard.sh` work in a folder with spaces.
        spans = [(start, end) for name, start, end in line.bare_variables if name in self._provided]
        edits = {(start, end): b'"' + source[start:end] + b'"' for start, end in spans}
        for (start, end), path in self._moved.items():
            edits = {span: text for span, text in edits.items() if not start <= span[0] < end}
            edits[start, end] = os.fsencode(shlex.quote(path))
        for (start, end), text in sorted(edits.items(), reverse=True):
            source = source[:start] + text + source[end:]
        command = os.fsdecode(source)
        argv = (bash_path(), "--norc", "-c", command)
        if not line.is_single:
            whole = Word(self._filled_in(command.strip(), _VARIABLE), span=(-1, -1))
            return self._launch(argv, [whole], is_single=len(line.commands) == 1 and not line.has_error)
        launch = self._launch(argv, line.commands[0].words, is_single=True)
        # Starting bash only for it to start the script would cost a third of the run.
        is_literal = _LITERAL.fullmatch(re.sub(_VARIABLE, self._hide_provided, self._hook.command))
        direct = self._with_moves(line.commands[0].words)
        return replace(launch, direct=direct) if is_literal and "/" in direct[0] else launch

    def without_shell(self, args: list[str]) -> Launch:
        texts = [self._filled_in(text, r"\$\{(\w+)\}") for text in (self._hook.command, *args)]
        texts[0] = os.path.expanduser(self._filled_in(texts[0], r"^\$(\w+)"))
        words = tuple(Word(text, span=(n, n + 1)) for n, text in enumerate(texts))
        self._resolve([Command(words)])
        return self._launch(self._with_moves(words), words, is_single=True)

    def _with_moves(self, words: Sequence[Word]) -> tuple[str, ...]:
        return tuple(self._moved.get(word.span, word.text) for word in words)

    def _hide_provided(self, variable: re.Match[str]) -> str:
        return "" if variable[1] in self._provided else variable[0]

    def _launch(self, argv: tuple[str, ...], words: Sequence[Word], is_single: bool) -> Launch:
        paths = {script.word.span: os.path.normpath(path) for script, path in self._found}
        return Launch(
            argv=argv,
            folder=self._folder,
            variables=self._hook.env | self._provided,
            scripts=tuple(dict.fromkeys(path for _, path in self._found)),
            words=tuple(paths.get(word.span, word.text) for word in words),
            is_single=is_single,
            namesakes=tuple(self._modules),
            lookups=tuple(self._lookups.items()),
        )

    def _resolve(self, commands: Sequence[Command]) -> None:
        for script in scripts_of(commands, self._folder, self._known):
            if script.is_module and self._hook.scope == "user":
                self._modules.append(script.path)
            elif beside := self._beside_hook_file(script):
                self._found.append((script, beside))
                if beside != script.path or script.is_on_path:
                    self._moved[script.word.span] = str(beside)
            elif not script.is_on_path:
                self._found.append((script, script.path))

    def _beside_hook_file(self, script: Script) -> Path | None:
        """In own files a relative path means the hook file's folder first."""
        hook, (start, end) = self._hook, script.word.span
        if (
            not hook.is_own
            or start == end
            or script.folder != self._folder
            or script.word.text.startswith("/")
        ):
            return None
        candidates = [hook.source.parent / script.word.text]
        if os.path.islink(hook.source):
            candidates.append(Path(os.path.realpath(hook.source)).parent / script.word.text)
        self._lookups |= {path: os.path.isfile(path) for path in candidates}
        if beside := next((path for path in candidates if self._lookups[path]), None):
            return beside
        # A user's hook must not pick up whatever program of that name a cloned project has.
        return candidates[0] if hook.scope == "user" and script.is_program and not script.is_on_path else None

    def _filled_in(self, text: str, pattern: str) -> str:
        return re.sub(pattern, lambda found: self._provided.get(found[1], found[0]), text)
