"""The fences: what commands may not read or change, by path, whether or not it exists yet."""

import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from hooks_core.domain.hook import Hook
from hooks_core.rules.files import FileRule
from hooks_core.rules.paths import PathPattern
from hooks_core.sources.trust.imports import LoadedCode
from hooks_core.support.fingerprints import content
from hooks_core.support.git.folders import git_folders
from matcha_tui.agent.sandbox.inside.fences import BY_HOOK, CREDENTIALS, LINK, READ, WRITE, Fence
from matcha_tui.agent.sandbox.layout import Layout
from matcha_tui.agent.sandbox.patterns import (
    ANY_DEPTH,
    INSIDE,
    LinkFollower,
    any_of,
    any_path,
    literal,
    split_glob,
)

RUNS_OUTSIDE = "It decides what runs outside the sandbox: hooks, guards, settings or Git's config."
_TOOL_FILES = (
    ".matcha .hum .claude .codex .cursor .gemini .grok .agents .mcp.json .vscode/settings.json "
    ".vscode/tasks.json .vscode/mcp.json .envrc .pre-commit-config.yaml lefthook.yml .lefthook.yml "
    "lefthook-local.yml .husky .github/hooks .opencode .windsurf/hooks.json .kiro/hooks .factory .qwen"
)
"""In any folder, since a later launch may start there."""
_PACKAGES = ".*/(node_modules|site-packages)/.*"
"""Some ship their authors' settings, and nobody starts an agent in one."""
_GIT_CONTROLS = rf"(/modules/.+|/worktrees/[^/]+)?/(config|config\.worktree|commondir|gitdir|hooks){INSIDE}"
_MODULE_FILE = r"(/__init__)?(\.pyc?|(\.[^/.]+)?\.so)"
_BRANCHES = ".*/refs/(heads|remotes|tags)/.*"
_RUN_BY_MATCHA = ("bash", "sh", "env", "git", "rg", "bwrap")


def build_fences(
    rules: list[FileRule], protected: list[Path], credentials: list[Path], layout: Layout
) -> list[Fence]:
    """Rules come first, so that a refusal names the user's hook where there is one."""
    links = LinkFollower()
    fences: list[Fence] = []
    for rule in rules:
        fences += _rule_fences(rule, links)
    hidden = [spelled for path in credentials for spelled in links.spellings(str(path))]
    fences += _path_fences(hidden, READ, CREDENTIALS, layout)
    if layout.is_writable:
        protected = [*protected, *_pointers(layout)]
        spellings = [spelled for path in protected for spelled in links.spellings(str(path))]
        fences += _path_fences(_within(spellings, layout), WRITE, RUNS_OUTSIDE, layout)
        fences += _bytecode_fences(_within(spellings, layout))
        fences += _name_fences(layout)
    return fences


def _rule_fences(rule: FileRule, links: LinkFollower) -> Iterator[Fence]:
    hook, forbids = rule.hook, READ if rule.hides else WRITE
    verb = "blocks" if hook.type == "block" else "asks first about"
    name = "" if hook.label == hook.reason else f' "{hook.label}"'
    why = f"{BY_HOOK}{name} {verb} {hook.condition}.\n{hook.reason}".strip()
    starts, named = _expression(rule.pattern, links)
    spared = [_expression(exception, links)[1] + INSIDE for exception in rule.pattern.exceptions]
    if spared:  # as in git: a file that the rule names, but none in a folder that it names
        yield from (Fence(forbids, named, why, any_of(spared)), Fence(forbids, f"{named}/.*", why))
    else:
        yield Fence(forbids, named + INSIDE, why)
    yield pinned(starts, why)


def _expression(pattern: PathPattern, links: LinkFollower) -> tuple[list[str], str]:
    plain, rest = split_glob(pattern.glob)
    starts = [start for base in sorted(pattern.bases) for start in links.spellings(base.rstrip("/") + plain)]
    return starts, any_of(map(literal, dict.fromkeys(starts))) + rest


def _path_fences(paths: list[str], forbids: int, why: str, layout: Layout) -> Iterator[Fence]:
    # One that holds the project would close the project.
    paths = [path for path in paths if not f"{layout.root}/".startswith(f"{path}/")]
    if paths:
        yield Fence(forbids, any_path(paths) + INSIDE, why)
        yield pinned(_within(paths, layout), why)


def pinned(paths: Iterable[str], why: str) -> Fence:
    """A link in place of a folder on the way would make the fenced path mean another file."""
    above: dict[str, None] = {}
    for path in paths:
        while path and path not in above:
            above[path] = None
            path = path.rpartition("/")[0]
    return Fence(LINK, any_path(above), why)


def _within(paths: Iterable[str], layout: Layout) -> list[str]:
    folders = tuple(f"{str(folder).rstrip('/')}/" for folder in layout.folders)
    return [path for path in paths if f"{path}/".startswith(folders)]


def module_fences(code: Iterable[LoadedCode], layout: Layout) -> Iterator[Fence]:
    """The files, existing or not, that Python would take for a module that a hook imports."""
    links = LinkFollower()
    stems = [
        f"{spelled}/{name}"
        for each in code
        for folder, names in each.modules.items()
        for spelled in _within(links.spellings(str(folder)), layout)
        for name in sorted(names)
    ]
    if stems and layout.is_writable:
        yield Fence(WRITE, any_path(stems) + _MODULE_FILE, RUNS_OUTSIDE, ignores_case=False)
        yield pinned(stems, RUNS_OUTSIDE)


def _bytecode_fences(protected: list[str]) -> Iterator[Fence]:
    """Python trusts a helper's cached bytecode over its source."""
    parts = (path.rpartition("/") for path in protected if path.endswith(".py"))
    if stems := [f"{folder}/__pycache__/{name.removesuffix('.py')}" for folder, _, name in parts]:
        yield Fence(WRITE, rf"{any_path(stems)}\..*", RUNS_OUTSIDE)
        yield pinned(stems, RUNS_OUTSIDE)


def _name_fences(layout: Layout) -> Iterator[Fence]:
    names = any_of(map(literal, _TOOL_FILES.split()))
    above = any_of(sorted({literal(name.partition("/")[0]) for name in _TOOL_FILES.split() if "/" in name}))
    for folder in layout.folders:
        top = literal(str(folder))
        if folder in layout.caches:  # it keeps clones, and is opened so that they can be made
            continue
        is_git_folder = (folder / "HEAD").is_file() and (folder / "objects").is_dir()
        git = top if is_git_folder else rf"{top}{ANY_DEPTH}\.git"
        yield Fence(WRITE, top + ANY_DEPTH + names + INSIDE, RUNS_OUTSIDE, top + _PACKAGES)
        yield Fence(WRITE, rf"{top}{ANY_DEPTH}\.git", RUNS_OUTSIDE)
        yield Fence(WRITE, git + _GIT_CONTROLS, RUNS_OUTSIDE, top + _BRANCHES)
        yield Fence(LINK, rf"({git}/.*|{top}{ANY_DEPTH}{above})", RUNS_OUTSIDE)
        # With a HEAD, any folder is a repository to git, and its `config` counts.
        yield Fence(WRITE, f"{top}{ANY_DEPTH}HEAD", RUNS_OUTSIDE, f"{git}/.*", ignores_case=False)


def programs_in_use(hooks: Iterable[Hook], layout: Layout) -> list[Path]:
    """Places in the project, existing or not, that Matcha or a hook would take a program from.

    With the project's environment active, a new file there would stand in for a guard's `jq` or `python3`.
    """
    launches = [hook.launch for hook in hooks if hook.launch]
    scripts = [script for launch in launches for script in launch.scripts]
    found = [Path(sys.executable), *scripts]
    folders = list(map(os.path.realpath, os.get_exec_path()))
    if own := _within(folders, layout):
        texts = [launch.line for launch in launches]
        texts += [(content(script).data or b"").decode(errors="replace") for script in scripts]
        system: set[str] = set()
        for folder in set(folders) - set(own):
            with suppress(OSError):
                system.update(os.listdir(folder))
        names = {*_RUN_BY_MATCHA, *system.intersection(re.findall(r"[\w.+-]+", " ".join(texts)))}
        found += [Path(folder, name) for folder in own for name in sorted(names)]
    # A Python runs its environment's `.pth` files as it starts, and imports from there.
    environments = (path.parent.parent for path in found if path.name.startswith("python"))
    return [*found, *(folder for folder in environments if os.path.isfile(folder / "pyvenv.cfg"))]


def _pointers(layout: Layout) -> list[Path]:
    """A Git folder that has another name than `.git`, as after `git init --separate-git-dir`."""
    elsewhere = [own for root in layout.folders if (own := git_folders(root)[0]) != root / ".git"]
    return [own / name for own in elsewhere for name in ("config", "config.worktree", "commondir", "hooks")]
