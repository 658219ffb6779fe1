"""The lines that a command may amount to, besides what it plainly runs. Only guards look this far."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from itertools import dropwhile, groupby
from pathlib import Path
from typing import NamedTuple

from hooks_core.shell.line import Word
from hooks_core.shell.programs.options import read_arguments
from hooks_core.shell.programs.wrappers import SHELLS, WRAPPERS, Wrapper, own_arguments, program_name, unwrap

# Unlike WRAPPERS, these are no part of a payload's `command_tree`, or of Claude Code's `if`.
_ROWS = {
    "tmux": Wrapper(
        "command",
        "-L -S -f -s -t -n -e -F -x -y",
        folder="-c",
        verbs="new new-session neww new-window splitw split-window respawn-pane respawn-window run run-shell "
        "popup display-popup send send-keys",
    ),
    "screen": Wrapper("command", "-S -p -c -e -h -t -T -Logfile", runs_nothing_with="-r -x -l"),
    "run0 systemd-inhibit xcrun corepack": Wrapper("command", "-u --user --what --why --sdk -sdk"),
    "nix": Wrapper("actions", line="-c --command"),
    "guix": Wrapper("actions", line="--"),
    "gdb": Wrapper("actions", line="--args"),
    "volta fnm opam stack cabal": Wrapper("package", "--node --using --switch", verbs="run exec"),
    "rustup nvm": Wrapper("package", verbs="run exec", leading_operands=1),
    "bun": Wrapper("package", "-p --package", verbs="x exec"),
    "hyperfine concurrently": Wrapper("line"),
    "csh tcsh mksh": SHELLS["sh"],
}
LAUNCHERS = {name: wrapper for names, wrapper in _ROWS.items() for name in names.split()}
_KEYS = ("Enter", "C-m", "C-c", "Space", "stuff")
"""What tmux and screen are given besides the text to type."""
_OTHER_LANGUAGE = re.compile(r"#!(?![^\n]*sh\b)")


class Meaning(NamedTuple):
    line: str
    folders: Sequence[Word] = ()
    name: str | Path = ""
    """The alias or script that it comes from."""


def aliases_defined(words: Sequence[Word]) -> dict[str, str]:
    """By the name that calls each: `ll`, or `git co`."""
    if program_name(words[0]) == "alias":
        return {name: text for name, _, text in (word.text.partition("=") for word in words[1:]) if text}
    if program_name(words[0]) != "git":
        return {}
    own = own_arguments(WRAPPERS["git"], words[1:])
    settings = [word.text for word in own.values("-c")]
    if own.operands and own.operands[0].text == "config":
        settings.append("=".join(word.text for word in own.operands[-2:]))
    found = filter(None, (re.fullmatch(r"(?s)alias\.([\w-]+)=(!?)(.*)", text) for text in settings))
    return {f"git {each[1]}": each[3] if each[2] else f"git {each[3]}" for each in found}


def script_run(words: Sequence[Word]) -> Sequence[Word]:
    """The script and its arguments in `bash x.sh a`, `source x.sh a` or `./x.sh a`."""
    if (name := program_name(words[0])) in (*SHELLS, "source", "."):
        own = own_arguments(SHELLS["sh"], words[1:])
        return () if own.has("-c -n -s") else own.operands
    return words if name != words[0].text else ()


def file_key(word: Word, folder: Path | None) -> Path:
    return Path(os.path.normpath(Path(folder or "", word.text)))


def meanings(words: Sequence[Word], folder: Path | None, texts: dict[str | Path, str]) -> Iterator[Meaning]:
    """`texts` has the aliases that the line has defined so far, and the files that it has written."""
    name = program_name(words[0])
    if text := texts.get(words[0].text):
        yield Meaning(f"{text} {_quoted(words[1:])}", name=words[0].text)
    if texts and name == "git" and (own := own_arguments(WRAPPERS[name], words[1:])).operands:
        if text := texts.get(alias := f"git {own.operands[0].text}"):
            yield Meaning(f"{text} {_quoted(own.operands[1:])}", own.values("-C"), alias)
    elif texts and (script := script_run(words)):
        text = texts.get(path := file_key(script[0], folder))
        if text and not _OTHER_LANGUAGE.match(text):
            yield Meaning(f"set -- {_quoted(script[1:])}\n{text}", name=path)
    if re.fullmatch(r"\$\{?(SHELL|BASH)\}?", name):
        yield Meaning(f"sh {_quoted(words[1:])}")
    elif _is_unknown(words[0]):  # `$SUDO rm x`
        yield Meaning(_quoted(list(dropwhile(_is_unknown, words))))
    elif name in LAUNCHERS:
        yield from _launched(name, words[1:])


def _launched(name: str, arguments: Sequence[Word]) -> Iterator[Meaning]:
    if LAUNCHERS[name].runs == "line":
        yield from (Meaning(word.text) for word in read_arguments(arguments, "", mixed=True).operands)
        return
    for _, part in groupby(arguments, lambda word: word.text == ";"):  # tmux takes several commands
        for wrapped in unwrap(name, [word for word in part if word.text not in _KEYS], LAUNCHERS):
            if wrapped.line:
                yield Meaning(wrapped.line.text)
            elif wrapped.words and " " in wrapped.words[0].text:
                typed = " ".join(word.text for word in wrapped.words)
                yield Meaning(re.sub(r"(\\[nr]|\^M)$", "", typed), wrapped.folders)
            else:
                yield Meaning(_quoted(wrapped.words), wrapped.folders)


def _is_unknown(word: Word) -> bool:
    return not word.known and word.text.startswith(("$", "`")) and "/" not in word.text


def _quoted(words: Sequence[Word]) -> str:
    return shlex.join(word.text for word in words)
