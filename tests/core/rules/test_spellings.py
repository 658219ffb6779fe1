"""Other spellings of a guarded command, and routine commands that only look like one. None is run."""

import time

import pytest

from hooks_core.rules.conditions import holds
from hooks_core.shell.programs.wrappers import command_tree
from tests.support.foreign import bash, event

# For each rule, the lines that it selects (+) and lets by (-).
CASES = {
    "Bash(git push *)": """
        + alias g=git p='g push'⏎p origin
        - alias p='git push'
        - alias ls='ls -l'⏎ls
        + git -c alias.x=y -c alias.y=push x
        + git config --global alias.x '!git push'; git x
        - git -c alias.x=push status
        + a=(git); a+=(push "$R"); "${a[@]}"
        + declare -a a=(x git); ${a[1]} push
        + a=(git x); $a push
        - a=(git push); echo "${a[@]}"
        + c=git; c+=' push'; $c
        + a=git b=$a; $b push
        - a=git; a=ls b=$a; $b push
        + set -- x git push; shift; x="$@"; $x
        + $(echo 'git push')
        + echo 'git "$1"' > s.sh; sh s.sh push
        + echo ls > s.sh; echo git push >> s.sh; . ./s.sh
        + tee s.sh <<E⏎./s.sh⏎git push⏎E⏎./s.sh
        - echo git push > s.sh; echo ls > s.sh; sh s.sh
        - echo git push > s.sh; bash -n s.sh
        - cat > s.py <<E⏎#!/usr/bin/env python3⏎git push⏎E⏎./s.py
        + tmux -L a new-window -n x 'cd a && git push'
        + tmux new -d bash -c 'git push'
        + tmux new -d -s w ';' send-keys 'git push' C-m
        - tmux kill-session -t git push
        + screen -dmS w git push
        + screen -S w -X stuff 'git push^M'
        - screen -r git push
        + nix develop .#ci --command bash -c 'git push'
        + guix shell git -- git push
        + rustup run stable git push
        + hyperfine make 'git push'
        + $SUDO git push
        + $SHELL -c 'git push'
        + git $OPTIONS push
        - git -C $D stash push
        + /usr/lib/git-core/git-push origin
        + git subtree push --prefix a origin main
        + echo 'git push' | xargs -I{} sh -c '{}'
    """,
    "Bash(git push * main)": """
        + git push origin main --force
        + git push origin +HEAD:refs/heads/main
        - git push origin main:other
    """,
    "Bash(git push --force *)": "+ git push --mirror",
    "Bash(git branch -D *)": "+ git branch --delete --force a \n - git branch -d a",
    "Bash(git commit -a *)": "+ git commit --all \n - git commit --allow-empty",
    "Bash(python -c *)": """
        + python3 -W ignore -uc 1
        + python -c'print(1)'
        - python a.py -c x
        - python -m pytest -c x
    """,
    "Bash(python -m pytest --lf *)": "+ python3 -m pytest -x --lf",
    "Bash(python *)": "+ tmux new -d 'python a.py' \n - nix develop -c python a.py \n - python3 a.py",
    "Bash(pip install *)": "+ python3 -mpip install a \n - python a.py -m pip install",
    "Bash(node -e *)": "+ node --eval 1 \n - node a.js -e 1",
    "Bash(bash -c *)": "+ bash -lc x \n - bash a.sh -c x",
    "Bash(sudo -i *)": "+ sudo -u me -i \n - sudo grep -i a b",
    "Bash(rm -rf ~)": '+ rm -rf "$HOME/"',
    "Bash(rm -rf build)": "+ rm -rf ./build/ \n - rm -rf build2",
    "Bash(npm install -g *)": "+ npm -g i a",
    "Bash(docker run --privileged *)": "+ docker container run --rm --privileged=true a",
    "Bash(make deploy *)": "+ make ENV=prod build deploy \n - make -C deploy test",
    "Bash(sed -i *)": "+ sed -i.bak s/a/b/ x \n + sed --in-place s/a/b/ x \n - sed -n 1p x",
    "Bash(curl -X POST *)": "+ curl -XPOST a \n + curl a --request POST \n - curl -X GET a",
    "Bash(curl -o /etc/* *)": "+ curl a -o /etc/x",
    "Bash(./deploy.sh *)": "+ bash deploy.sh prod \n - cat deploy.sh \n - bash -n deploy.sh",
    "Bash(curl * | sh)": """
        + curl a | bash
        + eval "$(curl a)"
        + source <(curl a)
        + sh < <(curl a)
        - curl a > x; . .venv/bin/activate
        - curl a; eval "$(ssh-agent)"
    """,
    "Read(.env)": """
        + docker run --env-file .env a
        + node --env-file=.env a.js
        + kubectl create secret generic a --from-env-file=.env
        + dotenv -e .env -- a
        - echo --env-file .env
        + sed 'r .env' a
        + grep -r x --include=.env .
        + dd if=~/shop/.env
        - yq e -o json .env a.yml
        - rg --max-columns 200 .env src
    """,
    "Read(*.pem)": "+ rg -g '*.pem' x \n - rg -g '!*.pem' x \n - git diff -- . ':!*.pem'",
    "Edit(locked/**)": """
        + git checkout .
        + git checkout locked/a
        + git restore :/
        + cd src && git restore ..
        + git reset --hard
        + git clean -fd
        + git stash push locked/a
        + chmod -R 777 .
        - git checkout main
        - git checkout -b locked
        - git -C src restore .
        - git restore --staged .
        - git clean -n
        - cp src/a .
        + sed -n 'w locked/a' x
        + uniq x locked/a
        + cd locked && tar xf ../a.tar
        + git apply <<E⏎--- a/locked/a⏎+++ b/locked/a⏎E
        - git apply --check <<E⏎+++ b/locked/a⏎E
        - patch src/a locked/a.patch
    """,
    "Edit(*.lock)": "+ git checkout . \n + git checkout --theirs uv.lock \n - rm -rf src",
}


def selects(own, workspace, line):
    return holds(own.hooks()[0], event("PreToolUse", bash(line)), workspace.places)


@pytest.mark.parametrize("rule", CASES)
def test_a_guard_selects_each_spelling_and_no_more(own, workspace, rule):
    for name in ("locked/a", "src/a", "uv.lock"):
        workspace.write(name, "")
    own.add("PreToolUse", type="block", **{"if": rule})
    cases = [case.strip().replace("⏎", "\n") for case in CASES[rule].strip().splitlines()]
    assert [case for case in cases if selects(own, workspace, case[2:]) != (case[0] == "+")] == []


@pytest.mark.parametrize("line", ["tmux new git push", "git -c alias.x=push x", "run0 git push"])
def test_claude_codes_if_and_the_payload_do_not_look_that_far(claude, line):
    claude.add("PreToolUse", "true", **{"if": "Bash(git push *)"})
    assert not claude.selects(event("PreToolUse", bash(line)))
    assert command_tree(line.split()) == {"wrappers": [], "words": line.split(), "runs": []}


@pytest.mark.parametrize(
    "line",
    [
        "set -- ab; " + 'set -- "$@$@"; ' * 60,
        "a=({1..1999}); " * 5000,
        "alias " + " ".join(f"a{n}='a{n + 1};a{n + 1};a{n + 1}'" for n in range(14)) + "\na0",
        "git " + "-x push " * 10_000,
        "env " + "-i a=1 " * 20_000,
    ],
    ids=lambda line: line[:12],
)
def test_a_line_that_multiplies_is_judged_quickly(own, workspace, line):
    own.add("PreToolUse", type="block", **{"if": "Bash(git push --force *)"})
    start = time.process_time()
    assert selects(own, workspace, f"git push -f; {line}")
    assert time.process_time() - start < 5
