import pytest

from hooks_core.system import HookSystem
from hooks_core.workbench.check import check
from hooks_core.workbench.named_file import open_file
from tests.support.plugins import PROJECT_SETTINGS, hooks_of


def problems(workspace):
    return [problem.message for problem in check(HookSystem(workspace.places).catalog)]


@pytest.mark.parametrize(
    ("command", "is_fault"),
    [
        ("./gone.sh || ./here.sh", False),
        ("no-such-program 'a; b' 2>/dev/null || true", False),
        ("{ sh gone.sh; } || sh here.sh", False),
        ("bash -c './gone.sh || ./here.sh'", False),
        ("sh here.sh || no-such-shell here.sh", False),
        ("./here.sh || ./gone.sh", True),
        ("./gone.sh; ./here.sh || true", True),
        ("./gone.sh 'a || b'", True),
        ("./gone.sh || exit 2", True),
    ],
)
def test_a_half_of_a_line_with_two_ways_may_be_missing(workspace, command, is_fault):
    workspace.write("here.sh", "#!/bin/sh\n")
    workspace.hook("Stop", command, file=PROJECT_SETTINGS)
    assert len(problems(workspace)) == is_fault


@pytest.mark.parametrize(
    ("name", "text", "fields", "is_fault"),
    [
        ("start", "echo a", {}, False),
        ("run-hook.cmd", ": << 'BATCH'\n@echo off\nif exist (\nBATCH\nexec bash \"$1\"", {}, False),
        ("start", "echo a", {"args": []}, True),
        ("start", "# A guard.\nimport sys", {}, True),
        ("start.py", "pass", {}, True),
    ],
)
def test_a_shell_runs_its_own_scripts_without_a_first_line(workspace, name, text, fields, is_fault):
    workspace.write(name, text).chmod(0o755)
    workspace.hook("Stop", f"./{name}", file=PROJECT_SETTINGS, **fields)
    assert ["no #! line" in message for message in problems(workspace)] == [True] * is_fault


@pytest.mark.parametrize(
    ("manifests", "file", "variable", "dialect"),
    [
        ({"claude": None}, "hooks/hooks.json", "CLAUDE_PLUGIN_ROOT", "claude"),
        ({"claude": None}, ".claude-plugin/hooks.json", "CLAUDE_PLUGIN_ROOT", "claude"),
        ({"claude": "./config/a/b.json"}, "config/a/b.json", "CLAUDE_PLUGIN_ROOT", "claude"),
        ({"claude": None}, "src/hooks/hooks.json", "CLAUDE_PLUGIN_ROOT", "claude"),
        ({"codex": None}, "hooks/hooks.json", "PLUGIN_ROOT", "codex"),
        ({"claude": None, "codex": None}, ".codex-plugin/hooks/hooks.json", "PLUGIN_ROOT", "codex"),
        ({"claude": None, "codex": "./hooks/other.json"}, "hooks/other.json", "PLUGIN_ROOT", "codex"),
    ],
)
def test_a_plugins_file_is_read_from_its_root_in_its_dialect(workspace, manifests, file, variable, dialect):
    for tool, hooks in manifests.items():
        workspace.write(f"kit/.{tool}-plugin/plugin.json", {"name": "kit", "hooks": hooks})
    workspace.write("kit/scripts/go.sh", "#!/bin/sh\n")
    workspace.write(f"kit/{file}", {"hooks": hooks_of(f"${{{variable}}}/scripts/go.sh")})
    catalog = open_file(workspace.places, f"kit/{file}").catalog
    assert (check(catalog), catalog.hooks[0].dialect) == ([], dialect)
    assert catalog.hooks[0].launch.scripts == (workspace.path("kit/scripts/go.sh"),)
