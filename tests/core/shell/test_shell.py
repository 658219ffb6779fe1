import random
import subprocess

import pytest

from hooks_core.domain.matching import MatcherError, MatchStyle, matches
from hooks_core.shell import parse_commands, parse_line
from hooks_core.system import HookSystem
from tests.support.workspace import PROJECT_FILE


@pytest.mark.parametrize(
    ("line", "commands"),
    [
        ("echo 'git push' && A=1 touch \"a b\" | cat", [["echo", "git push"], ["touch", "a b"], ["cat"]]),
        ("ls\nrm -rf /", [["ls"], ["rm", "-rf", "/"]]),
        ('echo "x $(rm a)" `rm b`', [["echo", "x $(rm a)", "`rm b`"], ["rm", "a"], ["rm", "b"]]),
        ("r\\\nm -r'f' a\\ b $'\\x41' \"\"", [["rm", "-rf", "a b", "A", ""]]),
        ("true && rm >/dev/null -rf / 2>&1", [["true"], ["rm", "-rf", "/"]]),
        ('echo "a\nb \\" $HOME" ~/x', [["echo", 'a\nb " $HOME', "~/x"]]),
        ("export A=$(id) B", [["export", "A=$(id)", "B"], ["id"]]),
        ("for f in *; do (rm $f); done # rm x", [["rm", "$f"]]),
        ("cat <<E\n`rm a`\nE\n", [["cat"], ["rm", "a"]]),
        ("cat <<'E'\n`rm a` $(rm b)\nE\n", [["cat"]]),
        ("ls | sort | head\nrm x > /dev/null", [["ls"], ["sort"], ["head"], ["rm", "x"]]),
        ("ls\n\\rm x", [["ls"], ["rm", "x"]]),
        ("python3 - <<E 2>&1 | tail\nrm x\nE", [["python3", "-"], ["tail"]]),
        ("cat <<A <<-B; ls\n A\nA\n\t$(rm a)\n\tB\nid", [["cat"], ["ls"], ["rm", "a"], ["id"]]),
        ("a $(cat <<E\n)'\nE)", [["a", "$(cat <<E\n)'\nE)"], ["cat"]]),
        ("a `b \\`c\\`` `d`", [["a", "`b \\`c\\``", "`d`"], ["b", "`c`"], ["c"], ["d"]]),
        ("a ${x:-`b`} <(c)", [["a", "${x:-`b`}", "<(c)"], ["b"], ["c"]]),
        ("(( $(a) > (1) )); ((b); c)", [["a"], ["b"], ["c"]]),
        ("[ -f x ] && [[ $(a) =~ ^(#|b) ]]", [["[", "-f", "x", "]"], ["a"]]),
        ("time { a; }; ! { b; }; time c", [["a"], ["b"], ["time", "c"]]),
        ("f() { a; }; function g { b; }; x=(1 $(c))", [["a"], ["b"], ["c"]]),
        ("", []),
        ("echo 'open", None),
        ("echo $(a", None),
        ("a &&", None),
        ("if a; then fi", None),
        ("a; done", None),
    ],
)
def test_commands_are_the_words_that_would_run(line, commands):
    assert parse_commands(line) == commands


@pytest.mark.parametrize(
    "line",
    [
        "$(" * 3000 + "x" + ")" * 3000,
        ")(" * 100_000,
        "a " * 400_000,
        "a" * 2_000_000,
    ],
    ids=["nested", "junk", "wide", "long"],
)
def test_a_line_that_would_take_too_long_to_read_counts_as_not_parsed(line):
    assert parse_commands(line) is None


PROGRAMS = ["aa", "\\bb", '"cc"', "A=1 dd", 'A="x y" B= ee', ">f gg", "7zz"]
WORDS = """- -1 -- == =~ ] } {} \\; a#b a$ $ é "" '\\' "a\\"b" a=b in do ! *.py $'\\x41'""".split()
WORDS += ["'a\nb'", "a\\ b", "\\\n"]
ENDINGS = ["", "", "", " >f", " 2>&1", " <>f", " <<<x", " &>f"]
FRAMES = ["%s"] * 9 + ["( %s )", "{ %s; }", "for i in 1; do %s; done", "case a in a) %s;; esac", 'X="$(%s)"']
JOINERS = [" && ", "; ", " | ", " | ", "\n", "\n", " # c\n", " |\n"]
# No program is found, so bash runs none and only records the words that each would have had.
RECORDER = """
command_not_found_handle() { local IFS=$'\\37'; printf '%s\\0' "$*" >> ran; }
PATH=/nowhere; set -f; for line; do eval "$line"; printf '\\36' >> ran; done
"""


def random_line(pick):
    def command():
        words = [pick.choice(PROGRAMS), *pick.choices(WORDS, k=pick.randrange(3))]
        return pick.choice(FRAMES) % (" ".join(words) + " x" + pick.choice(ENDINGS))

    return command() + "".join(pick.choice(JOINERS) + command() for _ in range(pick.randrange(4)))


def test_commands_are_what_bash_runs(tmp_path):
    lines = [random_line(random.Random(seed)) for seed in range(300)]
    subprocess.run(["bash", "--norc", "-c", RECORDER, "bash", *lines], cwd=tmp_path, check=True)
    records = (tmp_path / "ran").read_text().split("\x1e")[:-1]
    for line, record in zip(lines, records, strict=True):
        ran = [words.split("\x1f") for words in record.split("\0")[:-1]]
        assert sorted(parse_commands(line)) == sorted(ran), line


def test_every_redirected_file_is_named():
    line = parse_line("> a; { x; } >> 'b c' 2>&1; while y; do z <<< d; done < e; echo '> f' >&-", None)
    assert (line.inputs, line.outputs) == (("e",), ("a", "b c"))


def test_a_long_ordinary_line_is_read_whole():
    line = "cat > a <<'E'\n" + "café ☕\n" * 20_000 + "E\n" + "true && " * 500 + "rm é"
    assert parse_commands(line) == [["cat"], *[["true"]] * 500, ["rm", "é"]]


@pytest.mark.parametrize(
    ("command", "scripts"),
    [
        ("./a.sh --flag notes.md", ["a.sh"]),
        ("python3.12 -u -W ignore tools/a.py data.txt", ["tools/a.py"]),
        ("bash -euo pipefail a.sh", ["a.sh"]),
        ("cat | env A=1 timeout 5 node ${CLAUDE_PROJECT_DIR}/a.js", ["a.js"]),
        ("uv run --with rich a.py", ["a.py"]),
        ("npx -y tsx a.ts", ["a.ts"]),
        ('sh "$(git rev-parse --show-toplevel)/a.sh"', ["a.sh"]),
        ("cd tools && ./a.sh; . ./b.sh", ["tools/a.sh", "tools/b.sh"]),
        ("bash -lc 'python3 a.py'", ["a.py"]),
        ('S=tools; "$S/a.sh"', ["tools/a.sh"]),
        ("sh < a.sh", ["a.sh"]),
        ("jq -f a.jq", ["a.jq"]),
        ("python3 -m checks.run", ["checks/run.py"]),
        ("python3 tool; node lib/main", ["tool/__main__.py", "lib/main.js"]),
        ("uv run --directory tools a.py; env --chdir=lib ./b.sh", ["tools/a.py", "lib/b.sh"]),
        ("cd -- tools && $(which node) --no-warnings a.js", ["tools/a.js"]),
        ("(cd tools && ./a.sh); D=$(cd lib && pwd); ./b.sh", ["tools/a.sh", "b.sh"]),
        ("python3 - data < a.py", ["a.py"]),
        ("bun run a.ts; bun run lint; deno test; go vet ./...; npx -y @scope/tool", ["a.ts"]),
        pytest.param("a=xx; " + "a=$a$a; " * 60 + "./a.sh $a", ["a.sh"], id="a variable that keeps doubling"),
        ("python3 -c 'print(1)' a.py; perl -ne 'print' b; tee -a log; command -v ./x", []),
    ],
)
def test_the_files_that_a_command_runs_are_found(workspace, command, scripts):
    for name in ("checks/run.py", "tool/__main__.py", "lib/main.js"):
        workspace.write(name, "")
    workspace.hook("Stop", command, file=PROJECT_FILE)
    (hook,) = HookSystem(workspace.places).catalog.hooks
    assert list(hook.launch.scripts) == [workspace.path(name) for name in scripts]


@pytest.mark.parametrize(
    ("matcher", "subject", "expected"),
    [
        ("", "Bash", True),
        ("*", "Bash", True),
        ("Bas", "Bash", False),
        ("bash", "Bash", False),
        ("Edit, Bash", "Bash", True),
        ("Edit|Bash", "Bash", True),
        ("as.", "Bash", True),
        (r"(?<x>s)\k<x>", "miss", True),
        (r"^\x{42}a", "Bash", True),
        (r"^\p{Lu}[^]\u{73}", "Bash", True),
    ],
)
def test_plain_names_are_exact_and_the_rest_are_regexes(matcher, subject, expected):
    assert matches(matcher, MatchStyle.LIST_OR_REGEX, (subject,)) is expected


def test_a_regex_that_backtracks_without_end_is_an_error():
    with pytest.raises(MatcherError, match="took too long"):
        matches(r"^(a|aa|a?a)+(?=b)\1$", MatchStyle.REGEX, ("a" * 90 + "!",))
