"""The tools that search: glob for names, grep for content."""

import asyncio
import threading
from abc import abstractmethod
from collections.abc import Iterator
from typing import TYPE_CHECKING

from hooks_core.domain.events import ToolCall, ToolResult
from hooks_core.domain.matching import MatcherError
from hooks_core.domain.questions import Section
from hooks_core.domain.tools import GLOB, GREP, target_path
from hooks_core.rules import read_denial
from hooks_core.sources.catalog import Catalog
from hooks_core.support.text import Json, encodable
from matcha_tui.agent.tools.base import Effect, Tool, ToolContext, ToolError
from matcha_tui.agent.tools.files import path_section
from matcha_tui.agent.tools.output import fitting
from matcha_tui.agent.tools.specs import builtin_spec

if TYPE_CHECKING:
    from matcha_tui.agent.tools.finder import Hit, Search

MAX_HITS = 500
_SKIPS = "It skips what .gitignore lists, unless `path` points inside it."


class _SearchTool(Tool):
    effect = Effect.READ

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    @abstractmethod
    def _hits(self, search: "Search", input: Json) -> Iterator["Hit"]: ...

    def input_error(self, input: Json) -> str:
        return super().input_error(input) or ("" if input["pattern"] else "pattern is empty")

    def preview(self, call: ToolCall, context: ToolContext) -> tuple[Section, ...]:
        top = target_path(call) or context.places.launch
        return Section("Pattern", call.input["pattern"]), path_section("In", top, context)

    async def run(self, call: ToolCall, context: ToolContext) -> ToolResult:
        stopped = threading.Event()
        try:
            return await asyncio.to_thread(self._search, call, stopped)
        finally:
            stopped.set()

    def _search(self, call: ToolCall, stopped: threading.Event) -> ToolResult:
        from matcha_tui.agent.tools.finder import Search

        places = self._catalog.places
        launch, is_denied = places.launch, read_denial(self._catalog.hooks, places)
        hits: list[Hit] = []
        note = ""
        try:
            for hit in self._hits(Search(target_path(call) or launch, stopped), call.input):
                if not is_denied(hit.path):
                    hits.append(hit)
                if len(hits) > MAX_HITS:
                    break
        except (TimeoutError, MemoryError):
            note = "The search took too long and was stopped. Simplify the pattern, or narrow `path`."
            if not hits:
                raise ToolError(note) from None
        except MatcherError as error:
            raise ToolError(f"A deny rule for Read cannot be applied: {error}") from error
        except OSError as error:
            raise ToolError(f"Cannot search {error.filename}: {error.strerror}.") from error
        lines = fitting(f"{hit.path}{hit.where}".removeprefix(f"{launch}/") for hit in hits[:MAX_HITS])
        files = tuple(dict.fromkeys(str(hit.path) for hit in hits[: len(lines)]))
        if len(lines) < len(hits):
            note = f"These are the first {len(lines)} matches. Narrow the search to see the others."
        content = encodable("\n".join(lines))
        text = f"{content}\n[{note}]" if note else content or "No matches."
        return ToolResult(text=text, content=content, files=files)


class GlobTool(_SearchTool):
    spec = builtin_spec(
        GLOB,
        f"Find files by name. {_SKIPS}",
        pattern="A glob such as src/**/*.{ts,tsx}. One with no slash matches at any depth.",
        path="The folder to search: the working folder by default.",
    )

    def _hits(self, search: "Search", input: Json) -> Iterator["Hit"]:
        return search.files(input["pattern"])


class GrepTool(_SearchTool):
    spec = builtin_spec(
        GREP,
        f"Find the lines that match a regular expression, as file:line:text. {_SKIPS}",
        pattern="A Perl-style regular expression. Start it with (?i) to ignore case.",
        path="The file or folder to search: the working folder by default.",
        glob="Search only the files that match this, such as *.py.",
        context="Lines to show around each match.",
        output_mode="content (default), files_with_matches or count.",
        **{"-i": "Ignore case."},
    )

    def _hits(self, search: "Search", input: Json) -> Iterator["Hit"]:
        return search.lines(input["pattern"], input.get("glob") or "")
