"""The words that make an everyday program run another. The star of an allow rule does not stand for them."""

import re
from collections.abc import Iterator, Sequence

from hooks_core.shell.line import Word
from hooks_core.shell.programs.options import read_arguments
from hooks_core.shell.programs.sed import sed_effects, sed_scripts
from hooks_core.shell.programs.wrappers import WRAPPERS, own_arguments
from hooks_core.shell.steps import Step

# Command: (the options that name a program or a script, its other short options that take a value).
_ROWS = {
    "sed,gsed": ("-f --file", "-e -l"),
    "awk,gawk,mawk": ("-e -f -E -l --source --file --exec --load", "-F -v -i"),
    "rg": ("--pre --hostname-bin", "-e"),
    "sort": ("--compress-program", ""),
    "tar": (
        "-I -F --use-compress-program --to-command --checkpoint-action --info-script --rsh-command "
        "--new-volume-script",
        "-C -f",
    ),
    "zip": ("-TT --unzip-command", ""),
    "man": ("-P -H --pager --html", ""),
    "git": ("--config-env --exec-path", ""),
    "git grep": ("-O --open-files-in-pager", "-e"),
    "git difftool": ("-x --extcmd", "-t"),
    "git fetch,git pull,git push,git ls-remote,git archive": ("--upload-pack --receive-pack --exec", ""),
    "git clone": ("-u -c --upload-pack --config --template", "-b -o"),
}
_OPTIONS = {name: row for names, row in _ROWS.items() for name in names.split(",")}
_HARMLESS_SETTING = re.compile(
    r"(user|color|advice|init\.defaultbranch|commit\.gpgsign|core\.(quotepath|autocrlf|filemode))\b.*"
    r"|(core\.(pager|editor)|sequence\.editor)=(cat|true|:|)",
    re.IGNORECASE,
)


def escapes(step: Step) -> Iterator[str]:
    name, words = step.program, step.words[1:]
    if name == "git":
        own = own_arguments(WRAPPERS[name], words)
        yield from (word.text for word in own.values("-c") if not _HARMLESS_SETTING.fullmatch(word.text))
        yield from (option for option, _ in own.options if option in _OPTIONS[name][0].split())
        name, words = " ".join([name, *(word.text for word in own.operands[:1])]), own.operands[1:]
    if name == "git filter-branch" or (name == "git config" and _changes_a_setting(words)):
        yield name.removeprefix("git ")
    if name not in _OPTIONS:
        return
    risky, valued = _OPTIONS[name]
    own = read_arguments(words, f"{risky} {valued}", mixed=True)
    for option, _ in own.options:
        # A long option may be cut short.
        if option in risky.split() or (option.startswith("--") and option in risky):
            yield option
    if name.endswith("sed"):
        for script in sed_scripts(words):
            if not script.known or any(effect == "run" for effect, _ in sed_effects(script.text)):
                yield script.text
    elif name.endswith("awk") and not own.has(risky):
        yield from (word.text for word in own.operands[:1] if not word.known or _awk_reaches_out(word.text))


def _changes_a_setting(words: Sequence[Word]) -> bool:
    own = read_arguments(words, "-f --file --type --default", mixed=True)
    texts = [word.text for word in own.operands]
    if own.has("-e --edit") or texts[:1] == ["edit"]:
        return True
    reads = own.has("--get --get-all --get-regexp") or texts[:1] == ["get"]
    is_harmless = not own.has("--global --system -f --file") and _HARMLESS_SETTING.fullmatch("=".join(texts))
    return len(texts) > 1 and not (reads or is_harmless)


def _awk_reaches_out(program: str) -> bool:
    """Whether it may run a command or open a file. A quote in a regex or a comment would mislead."""
    code = program if re.search("[/#]", program) else re.sub(r'"(?:[^"\\]|\\.)*+"?', "", program)
    printing = code.partition("print")[2].replace("||", "")
    return bool(re.search(r"\b(system|getline|ARGV)\b|@\w", code) or re.search("[>|]", printing))
