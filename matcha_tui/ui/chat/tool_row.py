"""A tool call's row: what it is aimed at, how it went, and its output or diff."""

import json

from textual.content import Content

from hooks_core.domain import tools
from hooks_core.domain.call_summary import summarize_call, verb_of
from hooks_core.domain.events import ToolCall
from hooks_core.support.masking import mask_fields, redact
from hooks_core.support.text import count, one_line, plain, visible
from matcha_tui.agent.facts import ToolStatus
from matcha_tui.ui.chat.entries import ToolUse
from matcha_tui.ui.chat.rows import (
    PREVIEW_LINES,
    RUNNING,
    FoldingRow,
    ViewState,
    first_lines,
    headline,
    wrapped,
)
from matcha_tui.ui.widgets.diff import diff_content, diff_summary
from matcha_tui.ui.widgets.typeset import MUTED, NEWLINE, hanging

_MARKS = {
    None: ("○", MUTED),
    ToolStatus.DONE: ("✓", "$text-success"),
    ToolStatus.FAILED: ("✗", "$text-warning"),
    ToolStatus.BLOCKED: ("✗", "$text-error"),
    ToolStatus.REFUSED: ("⊘", "$text-warning"),
    ToolStatus.INTERRUPTED: ("■", MUTED),
}
# Their output is for the model; its amount is all that the folded row tells.
_UNITS = {
    tools.READ: ("line", "lines"),
    tools.GLOB: ("file", "files"),
    tools.GREP: ("match", "matches"),
    tools.SUBAGENT: ("line", "lines"),
}
_QUIET_TOOLS = (*_UNITS, "list_hooks")
_FILE_TOOLS = (tools.READ, tools.WRITE, tools.EDIT)
_NOTHING = ("(The file is empty.)", "No matches.")
_FINDINGS = "Language servers report "
_OWN_OUTPUT_LINES = 30
_DIFF_LINES = 12


class ToolRow(FoldingRow[ToolUse]):
    def __init__(self, entry: ToolUse, view: ViewState) -> None:
        super().__init__(entry, view)
        self.set_class(entry.by_user and entry.call.name == tools.SHELL, "-typed")

    def heading(self, width: int) -> Content:
        use = self.entry
        name = ("!" if use.call.name == tools.SHELL else "@") if use.by_user else verb_of(use.call)
        aim = one_line(visible(redact(self._aim())), width)
        subject = Content.assemble(
            (one_line(visible(name)), "bold"), "  " if aim and not use.by_user else "", aim
        )
        return headline(RUNNING if use.running else _MARKS[use.status], subject, self._ending(), width)

    def _aim(self) -> str:
        call, places = self.entry.call, self.view.places
        if self.entry.by_user and call.name == tools.GLOB:  # an @folder
            return f"{places.short(tools.target_path(call) or places.launch)}/"
        return summarize_call(call, places)

    def _ending(self) -> Content:
        use = self.entry
        if use.status is None:
            return Content()
        if use.status is not ToolStatus.DONE:
            return Content.styled(use.status.value, _MARKS[use.status][1])
        if use.diff:
            return diff_summary(use.diff)
        return Content.styled(one_line(visible(use.amount)) or _amount(use), MUTED)

    def preview(self, width: int) -> Content:
        use = self.entry
        if use.diff:
            findings = first_lines(wrapped(_findings(use.output), width, "$text-warning"), PREVIEW_LINES)
            return NEWLINE.join(filter(None, (_start_of_diff(use.diff, width, _file_name(use)), findings)))
        if use.call.name == tools.EXIT_PLAN and use.status is ToolStatus.DONE:
            return first_lines(_plan(use, width), _DIFF_LINES)
        if use.shown is None and use.status is ToolStatus.DONE and use.call.name in _QUIET_TOOLS:
            return Content()
        if use.status is ToolStatus.BLOCKED and use.explained:
            return Content()
        is_file_error = use.status is ToolStatus.FAILED and use.call.name in _FILE_TOOLS
        if use.shown is None and (use.status is ToolStatus.REFUSED or is_file_error):
            # The sentences after the first tell the model what to do instead.
            said = use.output.partition(". ")[0]
            if path := tools.target_path(use.call):
                said = said.replace(str(path), self.view.places.short(path))
            return first_lines(wrapped(said, width, MUTED), PREVIEW_LINES)
        if not (output := use.printed or (use.output if use.shown is None else use.shown)):
            return Content()
        if use.call.name != tools.SHELL or use.status is ToolStatus.BLOCKED:
            return first_lines(wrapped(output, width, MUTED), PREVIEW_LINES)
        return _end_of_output(use, output, width)

    def details(self, width: int) -> Content:
        use = self.entry
        name = wrapped(_names(use.call), width, MUTED)
        if use.diff:
            diff = diff_content(use.diff, width, _file_name(use))
            return NEWLINE.join([name, diff, wrapped(use.output, width, MUTED)])
        if use.call.name == tools.EXIT_PLAN:
            return NEWLINE.join([name, _plan(use, width), wrapped(use.output, width, MUTED)])
        if use.call.name == tools.SHELL:
            given = f"$ {use.call.input.get('command', '')}"
        else:
            given = json.dumps(mask_fields(use.call.input), ensure_ascii=False, default=str)
        cut_short = (use.shown or "") if use.status is ToolStatus.INTERRUPTED else ""
        parts = (
            name,
            Content.styled(visible(redact(given)), "$text-secondary"),
            Content(plain(use.printed or cut_short).rstrip()),
            Content(plain(use.output).rstrip()),
        )
        return hanging(Content(), NEWLINE.join(filter(None, parts)), width, exact=True)


def _names(call: ToolCall) -> str:
    """What a hook's matcher may call the tool."""
    return " · ".join(dict.fromkeys((call.name, tools.claude_names(call)[0])))


def _plan(use: ToolUse, width: int) -> Content:
    """As it was approved, since a hook may have revised it."""
    from matcha_tui.ui.widgets.markdown import rendered

    approved = use.shown if use.status is ToolStatus.DONE else None
    return rendered(plain(redact(approved or str(use.call.input.get("plan", "")))), width)


def _file_name(use: ToolUse) -> str:
    return path.name if (path := tools.target_path(use.call)) else ""


def _amount(use: ToolUse) -> str:
    """How much a quiet tool gave the model."""
    if use.call.name not in _UNITS:
        return ""
    lines = [] if use.output in _NOTHING else use.output.splitlines()
    # A tool that stopped early ends with a note in brackets.
    is_cut = len(lines) > 1 and lines[-1].startswith("[") and lines[-1].endswith(".]")
    one, several = _UNITS[use.call.name]
    return f"{len(lines) - is_cut:,}{'+' * is_cut} {one if len(lines) == 1 else several}"


def _findings(output: str) -> str:
    """What language servers said of an edit. It ends the result."""
    _, start, rest = output.rpartition(f"\n\n{_FINDINGS}")
    return start + rest if start else ""


def _start_of_diff(diff: str, width: int, file_name: str) -> Content:
    lines = diff.split("\n")
    if len(lines) <= _DIFF_LINES + 1:
        return first_lines(diff_content(diff, width, file_name), 2 * _DIFF_LINES)
    shown = diff_content("\n".join(one[:width] for one in lines[:_DIFF_LINES]), width * 2, file_name)
    return NEWLINE.join([shown, Content.styled(f"… {count(len(lines) - _DIFF_LINES, 'more line')}", MUTED)])


def _end_of_output(use: ToolUse, output: str, width: int) -> Content:
    """A failure's first line stays too: it gives the exit code, or the timeout."""
    limit, style = (_OWN_OUTPUT_LINES, "") if use.by_user else (PREVIEW_LINES, MUTED)
    lines = plain(output).strip("\n").rstrip().expandtabs(4).split("\n")
    kept = int(use.status is ToolStatus.FAILED)
    left_out = len(lines) - kept - limit
    if left_out > 1:
        del lines[kept:-limit]
    shown = [Content.styled(line[: width * 2], style) for line in lines]
    if left_out > 1:
        shown.insert(kept, Content.styled(f"… {count(left_out, 'earlier line')}", MUTED))
    return NEWLINE.join(shown)
