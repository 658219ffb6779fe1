"""The tools that search: glob for names, grep for content."""

import asyncio
from abc import abstractmethod
from collections.abc import Callable, Iterator
from functools import cache
from typing import TYPE_CHECKING

from hooks_core.domain.events import ToolCall, ToolResult
from hooks_core.domain.matching import MAX_LENGTH, MatcherError
from hooks_core.domain.questions import Section
from hooks_core.domain.tools import GLOB, GREP, READ, target_path
from hooks_core.rules import file_rules, read_denial
from hooks_core.rules.paths import PathPattern
from hooks_core.sources.catalog import Catalog
from hooks_core.support.masking import redact
from hooks_core.support.text import Json, encodable, is_path, listed
from matcha_tui.agent.tools.base import Effect, Tool, ToolContext, ToolError
from matcha_tui.agent.tools.files.tools import path_section
from matcha_tui.agent.tools.output import fitting
from matcha_tui.agent.tools.search.engine import Hit, Query
from matcha_tui.agent.tools.specs import builtin_spec

if TYPE_CHECKING:
    from matcha_tui.agent.tools.search.finder import Search

MAX_HITS = 500
MAX_CONTEXT = 50
_SORTED_HITS = 2_000
_LINE_LIMIT = 300
_SKIPPED_NAMED = 10
_MODES = ("content", "files_with_matches", "count")
_TOO_SLOW = "The search took too long and was stopped. Simplify the pattern, or narrow `path`."
_FOLDER = "Default: the working folder. Name an ignored folder to search it."


class _SearchTool(Tool):
    effect = Effect.READ

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    @abstractmethod
    def _hits(self, search: "Search", input: Json) -> Iterator[Hit]: ...

    def input_error(self, input: Json) -> str:
        if fault := super().input_error(input):
            return fault
        if not input["pattern"]:
            return "pattern is empty"
        if len(input["pattern"]) > MAX_LENGTH:
            return f"pattern must hold at most {MAX_LENGTH:,} characters"
        return "" if is_path(input["pattern"] + (input.get("glob") or "")) else "no search can take a NUL"

    def preview(self, call: ToolCall, context: ToolContext) -> tuple[Section, ...]:
        top = target_path(call) or context.places.launch
        return Section("Pattern", call.input["pattern"]), path_section("In", top, context)

    async def run(self, call: ToolCall, context: ToolContext) -> ToolResult:
        from matcha_tui.agent.tools.search.finder import Search

        places = context.places
        with Search(target_path(call) or places.launch, projects=places.work_folders) as search:
            try:
                return await asyncio.to_thread(self._search, search, call.input, context)
            except MatcherError as error:
                raise ToolError(f"A deny rule for Read cannot be applied: {error}") from error
            except OSError as error:
                raise ToolError(f"Cannot search {search.folder}: {error.strerror}.") from error

    def _unapproved(self, input: Json, context: ToolContext) -> list[PathPattern]:
        """The rules that ask before a file is read, but for those that have just asked about this search."""
        if self.spec.name != GREP:  # names tell nothing of what is in a file
            return []
        rules = file_rules(self._catalog.hooks, context.places, context.agent, context.chat.in_use or ())
        top = context.places.launch / (input.get("path") or "")
        asking = (rule.pattern for rule in rules if rule.hides and rule.hook.type == "ask")
        aimed_at = (top, top / (input.get("glob") or ""))
        return [one for one in asking if not any(map(one.matches, aimed_at))]

    def _search(self, search: "Search", input: Json, context: ToolContext) -> ToolResult:
        is_denied = read_denial(self._catalog.hooks, context.places, context.agent, context.chat.in_use or ())
        is_hidden = cache(lambda path: is_denied(search.folder / path))
        unapproved = self._unapproved(input, context)
        found: set[Hit] = set()
        notes = []
        try:
            for hit in self._hits(search, input):
                if any(pattern.matches(search.folder / hit.path) for pattern in unapproved):
                    search.skipped[hit.path] = f"a rule asks first, so use {READ}"
                elif not is_hidden(hit.path):
                    found.add(hit)
                if len(found) >= _SORTED_HITS:
                    break
        except TimeoutError:
            if not found:
                raise ToolError(_TOO_SLOW) from None
            notes.append(_TOO_SLOW)

        def name(path: str) -> str:
            return str(search.folder / path).removeprefix(f"{context.places.launch}/")

        hits = sorted(found)
        lines = fitting(_line(name(hit.path), hit) for hit in hits[:MAX_HITS])
        hits, is_cut = hits[: len(lines)], len(lines) < len(hits)
        matches = sum(hit.mark != "-" for hit in hits)
        if is_cut:
            notes.append(f"The list is cut after {matches} matches. Narrow the search to see the others.")
        notes += _skipped(search, is_hidden, name)
        content = encodable("\n".join(lines))
        units = ("match", "matches") if hits and hits[0].mark else ("file", "files")
        return ToolResult(
            text="\n".join([content or "No matches.", *(f"[{encodable(note)}]" for note in notes)]),
            content=content,
            files=tuple(dict.fromkeys(str(search.folder / hit.path) for hit in hits)),
            amount=f"{matches}{'+' * is_cut} {units[matches != 1]}" if hits else "no matches",
        )


def _line(name: str, hit: Hit) -> str:
    if not hit.mark:
        return f"{name}:{hit.number}" if hit.number else name
    text = redact(hit.text)  # half of a key would not be recognised later
    text = text if len(text) <= _LINE_LIMIT else f"{text[:_LINE_LIMIT]} [cut]"
    return f"{name}{hit.mark}{hit.number}{hit.mark}{text}"


def _skipped(search: "Search", is_hidden: Callable[[str], bool], name: Callable[[str], str]) -> list[str]:
    skipped = [f"{name(path)} ({why})" for path, why in sorted(search.skipped.items()) if not is_hidden(path)]
    return [f"Left out: {listed(skipped, _SKIPPED_NAMED)}."] if skipped else []


class GlobTool(_SearchTool):
    spec = builtin_spec(
        GLOB,
        "Find files by name, but for those that git ignores.",
        pattern="Such as src/**/*.{ts,tsx}. With no slash it matches at any depth.",
        path=_FOLDER,
    )

    def _hits(self, search: "Search", input: Json) -> Iterator[Hit]:
        return map(Hit, search.files(input["pattern"]))


class GrepTool(_SearchTool):
    spec = builtin_spec(
        GREP,
        "Search file contents, but for files that git ignores.",
        pattern="A regular expression; no look-around.",
        path="A file or folder, as in glob.",
        glob="Only these files, such as *.py.",
        context="Lines around each match.",
        output_mode="content (default), files_with_matches or count.",
        **{"-i": "Ignore case."},
    )

    def input_error(self, input: Json) -> str:
        if fault := super().input_error(input):
            return fault
        if (input.get("output_mode") or "content") not in _MODES:
            return f"output_mode must be one of {', '.join(_MODES)}"
        is_in_range = 0 <= (input.get("context") or 0) <= MAX_CONTEXT
        return "" if is_in_range else f"context must be from 0 to {MAX_CONTEXT}"

    def _hits(self, search: "Search", input: Json) -> Iterator[Hit]:
        mode = input.get("output_mode") or "content"
        most = {"content": MAX_HITS + 1, "files_with_matches": 1, "count": None}[mode]
        query = Query(
            input["pattern"], bool(input.get("-i")), input.get("context") or 0, mode != "content", most
        )
        hits = search.lines(query, input.get("glob") or "")
        return (hit._replace(number=0) for hit in hits) if mode == "files_with_matches" else hits
