"""Whether a call may run: PreToolUse, the permission mode, PermissionRequest, then the card."""

from dataclasses import replace

from hooks_core.domain.events import EventName, PermissionMode, ToolCall
from hooks_core.domain.facts import Notice
from hooks_core.domain.questions import ALLOW, ALLOW_FOR_CHAT, REFUSE, Choice, Question, Section
from hooks_core.domain.tools import SHELL, with_absolute_path
from hooks_core.domain.verdict import Decision, Verdict
from hooks_core.support.errors import MatchaError
from hooks_core.support.lazy_dataclass import lazy_dataclass
from matcha_tui.agent.facts import ToolStatus
from matcha_tui.agent.loop.actor import Actor, asked_because, blocked_by
from matcha_tui.agent.loop.calls import sandboxing
from matcha_tui.agent.loop.calls.permissions import CARD_TITLES, Need, approval_key, need_of
from matcha_tui.agent.tools.base import Tool

ALWAYS_ID = "allow_always"
_READ_ONLY = (
    "Refused: the chat is in read-only mode, where nothing may be written or run. "
    "Only the user can change the mode."
)
_ONLY_SANDBOXED = "Refused: in Plan mode a command runs only in the read-only sandbox."
_PROTECTED = "This file holds hooks, settings or Git's own data. Changing it can change what runs here."
_NOT_FOR_SUBAGENTS = (
    "Refused: sub-agents cannot change files that hold hooks, settings or Git's own data. "
    "Report the change that you need to the main chat."
)
_NOT_APPROVED = "Refused: the user did not approve this call. Do not try it another way."


@lazy_dataclass(frozen=True)
class Denial:
    status: ToolStatus
    text: str
    halts: bool = False


class Approval:
    def __init__(
        self, actor: Actor, tool: Tool, call: ToolCall, *, by_user: bool = False, is_approved: bool = False
    ) -> None:
        self.call = call
        """With any rewrite so far."""
        self._actor, self._state, self._tool = actor, actor.state, tool
        self._by_user, self._is_approved = by_user, by_user or is_approved
        self._mode_need = Need.REFUSAL
        """What the mode asks of the call as it stands, once `_assess` has said."""

    def redirected_to(self, onward: ToolCall) -> "Approval":
        """It is judged as a new call, but needs no second card for the same host."""
        is_same = approval_key(onward, self._tool.effect) == approval_key(self.call, self._tool.effect)
        return Approval(self._actor, self._tool, onward, is_approved=is_same)

    async def decide(self) -> Denial | None:
        """Raises ToolError if a card is due for a call that is bound to fail."""
        await self._place()
        verdict = await self._fire(EventName.PRE_TOOL_USE)
        if denial := _blocked(EventName.PRE_TOOL_USE, verdict) or self._refusal():
            return denial
        if self._need(verdict) is Need.NOTHING:
            return None
        request = await self._fire(EventName.PERMISSION_REQUEST)
        if denial := _blocked(EventName.PERMISSION_REQUEST, request) or self._refusal():
            return denial
        if verdict.decision is not Decision.ASK:  # no hook answers another's ask
            verdict = request
        if (need := self._need(verdict)) is Need.NOTHING:
            return None
        # The mode may have changed while the card was open.
        return await self._show_card(need, verdict) or self._refusal()

    async def _fire(self, event: EventName) -> Verdict:
        verdict = await self._actor.fire(event, self._tool.input_error, tool=self.call)
        if verdict.updated_input is not None and not verdict.blocked:
            rewritten = replace(self.call, input=verdict.updated_input)
            self.call = with_absolute_path(rewritten, self._state.hooks.places.launch)
        await self._assess()
        return verdict

    async def _place(self) -> None:
        self.call = await sandboxing.placed(self.call, self._state, by_user=self._by_user)

    async def _assess(self) -> None:
        """Again after each wait, since a rewrite or a new mode can change the place and the need."""
        await self._place()
        need = need_of(self.call, self._tool.effect, self._state.mode, self._state.hooks.catalog)
        is_free = self._state.mode is PermissionMode.FULL_ACCESS
        if need is Need.NOTHING and not is_free and self._tool.needs_approval(self.call):
            need = Need.APPROVAL
        self._mode_need = Need.NOTHING if self._is_approved and need is Need.APPROVAL else need

    def _refusal(self) -> Denial | None:
        if not self._by_user and (why := self._actor.why_forbidden(self.call)):
            return Denial(ToolStatus.REFUSED, f"Refused: {why}.")
        need = self._mode_need
        if need is Need.REFUSAL and self.call.name == SHELL and self._state.mode is PermissionMode.PLAN:
            return Denial(
                ToolStatus.REFUSED, f"{_ONLY_SANDBOXED} {self._state.shell.sandbox_problem}".strip()
            )
        if need is Need.REFUSAL:
            return Denial(ToolStatus.REFUSED, _READ_ONLY)
        if need is Need.PERSON and self._actor.parent and self.call.name != SHELL:
            return Denial(ToolStatus.REFUSED, _NOT_FOR_SUBAGENTS)
        return None

    def _need(self, verdict: Verdict) -> Need:
        if verdict.decision is Decision.ASK:
            return Need.PERSON
        need = self._mode_need
        if need is Need.APPROVAL and (
            verdict.decision is Decision.ALLOW
            or approval_key(self.call, self._tool.effect) in self._state.approvals
            or self._state.hooks.permissions.allows(self.call, self._state.turn_rules)
            or self._actor.briefing.reads_material(self.call)
        ):
            return Need.NOTHING
        return need

    async def _show_card(self, need: Need, verdict: Verdict) -> Denial | None:
        asked = verdict.decision is Decision.ASK
        offer = sandboxing.take_offer(self.call, self._state) if need is Need.APPROVAL else ()
        rules = self._state.hooks.permissions.suggest(self.call) if need is Need.APPROVAL else []
        always = [_always(rules)] if rules else []
        question = Question(
            "ask" if asked else "tool",
            CARD_TITLES.get(self.call.name, f"Use {self.call.name}?"),
            (
                *([asked_because(verdict)] if asked else []),
                *self._cautions(),
                *self._tool.preview(self.call, self._actor.tool_context(self.call)),
            ),
            (ALLOW, ALLOW_FOR_CHAT, *always, *offer, REFUSE) if need is Need.APPROVAL else (ALLOW, REFUSE),
            self.call.id,
        )
        answer = await self._state.approver.ask(question)
        if offer and answer == sandboxing.USE_SANDBOX.id:
            await sandboxing.accept_offer(self._state)
            await self._assess()
            return None if self.call.sandboxed else await self._show_card(need, verdict)
        await self._assess()
        if answer == ALLOW_FOR_CHAT.id and need is Need.APPROVAL:
            self._state.approvals.add(approval_key(self.call, self._tool.effect))
        elif always and answer == ALWAYS_ID:
            self._save(rules)
        elif answer != ALLOW.id:
            why = f"\nA PreToolUse hook asked for approval. {verdict.reason}" if asked else ""
            return Denial(ToolStatus.REFUSED, f"{_NOT_APPROVED}{why}".strip())
        return None

    def _save(self, rules: list[str]) -> None:
        hooks = self._state.hooks
        try:
            hooks.permissions.save(rules)
        except MatchaError as error:
            hooks.bus.publish(
                Notice(f"The call is allowed this once, but the rule is not saved. {error}", "warning")
            )

    def _cautions(self) -> list[Section]:
        cautions = []
        if self._actor.parent:
            cautions.append(Section("Sub-agent", self._actor.agent.name))
        if self._mode_need is Need.PERSON and self.call.name != SHELL:
            cautions.append(Section("Protected", _PROTECTED, "warning"))
        return cautions


def _always(rules: list[str]) -> Choice:
    shown = [f"`{rule[5:-1]}`" if rule.startswith("Bash(") else rule for rule in rules]
    return Choice(ALWAYS_ID, f"Always allow {', '.join(shown)} in this project", "p", lasting=True)


def _blocked(event: EventName, verdict: Verdict) -> Denial | None:
    if not verdict.blocked:
        return None
    return Denial(ToolStatus.BLOCKED, blocked_by(event, verdict), verdict.decision is Decision.HALT)
