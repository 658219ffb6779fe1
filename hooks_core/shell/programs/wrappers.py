"""The programs that run another command: the one table of them, and how to find that command."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import field, replace
from itertools import takewhile
from typing import Literal, TypedDict

from hooks_core.shell import parse_commands
from hooks_core.shell.line import Word
from hooks_core.shell.programs.options import Arguments, read_arguments
from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.lazy_pattern import lazy_pattern

Words = list[str]


@lazy_dataclass(frozen=True)
class Wrapper:
    runs: Literal["command", "package", "script", "line", "actions", "git"]
    """What follows its own words. A package may also be a command; a script follows `-c`."""
    valued: str = ""
    """Its options that take a value, besides those of `line` and `folder`."""
    line: str = ""
    """Its options whose value is a shell line, or that start an action."""
    folder: str = ""
    """Its options whose value is the folder to run in."""
    verbs: str = ""
    """It runs a command only after one of these."""
    leading_operands: int = 0
    runs_nothing_with: str = ""
    joins: bool = False
    """It hands its words to a shell, so quoted operators work."""


_UV = (
    "-p -w -i -f -c --with --python --project --extra --group --only-group --no-group --env-file --package "
    "--with-requirements --with-editable --from --index --index-url --default-index --extra-index-url "
    "--config-file --cache-dir --color --spec"
)
_NPM = "-p -w -F --package --workspace --filter --registry --cache --userconfig --loglevel"
_ALL = 1000
_NPM_FOLDER = "-C --prefix --cwd --dir"
_ROWS = {
    "builtin nohup setsid cross-env busybox toybox noglob unbuffer chronic valgrind catchsegv fakeroot "
    "eatmydata torsocks dbus-run-session setpriv prlimit firejail ifne linux32 linux64 rlwrap": Wrapper(
        "command"
    ),
    "arch": Wrapper("command", "-arch"),
    "caffeinate": Wrapper("command", "-t -w"),
    "chroot": Wrapper("command", "--userspec --groups", leading_operands=1),
    "chrt": Wrapper("command", "-T -P -D", leading_operands=1, runs_nothing_with="-p --pid"),
    "command": Wrapper("command", runs_nothing_with="-v -V"),
    "cpulimit": Wrapper("command", "-l -p -e --limit"),
    "doas pkexec": Wrapper("command", "-u -C --user"),
    "dotenv": Wrapper("command", "-e -f -v --file"),
    "entr": Wrapper("command", joins=True),
    "env genv": Wrapper("command", "-u -P -a --unset --argv0", "-S --split-string", "-C --chdir"),
    "exec": Wrapper("command", "-a"),
    "faketime gosu su-exec setarch": Wrapper("command", leading_operands=1),
    "flock": Wrapper(
        "command", "-w -E --wait --timeout --conflict-exit-code", "-c --command", leading_operands=1
    ),
    "ionice": Wrapper("command", "-c -n --class --classdata", runs_nothing_with="-p -P -u"),
    "nice gnice": Wrapper("command", "-n --adjustment"),
    "nix-shell nodemon": Wrapper("command", "", "--run --command --exec -x", leading_operands=_ALL),
    "nsenter": Wrapper("command", "-t -S -G --target"),
    "numactl": Wrapper("command", "-N -m -C -i -p"),
    "parallel": Wrapper("command", "-j -n -N -a -I -S -P -L --jobs --max-args --colsep --joblog", joins=True),
    "proxychains proxychains4": Wrapper("command", "-f"),
    "runuser": Wrapper("command", "-u -g -G -s --user --group --shell", "-c --command"),
    "script": Wrapper("command", "-B -E -I -m -O -o -T", "-c --command", leading_operands=1),
    "ssh-agent sshpass": Wrapper("command", "-a -t -p -f -P"),
    "stdbuf gstdbuf": Wrapper("command", "-i -o -e --input --output --error"),
    "strace ltrace": Wrapper("command", "-a -b -e -E -I -o -O -p -P -s -S -u -U -X --output"),
    "su sg": Wrapper("command", "-g -G -s --group --shell", "-c --command", leading_operands=1),
    "sudo": Wrapper(
        "command", "-u -g -C -h -p -r -t -R -T -U --user --group --host --prompt", "", "-D --chdir"
    ),
    "systemd-run": Wrapper("command", "-p -u -E -M --property --unit --setenv", "", "--working-directory"),
    "taskset": Wrapper("command", leading_operands=1, runs_nothing_with="-p --pid"),
    "time gtime": Wrapper("command", "-f -o --format --output"),
    "timeout gtimeout": Wrapper("command", "-s -k --signal --kill-after", leading_operands=1),
    "unshare": Wrapper("command", "-S -G -R --setuid --setgid --root --propagation", "", "-w --wd"),
    "watch": Wrapper("command", "-n -q --interval", joins=True),
    "watchexec": Wrapper("command", "-e -w -i -f --exts --watch --ignore --filter", joins=True),
    "xargs gxargs": Wrapper(
        "command", "-a -d -E -I -J -L -n -P -s --arg-file --delimiter --max-args --max-procs --max-chars"
    ),
    "xvfb-run": Wrapper("command", "-e -f -n -p -s -w --server-args --server-num"),
    "direnv aws-vault": Wrapper("package", verbs="exec", leading_operands=1),
    "op doppler dotenvx infisical devbox": Wrapper(
        "package", "-f -e -p -c --env --env-file --project --config", "--command", verbs="run"
    ),
    "perf": Wrapper("package", "-e -o -r -F", verbs="stat record trace"),
    "npx bunx pnpx": Wrapper("package", _NPM, "-c --call", _NPM_FOLDER),
    "npm pnpm yarn": Wrapper("package", _NPM, "-c --call", _NPM_FOLDER, "exec x dlx"),
    "uvx": Wrapper("package", _UV, "", "--directory"),
    "uv pipx": Wrapper("package", _UV, "", "--directory", "run"),
    "poetry pipenv pdm hatch rye pixi conda mamba micromamba go": Wrapper(
        "package", "-n -p -e -P --name --project --environment --prefix", "", "-C --directory --cwd", "run"
    ),
    "bundle mise asdf pyenv rbenv": Wrapper("package", "", "-c --command", "-C --cd", "exec x"),
    "sh bash zsh dash ash ksh fish": Wrapper("script", "-o -O --rcfile --init-file"),
    "eval trap": Wrapper("line"),
    "find gfind": Wrapper("actions", line="-exec -execdir -ok -okdir"),
    "fd fdfind": Wrapper("actions", line="-x -X --exec --exec-batch"),
    "git": Wrapper("git", "-c --git-dir --work-tree --namespace", folder="-C"),
}
WRAPPERS = {name: wrapper for names, wrapper in _ROWS.items() for name in names.split()}
SHELLS = {name: wrapper for name, wrapper in WRAPPERS.items() if wrapper.runs == "script"}
MAX_DEPTH = 16
_ASSIGNMENT = lazy_pattern(r"(\w+)=(.*)", re.DOTALL)


@lazy_dataclass(frozen=True)
class Wrapped:
    """What a wrapper runs: `words`, a shell `line` with `words` as `$0`, `$1`..., or else its input."""

    words: Sequence[Word] = ()
    line: Word | None = None
    folders: Sequence[Word] = ()
    assigned: dict[str, Word] = field(default_factory=dict)


def program_name(word: Word) -> str:
    return word.text.rpartition("/")[2]


def own_arguments(wrapper: Wrapper, arguments: Sequence[Word]) -> Arguments:
    return read_arguments(arguments, f"{wrapper.valued} {wrapper.line} {wrapper.folder}")


def unwrap(name: str, arguments: Sequence[Word], table: Mapping[str, Wrapper] = WRAPPERS) -> list[Wrapped]:
    """What the program of that name runs. Nothing, if it is no wrapper."""
    if (wrapper := table.get(name)) is None:
        return []
    if wrapper.runs == "actions":
        rest = iter(arguments)
        starts = (word for word in rest if word.text in wrapper.line.split())
        actions = (list(takewhile(lambda word: word.text not in (";", "+"), rest)) for _ in starts)
        return [Wrapped(words) for words in actions if words]
    if wrapper.runs == "git":
        return _git_runs(own_arguments(wrapper, arguments))
    if wrapper.runs == "script":
        return _shell_runs(wrapper, arguments)
    if wrapper.runs == "line":
        words = read_arguments(arguments, "").operands
        return [Wrapped(line=_joined(words[:1] if name == "trap" else words))] if words else []
    return _command_runs(name, wrapper, arguments)


def _command_runs(name: str, wrapper: Wrapper, arguments: Sequence[Word]) -> list[Wrapped]:
    own, assigned = Arguments([], []), {}
    rest, operands, awaits_verb = list(reversed(arguments)), wrapper.leading_operands, bool(wrapper.verbs)
    while _past_options(wrapper, rest, own):
        text = rest[-1].text
        if awaits_verb and text != "tool":  # `uv tool run`
            if text not in wrapper.verbs.split():
                return []
            awaits_verb = False
        elif found := _ASSIGNMENT.fullmatch(text):
            assigned[found[1]] = replace(rest[-1], text=found[2])
        elif operands and text != "-":
            operands -= 1
        elif not (awaits_verb or text == "-" or _is_own_operand(name, text)):
            break
        rest.pop()
    words = rest[::-1]
    if own.has(wrapper.runs_nothing_with):
        return []
    where = Wrapped(folders=own.values(wrapper.folder), assigned=assigned)
    if lines := own.values(wrapper.line):
        return [replace(where, line=_joined([lines[-1], *(words if name.endswith("env") else ())]))]
    words = list(takewhile(lambda word: not word.text.startswith(":::"), words)) if wrapper.joins else words
    if wrapper.joins and any(re.search(r"[\s;|&<>`]|\$\(", word.text) for word in words):
        return [replace(where, line=_joined(words))]
    if not words:
        return [where] if name == "su" or (name == "sudo" and own.has("-s -i --shell --login")) else []
    return [replace(where, words=words)]


def _past_options(wrapper: Wrapper, words: list[Word], own: Arguments) -> list[Word]:
    """Moves the leading options to `own`. `words` is last first, so that taking one copies nothing."""
    while words and re.match("-.", words[-1].text) and (word := words.pop()).text != "--":
        *flags, (name, value) = own_arguments(wrapper, [word]).options
        is_due = not value and name in f"{wrapper.valued} {wrapper.line} {wrapper.folder}".split()
        own.options.extend([*flags, (name, words.pop() if is_due and words else value)])
    return words


def _is_own_operand(name: str, text: str) -> bool:
    """A number is never the command, and neither are `dotenv run` and the tools of `mise exec node@22 --`."""
    return (
        bool(re.fullmatch(r"[\d.]+", text))
        or (name, text) == ("dotenv", "run")
        or (name == "mise" and "@" in text)
    )


def _shell_runs(shell: Wrapper, arguments: Sequence[Word]) -> list[Wrapped]:
    dashed = [
        replace(word, text=f"-{word.text[1:]}") if re.fullmatch(r"\+\w+", word.text) else word
        for word in arguments
    ]
    own = own_arguments(shell, dashed)
    if own.has("-c"):
        return [Wrapped(own.operands[1:], own.operands[0])] if own.operands else []
    script = own.operands[0].text if own.operands and not own.has("-s") else "-"
    is_input = script in ("-", "/dev/stdin") or script.startswith("<(")
    return [Wrapped()] if is_input and not own.has("--version --help") else []


def _git_runs(own: Arguments) -> list[Wrapped]:
    verb, rest = own.operands[0].text if own.operands else "", own.operands[1:]
    lines = []
    if verb == "rebase":
        lines = read_arguments(rest, "-x -X -s --exec", mixed=True).values("-x --exec")
    elif verb in ("submodule", "bisect"):
        after = read_arguments(rest, "").operands
        is_run = after[1:] and after[0].text in ("foreach", "run")
        lines = [_joined(read_arguments(after[1:], "").operands)] if is_run else []
    return [Wrapped(line=line, folders=own.values("-C")) for line in lines]


def _joined(words: Sequence[Word]) -> Word:
    return Word(" ".join(word.text for word in words), all(word.known for word in words))


class CommandTree(TypedDict):
    wrappers: list[Words]
    words: Words
    runs: "list[CommandTree] | None"


def command_tree(words: Words, depth: int = 0) -> CommandTree:
    """A command without the wrappers before it, and those that it runs; None if the line hides them."""
    program, *arguments = map(Word, words)
    wrapper = WRAPPERS.get(name := program_name(program))
    wrapped = unwrap(name, arguments) if wrapper and wrapper.runs != "package" else []
    inner = [_commands_of(each) for each in wrapped]
    if None in inner or (inner and depth >= MAX_DEPTH):
        return CommandTree(wrappers=[], words=words, runs=None)
    runs = [command_tree(each, depth + 1) for commands in inner for each in commands or ()]
    if wrapper and wrapper.runs == "command" and runs and not wrapped[0].line:
        start = next(n for n, word in enumerate(arguments, 1) if word is wrapped[0].words[0])
        runs[0]["wrappers"].insert(0, words[:start])
        return runs[0]
    return CommandTree(wrappers=[], words=words, runs=runs)


def _commands_of(wrapped: Wrapped) -> list[Words] | None:
    if wrapped.line:
        return parse_commands(wrapped.line.text)
    return [[word.text for word in wrapped.words]] if wrapped.words else None
