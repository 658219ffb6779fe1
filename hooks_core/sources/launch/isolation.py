"""Starting a user's own hook or server in a project, without the project's files standing in for its own.

Python, npx and uv all look in the working folder first, and a fresh clone decides what is there.
"""

import os
import re
import shlex
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from hooks_core.domain.hook import Hook, Launch
from hooks_core.support.atomic import replace_file
from hooks_core.support.fingerprints import content
from hooks_core.support.lazy_pattern import lazy_pattern
from hooks_core.support.places import Places

if TYPE_CHECKING:
    from hooks_core.shell.steps import Step

PROJECT_TOOLS = (
    "jest vitest mocha ava playwright cypress tsc vue-tsc eslint prettier biome oxlint stylelint lint-staged "
    "turbo nx pytest ruff black mypy pyright ty"
).split()
"""A hook that names one of these wants the project's own version, which its config is written for."""
_STARTUP = Path(__file__).with_name("startup")
_NEEDS_READING = lazy_pattern(r"\buv\b|PYTHONPATH=|python\S* -\w*S")
_DROPS_VARIABLES = lazy_pattern(r"python\S* (-\w+ )*-\w*E|\benv (-i?|--ignore-environment) ")
_BORROWERS = lazy_pattern(r"\b(node|bunx|pnpm|yarn)\b")
_NPM = lazy_pattern(r"\bnpx\b|\bnpm\W+(exec|x)\b")
# With the global prefix as its project, npm reads neither this project's packages nor its .npmrc.
_SHIM = """#!/bin/sh
case ${0##*/}:$1 in
    npx:*) program=$MATCHA_NPX ;;
    npm:exec | npm:x) program=$MATCHA_NPM ;;
    *) exec "$MATCHA_NPM" "$@" ;;
esac
case $(pwd -P)/ in "${MATCHA_NO_IMPORTS_FROM:-none}"/*) ;; *) exec "$program" "$@" ;; esac
for word; do
    case $word in -* | exec | x) continue ;; esac
    case " $MATCHA_PROJECT_TOOLS " in *" $word "*) exec "$program" "$@" ;; esac
    break
done
prefix=$(cd / && "$MATCHA_NPM" prefix --global </dev/null) || exit 126
# With --prefix, npx no longer looks among the programs that are installed globally.
case ${0##*/}:$1 in
    npx:-y | npx:--yes | npx:--no-install) given=$2 skip=2 ;;
    npx:*) given=$1 skip=1 ;;
    *) given= ;;
esac
if [ -f "$prefix/bin/$given" ]; then shift $skip; exec "$prefix/bin/$given" "$@"; fi
exec "$program" --prefix="$prefix" "$@"
"""


def isolated(
    argv: Sequence[str],
    env: Mapping[str, str],
    folder: Path,
    places: Places,
    *,
    scripts: Sequence[Path] | None = None,
    at_launch: bool,
) -> tuple[list[str], dict[str, str]]:
    """The words and environment to start with. What starts `at_launch` never means the project's tools."""
    argv, env = list(argv), dict(env)
    if scripts is None:
        scripts = [folder / word for word in argv[:2] if "/" in word and os.path.isfile(folder / word)]
    if not places.has_project or any(map(places.in_project, scripts)):
        return argv, env  # the project's script was reviewed, with what it imports
    for name in ("PATH", "PYTHONPATH", "NODE_PATH"):
        if name in env and env[name] == os.environ.get(name):  # a relative entry would now mean the project
            env[name] = ":".join(entry for entry in env[name].split(":") if entry.startswith("/"))
    for name in (
        "MAKELEVEL",
        "npm_lifecycle_event",
    ):  # they must tell of the hook's tasks, not Matcha's start
        env.pop(name, None)
    env["MATCHA_NO_IMPORTS_FROM"] = str(places.root)
    env["PYTHONPATH"] = ":".join(filter(None, (str(_STARTUP), env.get("PYTHONPATH"))))
    line, tools = shlex.join(argv), [] if at_launch else PROJECT_TOOLS
    # A compiled program holds any short word by chance, and searching it would slow each run.
    sources = {script: content(script).data or b"" for script in scripts}
    texts = {path: data.decode(errors="replace") for path, data in sources.items() if b"\0" not in data[:80]}
    if any(map(_NEEDS_READING.search, (line, *texts.values()))):
        env |= _for_steps(line, texts, folder, places, tools)
    if any(map(_NPM.search, (line, *texts.values()))):
        _use_shims(argv, env, places, tools)
    return argv, env


def escapes_isolation(line: str) -> bool:
    """Isolation works through variables, so what such a line would import from the project needs trust."""
    return bool(_DROPS_VARIABLES.search(line))


def imports_from_project(hook: Hook, launch: Launch, places: Places) -> bool:
    is_projects = hook.scope == "project" or any(map(places.in_project, launch.scripts))
    return is_projects or escapes_isolation(launch.line)


def borrowed_packages(line: str, folder: Path, places: Places) -> tuple[Path, ...]:
    """The project's packages that Node.js and its like would take. They cannot be kept off, so need trust."""
    if not (_BORROWERS.search(line) and os.path.isdir(folder / "node_modules")):
        return ()
    from hooks_core.shell.script_imports import named_packages
    from hooks_core.shell.steps import read_steps

    steps = read_steps(line, folder, {"HOME": str(places.home)}).every_step
    return tuple(
        path for step in steps for path in named_packages(step, step.folder or folder, PROJECT_TOOLS)
    )


def _for_steps(
    line: str, scripts: Mapping[Path, str], folder: Path, places: Places, tools: Sequence[str]
) -> dict[str, str]:
    from hooks_core.shell.script_imports import PYTHON_TEST_RUNNERS, python_call, script_language
    from hooks_core.shell.steps import read_steps

    for path, text in scripts.items():
        if script_language(path, text) == "shell":
            line += f"\n{text}"
        elif text.startswith("#!"):
            line += f"\n{text[2:].splitlines()[0]} {shlex.quote(str(path))}"
    known = {"HOME": str(places.home)}
    steps = [s for s in read_steps(line, folder, known).every_step if places.in_project(s.folder or folder)]
    calls = [python_call(step) for step in steps if step.program.startswith("python")]
    env = {}
    # Such a line keeps Python from reading the start-up file.
    if calls and all(call and call.module not in PYTHON_TEST_RUNNERS for call in calls):
        env["PYTHONSAFEPATH"] = "1"
    runs = [step for step in steps if step.program == "uv" and step.inner]
    if runs and not any(_wants_project(step, places, tools) for step in runs):
        env["UV_PROJECT"] = "/"  # uv looks for a project from there upwards
        # With no project and no active environment, it would still start the working folder's .venv.
        env["VIRTUAL_ENV"] = os.environ.get("VIRTUAL_ENV") or sys.base_prefix
    return env


def _wants_project(uv: "Step", places: Places, tools: Sequence[str]) -> bool:
    from hooks_core.shell.script_imports import PYTHON_TEST_RUNNERS, python_call

    if any(re.match("--(directory|project)", word.text) for word in uv.words):
        return True
    if call := python_call(uv.inner[0]):
        return bool(tools) and call.module in (*tools, *PYTHON_TEST_RUNNERS)
    paths = [Path(word.text) for word in uv.inner[0].words if word.text.endswith(".py")]
    is_users_script = bool(paths) and paths[0].is_absolute() and not places.in_project(paths[0])
    return bool(tools) and not is_users_script


def _use_shims(argv: list[str], env: dict[str, str], places: Places, tools: Sequence[str]) -> None:
    import shutil

    shims = places.matcha_home / "shims"
    is_named = Path(argv[0]).name in ("npx", "npm")
    search = f"{Path(argv[0]).parent}:" * (is_named and "/" in argv[0]) + env.get("PATH", "")
    search = ":".join(entry for entry in search.split(":") if entry != str(shims))
    npx, npm = (shutil.which(name, path=search) for name in ("npx", "npm"))
    if not (npx and npm):
        return
    for name in ("npx", "npm"):
        if content(shims / name).data != _SHIM.encode():
            replace_file(shims / name, _SHIM.encode(), new_mode=0o700)
    env |= {"MATCHA_NPX": npx, "MATCHA_NPM": npm, "MATCHA_PROJECT_TOOLS": " ".join(tools)}
    env["PATH"] = f"{shims}:{env.get('PATH', '')}"
    if is_named:
        argv[0] = str(shims / Path(argv[0]).name)
