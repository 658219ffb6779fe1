"""The manual works as written: its links lead somewhere, its files load and its commands run.

A block is saved as a file when the paragraph before it ends with the file's name and a colon.
Each page starts in a new home and project, and is followed from top to bottom.
"""

import asyncio
import json
import re
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from hooks_core import EventName, Hooks
from hooks_core.domain.tools import HOOK_TOOLS, TOOLS
from matcha_tui.agent.session.config import Config
from matcha_tui.cli import hooks as hooks_command
from matcha_tui.cli.arguments import parse_arguments
from matcha_tui.commands.table import COMMANDS
from tests.support.model_server import ModelServer
from tests.support.scripted import say, shell

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(
    r"^(?:[^\n]*`(?P<file>[\w~./-]+\.\w+)`:\n\n)?```(?P<kind>\w*)\n(?P<text>.*?)^```", re.S | re.M
)
SHELL_SYNTAX = re.compile(r"[&|<>~$]")
# These install something, start another program or run this suite.
NOT_RUN = ("uv ", "sudo apt ", "claude plugin ", "llama-server ", "export ", ".ci/run")


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.S | re.M)


def anchors(page):
    titles = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def links(page):
    for target in re.findall(r"\]\((?!https://)([^)]*)\)", prose(page)):
        name, _, anchor = target.partition("#")
        yield (page.parent / name).resolve() if name else page, anchor


def lines(text):
    return text.replace("\\\n", "").splitlines()


def matcha_words(line):
    words = shlex.split(line, comments=True)
    return words[words.index("matcha") + 1 :] if "matcha" in words else None


def run(workspace, line, env=None):
    return subprocess.run(
        ["bash", "-c", line],
        cwd=workspace.project,
        env=workspace.environment | (env or {}),
        input="",
        capture_output=True,
        text=True,
    )


def needs_model_or_terminal(words, monkeypatch):
    """Wrong usage exits, and so fails the test."""
    if words[:1] in (["hooks"], ["doctor"]):
        return False
    with monkeypatch.context() as patch, Path("/dev/null").open("w") as terminal:
        patch.setattr(terminal, "isatty", lambda: True)
        patch.setattr(sys, "stdin", terminal)
        patch.setattr(sys, "stdout", terminal)
        arguments = parse_arguments(words)
    return not (arguments.print and arguments.prompt.startswith(("/", "!")))


async def problems(workspace):
    async with Hooks(workspace=workspace.project) as hooks:
        return [*hooks.problems(), *Config(workspace.places).problems]


async def hooks_awaiting_review(workspace):
    async with Hooks(workspace=workspace.project) as hooks:
        return [hook.summary for hook in hooks.list() if hook.state.awaits_review]


def without_ids_and_times(output):
    return re.sub(r"\b[0-9a-f]{12}\b|[\d.]+ m?s(?= ·)", "_", output).strip()


def test_every_link_resolves():
    broken = [
        f"{page.name} -> {path.name}#{anchor}"
        for page in PAGES
        for path, anchor in links(page)
        if not path.exists() or (anchor and anchor not in anchors(path))
    ]
    assert broken == []


def test_the_readme_lists_every_page():
    assert set(PAGES[1:]) <= {path for path, _ in links(PAGES[0])}


def test_every_event_tool_and_slash_command_is_named():
    manual = "".join(page.read_text() for page in PAGES)
    names = [*EventName, *TOOLS, *HOOK_TOOLS, *(f"/{command.name}" for command in COMMANDS)]
    assert [name for name in names if not re.search(f"`{name}[` ]", manual)] == []


def test_every_flag_and_hooks_command_is_named(workspace):
    manual = "".join(page.read_text() for page in PAGES)
    flags = re.findall(r"(?<![\w-])--[a-z-]+", run(workspace, "matcha --help").stdout)
    assert "--model" in flags
    assert [flag for flag in flags if not re.search(f"`{flag}[` ]", manual)] == []
    page = (ROOT / "docs" / "managing-hooks.md").read_text()
    commands = re.findall(r"^  ([a-z]+)  ", run(workspace, "matcha hooks --help").stdout, re.M)
    assert "check" in commands
    assert [name for name in commands if not re.search(f"`{name}[` ]", page)] == []


def test_the_architecture_page_names_paths_that_exist():
    tour, _, rest = prose(ROOT / "docs" / "architecture.md").partition("## What is stored")
    named = re.findall(r"`([\w/]+(?:/|\.py))`", tour + rest.partition("\n## ")[2])
    folders = ("hooks_core", "matcha_tui", "tests", "snapshots")
    tree = "".join(f"{path}\n" for folder in folders for path in (ROOT / folder).rglob("*"))
    assert [name for name in named if f"/{name}" not in tree] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_page_works_as_written(page, workspace, monkeypatch, capsys):
    workspace.path("~/.cache").mkdir()
    for block in BLOCK.finditer(page.read_text()):
        file, kind, text = block.group("file", "kind", "text")
        if kind in ("json", "toml"):
            (json.loads if kind == "json" else tomllib.loads)(text)
        if kind == "console":
            command, _, shown = text.removeprefix("$ ").partition("\n")
            assert without_ids_and_times(run(workspace, command).stdout) == without_ids_and_times(shown)
        elif kind == "sh":
            for line in lines(text):
                words = matcha_words(line)
                if words is None:
                    assert line.startswith(NOT_RUN)
                elif words[:1] == ["hooks"] and page.stem != "README" and not SHELL_SYNTAX.search(line):
                    # A process for each would triple the time.
                    assert hooks_command.main(words[1:]) == 0, f"{line}\n{capsys.readouterr()}"
                elif not needs_model_or_terminal(words, monkeypatch):
                    done = run(workspace, line)
                    assert done.returncode == 0, f"{line}\n{done.stdout}{done.stderr}"
        elif file:
            workspace.write(file, text)
            assert asyncio.run(problems(workspace)) == []
    # A reader who follows the page must end with hooks that run.
    assert asyncio.run(hooks_awaiting_review(workspace)) == []


@pytest.mark.parametrize("page", ["README.md", "docs/headless.md"])
def test_the_headless_example_can_run_the_tests_that_it_asks_for(page, workspace):
    example = next(line for line in lines((ROOT / page).read_text()) if line.startswith("matcha -p "))
    workspace.write("test_cart.py", "def test_total():\n    assert 1 + 1 == 2\n")
    with ModelServer([shell("pytest"), say("They pass.")]) as server:
        plain_pytest = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        done = run(workspace, example, server.environment("anthropic") | plain_pytest)
    assert (done.returncode, done.stdout) == (0, "They pass.\n")
    assert server.saw("1 passed")
