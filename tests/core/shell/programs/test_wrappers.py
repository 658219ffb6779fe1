from pathlib import Path

import pytest

from hooks_core.shell import parse_commands, parse_line
from hooks_core.shell.programs.wrappers import command_tree
from hooks_core.shell.scripts import scripts_of


def innermost(tree):
    if tree["runs"] is None:
        return [None]
    return [leaf for inner in tree["runs"] for leaf in innermost(inner)] or [" ".join(tree["words"])]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("/usr/bin/sudo --user me env A=1 timeout -k 1 $T nice -n 3 rm x", ["rm x"]),
        ("xargs --max-procs 4 rm", ["rm"]),
        ("bash -o pipefail -ec -- 'a | nohup b' _ c", ["a", "b"]),
        ("eval 'a;' b", ["a", "b"]),
        ("find . -exec a {} + -print -execdir sudo b ';' -exec", ["a {}", "b"]),
        ("command -v rm", ["command -v rm"]),
        ("sudo -u", ["sudo -u"]),
        ("bash a.sh", ["bash a.sh"]),
        ("yarn rm x", ["yarn rm x"]),
        ("sudo sh", [None]),
        ("sh -c 'echo ('", [None]),
        ("env " * 16 + "a", ["a"]),
        ("env " * 5000 + "a", [None]),
    ],
    ids=lambda value: str(value)[:40],
)
def test_what_a_command_runs_in_the_end(line, expected):
    assert innermost(command_tree(parse_commands(line)[0])) == expected


def test_each_wrapper_keeps_its_own_words():
    assert command_tree("sudo -u me timeout 5 rm x".split()) == {
        "wrappers": [["sudo", "-u", "me"], ["timeout", "5"]],
        "words": ["rm", "x"],
        "runs": [],
    }


@pytest.mark.parametrize(
    "wrapper", ["watch", "busybox", "eval", "su -c", "find -exec", "time -f %e", "timeout $T"]
)
def test_a_script_is_found_behind_any_wrapper(wrapper):
    found = scripts_of(parse_line(f"{wrapper} ./guard", {}).commands, Path("/project"), {})
    assert [script.path for script in found if not script.is_on_path] == [Path("/project/guard")]
