"""A patch that Codex is about to apply, as one of Matcha's calls for each file, and back."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import field

from hooks_core.dialects.codex.patch import to_patch
from hooks_core.dialects.common.views import BadRewriteError
from hooks_core.domain.events import ToolCall
from hooks_core.domain.tools import EDIT, WRITE
from hooks_core.support.lazy_dataclass import lazy_dataclass

# Codex takes a header with spaces around it, so a guard must too.
_HEADER = re.compile(r"\s*\*\*\* (Add File|Delete File|Update File|Move to): (.+)")


@lazy_dataclass()
class _FileChange:
    kind: str
    path: str
    lines: list[str] = field(default_factory=list)
    moved_to: str = ""

    def calls(self) -> Iterator[ToolCall]:
        """A deletion writes nothing to its file. A move edits one file and writes another."""
        if self.kind != "Update File":
            added = "".join(f"{line[1:]}\n" for line in self.lines if line.startswith("+"))
            yield ToolCall(WRITE, {"file_path": self.path, "content": added})
            return
        body = [line or " " for line in self.lines if not line.startswith(("@@", "***"))]
        old, new = ("\n".join(line[1:] for line in body if line[0] != other) for other in "+-")
        yield ToolCall(EDIT, {"file_path": self.path, "old_string": old, "new_string": new})
        if self.moved_to:
            yield ToolCall(WRITE, {"file_path": self.moved_to, "content": new})

    def text(self) -> list[str]:
        move = [f"*** Move to: {self.moved_to}"] if self.moved_to else []
        return [f"*** {self.kind}: {self.path}", *move, *self.lines]

    def rewritten(self, call: ToolCall) -> list[str]:
        hunks = sum(line.startswith("@@") for line in self.lines[1:]) + 1
        if self.kind == "Delete File" or self.moved_to or hunks > 1:
            raise BadRewriteError(f"the patch deletes or moves {self.path}, or changes it in several places")
        lines = to_patch(call, None, None).split("\n")[1:-2]
        anchor = self.lines[0] if self.lines and self.lines[0].startswith("@@") else "@@"
        return [anchor if line == "@@" else line for line in lines]


def patch_calls(patch: str) -> list[ToolCall]:
    return [call for change in _file_changes(patch) for call in change.calls()]


def rewritten_patch(patch: str, calls: Sequence[ToolCall]) -> str:
    """The patch with the sections whose calls differ made anew, and the others as they were."""
    lines, remaining = ["*** Begin Patch"], iter(calls)
    for change in _file_changes(patch):
        pairs = [(old, next(remaining)) for old in change.calls()]
        is_same = all(old.input == new.input for old, new in pairs)
        lines += change.text() if is_same else change.rewritten(pairs[0][1])
    return "\n".join([*lines, "*** End Patch", ""])


def _file_changes(patch: str) -> list[_FileChange]:
    changes: list[_FileChange] = []
    is_open = False
    for line in patch.replace("\r\n", "\n").split("\n"):
        if (header := _HEADER.fullmatch(line)) and header[1] == "Move to" and changes:
            changes[-1].moved_to = header[2].strip()
        elif header:
            changes.append(_FileChange(header[1], header[2].strip()))
            is_open = True
        elif line.rstrip() == "*** End Patch":
            is_open = False
        elif is_open:
            changes[-1].lines.append(line)
    return changes
