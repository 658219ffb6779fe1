#!/usr/bin/env python3
"""Sends the model back while the tests fail, unless the turn changed nothing.

To name the test command yourself, put it after this script in the hook: ./gate_on_tests.py make check
"""

from __future__ import annotations

import json
import shlex
import subprocess
import sys
from pathlib import Path

# The first file that exists and holds the text decides.
RUNNERS = [
    ("Makefile", "\ntest:", "make test"),
    ("package.json", '"test":', "npm test --silent"),
    ("Cargo.toml", "", "cargo test --quiet"),
    ("go.mod", "", "go test ./..."),
    (".venv/bin/pytest", "", ".venv/bin/pytest -q"),
    ("uv.lock", '"pytest"', "uv run pytest -q"),
    ("pytest.ini", "", "python3 -m pytest -q"),
    ("pyproject.toml", "pytest", "python3 -m pytest -q"),
    ("conftest.py", "", "python3 -m pytest -q"),
    ("tests/conftest.py", "", "python3 -m pytest -q"),
]
KEPT_CHARACTERS = 6000


def guess_command() -> list[str]:
    for name, text, command in RUNNERS:
        if Path(name).is_file() and text in "\n" + Path(name).read_text(errors="replace"):
            return command.split()
    sys.exit(f"Found no tests to run. Put your test command after {Path(sys.argv[0]).name} in the hook.")


def main() -> None:
    if not json.load(sys.stdin.buffer)["changed_files"]:
        return
    words = sys.argv[1:] or guess_command()
    try:
        done = subprocess.run(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    except OSError as error:
        sys.exit(f"Cannot run {words[0]}: {error.strerror}.")
    if done.returncode:
        output = done.stdout.decode(errors="replace")[-KEPT_CHARACTERS:]
        reason = f"{shlex.join(words)} fails. Fix the cause before you finish.\n{output}"
        print(json.dumps({"decision": "block", "reason": reason}))


if __name__ == "__main__":
    main()
