"""One agent at work, the chat itself or a sub-agent, and what all of a session's agents share."""

import os
from collections.abc import Callable
from dataclasses import field, replace
from functools import cached_property
from typing import Any

from hooks_core.domain.definition import Definition
from hooks_core.domain.events import Agent, Chat, Event, EventName, McpTool, PermissionMode, ToolCall
from hooks_core.domain.questions import REFUSE, Question, Section
from hooks_core.domain.verdict import Decision, Verdict
from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.masking import redact
from hooks_core.support.text import Json
from hooks_core.system import HookSystem
from matcha_tui.agent.chat.checkpoints.recorder import Checkpoints
from matcha_tui.agent.chat.conversation import Conversation
from matcha_tui.agent.extensions.agents import MAIN, Profile
from matcha_tui.agent.extensions.briefing import Briefing
from matcha_tui.agent.extensions.models import full_model_name
from matcha_tui.agent.extensions.tool_lists import takes_tool, why_forbidden
from matcha_tui.agent.facts import StatusChanged, ToolOutput
from matcha_tui.agent.loop.limits import Budget
from matcha_tui.agent.loop.refusals import Refusals
from matcha_tui.agent.model.interface import Model, Usage
from matcha_tui.agent.model.pool import ModelPool
from matcha_tui.agent.servers.lsp import LanguageServers
from matcha_tui.agent.servers.mcp import McpServers
from matcha_tui.agent.tools.base import ToolContext
from matcha_tui.agent.tools.seen import SeenFiles
from matcha_tui.agent.tools.shell.host import ShellHost

_ASK_TITLES = {
    EventName.SESSION_START: "Start this chat?",
    EventName.USER_PROMPT_SUBMIT: "Send this message?",
    EventName.SUBAGENT_START: "Start this sub-agent?",
    EventName.PRE_MODEL_SWITCH: "Switch the model?",
}


class HaltedError(Exception):
    """A hook ended the turn. It unwinds through any sub-agent; the message is for the model."""


def blocked_by(event: EventName, verdict: Verdict) -> str:
    return f"blocked by {event} hook" + (f": {verdict.reason}" if verdict.reason else "")


def halt_if_asked(event: EventName, verdict: Verdict) -> None:
    if verdict.decision is Decision.HALT:
        raise HaltedError(f"A {event} hook ended the turn. {verdict.reason}".strip())


def asked_because(verdict: Verdict) -> Section:
    return Section("A hook asks", verdict.reason or "It gave no reason.", "warning")


@lazy_dataclass(kw_only=True)
class SessionState:
    hooks: HookSystem
    approver: Refusals
    budget: Budget
    appended_prompt: str = ""
    changed_at_start: int = 0
    """Tracked files that had uncommitted changes when the session began."""
    models: ModelPool
    mcp: McpServers
    lsp: LanguageServers
    shell: ShellHost
    mode: PermissionMode
    save_mode: Callable[[PermissionMode], None]
    """Makes it the one that the next session starts in."""
    keeps_checkpoints: bool = True
    has_offered_sandbox: bool = False
    turn_id: str = ""
    approvals: set[tuple[str, str]] = field(default_factory=set)
    """What the user has allowed for this chat."""
    turn_rules: list[str] = field(default_factory=list)
    """Allow rules that last until this turn ends, such as a skill's `allowed-tools`."""
    cut_short: list[tuple["Actor", ToolCall]] = field(default_factory=list)
    """Tools that were interrupted as they ran. Each is owed a PostToolUseFailure."""
    printed: dict[str, str] = field(default_factory=dict)
    """By call, what those had printed."""

    def set_mode(self, mode: PermissionMode) -> None:
        self.mode = mode
        self.hooks.set_full_access(mode is PermissionMode.FULL_ACCESS)
        self.hooks.bus.publish(StatusChanged())


@lazy_dataclass()
class Actor:
    state: SessionState
    conversation: Conversation
    agent: Agent = field(default_factory=Agent)
    profile: Profile = MAIN
    parent: "Actor | None" = None
    prompt: str = ""
    """The message or task that it is working on."""
    last_reply: str = ""
    seen: SeenFiles = field(default_factory=SeenFiles)
    starting: list[str] = field(default_factory=list)
    """The keys of the skills whose shell lines are running."""
    turn_skills: list[Definition] = field(default_factory=list)
    """Those used in this turn, whose `model`, `effort` and `disallowed-tools` hold until it ends."""

    def __post_init__(self) -> None:
        self.briefing = Briefing(self.state.hooks, self.conversation.history)

    @cached_property
    def checkpoints(self) -> Checkpoints:
        """A sub-agent's changes belong to the chat's turn."""
        if self.parent:
            return self.parent.checkpoints
        hooks = self.state.hooks
        return Checkpoints(hooks.places, hooks.bus, self.conversation, enabled=self.state.keeps_checkpoints)

    def spawn(self, profile: Profile, prompt: str, call_id: str, description: str) -> "Actor":
        """An agent with a transcript of its own, beside this one's. Its rows go under `call_id`."""
        id = os.urandom(8).hex()
        path = self.conversation.path.with_suffix("") / f"{id}.jsonl"
        agent = Agent(
            name=profile.name, id=id, call_id=call_id, description=description, transcript_path=path
        )
        conversation = Conversation(
            self.state.hooks.bus, self.conversation.session_id, path, parent_id=call_id
        )
        return Actor(self.state, conversation, agent, profile, self, prompt)

    @property
    def main(self) -> "Actor":
        return self.parent or self

    @property
    def model(self) -> Model | None:
        models = self.state.models
        wanted = next((skill.model for skill in reversed(self.turn_skills) if skill.model), "")
        if not wanted and self.parent and self.profile.model:
            if self.profile.file is None:
                return models.get(self.profile.model)
            wanted = self.profile.model
        own = wanted and full_model_name(wanted, models.current.name if models.current else "")
        return models.get(own) if own else models.current

    @property
    def effort(self) -> str:
        """Empty means the session's."""
        wanted = next((skill.effort for skill in reversed(self.turn_skills) if skill.effort), "")
        return wanted or self.profile.effort

    @property
    def in_use(self) -> frozenset[str]:
        """The skills and agent files whose hooks run. A sub-agent is under the chat's too."""
        skills = (f"skill {name}" for name in self.briefing.skills_in_use)
        inherited = self.parent.in_use if self.parent else ()
        return frozenset((*skills, *self.starting, *self.profile.hook_owners, *inherited))

    def may_use(self, tool: str, mcp: McpTool | None) -> bool:
        denied = tuple(name for skill in self.turn_skills for name in skill.denied_tools)
        return self.profile.may_use(tool, mcp) and not takes_tool(denied, tool, mcp)

    def why_forbidden(self, call: ToolCall) -> str:
        """Empty unless its agent file, a skill in use or its parent's rules the call out."""
        files = filter(None, (self.profile.file, *self.turn_skills))
        reasons = (why_forbidden(file, call, self.state.hooks.catalog) for file in files)
        return next(filter(None, reasons), "") or (self.parent.why_forbidden(call) if self.parent else "")

    @property
    def chat(self) -> Chat:
        history, model = self.conversation.history, self.model
        return Chat(
            session_id=self.conversation.session_id,
            transcript_path=self.main.conversation.path,
            turn_id=self.state.turn_id,
            model=model.name if model else "",
            permission_mode=self.state.mode,
            context_tokens=history.context_tokens,
            context_window=model.context_window if model else 0,
            message_count=len(history.messages),
            in_use=self.in_use,
        )

    def tool_context(self, call: ToolCall) -> ToolContext:
        hooks = self.state.hooks
        return ToolContext(
            places=hooks.places,
            chat=self.chat,
            agent=self.agent,
            ask=self.state.approver.ask,
            on_output=lambda text: hooks.bus.publish(ToolOutput(call.id, redact(text))),
            on_interrupt=lambda text: self.state.printed.update({call.id: text}),
            seen=self.seen,
        )

    def spend(self, usage: Usage) -> None:
        """Count a request that is no reply in the chat: a sub-agent's, a summary's or a prompt hook's."""
        self.state.budget.add(usage, is_turn=False)
        self.main.conversation.add_cost(usage.cost)

    async def fire(
        self, name: EventName, input_error: Callable[[Json], str] | None = None, **fields: Any
    ) -> Verdict:
        """Dispatch an event. The hooks' reminders wait for this agent's next request."""
        verdict = await self._dispatch(name, input_error, fields)
        self.conversation.reminders += verdict.reminders
        return verdict

    async def admit(self, name: EventName, **fields: Any) -> Verdict:
        """Dispatch an event that lets work begin. An ask goes to the person; a refusal is a block."""
        verdict = await self._dispatch(name, None, fields)
        if verdict.decision is Decision.ASK:
            about = (Section("", fields["prompt"]),) if fields.get("prompt") else ()
            sections = (asked_because(verdict), *about)
            question = Question("ask", _ASK_TITLES[name], sections, call_id=self.agent.call_id)
            if await self.state.approver.ask(question) == REFUSE.id:
                reasons = (*verdict.reasons, "The user did not approve it.")
                verdict = replace(verdict, decision=Decision.BLOCK, reasons=reasons)
        if not verdict.blocked:
            self.conversation.reminders += verdict.reminders
        return verdict

    async def _dispatch(
        self, name: EventName, input_error: Callable[[Json], str] | None, fields: dict[str, Any]
    ) -> Verdict:
        fields.setdefault("prompt", self.prompt)
        event = Event(name, chat=self.chat, agent=self.agent, **fields)
        self.conversation.store_hook_runs()
        verdict = await self.state.hooks.dispatch(event, input_error=input_error)
        self.conversation.store_hook_runs()
        return verdict
