#!/usr/bin/env python3
"""Formats the files that this turn changed, with the formatters that are installed. Edit it to taste."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

# For each kind of file, the first formatter that is found.
FORMATTERS = {
    ".py .pyi": ["ruff format --quiet --force-exclude", "black --quiet"],
    ".js .jsx .mjs .cjs .ts .tsx .css .scss .html .vue .json .md .yaml .yml": ["prettier --write"],
    ".go": ["gofmt -w"],
    ".rs": ["rustfmt --edition 2021"],
    ".sh .bash": ["shfmt -w"],
}
FILES_A_RUN = 200


def main() -> int:
    payload = json.load(sys.stdin.buffer)
    root = Path(payload["workspaceRoot"])
    search = os.pathsep.join([str(root / ".venv/bin"), str(root / "node_modules/.bin"), *os.get_exec_path()])
    changed = [path for path in map(Path, payload["changed_files"]) if path.is_relative_to(root)]
    failed = False
    for suffixes, formatters in FORMATTERS.items():
        files = [str(path) for path in changed if path.suffix in suffixes.split() and path.is_file()]
        for program, *options in map(str.split, formatters):
            if found := shutil.which(program, path=search):
                for start in range(0, len(files), FILES_A_RUN):
                    words = [found, *options, *files[start : start + FILES_A_RUN]]
                    failed |= subprocess.run(words, cwd=root, stdout=subprocess.DEVNULL).returncode != 0
                break
    return int(failed)  # never 2, which would send the model back


if __name__ == "__main__":
    sys.exit(main())
