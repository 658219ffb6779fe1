"""The rules that a card offers to keep: as narrow as will spare the next card of the same kind."""

import re
import shlex
from pathlib import Path

from hooks_core.domain.events import ToolCall
from hooks_core.domain.tools import SHELL, SKILL, WEB_FETCH, claude_names, target_path
from hooks_core.rules.allow import Coverage
from hooks_core.rules.arguments import host_of
from hooks_core.shell.programs.wrappers import WRAPPERS
from hooks_core.shell.steps import Step
from hooks_core.support.places import Places

MOST_RULES = 3
_LONGEST = 80
"""A rule has to be read on its button."""
_VERB = re.compile(r"[a-z][a-z\d]*([:_-][a-z\d]+)*")
# How many words after the program say what it does.
_DEPTHS = {
    **dict.fromkeys(
        "git npm pnpm yarn bun deno cargo go uv pip pip3 poetry make just docker podman kubectl helm "
        "terraform dotnet mvn mvnw gradle gradlew bundle rake rails mix swift flutter dart composer brew "
        "apt apt-get systemctl conda ruff".split(),
        1,
    ),
    **dict.fromkeys(("gh", "glab", "aws", "gcloud", "az"), 2),
}
_GROUPS = ("run", "run-script", "compose", "pip", "tool", "stash", "remote", "worktree", "submodule", "mod")
# With any arguments, these could do anything, so only the very command is offered.
_OPEN_ENDED = re.compile(
    r"rm|rmdir|mv|dd|shred|chmod|chown|kill|pkill|killall|curl|wget|ssh|scp|rsync|nc|sed|g?awk|source|\.|"
    r"export|psql|mysql|sqlite3|osascript"
)
_INTERPRETER = re.compile(r"(python|pypy)[\d.]*|node|ruby|perl|php|lua|Rscript|(ba|z|da)?sh|tsx|ts-node")


def suggested_rules(call: ToolCall, coverage: Coverage, places: Places) -> list[str]:
    """Those to add so that the call is covered; none if no few plain rules would do it."""
    if call.name == SHELL:
        rules = [f"Bash({_pattern(step)})" for step in coverage.uncovered(call)]
    elif call.name == WEB_FETCH:
        rules = [f"WebFetch(domain:{host_of(call)})"]
    elif path := target_path(call):
        rules = _for_folder(call, path.resolve(), places)
    elif call.name == SKILL:
        rules = [f"Skill({call.input.get('skill')} *)"]
    else:
        rules = [claude_names(call)[0]] if call.mcp else []
    rules = list(dict.fromkeys(rules))
    are_plain = all(len(rule) <= _LONGEST and rule.isprintable() and "()" not in rule for rule in rules)
    return rules if 0 < len(rules) <= MOST_RULES and are_plain and coverage.adding(rules).covers(call) else []


def _pattern(step: Step) -> str:
    words = [word.text for word in step.written]
    start = [f"{name}={_quoted(word.text)}" for name, word in step.assigned.items()]
    count = _telling_words(step)
    return " ".join([*start, *map(_quoted, words[:count]), *(["*"] if count else [])]) if words else ""


def _telling_words(step: Step) -> int | None:
    """How many of its first words say what kind of command it is. None: only all of them do."""
    words, name = [word.text for word in step.written], step.program
    if step.inner:
        inner = step.inner[0]
        count = _telling_words(inner) if inner.is_tail and name not in ("sudo", "doas") else None
        return count and len(words) - len(inner.written) + count
    if _INTERPRETER.fullmatch(name):
        return 3 if words[1:2] == ["-m"] else 2 if words[1:] and not words[1].startswith("-") else None
    if _OPEN_ENDED.fullmatch(name) or step.also or (name in WRAPPERS and name not in (*_DEPTHS, "find")):
        return None
    count = 1 + _DEPTHS.get(name, 0)
    count += count == 2 and words[1:2] != [] and words[1] in _GROUPS
    return count if len(words) >= count and all(map(_VERB.fullmatch, words[1:count])) else None


def _quoted(text: str) -> str:
    return (text if re.fullmatch(r"[^\s'\"\\|&;]+", text) else shlex.quote(text)).replace("*", "\\*")


def _for_folder(call: ToolCall, path: Path, places: Places) -> list[str]:
    folder = path if path.is_dir() else path.parent
    tool = "Edit" if claude_names(call)[0] in ("Edit", "Write") else "Read"
    if places.home.is_relative_to(folder) or folder == places.root:
        if path == folder:
            return []
        ending, folder = "", path
    else:
        ending = "/**"
    starts = {places.root: "/", places.home: "~/", Path("/"): "//"}
    base = next(base for base in starts if folder.is_relative_to(base))
    name = re.sub(r"[*?\[\]\\]", r"\\\g<0>", str(folder.relative_to(base)))
    return [f"{tool}({starts[base]}{name}{ending})"]
