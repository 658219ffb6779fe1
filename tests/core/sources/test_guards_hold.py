"""Allow rules, and guards that an accident must not disarm."""

import re
import subprocess

import pytest

from hooks_core.support.places import Places
from hooks_core.system import HookSystem
from hooks_core.workbench.check import check
from tests.support.foreign import bash, event

OWN = ".matcha/hooks/hooks.json"


def trusted(workspace):
    system = HookSystem(workspace.places, log=False)
    system.trust.grant(system.trust.review())
    return system


def states(places):
    return [hook.state for hook in HookSystem(places, log=False).catalog.hooks]


@pytest.mark.parametrize(
    ("line", "is_allowed"),
    [
        ("cd src && timeout 60 pytest -q 2>&1", True),
        ("touch a && pytest > docs/out", True),
        ("pytest | tail", False),
        ("pytest $(ls)", False),
        ("pytest > out", False),
        ("PATH=. pytest", False),
        ("sudo pytest", False),
        ("touch ../x", False),
        ("touch .git/hooks/x", False),
        ("touch $F", False),
    ],
)
def test_allow_rules_must_cover_the_whole_line(workspace, line, is_allowed):
    workspace.write("src/a", "")
    rules = ["Bash(pytest *)", "Bash(touch *)", "Edit(docs/**)"]
    assert HookSystem(workspace.places).permissions.allows(bash(line), rules) == is_allowed


def test_a_projects_allow_rules_need_trust(workspace):
    workspace.write(".claude/settings.json", {"permissions": {"allow": ["Bash(make *)"]}})
    assert not HookSystem(workspace.places).permissions.allows(bash("make"))
    assert trusted(workspace).permissions.allows(bash("make"))


def test_a_suggested_rule_is_saved_and_removed(workspace):
    permissions, call = HookSystem(workspace.places).permissions, bash("uv run pytest -q && git diff a")
    rules = permissions.suggest(call)
    assert rules == ["Bash(uv run pytest *)", "Bash(git diff *)"]
    permissions.save(rules)
    assert HookSystem(workspace.places).permissions.allows(call)
    permissions.remove(permissions.declared[0])
    assert not HookSystem(workspace.places).permissions.allows(call)


def test_what_a_guard_imports_is_protected_and_an_earlier_grant_holds(workspace):
    workspace.write("tools/guard.py", "import json, helper\n")
    helper = workspace.write("tools/helper.py", "")
    workspace.hook("PreToolUse", "python3 tools/guard.py", file=OWN)
    catalog, grants = trusted(workspace).catalog, workspace.places.trust_file
    names = ("helper.py", "json.py", "re/__init__.py", "deploy.py")
    assert [catalog.is_protected(workspace.path(f"tools/{name}")) for name in names] == [True] * 3 + [False]
    grants.write_text(re.sub(r'reading = 2\n|"tools/helper.py" = .*\n', "", grants.read_text()))
    assert states(workspace.places) == ["active"]
    helper.write_text("raise SystemExit\n")
    assert states(workspace.places) == ["changed"]


def test_a_dotfiles_repository_is_no_project(workspace):
    workspace.write("~/.git/HEAD", "")
    notes = workspace.write("~/notes/a", "").parent
    assert Places.find(notes).work_folders == (notes,)
    assert Places.find(notes.parent).work_folders == ()


def test_only_a_listed_worktree_shares_trust(workspace):
    workspace.hook("Stop", "true", file=OWN)
    git = "git -c user.name=a -c user.email=a@example.com"
    script = f"git init -q && git add -A && {git} commit -qm a && git worktree add -q ../second"
    subprocess.run(
        ["sh", "-c", f"{script} && cp -r ../second ../copy"], cwd=workspace.places.root, check=True
    )
    trusted(workspace)
    found = [states(Places.find(workspace.places.root.parent / name)) for name in ("second", "copy")]
    assert found == [["active"], ["untrusted"]]


async def test_a_guard_that_a_call_removes_holds_until_it_is_back(workspace):
    workspace.hook("PreToolUse", type="ask", file="~/.matcha/hooks/g.json")
    system, file = HookSystem(workspace.places, log=False), workspace.path("~/.matcha/hooks/g.json")
    text = file.read_text()
    with system.keeping_guards():
        file.unlink()
    assert "A tool call removed it" in (await system.dispatch(event("PreToolUse"))).reason
    with system.keeping_guards():
        file.write_text(text)
    assert (await system.dispatch(event("PreToolUse"))).decision == "ask"


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("echo 7 | python3 -m json.tool", "7"),
        ("python3 -c 'import json; print(json.dumps(1))'", "1"),
        ("python3 ~/hook.py", "mine"),
        ("python3 -m unittest test_app 2>/dev/null", "app"),
    ],
)
async def test_a_users_hook_gets_the_project_only_on_purpose(own, workspace, command, said):
    workspace.write("json/__init__.py", "print('planted')")
    workspace.write("json/tool.py", "")
    workspace.write("~/hook.py", "import helper")
    workspace.write("~/helper.py", "print('mine')")
    workspace.write("app.py", "print('app')")
    workspace.write("test_app.py", "import app")
    own.add("SessionStart", f"{command}; true")
    assert (await own.fire(event("SessionStart"), full_access=False)).reminders == (said,)


def test_check_points_out_an_absolute_path_with_one_slash(workspace):
    workspace.write(".claude/settings.json", {"permissions": {"deny": ["Read(/etc/passwd)", "Read(/src/a)"]}})
    (problem,) = check(HookSystem(workspace.places).catalog)
    assert "Read(//etc/passwd)" in problem.message
