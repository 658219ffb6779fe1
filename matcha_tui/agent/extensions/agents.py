"""Named agents: agent files, and the `[agents.NAME]` tables of config.toml."""

from dataclasses import replace

from hooks_core.domain.definition import Definition
from hooks_core.domain.events import McpTool
from hooks_core.domain.hook import State
from hooks_core.domain.tools import GLOB, GREP, READ, SKILL, WEB_FETCH
from hooks_core.sources.catalog import Catalog
from hooks_core.sources.declarations import Declaration
from hooks_core.sources.extensions.template import fill, variables_of
from hooks_core.support.errors import MatchaError
from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.text import one_line
from matcha_tui.agent.extensions.tool_lists import gives_tool, takes_tool

_TEXT_KEYS = ("description", "instructions", "model")
_READING_TOOLS = (READ, GLOB, GREP, WEB_FETCH, SKILL)


@lazy_dataclass(frozen=True)
class Profile:
    name: str
    description: str = ""
    instructions: str = ""
    model: str = ""
    effort: str = ""
    tools: tuple[str, ...] | None = None
    """Names, globs or rules, in Matcha's or Claude Code's spelling. None means all."""
    denied_tools: tuple[str, ...] = ()
    read_only: bool = False
    max_turns: int | None = None
    file: Definition | None = None
    hook_owners: tuple[str, ...] = ()
    """The keys of its file and of the skills that it starts with."""

    def may_use(self, tool: str, mcp: McpTool | None) -> bool:
        if self.read_only and tool not in _READING_TOOLS:
            return False
        if takes_tool(self.denied_tools, tool, mcp):
            return False
        return self.tools is None or gives_tool(self.tools, tool, mcp)

    @property
    def summary(self) -> str:
        if self.tools is None and not self.read_only:
            return self.description
        tools = "read-only" if self.read_only else f"tools: {', '.join(self.tools or ()) or 'none'}"
        return f"{self.description} ({tools})".strip()


MAIN = Profile("main")
GENERAL = Profile("general-purpose", "Any task, with the chat's own tools")
# Claude Code's skills and commands count on these two.
_UNLISTED = {name: Profile(name, read_only=True) for name in ("Explore", "Plan")}


def subagent_profiles(catalog: Catalog) -> dict[str, Profile]:
    """The agents that can run now: trusted, and written correctly."""
    usable = [entry for entry in _declared(catalog) if entry.state is State.ACTIVE and not _fault(entry)]
    files = [each for each in catalog.definitions.all if each.kind == "agent" and each.is_active]
    from_files = {file.name: _file_profile(file, catalog) for file in files}
    return {GENERAL.name: GENERAL} | from_files | {entry.name: _profile(entry) for entry in usable}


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
        return _with_skills(profiles[name], catalog)
    if name in _UNLISTED:
        return _UNLISTED[name]
    for entry in _declared(catalog):
        if entry.name == name:
            why = _fault(entry) or "it is not trusted as it stands. Review it with /hooks-trust"
            raise MatchaError(
                f'The agent "{name}" in {catalog.places.short(entry.source)} cannot run: {why}.'
            )
    for file in catalog.definitions.all:
        if file.kind == "agent" and file.state is State.INVALID and file.name.endswith(name):
            raise MatchaError(f"{catalog.places.short(file.path)} cannot run: {file.state_reason}")
    if len(fitting := [each for each in profiles if _plain(name) in _spellings(each)]) == 1:
        return find_profile(catalog, fitting[0])
    raise MatchaError(f'There is no agent "{name}". The agents are: {one_line(", ".join(profiles), 2_000)}.')


def _plain(name: str) -> str:
    return "-".join(name.lower().replace("_", " ").split())


def _spellings(name: str) -> tuple[str, ...]:
    """A plugin's `kit:review:critic` is also `kit:critic` and `critic`."""
    parts = _plain(name).split(":")
    return ":".join(parts), f"{parts[0]}:{parts[-1]}", parts[-1]


def _file_profile(file: Definition, catalog: Catalog) -> Profile:
    is_limited = catalog.why_limited(file)
    if is_limited and (users := catalog.definitions.displaced_by(file)):
        file = replace(
            file,
            tools=file.tools if users.tools is None else users.tools,
            denied_tools=file.denied_tools + users.denied_tools,
            read_only=file.read_only or users.read_only,
        )
    return Profile(
        file.name,
        file.description,
        model="" if is_limited else file.model,
        effort="" if is_limited else file.effort,
        tools=file.tools,
        denied_tools=file.denied_tools,
        read_only=file.read_only,
        max_turns=file.max_turns,
        file=file,
    )


def _with_skills(profile: Profile, catalog: Catalog) -> Profile:
    """An agent file's text, then that of the skills which it names. Their shell lines do not run."""
    if (file := profile.file) is None:
        return profile
    skills = list(filter(None, (catalog.definitions.preloaded(file, name) for name in file.skills)))
    texts = [file.plugin.fill(file.body) if file.plugin else file.body]
    for skill in skills:
        pieces = fill(skill, "", variables_of(skill))
        text = "".join(f"(run `{piece.text}` for this)" if piece.is_shell else piece.text for piece in pieces)
        texts.append(f"# Skill {skill.name}, from {skill.path.parent}\n{text}")
    owners = tuple(each.key for each in (file, *([] if catalog.why_limited(file) else skills)))
    return replace(profile, instructions="\n\n".join(texts), hook_owners=owners)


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
