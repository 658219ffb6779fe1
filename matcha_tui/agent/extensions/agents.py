"""Named agents: the `[agents.NAME]` tables of config.toml."""

from dataclasses import dataclass
from fnmatch import fnmatchcase

from hooks_core.domain.events import McpTool, ToolCall
from hooks_core.domain.hook import State
from hooks_core.domain.tools import claude_names
from hooks_core.sources.catalog import Catalog
from hooks_core.sources.declarations import Declaration
from hooks_core.support.errors import MatchaError

_TEXT_KEYS = ("description", "instructions", "model")


@dataclass(frozen=True, slots=True)
class Profile:
    name: str
    description: str = ""
    instructions: str = ""
    model: str = ""
    tools: tuple[str, ...] | None = None
    """Names or globs, in Matcha's or Claude Code's spelling. None means all."""

    def may_use(self, tool: str, mcp: McpTool | None) -> bool:
        if self.tools is None:
            return True
        names = (tool, *claude_names(ToolCall(tool, {}, mcp=mcp)))
        return any(fnmatchcase(name, pattern) for name in names for pattern in self.tools)


MAIN = Profile("main")
GENERAL = Profile("general-purpose", "Any task, with the chat's own tools")


def subagent_profiles(catalog: Catalog) -> dict[str, Profile]:
    """The agents that can run now: trusted, and written correctly."""
    usable = [entry for entry in _declared(catalog) if entry.state is State.ACTIVE and not _fault(entry)]
    return {GENERAL.name: GENERAL} | {entry.name: _profile(entry) for entry in usable}


def profile_problems(catalog: Catalog) -> list[str]:
    return [
        f"{catalog.places.short(entry.source)}: agents.{entry.name}: {fault}. This agent is off."
        for entry in _declared(catalog)
        if (fault := _fault(entry))
    ]


def find_profile(catalog: Catalog, name: str) -> Profile:
    """Raises MatchaError, saying why there is none."""
    profiles = subagent_profiles(catalog)
    if name in profiles:
        return profiles[name]
    for entry in _declared(catalog):
        if entry.name == name:
            why = _fault(entry) or "it is not trusted as it stands. Review it with /hooks-trust"
            raise MatchaError(
                f'The agent "{name}" in {catalog.places.short(entry.source)} cannot run: {why}.'
            )
    raise MatchaError(f'There is no agent "{name}". The agents are: {", ".join(profiles)}.')


def _declared(catalog: Catalog) -> list[Declaration]:
    return [entry for entry in catalog.declarations if entry.kind == "agent"]


def _fault(entry: Declaration) -> str:
    if entry.name == MAIN.name:
        return "main is the chat's own name; choose another"
    for key, value in entry.fields.items():
        if key == "tools":
            if not (isinstance(value, list) and all(isinstance(name, str) for name in value)):
                return 'tools must be a list of names, such as ["read_file", "grep"]'
        elif key not in _TEXT_KEYS:
            # A misspelt `tools` must not give the agent every tool.
            return f"{key} is not one of its keys ({', '.join(_TEXT_KEYS)}, tools)"
        elif not isinstance(value, str):
            return f"{key} must be text in quotes"
    return ""


def _profile(entry: Declaration) -> Profile:
    fields = dict(entry.fields)
    tools = fields.pop("tools", None)
    return Profile(entry.name, **fields, tools=None if tools is None else tuple(tools))
