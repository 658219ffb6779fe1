"""The tool that hands a task to a sub-agent, which runs the same loop under the same hooks."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress

from hooks_core.domain.definition import Definition
from hooks_core.domain.events import EventName, ToolCall, ToolResult
from hooks_core.domain.questions import Section
from hooks_core.domain.tools import SUBAGENT
from hooks_core.support.errors import MatchaError
from hooks_core.support.text import Json
from matcha_tui.agent.extensions.agents import GENERAL, Profile, find_profile, subagent_profiles
from matcha_tui.agent.extensions.listing import bounded_list
from matcha_tui.agent.facts import Ending
from matcha_tui.agent.loop.actor import Actor, HaltedError, blocked_by, halt_if_asked
from matcha_tui.agent.loop.chat_tools.skills import Skills
from matcha_tui.agent.loop.limits import LimitError
from matcha_tui.agent.loop.loop import Loop
from matcha_tui.agent.model.interface import ModelError
from matcha_tui.agent.tools.base import Effect, Tool, ToolContext, ToolError
from matcha_tui.agent.tools.output import trim
from matcha_tui.agent.tools.specs import builtin_spec

_DESCRIPTION = (
    "Hand a self-contained task to a sub-agent with a fresh context, and get its report. "
    "It sees nothing of this chat, so say all that it needs. Agents:"
)


class SubagentTool(Tool):
    effect = Effect.NONE
    concurrent = True

    def __init__(
        self, parent: Actor, tools: Callable[[], Sequence[Tool]], skill: Definition | None = None
    ) -> None:
        """`skill` is the one that forks, if the call is not the model's."""
        self._parent, self._tools, self._skill = parent, tools, skill
        profiles = subagent_profiles(parent.state.hooks.catalog).values()
        agents = bounded_list({profile.name: profile.summary for profile in profiles}, "\n- ")
        self.spec = builtin_spec(
            SUBAGENT,
            "".join([_DESCRIPTION, *agents]),
            prompt="The task",
            description="The task in a few words, for the user",
            subagent_type=f"The agent; by default {GENERAL.name}",
        )

    def with_full_names(self, input: Json) -> Json:
        if name := input.get("subagent_type"):
            with suppress(MatchaError):  # running it says why
                return input | {"subagent_type": find_profile(self._parent.state.hooks.catalog, name).name}
        return input

    def preview(self, call: ToolCall, context: ToolContext) -> tuple[Section, ...]:
        return Section("Agent", self._profile(call).name), Section("Task", call.input["prompt"])

    async def run(self, call: ToolCall, context: ToolContext) -> ToolResult:
        if not call.input["prompt"].strip():
            raise ToolError("The prompt is empty. Say what the sub-agent is to do.")
        actor = self._spawn(call)
        try:
            return await self._work(actor)
        except ModelError as error:
            raise ToolError(f"The sub-agent's model failed: {error}") from error
        except LimitError as error:
            raise ToolError(f"{error}\n\n{trim(actor.last_reply)}".strip()) from error
        except (asyncio.CancelledError, HaltedError):
            actor.conversation.settle("The turn was ended.")
            raise
        finally:
            actor.conversation.close()

    def _profile(self, call: ToolCall) -> Profile:
        try:
            return find_profile(
                self._parent.state.hooks.catalog, call.input.get("subagent_type") or GENERAL.name
            )
        except MatchaError as error:
            raise ToolError(str(error)) from error

    def _spawn(self, call: ToolCall) -> Actor:
        description = call.input.get("description") or ""
        actor = self._parent.spawn(self._profile(call), call.input["prompt"], call.id, description)
        self._parent.conversation.add_subagent(call.id, actor.conversation.path)
        actor.conversation.name_agent(actor.agent.name)
        if self._skill:
            actor.turn_skills.append(self._skill)
        return actor

    async def _work(self, actor: Actor) -> ToolResult:
        verdict = await actor.admit(EventName.SUBAGENT_START, subject=actor.agent.name, prompt=actor.prompt)
        halt_if_asked(EventName.SUBAGENT_START, verdict)
        if verdict.blocked:
            return ToolResult(text=blocked_by(EventName.SUBAGENT_START, verdict), failed=True, denied=True)
        actor.conversation.add_message(actor.prompt)
        skills = Skills(actor, self._inherited_tools)
        ending = await Loop(actor, lambda: self._inherited_tools(skills.tools())).run()
        # The next request is the chat's, so it gets what the sub-agent's last hooks left.
        left = actor.conversation.reminders + actor.state.hooks.take_reminders(actor.agent.id)
        self._parent.conversation.reminders += left
        report = trim(actor.last_reply) or "The sub-agent gave no report."
        if ending is Ending.GATE_UNPASSED:
            report += "\n\nThe sub-agent stopped without satisfying a SubagentStop hook."
        return ToolResult(text=report)

    def _inherited_tools(self, own: Sequence[Tool] = ()) -> list[Tool]:
        """Delegating gives no tool that the chat itself lacks."""
        return [tool for tool in (*self._tools(), *own) if self._parent.may_use(tool.spec.name, tool.mcp)]
