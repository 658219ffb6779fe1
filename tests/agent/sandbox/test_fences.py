"""What is closed inside the project: rules' files, and whatever runs outside later."""

import asyncio
import os
import re
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hooks_core.domain.events import Agent
from hooks_core.rules.paths import PathPattern
from hooks_core.support.places import Places
from matcha_tui.agent.sandbox.patterns import INSIDE, literal, split_glob
from tests.support.sandbox import IDENTITY
from tests.support.waiting import until
from tests.support.workspace import USER_FILE


def rule(workspace, condition, type="block", **fields):
    workspace.hook("PreToolUse", type=type, **{"if": condition}, **fields)


def sh(script, cwd=None):
    subprocess.run(["bash", "-ec", script], cwd=cwd, check=True, capture_output=True)


def tree(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


async def test_a_read_rule_holds_through_links_and_renames(boxes, workspace):
    rule(workspace, "Read(a/private/**)", name="keep-out", reason="Customers' data.")
    workspace.write("a/private/note", "HIDDEN")
    sh("ln a/private/note twin")
    box = boxes()
    tried = (
        "cat a/private/note",
        "cd a/private && cat < note",
        "ln -s a/private s; cat s/note",
        "ln a/private/note h",
        "cat twin",
        "mv twin other",
        "mv a/private/note n",
        "mv a/private p",
        "mv a b",
        "cp a/*/note /tmp",
        "cat /proc/self/cwd/a/private/note",
        "cat /proc/$$/root/$PWD/a/../a/private/note",
        """python -Sc 'import os; open("/dev/fd/%d" % os.open("a/private/note", os.O_PATH))'""",
        "grep -r HIDDEN .",
    )
    assert await box.that_work(*tried) == []
    assert await box.output("ls a/*; ls a") == "private"
    assert (await box.output("ls a/private")).startswith('Sandbox: a/private: The hook "keep-out"')
    text = (await box.run("cat s/note")).text
    assert """a/private/note: The hook "keep-out" blocks Read(a/private/**).\nCustomers' data.""" in text


async def test_an_edit_rule_leaves_its_files_readable_and_as_they_were(boxes, workspace):
    rule(workspace, "Edit(lib/vendor/**)", "ask", reason="Third-party code.")
    workspace.write("lib/vendor/a", "old")
    box, before = boxes(), tree(workspace.path("lib"))
    changes = (
        "echo x >> $f;echo x > $f;truncate -s0 $f;rm $f;chmod +x $f;touch $f;touch $f.new;sed -i s/o/x/ $f"
    )
    moves = "mv $f b;ln $f b;touch n && mv n $f;ln -sf n $f;mv lib lib2;rm -r lib;ln -s $f s && echo x > s"
    assert await box.that_work(*(f"f=lib/vendor/a; {each}" for each in f"{changes};{moves}".split(";"))) == []
    assert (tree(workspace.path("lib")), await box.output("cat lib/vendor/a")) == (before, "old")
    assert (
        "asks first about Edit(lib/vendor/**).\nThird-party" in (await box.run("rm lib/vendor/a; true")).text
    )


async def test_rules_hold_for_paths_that_do_not_exist_yet(boxes, workspace):
    deny = ["Edit(*.lock)", "Edit(/out/gen/**)", "Read(.env*)", "Read(!.env.example)", "Read(~/**/*.pem)"]
    workspace.write(".claude/settings.json", {"permissions": {"deny": deny}})
    box = boxes()
    free = [
        "mkdir -p x/y new/gen && touch new/gen/a",
        "touch .env.example && cat .env.example",
        "rm -f z.lock",
    ]
    planted = (
        "touch x/y/a.lock",
        "touch x/A.LOCK",
        "touch t && mv t x/b.lock",
        "mv new out",
        "ln -s new out",
    )
    assert await box.that_work(*free, *planted, "mkdir -p out/gen") == free
    assert "No such file" in (await box.run("cat .env")).text

    workspace.write("x/.env.local", "HIDDEN")
    workspace.write("~/keys/deep/a.pem", "HIDDEN")
    assert await box.that_work("cat x/.env.local", "cat ~/keys/deep/a.pem") == []


async def test_what_a_fenced_link_leads_to_is_fenced(boxes, workspace):
    rule(workspace, "Read(.env)")
    rule(workspace, "Edit(node_modules/**)")
    sh("""mkdir -p conf/claude sub scripts .git/hooks node_modules pkg
        echo HIDDEN > conf/real; touch scripts/check
        ln -s ../conf/real sub/.env; ln -s ../via/claude sub/.claude; ln -s conf via
        ln -s ../pkg node_modules/pkg
        ln -s ../../scripts/check .git/hooks/pre-commit""")
    tried = (
        "cat conf/real",
        "touch conf/claude/settings.json",
        "echo x > scripts/check",
        "rm via",
        "mv conf c",
    )
    assert await boxes().that_work(*tried, "touch pkg/a") == ["touch pkg/a"]


async def test_a_rule_for_one_agent_binds_only_that_one(boxes, workspace):
    rule(workspace, "Edit(src/**)", agents=["reviewer"])
    box = boxes()
    assert (await box.run("mkdir src", Agent(name="reviewer", id="1"))).failed
    assert not (await box.run("mkdir src")).failed


async def test_a_rule_that_comes_or_goes_binds_what_is_running(boxes, workspace):
    workspace.write("note", "text")
    box = boxes()
    await box.run("while sleep .01; do cat note >/dev/null 2>&1 && touch open || touch shut; done &")
    await until(workspace.path("open").exists)
    assert not workspace.path("shut").exists()

    rule(workspace, "Read(note)")
    box.hooks.reload_if_stale()
    await until(workspace.path("shut").exists)
    workspace.write("saved", "as an editor does").rename(workspace.path("note"))
    assert (await box.run("cat note")).failed

    workspace.path(USER_FILE).unlink()
    assert await box.output("cat note") == "as an editor does"


async def test_a_race_between_threads_opens_no_fenced_file(boxes, workspace):
    rule(workspace, "Read(shut)")
    workspace.write("shut", "HIDDEN")
    workspace.write("free", "shown")
    workspace.write(
        "race.py",
        """
import ctypes, os, sys, threading
name, libc, seen = ctypes.create_string_buffer(b"free"), ctypes.CDLL(None), set()
def flip():
    while True:
        ctypes.memmove(name, b"shut", 4), libc.sched_yield()
        ctypes.memmove(name, b"free", 4), libc.sched_yield()
threading.Thread(target=flip, daemon=True).start()
for _ in range(500):
    if (file := libc.open(name, 0)) >= 0:
        seen.add(os.read(file, 9)), os.close(file)
print(seen)
""",
    )
    assert await boxes().output("python -S race.py") == "{b'shown'}"


PLANTS = """
    mkdir .codex; mkdir .cursor; mkdir .gemini; mkdir .matcha; echo {} > .mcp.json; mkdir src/.claude
    mkdir .Claude; ln -s src .codex; echo {} > .claude/settings.local.json; echo {} > .claude/settings.json
    mv .claude gone; rm -r .claude; mv src/kit .gemini
    echo x >> guards/check.py; mv guards g; rm guards/check.py
    mkdir .git/hooks; git config core.fsmonitor x; echo x >> .git/config
    mv .git g; echo ../src > .git/commondir
    ln -s ../src .git/modules; git init -q src; echo gitdir: x > src/.git; echo x > src/HEAD
    touch nested/.git/hooks/pre-push; echo x >> nested/.git/config; mv nested n; git config --global a.b c
    touch .husky/pre-push; touch team.gitconfig; mv node_modules/p p; touch .envrc
    touch guards/__pycache__/check.cpython-311.pyc; touch guards/json.py; echo x >> guards/helper.py
    ln -s ../src guards/json; touch guards/later.py; mkdir .opencode; ln -s src .kiro
"""


async def test_nothing_that_runs_outside_can_be_changed_moved_or_planted(boxes, workspace):
    hook = {"type": "command", "command": "python3 $CLAUDE_PROJECT_DIR/guards/check.py"}
    workspace.write(".claude/settings.json", {"hooks": {"PreToolUse": [{"hooks": [hook]}]}})
    workspace.write("guards/check.py", "import helper, later")
    workspace.write("guards/helper.py", "")
    workspace.write("node_modules/p/.claude/settings.json", "{}")
    workspace.write("src/kit/settings.json", "{}")
    sh("git init -q nested; mkdir .husky guards/__pycache__; git config core.hooksPath .husky/_")
    sh("git config include.path ../team.gitconfig")
    box, before = boxes(), tree(workspace.project)

    assert await box.that_work(*re.split(r"; |\n\s*", PLANTS.strip())) == []
    assert tree(workspace.project) == before
    assert "It decides what runs outside" in (await box.run("mkdir .codex")).text
    await box.output(
        "rm -r node_modules; mkdir -p .claude .git; git init -q /tmp/r; touch /tmp/r/.mcp.json head"
    )


async def test_the_files_of_python_hooks_skills_and_plugins_stay_as_they_are(boxes, workspace):
    workspace.hook(
        "PreToolUse", type="python", file=".matcha/hooks/a.json", function="../../rules/a.py:check"
    )
    hooks = {
        "hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "sh $CLAUDE_PLUGIN_ROOT/b"}]}]}
    }
    workspace.write("kit/.claude-plugin/plugin.json", {"name": "kit"})
    workspace.write("kit/hooks/hooks.json", hooks)
    workspace.write("kit/b", "")
    workspace.write("rules/a.py", "import helper")
    workspace.write("notes/SKILL.md", "---\ndescription: Notes\n---\n")
    sh("mkdir -p .claude/skills; ln -s ../../notes .claude/skills/notes")
    assert workspace.matcha("hooks", "add", "kit").returncode == 0
    files = "rules/a.py rules/helper.py rules/json.py notes/SKILL.md kit/b kit/hooks/hooks.json kit/.mcp.json"
    files += " kit/.claude-plugin/plugin.json kit/.lsp.json"
    tried = [f"echo >> {name}" for name in files.split()] + [
        f"mv {name} x" for name in ("rules", "notes", "kit")
    ]
    tried += ["mkdir -p kit/skills/a && touch kit/skills/a/SKILL.md", "mkdir kit/bin && touch kit/bin/a"]
    assert await boxes().that_work(*tried, "touch rules/notes") == ["touch rules/notes"]


@pytest.mark.parametrize("guard", ["grep -q x", "python3 -c 0"])
async def test_an_active_environment_gets_no_stand_in_for_a_guards_program(
    boxes, workspace, monkeypatch, guard
):
    workspace.hook("PreToolUse", str(workspace.write("~/guard", f"#!/bin/sh\n{guard}")))
    sh("mkdir -p .venv/bin .venv/lib; touch .venv/pyvenv.cfg")
    monkeypatch.setenv("PATH", f"{workspace.project}/.venv/bin:{os.environ['PATH']}")
    installs = ["touch .venv/bin/black", "touch .venv/lib/a.pth"]
    tried = (f"touch .venv/bin/{guard.split()[0]}", "touch .venv/bin/git", *installs)
    assert await boxes().that_work(*tried) == ([] if "python" in guard else installs)


async def test_no_placeholder_appears_and_a_second_sandbox_changes_nothing(boxes, workspace):
    rule(workspace, "Edit(vendor/**)")
    one, other, before = boxes(), boxes(), tree(workspace.project)
    await one.run("sleep 100 &")
    assert await other.output("ls -A") == ".git"
    assert tree(workspace.project) == before
    await other.aclose()
    assert await one.that_work("mkdir vendor", "mkdir .codex") == []


@pytest.mark.parametrize("place", ["checkout", "worktree", "worktree of a bare one", "submodule"])
async def test_git_commits(boxes, workspace, place):
    sh(f"git {IDENTITY} commit -qm first --allow-empty")
    make = {
        "checkout": "ln -s shop ../tree",
        "worktree": "git worktree add -q ../tree",
        "worktree of a bare one": "git clone -q --bare . ../b; git -C ../b worktree add -q ../tree -b t",
        "submodule": "git clone -q . ../lib; git -c protocol.file.allow=always submodule add -q ~/lib lib;"
        "ln -s shop/lib ../tree",
    }
    sh(make[place])
    box = boxes(Places.find(workspace.path("~/tree")))

    await box.output(
        f'git() {{ command git {IDENTITY} "$@"; }}; set -e; git switch -qc config; echo a > a; git add -A;'
        "git commit -qm a; echo b > a; git stash -q; git stash pop; git commit -qam b; git rebase -qi HEAD~;"
        "git tag hooks; git branch x; git branch -m x y; git gc -q"
    )
    sh("git cat-file -e config:a", cwd=workspace.path("~/tree"))
    plants = ("git config a.b c", 'mkdir -p "$(git rev-parse --git-path hooks)/x"', "echo gitdir: x > .git")
    assert await box.that_work(*plants, 'echo . > "$(git rev-parse --git-dir)/commondir"') == []


async def test_a_git_file_cannot_claim_another_repository(boxes, workspace):
    workspace.write("~/download/.git", f"gitdir: {workspace.project}/.git")
    assert await boxes(Places.find(workspace.path("~/download"))).that_work("touch ~/shop/.git/x") == []


async def test_a_project_made_anew_gets_a_new_sandbox(box, workspace):
    await box.output("touch old")
    await asyncio.to_thread(sh, "mv ~/shop ~/was")
    assert (await box.output("pwd")).startswith("/tmp\nThe working folder")
    workspace.project.mkdir()
    await box.output("touch new")
    assert os.listdir(workspace.project) == ["new"]  # noqa: PTH208


_GLOB_PARTS = st.sampled_from(
    ["a", "b.c", "*", "**", "*.c", "a*", "?", "[ab]", "[!a]*", "\\*", "a+", "[a", "[a-c].c"]
)
_NAMES = st.sampled_from(["a", "A", "b", "b.c", ".c", "*", "a+", "[a", "bxc", "a\nb"])


@settings(derandomize=True, max_examples=400, deadline=None, database=None)
@given(st.lists(_GLOB_PARTS, min_size=1, max_size=3), st.lists(_NAMES, min_size=1, max_size=4))
def test_a_glob_names_the_same_paths_as_in_a_rule(parts, names):
    glob, path = "/".join(parts).removesuffix("/**"), "/".join(["/p", *names])
    plain, rest = split_glob(glob)
    fenced = re.fullmatch(literal(f"/p{plain}") + rest + INSIDE, path, re.IGNORECASE | re.DOTALL)
    assert bool(fenced) == PathPattern(glob, frozenset({"/p"}), glob).names(path)
