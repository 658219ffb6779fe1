"""The files that well-known programs and redirections read and change."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from pathlib import Path
from typing import Literal, NamedTuple

from hooks_core.shell.line import Word
from hooks_core.shell.programs.feeds import found_paths
from hooks_core.shell.programs.options import Arguments, read_arguments
from hooks_core.shell.programs.sed import sed_effects, sed_scripts
from hooks_core.shell.programs.wrappers import WRAPPERS, own_arguments
from hooks_core.shell.steps import Step
from hooks_core.support.lazy_dataclass import lazy_dataclass

Use = Literal["read", "write", "remove", "sweep"]


class FileUse(NamedTuple):
    use: Use
    """To remove a folder changes all that is in it, and to sweep one may. Only what exists is swept."""
    word: Word
    folder: Path | None
    is_redirection: bool = False


@lazy_dataclass(frozen=True)
class _Program:
    operands: Use | None
    valued: str = ""
    """Its options whose value is no file."""
    reads: str = ""
    """Its options whose value is a file that it reads."""
    writes: str = ""
    script: str | None = None
    """Its first operand is a pattern, a script or a mode, unless one of these options gave that."""
    picks: str = ""
    """Those of `valued` whose value is a glob of the files to search."""
    starts_here: bool = False
    """With no file given, it goes through the working folder."""


_GREP = "-A -B -C -m -e -d -D --regexp --max-count --context --after-context --before-context"
_EDITORS = ("ed", "ex", "vi", "vim", "nvim", "nano", "emacs")
_PACKERS = ("gzip", "gunzip", "bzip2", "bunzip2", "xz", "unxz")
_SECOND_IS_OUTPUT = ("uniq", "xxd")
_ENV_FILE = "--env-file --env-file-if-exists --from-env-file --from-file"
_CURL_DATA = "-d -F --data --data-binary --data-urlencode --form --json"
_ROWS = {
    "cat zcat bzcat xzcat wc source . file realpath readlink md5sum sha1sum sha256sum sha512sum "
    "b2sum cksum rev cmp comm pr tsort view split zstdcat 7z": _Program("read"),
    "less more zless": _Program("read", "-p -P -x --pattern"),
    "ls": _Program("read", "-I -w --ignore --hide", starts_here=True),
    "tree": _Program("read", "-I -L -P", writes="-o", starts_here=True),
    "gpg age zstd": _Program("read", "-r -u --recipient", writes="-o --output"),
    "iconv": _Program("read", "-f -t", writes="-o --output"),
    "openssl": _Program(None, reads="-in -key", writes="-out"),
    "xargs": _Program(None, reads="-a --arg-file"),
    "base64 base32 fold fmt": _Program("read", "-w --wrap --width"),
    "bat batcat": _Program("read", "-l -r -H --language --line-range --style --theme"),
    "column paste join": _Program("read", "-d -s -c -o -1 -2 -j"),
    "cut": _Program("read", "-b -c -d -f --bytes --characters --delimiter --fields"),
    "diff sdiff colordiff": _Program(
        "read", "-C -U -I -x -F -L -W --exclude --label --ignore-matching-lines"
    ),
    "head tail": _Program("read", "-n -c -s --lines --bytes --pid"),
    "hexdump od": _Program("read", "-A -j -N -t -n -s"),
    "xxd": _Program("read", "-c -g -l -n -o -s"),
    "nl": _Program("read", "-b -d -f -h -i -l -n -s -v -w"),
    "shasum": _Program("read", "-a"),
    "sort shuf": _Program("read", "-k -t -S -T --key --field-separator", writes="-o --output"),
    "stat": _Program("read", "-c --format --printf"),
    "strings tac expand": _Program("read", "-n -t -e -s"),
    "uniq": _Program("read", "-f -s -w"),
    "grep egrep fgrep zgrep": _Program(
        "read",
        f"{_GREP} --include --exclude --exclude-dir --label",
        "-f --file",
        script="-e -f --regexp --file",
        picks="--include",
        starts_here=True,
    ),
    "rg ag ack": _Program(
        "read",
        f"{_GREP} -g -t -T -r -j -M -E --glob --iglob --type --type-not --replace --max-depth --sort --color "
        "--max-columns --max-filesize --threads --encoding",
        "-f --file",
        script="-e -f --regexp --file --files",
        picks="-g --glob --iglob",
        starts_here=True,
    ),
    "sed gsed": _Program("read", "-e -l --expression", "-f --file", script="-e -f --expression --file"),
    "awk gawk mawk": _Program("read", "-F -v -i --field-separator --assign", "-f --file", script="-f --file"),
    "jq yq": _Program("read", "--indent -L -o -p", "-f --from-file", script="-f --from-file"),
    "perl": _Program("read", "-e -E -I -M"),
    "sd rename": _Program("write", script=""),
    "cp install rsync scp ln": _Program(
        "read", "-m -o -g -e -S --mode --exclude --include", writes="-t --target-directory"
    ),
    "mv": _Program("remove", "-S --suffix", writes="-t --target-directory"),
    "rm rmdir unlink shred trash": _Program("remove", "-n -s"),
    "tee sponge dos2unix unix2dos": _Program("write"),
    " ".join(_EDITORS): _Program("write"),
    "patch": _Program("write", "-p -F -z", "-i --input", "-o -d --output --directory"),
    "unzip": _Program("read", "-x -P", writes="-d"),
    "touch": _Program("write", "-d -t -r --date --reference"),
    "mkdir mkfifo": _Program("write", "-m --mode"),
    "truncate": _Program("write", "-s -r --size --reference"),
    "chmod chown chgrp": _Program("write", "--reference", script="--reference -x -w -r"),
    "curl": _Program(
        None, f"-H -X -u -A --header {_CURL_DATA}", "-T -K --upload-file --config", "-o --output --output-dir"
    ),
    "wget": _Program(
        None, reads="--post-file --body-file", writes="-O -P --output-document --directory-prefix"
    ),
    "zip": _Program("read", "-x"),
    " ".join(_PACKERS): _Program("read", "-S --suffix"),
}
_PROGRAMS = {name: program for names, program in _ROWS.items() for name in names.split()}
_COPIERS = ("cp", "install", "rsync", "scp", "ln", "mv")
_GIT_VERBS: dict[str, Use] = dict.fromkeys(("restore", "checkout", "checkout-index"), "write")
_GIT_VERBS |= dict.fromkeys(("diff", "show", "blame", "log", "cat-file", "grep", "hash-object"), "read")
_GIT_VERBS |= dict.fromkeys(("rm", "mv", "clean"), "remove")
_GIT_VALUED = {"checkout": "-b -B", "restore": "-s --source", "grep": "-e -A -B -C -m"}
_GIT_VALUED |= dict.fromkeys(("diff", "show", "blame", "log"), "-S -G -L -n --grep --author --output")
_PATCHED = re.compile(
    r"^(?:\+\+\+ (?:b/)?|--- a/|\*\*\* (?:Add|Update|Delete) File: )([^\t\n]+)", re.MULTILINE
)
_FIND_WRITES = ("-fprint", "-fprint0", "-fprintf", "-fls")
_JQ_PAIRS = ("--arg", "--argjson", "--slurpfile", "--rawfile")


def files_used(step: Step) -> Iterator[FileUse]:
    for each in step.redirections:
        if each.reads:
            yield FileUse("read", each.target, step.folder, is_redirection=True)
        if each.writes:
            yield FileUse("write", each.target, step.folder, is_redirection=True)
    for use, word in chain(_named(step.program, step.words[1:]), _named_in_text(step)):
        if word.text not in ("", "-"):
            yield FileUse(use, word, step.folder)


def _named(name: str, words: Sequence[Word]) -> Iterator[tuple[Use, Word]]:
    if name == "git":
        yield from _named_by_git(words)
    elif name == "dd":
        for word in words:
            if word.text.startswith(("if=", "of=")):
                yield "read" if word.text[0] == "i" else "write", Word(word.text[3:], word.known)
    elif name == "tar":
        yield from _named_by_tar(words)
    elif name == "find":
        yield from (("write", word) for action, word in pairwise(words) if action.text in _FIND_WRITES)
        if any(word.text == "-delete" for word in words):
            yield from (("remove", Word(path, known=False)) for path in found_paths(words))
    elif program := _PROGRAMS.get(name):
        words = _without_jq_pairs(words) if name in ("jq", "yq") else words
        words = words[1:] if name == "yq" and words and words[0].text in ("e", "eval") else words
        own = read_arguments(words, f"{program.valued} {program.reads} {program.writes}", mixed=True)
        yield from (("read", word) for word in own.values(program.reads))
        yield from (("write", word) for word in own.values(program.writes))
        yield from _operands(name, program, own)
        for word in own.values(_CURL_DATA) if name == "curl" else ():
            yield from (
                ("read", Word(file, word.known)) for file in re.findall(r"^(?:\w+=)?@(.+)", word.text)
            )
        yield from (("read", word) for word in own.values(program.picks) if not word.text.startswith("!"))
    elif name not in ("echo", "printf"):
        options = "-e -f --file" if name == "dotenv" else _ENV_FILE
        own = read_arguments(words, options, mixed=name != "dotenv")
        yield from (("read", word) for word in own.values(options))


def _named_in_text(step: Step) -> Iterator[tuple[Use, Word]]:
    """The files that a sed script or a patch on the line names."""
    for script in sed_scripts(step.words[1:]) if step.program in ("sed", "gsed") else ():
        yield from ((use, Word(file, script.known)) for use, file in sed_effects(script.text) if use != "run")
    texts = {word.text for word in step.words}
    patches = step.program in ("patch", "apply_patch") or (step.program == "git" and "apply" in texts)
    for each in step.redirections if patches and not texts & {"--check", "--dry-run", "--stat"} else ():
        yield from (("write", Word(file)) for file in _PATCHED.findall(each.text or ""))


def _operands(name: str, program: _Program, own: Arguments) -> Iterator[tuple[Use, Word]]:
    has_script = program.script is not None and not own.has(program.script)
    files = own.operands[1:] if has_script else own.operands
    if program.starts_here and not files and (not name.endswith("grep") or own.has("-r -R --recursive")):
        files = [Word(".")]
    if name in _SECOND_IS_OUTPUT and files[1:]:
        yield "write", files.pop()
    if name == "patch" and files[1:]:
        yield "read", files.pop()
    if name in _COPIERS and len(files) > (0 if own.values(program.writes) else 1):
        target = (own.values(program.writes) or [files.pop()])[-1]
        yield "write", target
        # The target may be a folder.
        names = (f"{target.text}/{Path(file.text).name}" for file in files)
        yield from (("write", Word(name, target.known)) for name in names)
    for file in files:
        if program.operands:
            yield program.operands, file
        if name == "mv" or name in _EDITORS:
            yield "read", file
        if _writes_in_place(name, own):
            yield "write", file
        if name in ("chmod", "chown", "chgrp") and own.has("-R --recursive"):
            yield "sweep", file


def _writes_in_place(name: str, own: Arguments) -> bool:
    if name in _PACKERS:
        return not own.has("-c -l -t --stdout --list --test")
    if name.endswith("awk"):
        return any(word.text.startswith("inplace") for word in own.values("-i"))
    return name.endswith(("sed", "perl", "yq")) and own.has("-i --in-place --inplace")


def _without_jq_pairs(words: Sequence[Word]) -> list[Word]:
    """`--arg NAME VALUE` takes two words. A file in second place moves to the end, among the others."""
    kept, files, remaining = list[Word](), list[Word](), iter(words)
    for word in remaining:
        if word.text in _JQ_PAIRS:
            _, value = next(remaining, None), next(remaining, None)
            files += [value] if value and word.text.endswith("file") else []
        else:
            kept.append(word)
    return kept + files


def _named_by_tar(words: Sequence[Word]) -> Iterator[tuple[Use, Word]]:
    dashed = [Word(f"-{word.text}") if word.text.isalpha() else word for word in words[:1]]
    own = read_arguments([*dashed, *words[1:]], "-C -f --file --directory --exclude", mixed=True)
    packs, folders = own.has("-c -r -u --create"), own.values("-C --directory")
    yield from (("write" if packs else "read", word) for word in own.values("-f --file"))
    if own.has("-x --extract"):
        yield from (("write", word) for word in folders or [Word(".")])
    for word in own.operands if packs else ():
        yield "read", Word(str(Path(*(folder.text for folder in folders), word.text)), word.known)


def _named_by_git(words: Sequence[Word]) -> Iterator[tuple[Use, Word]]:
    own = own_arguments(WRAPPERS["git"], words)
    folder = Path(*(each.text for each in own.values("-C")))
    yield from (("sweep", Word(str(folder / path))) for path in _swept_by_git(own.operands))
    if own.operands and (use := _GIT_VERBS.get(own.operands[0].text)):
        verb, *texts = (word.text for word in own.operands)
        rest = read_arguments(own.operands[1:], _GIT_VALUED.get(verb, "-e"), mixed=True)
        yield from (("write", word) for word in rest.values("--output"))
        is_index_only = rest.has("--staged --cached") or (verb == "restore" and rest.has("-S"))
        is_idle = use != "read" and (
            rest.has("-n --dry-run") or (is_index_only and not rest.has("-W --worktree"))
        )
        if is_idle or (verb == "log" and not rest.has("-p -u --patch")):
            return
        # The first operand is the pattern of `grep`, and without `--` most likely the branch of `checkout`.
        skips = (verb == "checkout" and "--" not in texts) or (verb == "grep" and not rest.has("-e"))
        for word in rest.operands[skips:]:
            if word.text.startswith((":!", ":^", ":(exclude")):
                continue
            yield use, Word(str(folder / re.sub(r"^:/|^[^:/]*:", "", word.text)), word.known)


def _swept_by_git(words: Sequence[Word]) -> list[str]:
    """The paths below which it discards changes."""
    verb = words[0].text if words else ""
    own = read_arguments(words[1:], "-b -B -e -m -s --source --message", mixed=True)
    paths = [re.sub(r"^:/|^\*$", "./", word.text) for word in own.operands]
    if verb == "checkout" or (verb == "restore" and (own.has("-W --worktree") or not own.has("-S --staged"))):
        return paths
    if verb == "stash":
        return paths[1:] if paths[:1] == ["push"] else []
    cleans_all = verb == "clean" and not (paths or own.has("-n --dry-run"))
    return ["."] if cleans_all or (verb == "reset" and own.has("--hard")) else []
