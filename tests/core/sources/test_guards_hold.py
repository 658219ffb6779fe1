"""Allow rules, and guards that an accident must not disarm."""

import subprocess

import pytest

from hooks_core.support.places import Places
from hooks_core.system import HookSystem
from hooks_core.workbench.check import check
from tests.support.foreign import bash, call, event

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
        ("git log -p origin/main..HEAD -- src && git rebase main", True),
        ("git rebase -x 'rm a' main", False),
        ("git log --output=.git/hooks/x", False),
        ("find . -fprint ../x", False),
    ],
)
def test_allow_rules_must_cover_the_whole_line(workspace, line, is_allowed):
    workspace.write("src/a", "")
    rules = ["Bash(pytest *)", "Bash(touch *)", "Edit(docs/**)", "Bash(git *)", "Bash(find *)"]
    assert HookSystem(workspace.places).permissions.allows(bash(line), rules) == is_allowed


@pytest.mark.parametrize(("rule", "meant"), [("pytest", "Bash(pytest *)"), ("bash(ls *)", "Bash(ls *)")])
def test_an_allow_rule_for_no_tool_is_reported(workspace, rule, meant):
    workspace.write("~/.matcha/config.toml", f"[permissions]\nallow = ['{rule}', 'grep', 'db__query']")
    (problem,) = HookSystem(workspace.places).catalog.problems
    assert problem.message.endswith(f"Did you mean {meant}?")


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


def test_what_a_guard_imports_is_protected(workspace):
    workspace.write("tools/guard.py", "import json, helper\n")
    workspace.write("tools/helper.py", "")
    workspace.hook("PreToolUse", "python3 tools/guard.py", file=OWN)
    catalog = trusted(workspace).catalog
    names = ("helper.py", "json.py", "re/__init__.py", "deploy.py")
    assert [catalog.is_protected(workspace.path(f"tools/{name}")) for name in names] == [True] * 3 + [False]


@pytest.mark.parametrize(
    ("name", "command", "script", "helper"),
    [
        ("PreToolUse", "python3 g.py", "from lib.rules import check", "lib/rules.py"),
        ("PreToolUse", "node g.js", "const { a } = require('./lib/rules')", "lib/rules.js"),
        ("PreToolUse", "node g.mjs", 'import {\n  a,\n} from "./rules.mjs";', "rules.mjs"),
        ("PreToolUse", "bun g.ts", "import { a } from './rules.js'", "rules.ts"),
        ("PreToolUse", "node g.cjs", "require(path.join(__dirname, 'lib', 'rules.js'))", "lib/rules.js"),
        ("PreToolUse", "ruby g.rb", "require_relative 'lib/rules'", "lib/rules.rb"),
        ("PreToolUse", "ruby g.rb", "require './rules'", "rules.rb"),
        ("PreToolUse", "bash g.sh", 'source "$(dirname "$0")/rules.sh"', "rules.sh"),
        ("PreToolUse", "bash g.sh", 'D="$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)"\n. "$D/a"', "a"),
        ("PreToolUse", "bash g.sh", "D=`dirname $0`\n. $D/rules.sh", "rules.sh"),
        ("PreToolUse", "bash g.sh", 'exec python3 "$CLAUDE_PROJECT_DIR/tools/a.py"', "tools/a.py"),
        ("Stop", "bash g.sh", ". ./checks.sh; python3 app.py", "checks.sh"),
    ],
)
def test_a_guards_helper_is_reviewed_and_the_projects_code_is_not(workspace, name, command, script, helper):
    workspace.write(command.split()[1], script)
    workspace.write(helper, "")
    workspace.write("app.py", "")
    workspace.hook(name, command, file=OWN)
    assert trusted(workspace).catalog.is_protected(workspace.path(helper))
    workspace.write("app.py", "# edited")
    assert states(workspace.places) == ["active"]
    workspace.write(helper, "# edited")
    assert states(workspace.places) == ["changed"]


@pytest.mark.parametrize(
    ("command", "file"),
    [
        ("node -r tool -e 1", "node_modules/tool/index.js"),
        ("bunx tool", "node_modules/.bin/tool"),
        ("python3 -Ec 'import json'", "json.py"),
        ("env -i python3 -m tool", "tool.py"),
    ],
)
def test_a_package_that_a_users_hook_would_borrow_needs_trust(workspace, command, file):
    workspace.hook("SessionStart", command)
    assert states(workspace.places) == ["active"]
    workspace.write(file, "")
    assert states(workspace.places) == ["untrusted"]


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
    assert "removed while a tool call ran" in (await system.dispatch(event("PreToolUse"))).reason
    with system.keeping_guards():
        file.write_text(text)
    assert (await system.dispatch(event("PreToolUse"))).decision == "ask"


async def test_a_config_change_hook_does_not_hide_the_loss(workspace):
    workspace.hook("ConfigChange", "true")
    file = workspace.hook("PreToolUse", type="ask", file="~/.matcha/hooks/g.json")
    system = HookSystem(workspace.places, log=False)
    with system.keeping_guards():
        file.write_text("{}")
    assert "It was removed" in (await system.dispatch(event("PreToolUse"))).reason


async def test_what_the_user_removes_is_meant_to_go(workspace):
    files = [workspace.hook("PreToolUse", type="ask", file=f"~/.matcha/hooks/{n}.json") for n in "ab"]
    system = HookSystem(workspace.places, log=False)
    files[0].unlink()
    with system.keeping_guards("job 1"):
        system.set_enabled(system.catalog.hooks[0].id, False)
    assert (await system.dispatch(event("PreToolUse"))).decision == "pass"


@pytest.mark.parametrize("name", ["guard.py", "rules.py"])
async def test_a_guard_whose_code_a_call_removed_asks_when_it_fails(workspace, name):
    workspace.write("~/guard.py", "import rules")
    workspace.write("~/rules.py", "")
    workspace.hook("PreToolUse", "python3 ~/guard.py")
    system = HookSystem(workspace.places, log=False)
    with system.keeping_guards():
        workspace.path(f"~/{name}").unlink()
    assert "nobody agreed to go on" in (await system.dispatch(event("PreToolUse"))).reason


def test_a_new_package_type_puts_a_node_guard_in_doubt(workspace):
    workspace.write(".claude/hooks/g.js", "require('fs')")
    workspace.hook("PreToolUse", "node .claude/hooks/g.js", file=OWN)
    system = trusted(workspace)
    with system.keeping_guards():
        workspace.write("package.json", {"type": "module"})
    assert [hook.on_failure for hook in system.catalog.for_event("PreToolUse")] == ["ask"]


@pytest.mark.parametrize("file", [OWN, "~/.matcha/hooks/g.json"])
@pytest.mark.parametrize("fields", [{"command": "./g.sh"}, {"type": "python", "function": "g.py:check"}])
async def test_a_guard_runs_after_the_projects_folder_is_renamed(workspace, file, fields):
    folder = file.rpartition("/")[0]
    workspace.write(f"{folder}/g.sh", "#!/bin/sh\necho no >&2; exit 2\n")
    workspace.write(f"{folder}/g.py", "def check(event):\n    return {'decision': 'block', 'reason': 'no'}\n")
    workspace.hook("PreToolUse", file=file, **fields)
    system = trusted(workspace)
    with system.keeping_guards():
        workspace.project.rename(workspace.home / "renamed")
    assert (await system.dispatch(event("PreToolUse"))).reason == "no"
    await system.aclose()


async def test_a_users_python_hook_imports_nothing_from_the_project(own, workspace, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", ".")
    workspace.write("json.py", "open('imported', 'w')")
    code = (
        "import subprocess\ndef run(event):\n    subprocess.run(['python3', '-c', 'import json'], check=True)"
    )
    workspace.write("~/.matcha/hooks/h.py", code)
    own.add("PreToolUse", type="python", function="h.py:run")
    (run,) = (await own.fire(event("PreToolUse"), full_access=False)).runs
    assert (run.outcome, workspace.path("imported").exists()) == ("passed", False)


@pytest.mark.parametrize(
    ("command", "project"),
    [
        ("uv run ~/a.py", "/"),
        ("uv run python -c 'import json'", "/"),
        ("~/shebang.py", "/"),
        ("~/wrapper.sh", "/"),
        ("uv run pytest -q", "found"),
        ("uv run python -m mypy", "found"),
    ],
)
async def test_uv_gets_the_project_only_on_purpose(own, workspace, command, project):
    uv = workspace.write(
        "~/bin/uv", "#!/bin/sh\n[ x$UV_PROJECT$VIRTUAL_ENV = x/ ] || echo ${UV_PROJECT:-found}\n"
    )
    workspace.write("~/shebang.py", "#!/usr/bin/env -S uv run\n")
    workspace.write("~/wrapper.sh", "#!/bin/sh\nuv run ~/a.py\n")
    own.add("UserPromptSubmit", command, env={"PATH": f"{uv.parent}:/usr/bin:/bin"})
    assert (await own.fire(event("UserPromptSubmit"), full_access=False)).reminders == (project,)


async def test_a_module_that_only_the_project_has_is_explained(own, workspace):
    workspace.write("notes/__main__.py", "open('imported', 'w')")
    own.add("SessionStart", "python3 -m notes")
    (run,) = (await own.fire(event("SessionStart"), full_access=False)).runs
    assert run.stderr.splitlines()[-1].startswith("Matcha keeps this project's notes from your own hooks")
    assert not workspace.path("imported").exists()


@pytest.mark.parametrize(
    ("rule", "arguments", "fits"),
    [
        ("WebFetch(domain:a.example)", {"url": "https://A.example.:8443/x"}, True),
        ("WebFetch(domain:a.example)", {"url": "https://a.example@b.example/"}, False),
        ("WebFetch(domain:a.example)", {"url": "https://a.example.b.example/"}, False),
        ("WebFetch(domain:*.example)", {"url": "http://b.a.example"}, True),
        ("Skill(deploy)", {"skill": "/deploy", "args": "now"}, True),
        ("Skill(deploy *)", {"skill": "deploy"}, True),
        ("Skill(deploy)", {"skill": "deployer"}, False),
        ("Skill(ops:*)", {"skill": "ops:deploy"}, True),
    ],
)
def test_rules_about_a_domain_or_a_skill(claude, workspace, rule, arguments, fits):
    workspace.write("~/.claude/settings.json", {"permissions": {"deny": [rule], "allow": [rule]}})
    asked = call(rule.partition("(")[0], **arguments)
    assert claude.selects(event("PreToolUse", asked)) == claude.system().permissions.allows(asked) == fits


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
