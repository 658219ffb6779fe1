"""The tool with which the model tries a hook on a call that is not among its examples."""

from hooks_core.domain.events import Event, ToolCall, ToolResult
from hooks_core.domain.hook import Hook
from hooks_core.domain.questions import Section
from hooks_core.support.errors import HookError
from hooks_core.support.text import Json, compact_json
from hooks_core.system import HookSystem
from matcha_tui.agent.tools.base import Effect, ToolContext, ToolError
from matcha_tui.agent.tools.hooks.guide import TEST_HOOK
from matcha_tui.agent.tools.hooks.secrets import masked_message
from matcha_tui.agent.tools.hooks.tools import HookTool
from matcha_tui.agent.tools.output import trim


class TestHookTool(HookTool):
    __test__ = False  # pytest would take it for a test class
    spec = TEST_HOOK
    effect = Effect.RUN

    def input_error(self, input: Json) -> str:
        if not isinstance(input.get("id"), str):
            return "id must be a hook's id"
        if not isinstance(input.get("tool"), str | None):
            return "tool must be text"
        return "" if isinstance(input.get("input"), dict | str | None) else "input must be an object"

    def preview(self, call: ToolCall, context: ToolContext) -> tuple[Section, ...]:
        from hooks_core.workbench.report import event_summary

        hook, event = _hook_and_event(call, self._hooks)
        sections = (
            Section("Runs", hook.summary, "shell" if hook.type == "command" else "text"),
            Section("From", context.places.short(hook.source)),
            Section("On a made-up event", event_summary(event)),
        )
        given = call.input.get("input")
        return (*sections, Section("Input", compact_json(given), "json")) if given else sections

    async def run(self, call: ToolCall, context: ToolContext) -> ToolResult:
        from hooks_core.workbench.report import event_summary, trial_text
        from hooks_core.workbench.trial import trial

        hook, event = _hook_and_event(call, self._hooks)
        result = await trial(self._hooks, event, only=hook.id)
        text = trim(masked_message(trial_text(event, result, context.places)))
        shown = (f"{event_summary(event)}: {line.outcome}" for line in result.lines)
        return ToolResult(text=text, shown="\n".join(shown))


def _hook_and_event(call: ToolCall, hooks: HookSystem) -> tuple[Hook, Event]:
    from hooks_core.workbench.events.from_input import event_for, parse_input

    given = call.input.get("input") or {}
    try:
        hook = hooks.catalog.get(call.input["id"])
        if not hook.runs:
            raise HookError(
                f"Only an active hook can be tested, and this one is {hook.state}. {hook.state_reason}"
            )
        fields = parse_input(given) if isinstance(given, str) else given
        return hook, event_for(hook, hooks.places, call.input.get("tool"), fields)
    except HookError as error:
        raise ToolError(masked_message(str(error))) from None
