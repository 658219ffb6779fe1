"""The tools as one model is offered them: each schema fitted, and what cannot be sent withheld and named."""

import re
from collections.abc import Sequence
from dataclasses import replace

from hooks_core.support.lazy_pattern import lazy_pattern
from hooks_core.support.text import one_line, plain
from matcha_tui.agent.model.environment import Setup
from matcha_tui.agent.model.fitting import schemas
from matcha_tui.agent.model.interface import ModelError, Progress, ToolSpec
from matcha_tui.agent.model.traits import family_of, traits_of
from matcha_tui.agent.model.wire.exchange import OnProgress, ProviderError

_MOST_TOOLS = {"anthropic": 10_000, "gemini": 512}
_USUAL_MOST = 128
# A fault in this many schemas is likely in more, and a server names only one in each refusal.
_PATTERN = 3
_NAME = lazy_pattern(r"[A-Za-z0-9_-]{1,64}")
_CLAUDE_ARGUMENT = lazy_pattern(r"[A-Za-z0-9_.-]{1,64}")
_TOO_MANY = (
    r"(?:tools|functions|declarations).{0,80}(?:maximum|at most|more than|limit|exceed)\D{0,30}(\d+)"
    r"|(?:maximum|at most|more than|up to)\D{0,12}(\d+) (?:tools|function)"
)
_BY_POSITION = r"function_?declarations\W{1,2}(\d+)|\btools(?:\.|\[|\W?, ?)(\d+)\b(?!\W{0,3}function_?decl)"
_ABOUT_SCHEMAS = r"schema|grammar|parameters\b|properties"


class ToolList:
    def __init__(self, setup: Setup) -> None:
        self._name, format, family = setup.name, setup.provider.format, family_of(setup.model)
        self._is_claude = format == "anthropic" or family == "claude"
        self._is_gemini = format == "gemini" or family == "gemini"
        self._takes_refs = traits_of(setup.model).schema_refs and (format == "gemini" or not self._is_gemini)
        self._most = _MOST_TOOLS.get(format, _USUAL_MOST)
        # Frozen, so that a copy of this list keeps its own.
        self._refused = self._suspected = self._simplified = self._told = frozenset[str]()
        self._offers: list[tuple[tuple[ToolSpec, ...], tuple[ToolSpec, ...]]] = []

    def fit(self, tools: Sequence[ToolSpec], on_progress: OnProgress) -> tuple[ToolSpec, ...]:
        given = tuple(tools)
        if (offer := next((offer for known, offer in self._offers if known == given), None)) is not None:
            return offer
        fitted, withheld = [], dict[str, str]()
        for tool in given:
            try:
                fitted.append(self._fit(tool))
            except schemas.SchemaError as error:
                withheld[tool.name] = f"its schema {error}"
        spare = max(len(fitted) - self._most, 0)
        for tool in [tool for tool in reversed(fitted) if _is_from_a_server(tool)][:spare][::-1]:
            withheld[tool.name] = f"it takes at most {self._most} tools; turn off an MCP server to make room"
        self._tell(withheld, on_progress)
        offer = tuple(tool for tool in fitted if tool.name not in withheld)
        self._offers = [(given, offer), *self._offers[:7]]
        return offer

    def _fit(self, tool: ToolSpec) -> ToolSpec:
        if tool.name in self._refused:
            raise schemas.SchemaError("was refused by the server")
        if tool.name in self._suspected:
            raise schemas.SchemaError("may be the one that the server refuses without naming it")
        if not _NAME.fullmatch(tool.name) or (self._is_gemini and tool.name[0] in "-0123456789"):
            raise schemas.SchemaError("has a name that the provider refuses")
        is_simplified = tool.name in self._simplified
        schema = schemas.portable(tool.parameters, inline_refs=is_simplified or not self._takes_refs)
        if self._is_gemini:
            schema = schemas.rewritten(schema, schemas.for_gemini)
        if is_simplified:
            schema = schemas.rewritten(schema, schemas.plainest)
        for argument in schema["properties"] if self._is_claude else ():
            if not _CLAUDE_ARGUMENT.fullmatch(argument):
                raise schemas.SchemaError(
                    f'has an argument "{one_line(argument)}", a name that Claude refuses'
                )
        return replace(tool, parameters=schema)

    def _tell(self, withheld: dict[str, str], on_progress: OnProgress) -> None:
        news = {name: why for name, why in withheld.items() if name not in self._told}
        self._told |= set(news)
        for why in dict.fromkeys(news.values()):
            names = ", ".join(name for name in news if news[name] == why)
            on_progress(Progress("notice", plain(f"{self._name} is not offered {names}: {why}.")))

    def adapt(self, error: ProviderError, sent: Sequence[ToolSpec]) -> bool:
        """A refused tool is sent once more with a plainer schema, and then withheld."""
        too_many = re.search(_TOO_MANY, error.text, re.IGNORECASE)
        most = int(too_many[too_many.lastindex or 0]) if too_many else 0
        blamed = _blamed(error, sent)
        if not blamed and 0 < most < min(len(sent), self._most):
            self._most = most
        elif blamed - self._simplified:
            self._simplified |= blamed
            if len(self._simplified) >= _PATTERN:
                self._simplified |= {tool.name for tool in sent if _is_from_a_server(tool)}
        elif blamed := {tool.name for tool in sent if tool.name in blamed and _is_from_a_server(tool)}:
            self._refused |= blamed
        else:
            return False
        self._offers = []
        return True

    def adapt_blindly(self, error: ProviderError, fault: ModelError, sent: Sequence[ToolSpec]) -> bool:
        """The last resort, for a server that refuses a schema and does not say which."""
        is_unexplained = error.status in (400, 422) and fault.kind == "invalid_request" and not fault.declined
        if not (is_unexplained or error.says(f"{_ABOUT_SCHEMAS}|jinja template|invalid argument")):
            return False
        suspects = {tool.name for tool in sent if _is_from_a_server(tool)}
        if suspects - self._simplified:
            self._simplified |= suspects
        else:
            self._suspected |= suspects
        self._offers = []
        return bool(suspects)


def _is_from_a_server(tool: ToolSpec) -> bool:
    return "__" in tool.name


def _blamed(error: ProviderError, sent: Sequence[ToolSpec]) -> set[str]:
    """The tools that a refusal names, or points to by their place in the list."""
    if error.says(_ABOUT_SCHEMAS) and "tool_use_failed" not in error.text:
        words = set(re.findall(r"[\w-]+", error.text))
        if named := {tool.name for tool in sent if tool.name in words and "_" in tool.name}:
            return named
    places = {int(a or b) for a, b in re.findall(_BY_POSITION, error.text, re.IGNORECASE)}
    return {tool.name for place, tool in enumerate(sent) if place in places}
