"""A Git folder with nothing in it, through which git can be asked what it would ignore in any folder."""

from pathlib import Path


def make_empty_git(folder: Path) -> Path:
    if not (folder / "HEAD").exists():
        for name in ("objects", "refs"):
            (folder / name).mkdir(parents=True, exist_ok=True)
        (folder / "HEAD").write_text("ref: refs/heads/main\n")
    return folder
