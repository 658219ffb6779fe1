#!/usr/bin/env python3
"""Tells the model where the repository stands when a chat starts. Edit it to taste."""

from __future__ import annotations

import os
import subprocess

MOST_FILES = 20


def git(*words: str) -> list[str]:
    """With none of the programs that a repository's own config can name."""
    safe = ["git", "--no-optional-locks", "-c", "core.fsmonitor=", "-c", "core.quotePath=false"]
    done = subprocess.run([*safe, *words], capture_output=True, env={**os.environ, "GIT_ALLOW_PROTOCOL": ""})
    return done.stdout.decode(errors="replace").splitlines()


def show(title: str, lines: list[str]) -> None:
    if lines:
        print(f"{title}:", *lines, sep="\n")


def main() -> None:
    show("Branch", git("branch", "--show-current"))
    show("Recent commits", git("log", "--no-show-signature", "--no-color", "--format=%h %s", "-5"))
    # git status would run the repository's own filters.
    filters = git("config", "--show-scope", "--get-regexp", r"^filter\.")
    if all(line.startswith(("global", "system")) for line in filters):
        files = git("status", "--porcelain", "--ignore-submodules=all")
        more = [f"and {len(files) - MOST_FILES} more"] if len(files) > MOST_FILES else []
        show("Uncommitted changes", files[:MOST_FILES] + more)


if __name__ == "__main__":
    main()
