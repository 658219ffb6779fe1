"""File changes as Codex's `apply_patch` text, and back."""

import re
from pathlib import Path

from hooks_core.dialects.common.views import BadRewriteError, argument, edited, file_text
from hooks_core.domain.events import ToolCall, ToolResult
from hooks_core.domain.tools import EDIT, WRITE
from hooks_core.support.lazy_pattern import lazy_pattern
from hooks_core.support.text import Json, split_lines, unified_diff

_ONE_FILE = lazy_pattern(
    r"\s*\*\*\* Begin Patch\n\*\*\* (Add|Update) File: ([^\n]+)\n(.*\n)?\*\*\* End Patch\s*", re.DOTALL
)


def patch_path(call: ToolCall, folder: Path | None) -> str:
    """The file's name as Codex's models write it: relative, if it lies in `folder`."""
    path = Path(argument(call, "file_path"))
    name = str(path.relative_to(folder) if folder and path.is_relative_to(folder) else path)
    return name.replace("\n", "\\n")


def to_patch(call: ToolCall, result: ToolResult | None, folder: Path | None) -> str:
    path = patch_path(call, folder)
    if call.name == WRITE:
        lines = [f"*** Add File: {path}", *(f"+{line}" for line in split_lines(argument(call, "content")))]
    else:
        before = result.before if result else file_text(call)
        lines = [f"*** Update File: {path}", *_update(call, before)]
    return "\n".join(["*** Begin Patch", *lines, "*** End Patch", ""])


def from_patch(call: ToolCall, patch: str) -> Json:
    """The input with which `call`'s tool makes the change that `patch` describes."""
    kind = "Add" if call.name == WRITE else "Update"
    found = _ONE_FILE.fullmatch(patch)
    if not found or found[1] != kind:
        raise BadRewriteError(f"the patch must hold one {kind} File section")
    path, lines = found[2].strip(), split_lines(found[3] or "")
    if call.name == EDIT:
        is_as_sent = lines == _update(call, file_text(call))
        return call.input | {"file_path": path} if is_as_sent else _edit_from(path, lines)
    if not all(line.startswith("+") for line in lines):
        raise BadRewriteError("the patch must add one file, with + before each line")
    ending = "\n" if lines and argument(call, "content").endswith("\n") else ""
    return {"file_path": path, "content": "\n".join(line[1:] for line in lines) + ending}


def _edit_from(path: str, lines: list[str]) -> Json:
    lines = lines[1:] if lines and lines[0].startswith("@@") else lines
    lines = [line or " " for line in lines if line != "*** End of File"]
    if not all(line[0] in " +-" for line in lines):
        raise BadRewriteError("the patch must change one place in one file")
    old, new = ([line[1:] for line in lines if line[0] != other] for other in "+-")
    # Removing whole lines removes their line break too.
    return {
        "file_path": path,
        "old_string": "\n".join(old) + ("" if new else "\n"),
        "new_string": "\n".join(new),
    }


def _update(call: ToolCall, before: str | None) -> list[str]:
    old, new = _whole_lines(call, (before or "").replace("\r\n", "\n"))
    # With every line as context there is one hunk, whose numbered header a patch leaves out.
    return ["@@", *split_lines(unified_diff(old, new, context=len(old)))[1:]]


def _whole_lines(call: ToolCall, before: str) -> tuple[str, str]:
    """The lines that an edit touches, before and after it: a patch has no partial lines."""
    old, new = argument(call, "old_string"), argument(call, "new_string")
    if not old or (first := before.find(old)) < 0:
        return old, new
    end = (before.rfind(old) if call.input.get("replace_all") else first) + len(old)
    if not (old.endswith("\n") and (new.endswith("\n") or not new)):
        end = before.find("\n", end) + 1 or len(before)
    span = before[before.rfind("\n", 0, first) + 1 : end]
    return span, edited(call, span)
