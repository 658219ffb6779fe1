"""Using a command or skill: by its /name, by a $name in a message, or through the model's tool."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from hooks_core.domain.definition import Definition
from hooks_core.domain.events import EventName, ToolCall, ToolResult
from hooks_core.domain.facts import Notice
from hooks_core.domain.questions import Section
from hooks_core.domain.tools import READ, SHELL, SKILL, SUBAGENT
from hooks_core.shell import parse_commands
from hooks_core.sources.catalog import Catalog
from hooks_core.sources.extensions.template import Piece, allow_rules, fill, shell_lines, variables_of
from hooks_core.support.errors import MatchaError
from hooks_core.support.masking import redact
from hooks_core.support.text import Json, cut, one_line
from matcha_tui.agent.chat.attachments import Mention, attaching_call, mentioned_files
from matcha_tui.agent.extensions.briefing import FOLDER_LINE
from matcha_tui.agent.facts import ToolStatus
from matcha_tui.agent.loop.actor import Actor, blocked_by, halt_if_asked
from matcha_tui.agent.loop.calls.path import CallOutcome, run_call
from matcha_tui.agent.loop.calls.permissions import approval_key
from matcha_tui.agent.model.interface import Reply
from matcha_tui.agent.tools.base import Effect, Tool, ToolContext, ToolError
from matcha_tui.agent.tools.specs import builtin_spec

TEXT_LIMIT = 200_000
_MENTION = r"(?<![\w$\\])\$([\w:-]*\w)"
# For these, exit code 1 is an answer: nothing found, or a difference.
_ANSWER_WITH_ONE = ("grep", "egrep", "fgrep", "rg", "diff", "find", "test", "[", "git diff", "git grep")
_SESSION_VARIABLES = ("CLAUDE_SESSION_ID", "MATCHA_SESSION_ID")
_NOT_RUN = "[This shell line did not run: the project is not trusted as it stands.]"


def source_name(skill: Definition) -> str:
    """Claude Code's `command_source`."""
    return "plugin" if skill.plugin else f"{skill.scope}Settings"


def find_command(catalog: Catalog, name: str) -> Definition:
    """It may have changed while it waited its turn. Raises MatchaError."""
    if (skill := catalog.definitions.find(name)) is None:
        raise MatchaError(f"There is no longer a command /{name}.")
    return skill


def _arguments_in(typed: str) -> str:
    return "".join(typed.split(maxsplit=1)[1:])


class Skills:
    """One agent's use of them. `spawner` makes the tool that forks; a sub-agent has none."""

    def __init__(
        self,
        actor: Actor,
        tools: Callable[[], Sequence[Tool]],
        spawner: Callable[[Definition], Tool] | None = None,
    ) -> None:
        self._actor, self._tools, self._spawner = actor, tools, spawner
        self._hooks, self._catalog = actor.state.hooks, actor.state.hooks.catalog

    def tools(self) -> list[Tool]:
        """The model's tool, if there is anything to load with it."""
        has_any = any(skill.for_model for skill in self._catalog.definitions.skills)
        return [SkillTool(self, self._actor)] if has_any else []

    def use_mentioned(self, message: str) -> None:
        """As in Codex, `$name` hands over a skill's text as it is."""
        # Chinese and Japanese put no space around it.
        names = (
            re.findall(_MENTION, message) + re.findall(_MENTION, message, re.ASCII) if "$" in message else []
        )
        for name in dict.fromkeys(names):
            skill = self._catalog.definitions.find(name)
            if skill and skill.kind == "skill" and skill.for_user and name in (skill.name, skill.alias):
                self._hand_over(skill, skill.body)

    async def admit(self, skill: Definition, typed: str) -> bool:
        """Fire UserPromptExpansion. False if a hook blocks it."""
        details = {
            "expansion_type": "slash_command",
            "command_args": _arguments_in(typed),
            "command_source": source_name(skill),
        }
        event = EventName.USER_PROMPT_EXPANSION
        return not (await self._actor.admit(event, subject=skill.name, prompt=typed, details=details)).blocked

    async def run_typed(self, skill: Definition, typed: str, material: str) -> bool:
        """True if a sub-agent has answered, so that the chat's model has nothing to do."""
        actor = self._actor
        try:
            report = await self.use(skill, _arguments_in(typed), material, by_user=True)
        except ToolError as error:
            actor.conversation.tell(str(error))
            raise
        if report is not None:
            actor.conversation.add_reply(Reply(report), actor.chat.model, self._hooks.places.launch)
            actor.last_reply = report
        return report is not None

    async def use(
        self, skill: Definition, arguments: str, material: str = "", *, by_user: bool
    ) -> str | None:
        """Returns the sub-agent's report if it forks. Raises ToolError and HaltedError."""
        from matcha_tui.agent.extensions.looking import looking_rules

        actor, skill = self._actor, replace(skill, allowed_tools=allow_rules(skill))
        if why := self._catalog.why_limited(skill):
            self._hooks.bus.publish(Notice(why, "warning"))
            skill = replace(skill, model="", effort="", allowed_tools=())
        variables = variables_of(skill) | dict.fromkeys(_SESSION_VARIABLES, actor.conversation.session_id)
        pieces = fill(skill, arguments, variables)
        # An argument could turn a line that looks into one that writes, as `git log --output` does.
        as_written = fill(skill, "", variables)
        only_its_own = all(piece in as_written for piece in pieces if piece.is_shell)
        with self._in_force(skill, skill.allowed_tools):
            runs_lines = not why or self._catalog.full_access
            with self._in_force(skill, looking_rules(shell_lines(skill)) if only_its_own and not why else ()):
                text = await self._expand(skill, pieces, by_user=by_user, runs_lines=runs_lines)
            if skill.scope == "user":
                self._approve_files(_prose(as_written))
            typed = arguments if by_user else ""
            if skill.forks_to and self._spawner:
                # A sub-agent does not see the message, so it needs what came with that too.
                self._approve_files(typed)
                parts = [text, material, *await self._attach(_prose(pieces), typed="")]
                return await self._fork(self._spawner(skill), skill, "\n\n".join(filter(None, parts)))
            attached = await self._attach(_prose(pieces), typed)
        actor.state.turn_rules += skill.allowed_tools
        actor.turn_skills.append(skill)
        self._hand_over(skill, text)
        actor.conversation.reminders += attached
        return None

    @contextmanager
    def _in_force(self, skill: Definition, rules: Sequence[str]) -> Iterator[None]:
        """Its hooks and rules hold for its own shell lines, and are gone again if those fail."""
        actor = self._actor
        actor.state.turn_rules += rules
        actor.starting.append(skill.key)
        try:
            yield
        finally:
            actor.starting.remove(skill.key)
            for rule in rules:
                actor.state.turn_rules.remove(rule)

    def _hand_over(self, skill: Definition, text: str) -> None:
        told = self._actor.briefing.use(skill, self._with_folder(skill, text))
        self._actor.conversation.reminders.append(told)

    def _with_folder(self, skill: Definition, text: str) -> str:
        if len(text) > TEXT_LIMIT:
            self._hooks.bus.publish(Notice(f"/{skill.name} is cut at {TEXT_LIMIT:,} characters.", "warning"))
        folder = f"{FOLDER_LINE}{skill.path.parent}\n\n" if skill.kind == "skill" else ""
        return redact(folder + cut(text, TEXT_LIMIT))

    async def _expand(
        self, skill: Definition, pieces: list[Piece], *, by_user: bool, runs_lines: bool
    ) -> str:
        details = {
            "command_name": skill.name,
            "command_source": source_name(skill),
            "invoked_by": "user" if by_user else "claude",
        }
        parts = []
        for piece in pieces:
            if piece.is_shell:
                parts.append(await self._output_of(piece.text, details) if runs_lines else _NOT_RUN)
            else:
                parts.append(piece.text)
        return "".join(parts)

    async def _output_of(self, command: str, details: Json) -> str:
        event, call = EventName.PRE_SKILL_SHELL_COMMAND, _call(SHELL, {"command": command})
        verdict = await self._actor.fire(event, tool=call, details=details)
        halt_if_asked(event, verdict)
        if verdict.blocked:
            return f"[{blocked_by(event, verdict)}]"
        outcome = await self._run(call)
        if outcome.status is ToolStatus.BLOCKED:
            return f"[{outcome.text}]"
        if outcome.status is ToolStatus.DONE:
            return outcome.text.strip().removesuffix("(no output)")
        first, _, rest = outcome.text.partition("\n")
        last = (parse_commands(command) or [[]])[-1]
        if first == "Exit code 1" and any(" ".join(last[:n]) in _ANSWER_WITH_ONE for n in (1, 2)):
            return rest.strip()
        how = "failed" if outcome.status is ToolStatus.FAILED else "was refused"
        hint = "" if outcome.status is ToolStatus.FAILED else " A rule in its allowed-tools skips the card."
        raise ToolError(
            f"/{details['command_name']} was not run: its shell line `{one_line(command)}` {how}.{hint}"
            f"\n{cut(outcome.text, 2_000)}"
        )

    def _approve_files(self, written: str) -> None:
        """What the user attaches, even through a file of theirs, needs no card. Hooks still apply."""
        for mention in mentioned_files(written, self._hooks.places.launch):
            if os.path.isfile(mention.path):
                self._actor.state.approvals.add(approval_key(_call(*attaching_call(mention)), Effect.READ))

    async def _attach(self, written: str, typed: str) -> list[str]:
        """A file that the user has named is attached with their message."""
        launch = self._hooks.places.launch
        named = mentioned_files(typed, launch)
        return [await self._read(each) for each in mentioned_files(written, launch) if each not in named]

    async def _read(self, mention: Mention) -> str:
        path, outcome = mention.path, await self._run(_call(*attaching_call(mention)))
        if outcome.images:  # a skill's text waits as a reminder, which holds none
            return f"{path} is an image, so it is not attached. Look at it with {READ}."
        state = "is" if outcome.status is ToolStatus.DONE else "could not be"
        return f"{path} {state} attached:\n{outcome.text}"

    async def _run(self, call: ToolCall) -> CallOutcome:
        """A file wrote this call and not the user, so it needs what the model's would."""
        tool = next((tool for tool in self._tools() if tool.spec.name == call.name), None)
        if tool is None or not self._actor.may_use(call.name, None):
            return CallOutcome(
                call, ToolStatus.BLOCKED, f"The agent {self._actor.agent.name} has no {call.name} tool."
            )
        return await run_call(self._actor, tool, call)

    async def _fork(self, spawner: Tool, skill: Definition, text: str) -> str:
        task = {"prompt": self._with_folder(skill, text), "description": f"/{skill.name}"}
        outcome = await run_call(
            self._actor, spawner, _call(SUBAGENT, task | {"subagent_type": skill.forks_to})
        )
        if outcome.status is not ToolStatus.DONE:
            raise ToolError(f"/{skill.name} did not finish. {outcome.text}")
        return outcome.text


def _prose(pieces: list[Piece]) -> str:
    return " ".join(piece.text for piece in pieces if not piece.is_shell)


def _call(name: str, input: Json) -> ToolCall:
    return ToolCall(name, input, f"skill_{os.urandom(8).hex()}")


class SkillTool(Tool):
    effect = Effect.NONE
    spec = builtin_spec(
        SKILL, "Load a listed skill's instructions.", skill="Its name", args="Its arguments, if any"
    )

    def __init__(self, skills: Skills, actor: Actor) -> None:
        self._skills, self._actor, self._catalog = skills, actor, actor.state.hooks.catalog

    def with_full_names(self, input: Json) -> Json:
        skill = self._catalog.definitions.find(_name_in(input))
        return input | {"skill": skill.name} if skill else input

    def needs_approval(self, call: ToolCall) -> bool:
        """Loading text changes nothing. Starting hooks or allowing calls does."""
        skill = self._catalog.definitions.find(_name_in(call.input))
        return bool(
            skill and (skill.has_hooks or (skill.allowed_tools and not self._catalog.why_limited(skill)))
        )

    def preview(self, call: ToolCall, context: ToolContext) -> tuple[Section, ...]:
        skill = self._find(call)
        hooks = [f"{hook.event}: {hook.summary}" for hook in self._catalog.hooks if hook.source == skill.path]
        sections = (
            Section("Skill", f"/{skill.name} {call.input.get('args') or ''}".strip()),
            Section("File", context.places.short(skill.path)),
            Section("Allows for this turn", "\n".join(skill.allowed_tools)),
            Section("Starts these hooks", "\n".join(hooks)),
            Section("Shell lines", "\n".join(shell_lines(skill)), "shell"),
        )
        return tuple(section for section in sections if section.text)

    async def run(self, call: ToolCall, context: ToolContext) -> ToolResult:
        skill = self._find(call)
        report = await self._skills.use(skill, (call.input.get("args") or "").strip(), by_user=False)
        response: Json = {"success": True, "commandName": skill.name}
        if report is not None:
            return ToolResult(
                text=report, shown="", response=response | {"status": "forked", "result": report}
            )
        return ToolResult(text=f"Loaded {skill.name}. Its instructions follow.", shown="", response=response)

    def _find(self, call: ToolCall) -> Definition:
        name = _name_in(call.input)
        if (skill := self._catalog.definitions.find(name)) is None:
            raise ToolError(f'There is no skill "{one_line(name)}". {self._likely(name)}'.strip())
        if not skill.for_model:
            raise ToolError(f"Only the user can start {skill.name}, by typing /{skill.name}.")
        return skill

    def _likely(self, name: str) -> str:
        """This is also how the model finds a skill that the list had no room to describe."""
        from difflib import get_close_matches

        offered = {skill.name: skill.description for skill in self._actor.briefing.offered()}
        fitting = [each for each, text in offered.items() if name.lower() in f"{each} {text}".lower()]
        close = list(dict.fromkeys([*get_close_matches(name[:200], offered), *fitting]))[:8]
        lines = [f"- {each}: {one_line(offered[each], 200)}" for each in close]
        return "\n".join(["The nearest:", *lines]) if lines else ""


def _name_in(input: Json) -> str:
    return str(input["skill"]).strip().removeprefix("/")
