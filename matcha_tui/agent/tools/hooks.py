"""The model's tools for hooks. Each write shows its own card, which only a person can answer."""

from abc import abstractmethod
from typing import TYPE_CHECKING

from hooks_core.domain.events import EventName, PermissionMode, ToolCall, ToolResult
from hooks_core.domain.hook import Hook
from hooks_core.domain.questions import ALLOW
from hooks_core.support.errors import HookError
from hooks_core.support.text import Json, compact_json
from hooks_core.system import HookSystem
from matcha_tui.agent.tools.base import Effect, Tool, ToolContext, ToolError
from matcha_tui.agent.tools.hooks_guide import CHANGE_HOOK, CREATE_HOOK, DELETE_HOOK, LIST_HOOKS
from matcha_tui.agent.tools.hooks_secrets import masked, masked_message, unmasked
from matcha_tui.agent.tools.output import trim

if TYPE_CHECKING:
    from hooks_core.editing.editor import Editor
    from hooks_core.editing.plan import Edit


_SUBAGENT = (
    "Sub-agents cannot create, change, or delete hooks. "
    "Report the hook that you need to the main chat in your answer."
)
_REFUSED = "The card was refused, so nothing was written."
_FULL_ACCESS = "The session has Full access, so it was written without an approval prompt."


class HookTool(Tool):
    """Managing hooks is the one job of a tool that takes the hook system."""

    def __init__(self, hooks: HookSystem) -> None:
        self._hooks = hooks


class ListHooks(HookTool):
    spec = LIST_HOOKS
    effect = Effect.NONE

    async def run(self, call: ToolCall, context: ToolContext) -> ToolResult:
        system, wanted = self._hooks, str(call.input.get("event") or "")
        if wanted and not EventName.parse(wanted):
            raise ToolError(f"The event must be one of {', '.join(EventName)}.")
        system.catalog.reload()
        hooks = [hook for hook in system.catalog.hooks if not wanted or hook.event == EventName.parse(wanted)]
        lines = [compact_json(_listed(hook, system)) for hook in hooks] or ["There are no hooks."]
        lines += [
            f"Problem in {system.places.short(problem.file)}: {masked_message(problem.message)}"
            for problem in system.catalog.problems
        ]
        return ToolResult(text=trim("\n".join(lines)))


def _listed(hook: Hook, system: HookSystem) -> Json:
    about = {
        "id": hook.id,
        "scope": hook.scope,
        "file": system.places.short(hook.source),
        "state": hook.state,
    }
    if hook.state_reason:
        about["state_reason"] = masked_message(hook.state_reason)
    if not hook.is_own:
        about["read_only"] = f"{hook.dialect} file"
    return about | masked(system.editor.fields_of(hook))


class _WritingTool(HookTool):
    effect = Effect.HOOKS

    @abstractmethod
    def plan(self, input: Json, editor: "Editor") -> "Edit": ...

    async def run(self, call: ToolCall, context: ToolContext) -> ToolResult:
        if context.agent.id:
            raise ToolError(_SUBAGENT)
        unasked = context.chat.permission_mode is PermissionMode.FULL_ACCESS
        try:
            edit = self.plan(call.input, self._hooks.editor)
            if not (unasked or edit.is_empty) and await context.ask(edit.question(call.id)) != ALLOW.id:
                return ToolResult(text=_REFUSED, failed=True, denied=True)
            result = self._hooks.editor.apply(edit)
        except HookError as error:
            raise ToolError(masked_message(str(error))) from None
        sentences = [result.message]
        if unasked and not edit.is_empty:
            sentences.append(_FULL_ACCESS)
        if result.hook:
            sentences.append(f"Its id is {result.hook.id}.")
        return ToolResult(text=" ".join(sentences), shown=result.for_user)


class CreateHook(_WritingTool):
    spec = CREATE_HOOK

    def plan(self, input: Json, editor: "Editor") -> "Edit":
        fields = unmasked(_fields(input), {})
        return editor.plan_create(fields.pop("scope", ""), fields)


class ChangeHook(_WritingTool):
    spec = CHANGE_HOOK

    def plan(self, input: Json, editor: "Editor") -> "Edit":
        fields = _fields(input)
        hook = editor.editable(str(fields.pop("id", "")))
        return editor.plan_change(hook.id, unmasked(fields, editor.fields_of(hook)))


class DeleteHook(_WritingTool):
    spec = DELETE_HOOK

    def plan(self, input: Json, editor: "Editor") -> "Edit":
        return editor.plan_delete(str(input.get("id", "")))


def _fields(input: Json) -> Json:
    # Models send [] for "none"; written out, that would mean no shell, or no agent at all.
    return {key: None if value == [] else value for key, value in input.items()}
