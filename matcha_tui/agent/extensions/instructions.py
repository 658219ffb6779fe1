"""The instruction files that the model is given: AGENTS.md and CLAUDE.md."""

from pathlib import Path

from hooks_core.domain.facts import Notice
from hooks_core.support.places import Places
from hooks_core.support.text import cut

GUIDANCE_LIMIT = 100_000
_GUIDANCE_FILES = ("AGENTS.md", "CLAUDE.md")


def read_guidance(places: Places) -> tuple[str, list[Notice]]:
    """AGENTS.md, else CLAUDE.md, from Matcha's home and each folder from the root to the launch folder."""
    parts, problems = [], []
    for folder in dict.fromkeys([places.matcha_home, places.root, *places.project_folders]):
        path = next((folder / name for name in _GUIDANCE_FILES if (folder / name).is_file()), None)
        if path is None:
            continue
        text, problem = _read(path, places)
        if text:
            parts.append(f"# Instructions from {path}\n{text}")
        if problem:
            problems.append(Notice(f"{places.short(path)} {problem}.", "warning"))
    return "\n\n".join(parts), problems


def _read(path: Path, places: Places) -> tuple[str, str]:
    if path.parent != places.matcha_home and not path.resolve().is_relative_to(places.root):
        return "", "links outside the project, so it is not given to the model"
    try:
        text = path.read_text("utf-8-sig", errors="replace").strip()
    except OSError as error:
        return "", f"cannot be read: {error.strerror}"
    too_long = len(text) > GUIDANCE_LIMIT
    return cut(text, GUIDANCE_LIMIT), f"is cut at {GUIDANCE_LIMIT:,} characters" if too_long else ""
