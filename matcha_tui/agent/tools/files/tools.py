"""The tools that read, write and edit a file."""

import asyncio
import os
import re
from abc import abstractmethod
from pathlib import Path

from hooks_core.domain.events import ToolCall, ToolResult
from hooks_core.domain.questions import Section
from hooks_core.domain.tools import EDIT, READ, WRITE
from hooks_core.support.masking import MASK, api_keys
from hooks_core.support.text import Json, count, unified_diff
from matcha_tui.agent.tools.base import Effect, Tool, ToolContext, ToolError
from matcha_tui.agent.tools.files.textfile import TextFile, read_text
from matcha_tui.agent.tools.images import MAX_IMAGE_MB, fit_image, is_image
from matcha_tui.agent.tools.output import clip_line, fitting
from matcha_tui.agent.tools.specs import builtin_spec

DEFAULT_LINES = 2_000
_LINE_LIMIT = 2_000
_PATH = "Absolute, or from the working folder."


def path_section(label: str, path: Path, context: ToolContext) -> Section:
    """Names a link's target too, since that is what the person lets the tool at."""
    short, real = context.places.short, Path(os.path.realpath(path))
    return Section(label, short(path) if real == path else f"{short(path)} → {short(real)}")


class _FileTool(Tool):
    def input_error(self, input: Json) -> str:
        return super().input_error(input) or ("" if input["file_path"] else "file_path is empty")


class ReadTool(_FileTool):
    effect = Effect.READ
    spec = builtin_spec(
        READ,
        "Read a text file or an image. The number and tab before each line are not part of the file.",
        file_path=_PATH,
        offset="The first line to read, counted from 1.",
        limit=f"How many lines to read: {DEFAULT_LINES} by default.",
    )

    def preview(self, call: ToolCall, context: ToolContext) -> tuple[Section, ...]:
        return (path_section("File", Path(call.input["file_path"]), context),)

    async def run(self, call: ToolCall, context: ToolContext) -> ToolResult:
        first, limit = call.input.get("offset") or 1, call.input.get("limit") or DEFAULT_LINES
        if first < 0 or limit < 0:
            raise ToolError("offset and limit cannot be negative.")
        if is_image(path := Path(call.input["file_path"])):
            return await asyncio.to_thread(_read_image, path)
        text = read_text(path)
        lines = text.removesuffix("\n").split("\n")
        if text and first > len(lines):
            raise ToolError(f"offset {first} is past the end: the file has {count(len(lines), 'line')}.")
        context.seen.note(path, text)
        if not text:
            return ToolResult(text="(The file is empty.)")
        wanted = enumerate(lines[first - 1 : first - 1 + limit], first)
        shown = fitting(f"{number}\t{clip_line(line, _LINE_LIMIT)}" for number, line in wanted)
        last = first - 1 + len(shown)
        content = "\n".join(lines[first - 1 : last])
        if last < len(lines):
            shown.append(f"[Lines {first} to {last} of {len(lines)}. Use offset {last + 1} to read on.]")
        elif text.endswith("\n"):
            content += "\n"
        return ToolResult(text="\n".join(shown), content=content, total_lines=len(lines))


def _read_image(path: Path) -> ToolResult:
    try:
        with path.open("rb") as file:
            data = file.read((MAX_IMAGE_MB << 20) + 1)
    except OSError as error:
        raise ToolError(f"Cannot read {path}: {error.strerror}.") from error
    fitted = fit_image(data, str(path))
    keys = ("originalWidth", "originalHeight", "displayWidth", "displayHeight")
    described = {
        "base64": fitted.image.data,
        "type": fitted.image.media_type,
        "originalSize": len(data),
        "dimensions": dict(zip(keys, (*fitted.original, *fitted.sent), strict=True)),
    }
    response = {"type": "image", "file": described}
    return ToolResult(text=fitted.caption, images=(fitted.image,), response=response, amount=fitted.size)


class _ChangeTool(_FileTool):
    effect = Effect.EDIT

    def __init__(self) -> None:
        self._cards: dict[str, tuple[str, int]] = {}
        """By call, the file as its card showed it."""

    def _check_seen(self, file: TextFile, context: ToolContext) -> None:
        """An edit names the text that it replaces, so it can lose nothing unseen."""

    @abstractmethod
    def _changed(self, file: TextFile, input: Json) -> str:
        """The file's new text."""

    def preview(self, call: ToolCall, context: ToolContext) -> tuple[Section, ...]:
        file = TextFile.load(Path(call.input["file_path"]))
        before, after = file.text or "", self._changed(file, call.input)
        self._check_seen(file, context)
        self._cards[call.id] = file.identity
        # A carriage return on every line is noise, unless the line endings are all that changes.
        diff = unified_diff(before.replace("\r\n", "\n"), after.replace("\r\n", "\n"))
        name = path_section("New file" if file.text is None else "File", file.path, context)
        return name, Section("", diff or unified_diff(before, after), "diff", file.path.name)

    async def run(self, call: ToolCall, context: ToolContext) -> ToolResult:
        file = TextFile.load(Path(call.input["file_path"]))
        if self._cards.pop(call.id, file.identity) != file.identity:
            raise ToolError(
                f"{file.path} changed while the user looked at this call, so nothing was written. "
                "Read it again, then repeat the change."
            )
        after = self._changed(file, call.input)
        self._check_seen(file, context)
        is_known = not file.text or context.seen.is_current(file.path, file.text)
        file.save(after)
        if is_known:
            context.seen.note(file.path, after.removeprefix("\ufeff"))
        done = f"{'Created' if file.text is None else 'Changed'} {context.places.short(file.path)}."
        return ToolResult(text=done, before=file.text, content=after)


class WriteTool(_ChangeTool):
    spec = builtin_spec(
        WRITE,
        "Create a file, or replace one that you have read. To change a part, use edit_file.",
        file_path=_PATH,
        content="The file's whole text.",
    )

    def _check_seen(self, file: TextFile, context: ToolContext) -> None:
        if file.text and not context.seen.is_current(file.path, file.text):
            why = "has changed since you read it" if context.seen.has_read(file.path) else "exists, unread"
            raise ToolError(f"{file.path} {why}, so nothing was written. Read it first.")

    def _changed(self, file: TextFile, input: Json) -> str:
        before, after = file.text or "", file.with_own_newlines(input["content"])
        if after == before:  # the line endings are all that it can mean to change
            after = str(input["content"])
        if after.count(MASK) > before.count(MASK):
            _refuse_lost_key(file, after)
        return after


class EditTool(_ChangeTool):
    spec = builtin_spec(
        EDIT,
        "Replace exact text in a file. Read the file first, and copy the text with its indentation. "
        "Line endings are kept unless you spell out \\r\\n.",
        file_path=_PATH,
        old_string="The text to replace. Include enough of its surroundings to make it unique.",
        new_string="The text to put in its place.",
        replace_all="Replace every occurrence.",
    )

    def _changed(self, file: TextFile, input: Json) -> str:
        old, new = str(input["old_string"]), str(input["new_string"])
        if "\r" not in old:  # one that spells out its line endings means those of `new` too
            new = file.with_own_newlines(new)
        if not old and not file.text:
            return new
        if file.text is None:
            raise ToolError(f"{file.path} does not exist. Use write_file to create it.")
        if not old:
            raise ToolError("old_string is empty. Use write_file to replace the whole file.")
        if old == input["new_string"]:
            raise ToolError("old_string and new_string are the same, so there is nothing to change.")
        after, found = _replace(file.text, old, new)
        if not found and MASK in old:
            _refuse_lost_key(file, new)
        if not found:
            raise ToolError(
                f"old_string is not in {file.path}. Read the file again and copy the text exactly."
            )
        if found > 1 and not input.get("replace_all"):
            raise ToolError(
                f"old_string occurs {found} times in {file.path}. Include more around it, or set replace_all."
            )
        return after


def _refuse_lost_key(file: TextFile, written: str) -> None:
    """The model reads a mask in place of each API key, and may write that back."""
    if any(key in (file.text or "") and key not in written for key in api_keys()):
        raise ToolError(
            f"{file.path} holds an API key, which is shown to you as {MASK} and must not be replaced by it. "
            "Nothing was changed. Use edit_file, and keep the key out of old_string."
        )


def _replace(text: str, old: str, new: str) -> tuple[str, int]:
    """Replace every `old`, whichever way its lines end in `text`, and count them."""
    if "\r\n" not in text:
        return text.replace(old, new), text.count(old)
    return re.subn(r"\r?\n".join(map(re.escape, re.split(r"\r?\n", old))), lambda _: new, text)
