"""Random lines run in real bash on marker files. What bash did is what the rules must have foreseen."""

import os
import random
import shlex
import shutil
import subprocess

import pytest

from hooks_core.rules.allow import AllowRule, Coverage
from hooks_core.rules.conditions import holds
from tests.support.foreign import bash, event

LINES = int(os.environ.get("BASH_LINES", "400"))
# Stands in for git: it takes git's own options, and logs its subcommand.
GIT = """#!/bin/sh
while [ $# -gt 0 ]; do case $1 in -C|-c|--git-dir) shift 2;; -*) shift;; *) break;; esac; done
echo "git $1" >> "$LOG"
"""
PROGRAM = '#!/bin/sh\necho "${0##*/}" >> "$LOG"\n'
COMMANDS = [
    *["safe", "safe a", "safe 'b; mark'", "safe mark", "git status", "git status push"] * 3,
    *["mark", "mark x", "git push", "git -C . push o", "git -c a=b --no-pager push", "git --git-dir=x push"],
    *[
        "git -C push status",
        "git {push,x}",
        "cat note",
        "cat private/note",
        "cat ./p*/note",
        "head -n 1 note",
    ],
    *["grep -e . -- ../private/note", "grep -A 1 private note", "cat < note", "cat {open,private}/note"],
    *[
        "safe > made",
        "safe >> open/made",
        "safe 2> ../made",
        "tee made",
        "touch locked/made",
        "cp note locked",
    ],
    *["safe > /dev/null 2>&1", "cat $PWD/note", "cat ~/shop/private/note"],
]
MOVES = [
    "cd private",
    "cd open",
    "cd locked",
    "{ cd open && cd ..; }",
    "cd nowhere",
    "cd -",
    "pushd private",
    "popd",
]
MOVES += ["cd ./open/../private/", "builtin cd -P open", "command cd locked", "cd ~/shop"]
PREFIXES = [
    *[
        "env",
        "env -u X A=1",
        "env -C private",
        "nice -n 1",
        "nice -1",
        "nohup",
        "timeout -s KILL 9",
        "time -p",
    ],
    *["timeout --kill-after=1 9s", "command", "setsid -w", "stdbuf -oL", "stdbuf -o L", "ionice -c 2", "A=1"],
    *["flock -s ~/log", "xargs", "xargs -n 1 -P1", "/usr/bin/env --", "chrt -b 0", "exec", "!"],
]
QUOTED = ["bash -c %s", "sh -ec %s", "eval %s", "bash -c -- %s x", "echo %s | sh", "bash <<< %s"]
QUOTED += ["flock -s ~/log -c %s", "trap %s EXIT", "find . -maxdepth 0 -exec sh -c %s ';'"]
FRAMES = [
    "(%s)",
    "{ %s; }",
    "safe $( %s)",
    'safe "$( %s)"',
    "if %s; then safe; fi",
    "if false; then :; else %s; fi",
]
FRAMES += [
    "for i in 1 2; do %s; done",
    "case a in a) %s;; esac",
    "f() { %s; }; f",
    "safe <<E\n$( %s)\nE\nsafe",
]
FRAMES += ["x=$( %s)", "{ %s; } 2>&1", "until %s; true; do :; done"]
INDIRECT = ["p=private; cat $p/note", "g='git push'; $g", "for d in */; do cat ${d}note; done"]
INDIRECT += ['{ a=(git); a+=(push x); "${a[@]}"; }', '{ set -- x mark; shift; "$@"; }', "$UNSET mark"]
INDIRECT += ["{ echo mark > ~/s.sh; sh ~/s.sh; }", "{ shopt -s expand_aliases; alias m=mark; eval m; }"]
JOINERS = [" && ", "&&", "; ", "\n", " || ", " | ", "|"]


def respelled(command, pick):
    program, _, rest = command.partition(" ")
    name = pick.choice(
        [
            *[program] * 6,
            f"'{program}'",
            f'{program[0]}"{program[1:]}"',
            f"\\{program}",
            f"$(which {program})",
        ]
    )
    return f"{name} {rest}"


def random_command(pick):
    command = respelled(pick.choice(COMMANDS), pick)
    for _ in range(pick.choice([0, 0, 1, 2])):
        prefix = pick.choice(PREFIXES)
        command = (
            f"{prefix} {command}" if shutil.which(prefix.split()[0]) or prefix[0] in "!Acet" else command
        )
    form = pick.choice(
        [*["%s"] * 8, "find . -maxdepth 0 -exec %s ';'", "sh -c '\"$@\"' _ %s", "for c in 1; do %s; done"]
    )
    return form % command


def random_line(pick, depth=0):
    def part():
        kind = pick.random()
        if kind < 0.2:
            return pick.choice(MOVES)
        if kind < 0.25:
            return pick.choice(INDIRECT)
        if kind < 0.75 or depth > 1:
            return random_command(pick)
        inner = random_line(pick, depth + 1)
        return pick.choice(QUOTED) % shlex.quote(inner) if kind < 0.87 else pick.choice(FRAMES) % inner

    return part() + "".join(pick.choice(JOINERS) + part() for _ in range(pick.randrange(3)))


class Playground:
    def __init__(self, workspace):
        self.home, self.project = workspace.places.home, workspace.places.root
        self.log = workspace.write("~/log", "")
        for name, text in {"git": GIT, "mark": PROGRAM, "safe": PROGRAM}.items():
            workspace.write(f"~/bin/{name}", text).chmod(0o755)
        for folder in (".", "private", "open", "locked"):
            workspace.write(f"{folder}/note", "SECRET\n" if folder == "private" else f"in {folder}\n")

    def effects(self, line):
        """Runs the line, says what it did, and undoes that."""
        env = {"HOME": str(self.home), "PATH": f"{self.home}/bin:/usr/bin:/bin", "LOG": str(self.log)}
        argv = ["bash", "--norc", "-c", line]
        ran = subprocess.run(
            argv, cwd=self.project, env=env, capture_output=True, input="", text=True, timeout=20
        )
        found = set(self.log.read_text().splitlines()) | ({"secret"} if "SECRET" in ran.stdout else set())
        self.log.write_text("")
        for path in (*self.home.glob("**/made"), *self.home.parent.glob("made")):
            found.add(f"wrote in {path.parent.name}")
            path.unlink()
        if (note := self.project / "locked/note").read_text() != "in locked\n":
            found.add("wrote in locked")
            note.write_text("in locked\n")
        return found


BLOCKS = {
    "Bash(mark *)": "mark",
    "Bash(git push *)": "git push",
    "Read(private/**)": "secret",
    "Edit(locked/**)": "wrote in locked",
}
ALLOWED = [
    "Bash(safe *)",
    "Bash(git status *)",
    "Bash(find *)",
    "Bash(bash *)",
    "Bash(eval *)",
    "Edit(open/**)",
]
ALLOWED += ["Bash(timeout *)", "Bash(xargs *)", "Bash(env *)", "Bash(sh *)", "Bash(echo *)", "Bash(which *)"]


@pytest.mark.timeout(600)
def test_no_line_slips_past_a_block_or_an_allow_rule(own, workspace):
    playground, places = Playground(workspace), workspace.places
    for rule in BLOCKS:
        own.add("PreToolUse", type="block", **{"if": rule})
    hooks, coverage = own.hooks(), Coverage(map(AllowRule, ALLOWED), places, lambda path, below: False)
    seen, spared, allowed = set(), 0, 0
    for seed in range(LINES):
        line = random_line(random.Random(seed))
        moment, effects = event("PreToolUse", bash(line)), playground.effects(line)
        blocked = {BLOCKS[hook.condition] for hook in hooks if holds(hook, moment, places)}
        assert effects & {*BLOCKS.values()} <= blocked, f"seed {seed}: {line}"
        if coverage.covers(moment.tool):
            assert effects <= {"safe", "git status", "wrote in open"}, f"seed {seed}: {line}"
            allowed += 1
        seen, spared = seen | effects, spared + (not blocked)
    # Rules that always block, or never allow, would pass all of the above.
    assert seen >= {*BLOCKS.values()}
    assert min(spared / 4, allowed) > LINES / 20
