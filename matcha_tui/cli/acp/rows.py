"""Tool calls, hook runs and cards, as the rows of an editor's chat."""

import json
import re
from pathlib import Path
from typing import Any

from acp import schema

from hooks_core.domain import tools
from hooks_core.domain.call_summary import summarize_call, verb_of
from hooks_core.domain.events import ToolCall
from hooks_core.domain.questions import REFUSE, Choice, Section
from hooks_core.domain.runs import HookRun, Outcome
from hooks_core.support.masking import redact
from hooks_core.support.places import Places
from hooks_core.support.text import Json, encodable, one_line, plain, tail, visible
from matcha_tui.agent.facts import ToolFinished, ToolStatus
from matcha_tui.cli.acp.markdown import escaped, fenced
from matcha_tui.commands.hooks_text import run_details

Content = schema.ContentToolCallContent | schema.FileEditToolCallContent

STREAM_LIMIT = 4_000
_KINDS = {
    tools.SHELL: "execute",
    tools.READ: "read",
    tools.WRITE: "edit",
    tools.EDIT: "edit",
    tools.GLOB: "search",
    tools.GREP: "search",
    tools.WEB_FETCH: "fetch",
    tools.SUBAGENT: "think",
    tools.EXIT_PLAN: "switch_mode",
}
_LANGUAGES = {"shell": "sh", "json": "json", "diff": "diff"}
_OBJECTIONS = (Outcome.BLOCKED, Outcome.HALTED, Outcome.FAILED, Outcome.INTERRUPTED)
_HUNK = re.compile(r"^@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@$", re.MULTILINE)


def text_content(markdown: str) -> schema.ContentToolCallContent:
    return schema.ContentToolCallContent(content=schema.TextContentBlock(text=redact(markdown)))


def call_fields(call: ToolCall, places: Places, *, nested: bool = False) -> dict[str, Any]:
    """What a row says of its call. A hook may rewrite the input, so later updates repeat it."""
    title = one_line(visible(redact(f"{verb_of(call)} {summarize_call(call, places)}")), 200)
    path = tools.target_path(call)
    return {
        "tool_call_id": call.id,
        "title": f"↳ {title}" if nested else title,
        "kind": _KINDS.get(call.name, "other"),
        "raw_input": _sendable(call.input),
        "locations": [schema.ToolCallLocation(path=visible(str(path)))] if path else None,
    }


def result_fields(finished: ToolFinished) -> dict[str, Any]:
    content: list[Content] = [text_content(fenced(plain(finished.shown or finished.output)))]
    fields: dict[str, Any] = {"status": "completed" if finished.status is ToolStatus.DONE else "failed"}
    if (path := tools.target_path(finished.call)) and (first := _HUNK.search(finished.diff)):
        content = [*_diffs(path, finished.diff.replace("\r\n", "\n")), *content]
        fields["locations"] = [schema.ToolCallLocation(path=visible(str(path)), line=int(first[2]))]
    return fields | {"content": content}


def hook_row(run: HookRun, places: Places) -> schema.ToolCallStart:
    details = run_details(run) | {
        "Stdout": "",  # what it meant is in the others
        "Stderr": tail(run.stderr, STREAM_LIMIT),
        "Source": run.source and places.short(run.source),
    }
    lines = [f"{label}: {text.strip()}" for label, text in details.items() if text.strip()]
    return schema.ToolCallStart(
        tool_call_id=f"hook_{run.id}",
        title=one_line(plain(redact(f"{run.label} · {run.headline}")), 300),
        kind="other",
        status="failed" if run.outcome in _OBJECTIONS else "completed",
        content=[text_content(fenced(plain("\n".join(lines))))],
    )


def card_content(sections: tuple[Section, ...], path: Path | None) -> list[Content]:
    """A card's sections. `path` is the file that its diff is of, if it is about an edit."""
    content: list[Content] = []
    for section in sections:
        label, text = visible(f"{section.label}:" if section.label else ""), visible(section.text)
        if section.style == "diff" and path and _HUNK.search(section.text):
            content += _diffs(path, section.text)
        elif section.style == "markdown":
            content.append(text_content(text))
        elif section.style in _LANGUAGES or "\n" in text:
            block = fenced(text, _LANGUAGES.get(section.style, ""))
            content.append(text_content(f"{escaped(label)}\n{block}".lstrip()))
        else:
            mark = "⚠ " if section.style == "warning" else ""
            content.append(text_content(mark + escaped(f"{label} {text}".strip())))
    return content


def card_option(choice: Choice) -> schema.PermissionOption:
    allow: schema.PermissionOptionKind = "allow_always" if choice.lasting else "allow_once"
    kind = "reject_once" if choice.id == REFUSE.id else allow
    return schema.PermissionOption(option_id=choice.id, name=choice.label, kind=kind)


def _diffs(path: Path, diff: str) -> list[Content]:
    """The text before and after, hunk by hunk: the whole file is not kept."""
    parts = _HUNK.split(diff)[1:]
    return [
        schema.FileEditToolCallContent(
            path=visible(str(path)),
            old_text=None if start == "0" else _side(hunk, "-"),
            new_text=_side(hunk, "+"),
        )
        for start, hunk in zip(parts[::3], parts[2::3], strict=True)
    ]


def _side(hunk: str, sign: str) -> str:
    return visible(redact("".join(f"{line[1:]}\n" for line in hunk.split("\n") if line[:1] in (" ", sign))))


def _sendable(input: Json) -> Any:
    """With no key, and no lone surrogate, which the SDK cannot send."""
    return json.loads(redact(encodable(json.dumps(input, ensure_ascii=False))))
