"""The tool that ends Plan mode, once the user approves the plan."""

from hooks_core.domain.events import EventName, PermissionMode, ToolCall, ToolResult
from hooks_core.domain.questions import REFUSE, Choice, Question, Section
from hooks_core.domain.tools import EXIT_PLAN
from hooks_core.domain.verdict import Decision
from hooks_core.support.text import Json
from matcha_tui.agent.loop.actor import Actor, blocked_by, halt_if_asked
from matcha_tui.agent.tools.base import Effect, Tool, ToolContext, ToolError
from matcha_tui.agent.tools.specs import builtin_spec

_CHOICES = (
    Choice(PermissionMode.ASK.value, "Yes, ask first", "y"),
    Choice(PermissionMode.ACCEPT_EDITS.value, "Yes, accept edits", "a", lasting=True),
    Choice(PermissionMode.SANDBOXED.value, "Yes, sandboxed", "s", lasting=True),
    Choice(REFUSE.id, "Keep planning", REFUSE.key),
)
_NOT_APPROVED = "The user did not approve the plan, so Plan mode goes on. Revise it, or ask what to change."
_NOBODY = "Nobody is here to approve a plan, so Plan mode goes on. Give the whole plan as your final answer."


class ExitPlanTool(Tool):
    effect = Effect.NONE
    spec = builtin_spec(
        EXIT_PLAN,
        "In Plan mode only: put your finished plan to the user. If they approve, carry it out.",
        plan="Markdown: what changes where, and how you will check it.",
    )

    def __init__(self, actor: Actor) -> None:
        self._actor, self._state = actor, actor.state

    def input_error(self, input: Json) -> str:
        return super().input_error(input) or ("" if input["plan"].strip() else "plan is empty")

    def preview(self, call: ToolCall, context: ToolContext) -> tuple[Section, ...]:
        return (Section("", call.input["plan"], "markdown"),)

    async def run(self, call: ToolCall, context: ToolContext) -> ToolResult:
        state, event = self._state, EventName.PERMISSION_REQUEST
        if state.mode is not PermissionMode.PLAN:
            raise ToolError(f"The chat is in {state.mode.label} mode, so no plan needs approval.")
        # Plan reviewers written for Claude Code answer at this event.
        verdict = await self._actor.fire(event, self.input_error, tool=call)
        halt_if_asked(event, verdict)
        if verdict.blocked:
            return ToolResult(text=blocked_by(event, verdict), failed=True, denied=True)
        plan = (verdict.updated_input or call.input)["plan"]
        if verdict.decision is Decision.ALLOW:
            answer = PermissionMode.ASK.value
        else:
            sections = (Section("", plan, "markdown"),)
            answer = await context.ask(Question("plan", "Carry out this plan?", sections, _CHOICES, call.id))
        if answer == REFUSE.id:
            return ToolResult(
                text=_NOBODY if state.approver.unattended else _NOT_APPROVED, failed=True, denied=True
            )
        if state.mode is PermissionMode.PLAN:  # unless the user chose another while the card waited
            state.set_mode(PermissionMode(answer))
        revised = "" if plan == call.input["plan"] else f" A hook revised it to:\n{plan}"
        return ToolResult(
            text=f"The plan is approved. Carry it out now.{revised}",
            response={"plan": plan, "filePath": None, "isAgent": False},
            shown=plan,
            amount="approved",
        )
