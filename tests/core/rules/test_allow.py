"""What an allow rule covers (+), and what still takes a card (-). No line is run."""

import random
import re
import subprocess

import pytest

from hooks_core.rules.allow import AllowRule, Coverage
from hooks_core.shell.programs.sed import sed_effects
from tests.support.foreign import bash

CASES = {
    "Bash(sed *)": """
        - sed -n '1e id' a
        - sed 's/a/id/ge' a
        - sed --expr='e id' a
        - sed 's/a/b/w ../x' a
        - sed -e p -e 'W .git/config' a
        - sed 'r /etc/passwd' a
        - sed -f x.sed a
        - sed "$S" a
        + sed -i 's/when/where/g' a
        + sed -n '/^def we/,/^end/p' a
        + sed -E 's|a/e|w b|;$d' a
        + sed '1i we are here' a
        + sed 's/[/]e/w/' a
        + sed -e :a -e '$!N;ta' a
        + sed -n 'w out' a
    """,
    "Bash(awk *)": """
        - awk 'BEGIN{system("id")}'
        - awk '{print > "../x"}' a
        - awk '/"/ {print | "sh"}' a
        - awk 'BEGIN{"id" | getline}'
        + awk '$1 > 3 || /a|b/ {print $2}' a
        + awk '{print $1 "|" $2}' a
    """,
    "Bash(git *)": """
        - git -c alias.x='!id' x
        - git -c core.pager=id log
        - git config core.hooksPath x
        - git config --global user.name a
        - git fetch --upload-pack=id .
        - git grep -Oid x
        - git difftool -x id
        + git -c user.name=a -c core.editor=true rebase --continue
        + git config --get core.hooksPath
        + git checkout .
        + git reset --hard
        + git commit -m "$(cat <<'E'⏎a⏎E⏎)"
    """,
    "Bash(git diff *)": "+ git --no-pager diff \n - git --no-pager push",
    "Bash(rg *) Bash(sort *) Bash(tar *) Bash(uniq *) Bash(tree *)": """
        - rg --pre=id x
        - sort --compress-program=id a
        - sort --out=.git/config a
        - tar xf a.tar --to-command=id
        - tar -I id -cf a.tar src
        - uniq a .git/config
        - tree -o ../x
        + rg --max-columns 200 /api/ src
        + sort -u a | uniq -c
    """,
    "Bash(sed -nf *) Bash(rg --pre *) Bash(git config *) Bash(git -c core.pager=* log *)": """
        + sed -nf x.sed a
        - sed -nf x.sed -e '1e id' a
        + rg --pre cat x
        + git config core.hooksPath x
        + git -c core.pager=less log
    """,
    "Bash(pytest *) Bash(cp *)": """
        + set -euo pipefail; export CI=1; pytest || true; exit 0
        - set -a; pytest
        - export PATH=.; pytest
        - pytest; true > x
        - pytest; cat
        - cp a ~root/x
        - cp a ~-/x
        - a=x; a=/etc/passwd b=$a; cp $b .
        - f=/etc/ f+=passwd; cp $f .
    """,
    "Bash(pytest *) Bash(alias *)": "- alias pytest=id⏎pytest",
    "Bash(tmux *) Bash(sh *) Bash(echo *) Edit(*.sh)": "+ tmux new -d make \n + echo id > s.sh; sh s.sh",
}


@pytest.mark.parametrize("rules", CASES)
def test_a_rule_covers_what_it_says_and_no_more(workspace, rules):
    given = map(AllowRule, re.findall(r"\w+\(.*?\)", rules))
    coverage = Coverage(given, workspace.places, lambda path, below: ".git" in path.parts)
    cases = [case.strip().replace("⏎", "\n") for case in CASES[rules].strip().splitlines()]
    assert [case for case in cases if coverage.covers(bash(case[2:])) != (case[0] == "+")] == []


def refused_by_sed(script):
    """With --sandbox, GNU sed refuses a script that would run a command or open a file."""
    argv = ["sed", "--sandbox", "-n", "-e", script, "/dev/null"]
    return "disabled in sandbox" in subprocess.run(argv, capture_output=True, text=True).stderr


def test_no_script_does_more_than_it_is_read_to():
    if not refused_by_sed("e"):
        pytest.skip("needs GNU sed")
    parts = [*"s/[]\\\n;{}ea:b#1,|g ", "s/a/b/", "[/]", "[[:alpha:]]", "w x", "r x", "y/a/b/", "i\\"]
    pick = random.Random(0)
    scripts = ["".join(pick.choices(parts, k=pick.randrange(2, 7))) for _ in range(5000)]
    harmless = [script for script in scripts if not any(sed_effects(script))]
    assert len(harmless) > 200
    assert [script for script in harmless if refused_by_sed(script)] == []
