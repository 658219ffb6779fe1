"""What the text of a script says that it loads. Text is searched, not parsed: it may be for any version."""

import os
import re
from collections.abc import Container, Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from hooks_core.shell.programs.options import read_arguments
from hooks_core.shell.scripts import plain_name
from hooks_core.shell.steps import Step

PYTHON_TEST_RUNNERS = ("pytest", "unittest", "doctest", "nose2", "coverage", "tox", "nox", "behave", "django")
_LANGUAGES = {
    "python": r"\.pyw?$|^#!.*\b(python|pypy|uv run)",
    "javascript": r"\.[cm]?[jt]s$|^#!.*\b(node|bun|deno|tsx)\b",
    "ruby": r"\.rb$|^#!.*\bruby\b",
    "shell": r"\.(ba|z)?sh$|^#!.*\b(ba|z|da|k)?sh\b",
}
_IMPORT = re.compile(
    r"(?:^|[;:])[ \t]*(?:from[ \t]+(\.*)([\w.]*)[ \t]+)?import[ \t]*(\([^)]{0,4000}|[\w., \t*]+)",
    re.MULTILINE,
)
_BY_NAME = re.compile(r"""(?:import_module|__import__)\(\s*["']([\w.]+)["']""")
_RELATIVE = {
    "javascript": re.compile(r"""(?:\brequire\s*\(|\bimport\s*\(?|\bfrom)\s*["'`]([^"'`\n]+)["'`]"""),
    "ruby": re.compile(r"""\b(?:require_relative|(?:require|load)(?=[ (]+["']\.))[ (]+["']([^"'\n]+)["']"""),
}
_JOINED = re.compile(r"[\w.]*(?:join|resolve)\(\s*__dirname\s*,([^()]{1,200})\)")
_ENDINGS = ("", ".js", ".ts", ".mjs", ".cjs", ".json", ".rb", "/index.js", "/index.ts", "/package.json")
_OWN_NAME = r"""\$\{?(?:0|BASH_SOURCE(?:\[0\])?)(?::-\$0)?\}?"""
_OWN_FOLDER = re.compile(
    rf"""\$\(\s*dirname (?:-- )?"?(?:{_OWN_NAME}|\$\((?:realpath|readlink -f) "?{_OWN_NAME}"?\))"?\s*\)"""
    r"|\$\{(?:0|BASH_SOURCE(?:\[0\])?)%/\*\}"
)
_ENTERED = re.compile(
    r"""\$\(\s*(?:CDPATH=\S* )?cd (?:-- |-P )*"?(\$\{__here\}[\w./-]*)"?[^)\n]*pwd[^)\n]*\)"""
)


class PythonCall(NamedTuple):
    """A start of Python that puts the working folder first among the places to import from."""

    code: str
    module: str = ""


def script_language(path: Path, text: str) -> str:
    for subject in (text[:200].partition("\n")[0] if text.startswith("#!") else "", path.name):
        for language, pattern in _LANGUAGES.items():
            if re.search(pattern, subject):
                return language
    return "" if path.suffix or "\0" in text[:200] else "python" if _IMPORT.match(text) else "shell"


def beside_itself(text: str) -> str:
    """A shell script with its usual ways to name its own folder replaced by `${__here}`."""
    text = re.sub(r"`(dirname [^`\n]*)`", r"$(\1)", text)
    return _ENTERED.sub(r"\1", _OWN_FOLDER.sub("${__here}", text))


def python_call(step: Step) -> PythonCall | None:
    if not step.words or plain_name(step.words[0]) not in ("python", "pypy"):
        return None
    own = read_arguments(step.words[1:], "-c -m -W -X")
    for option, value in own.options:
        if option in ("-I", "-P", "-V", "--version"):
            return None
        if value and option in ("-c", "-m"):
            return (
                PythonCall(value.text)
                if option == "-c"
                else PythonCall(f"import {value.text}.__main__", value.text)
            )
    if own.operands and own.operands[0].text != "-":
        return None
    return PythonCall("\n".join(each.text or "" for each in step.redirections))


@lru_cache(maxsize=256)
def python_imports(text: str) -> list[tuple[int, list[str]]]:
    """Each import's number of leading dots, and its dotted name. The last part may be no module."""
    found = [(0, name.split(".")) for name in _BY_NAME.findall(text)]
    for dots, package, names in _IMPORT.findall(text):
        for name in re.findall(r"(?:^|[,(])\s*([\w.*]+)", re.sub("#.*", "", names)):
            found.append((len(dots), [part for part in f"{package}.{name}".split(".") if part]))
    return [(level, parts) for level, parts in found if parts]


def import_folders(text: str, beside: Path, working: Path) -> Iterator[Path]:
    """The folders that a Python script seems to add to `sys.path`."""
    for line in re.findall(r"sys\.path\.(?:insert|append)\(.*", text):
        ups = len(re.findall(r"\.parent\b|dirname\(", line)) + sum(
            int(number) + 1 for number in re.findall(r"\.parents\[(\d)\]", line)
        )
        start = beside.joinpath(*[".."] * (ups - 1)) if "__file__" in line else working
        names = re.findall(r"""["']([\w./-]+)["']""", line)
        if names or "__file__" in line or "cwd" in line:
            yield Path(os.path.normpath(start.joinpath(*names)))


def relative_imports(text: str, beside: Path, language: str) -> Iterator[Path]:
    """The files that a JavaScript or Ruby script names from its own folder."""
    text = _JOINED.sub(lambda found: repr("/".join([".", *re.findall(r"[\w./-]+", found[1])])), text)
    for name in _RELATIVE[language].findall(text) if language in _RELATIVE else ():
        start = (
            beside / name if name.startswith(".") or language == "ruby" else beside / "node_modules" / name
        )
        paths = (Path(os.path.normpath(f"{start}{ending}")) for ending in _ENDINGS)
        # TypeScript names a module by what it compiles to.
        yield from filter(os.path.isfile, [*paths, Path(os.path.normpath(re.sub(r"js$", "ts", str(start))))])


def named_packages(step: Step, folder: Path, spared: Container[str]) -> Iterator[Path]:
    """The files in `folder` that `node -e`, `node -r`, `bunx` and `pnpm exec` take for what they name."""
    if step.program == "node":
        own = read_arguments(step.words[1:], "-e -p -r --eval --print --require --import --loader")
        preloads = [f"require('{word.text}')" for word in own.values("-r --require --import --loader")]
        code = [word.text for word in own.values("-e -p --eval --print")]
        yield from relative_imports("\n".join(preloads + code), folder, "javascript")
    elif step.program in ("bunx", "pnpm", "yarn") and step.inner and step.inner[0].program not in spared:
        yield from filter(os.path.isfile, [folder / "node_modules" / ".bin" / step.inner[0].program])
