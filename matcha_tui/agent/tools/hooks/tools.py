"""The model's tools for hooks. Each write shows its own card, which only a person can answer."""

from abc import abstractmethod
from typing import TYPE_CHECKING

from hooks_core.domain.events import EventName, PermissionMode, ToolCall, ToolResult
from hooks_core.domain.hook import Hook
from hooks_core.domain.questions import ALLOW
from hooks_core.support.errors import HookError, InvalidHookError
from hooks_core.support.lazy_pattern import lazy_pattern
from hooks_core.support.text import Json, compact_json, count
from hooks_core.system import HookSystem
from matcha_tui.agent.tools.base import Effect, Tool, ToolContext, ToolError
from matcha_tui.agent.tools.hooks.guide import CHANGE_HOOK, CREATE_HOOK, DELETE_HOOK, HOOKS_GUIDE, LIST_HOOKS
from matcha_tui.agent.tools.hooks.secrets import masked, masked_message, unmasked
from matcha_tui.agent.tools.output import trim

if TYPE_CHECKING:
    from hooks_core.editing.editor import Editor
    from hooks_core.editing.plan import Edit
    from hooks_core.workbench.proposal import Proposal


_SUBAGENT = (
    "Sub-agents cannot create, change, or delete hooks. "
    "Report the hook that you need to the main chat in your answer."
)
_REFUSED = "The card was refused, so nothing was written."
_FULL_ACCESS = "The session has Full access, so it was written without an approval prompt."
_FUNCTION_FILE = lazy_pattern(r"(?:\./)?(\w[\w.-]*\.py):")
_COMMAND_FILE = lazy_pattern(
    r"(?:(?:python3?|bash|sh|node) (?:\./)?|\./)(?!\S*(?i:\.json)\b)(\w[\w.-]*)(?:\s|$)"
)


class Guide:
    """Gives each agent the guide and the recipes once a chat, when it first works on hooks."""

    def __init__(self) -> None:
        self._told: set[tuple[str, str]] = set()

    def once(self, context: ToolContext, *, again: bool = False) -> str:
        from hooks_core.workbench.recipes import RECIPES

        if (reader := (context.chat.session_id, context.agent.id)) in self._told and not again:
            return ""
        self._told.add(reader)
        recipes = (f"- {recipe.name} ({recipe.scope}): {recipe.description}" for recipe in RECIPES)
        return "\n".join(["", "", HOOKS_GUIDE, "# Recipes: create_hook with only scope and recipe", *recipes])


class HookTool(Tool):
    """Managing hooks is the one job of a tool that takes the hook system."""

    def __init__(self, hooks: HookSystem, guide: Guide | None = None) -> None:
        self._hooks, self._guide = hooks, guide or Guide()


class ListHooks(HookTool):
    spec = LIST_HOOKS
    effect = Effect.NONE

    async def run(self, call: ToolCall, context: ToolContext) -> ToolResult:
        system, wanted = self._hooks, str(call.input.get("event") or "")
        if wanted and not EventName.parse(wanted):
            raise ToolError(f"The event must be one of {', '.join(EventName)}.")
        system.catalog.reload()
        hooks = [hook for hook in system.catalog.hooks if not hook.is_connection]
        hooks = [hook for hook in hooks if not wanted or hook.event == EventName.parse(wanted)]
        lines = [compact_json(_listed(hook, system)) for hook in hooks] or ["There are no hooks."]
        lines += [
            f"Problem in {system.places.short(problem.file)}: {masked_message(problem.message)}"
            for problem in system.catalog.problems
        ]
        guide = self._guide.once(context, again=call.input.get("guide") is True)
        return ToolResult(text=trim("\n".join(lines)) + guide, shown="", amount=count(len(hooks), "hook"))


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
        from hooks_core.workbench.proposal import Proposal

        if context.agent.id:
            raise ToolError(_SUBAGENT)
        try:
            edit = self.plan(call.input, self._hooks.editor)
            async with Proposal(self._hooks, edit) as proposal:
                return await self._write(edit, proposal, call, context)
        except InvalidHookError as error:
            why = f"Nothing was written, since the hook would not work.\n{masked_message(str(error))}"
            return ToolResult(text=f"{why}{self._guide.once(context)}", shown=why, failed=True)
        except HookError as error:
            raise ToolError(masked_message(str(error))) from None

    async def _write(
        self, edit: "Edit", proposal: "Proposal", call: ToolCall, context: ToolContext
    ) -> ToolResult:
        from hooks_core.workbench.proposal import ALLOW_AND_TRUST

        _send_back_if_faulty(proposal)
        unasked = context.chat.permission_mode is PermissionMode.FULL_ACCESS
        choice = ALLOW.id if unasked or edit.is_empty else await context.ask(proposal.question(call.id))
        if choice not in (ALLOW.id, ALLOW_AND_TRUST.id):
            return ToolResult(text=_REFUSED, failed=True, denied=True)
        await proposal.run_examples_with_code()
        _send_back_if_faulty(proposal)
        result = proposal.apply(trust=choice == ALLOW_AND_TRUST.id)
        found = [proposal.summary, *map(masked_message, proposal.warnings)]
        sentences = [result.message, _FULL_ACCESS if unasked and not edit.is_empty else "", *found]
        if result.hook:
            sentences.append(f"Its id is {result.hook.id}.")
        return ToolResult(text=_joined(*sentences), shown=_joined(result.for_user, *found))


class CreateHook(_WritingTool):
    spec = CREATE_HOOK

    def plan(self, input: Json, editor: "Editor") -> "Edit":
        from hooks_core.workbench.recipes import plan_recipe

        fields = unmasked(_fields(input), {})
        scope, script = fields.pop("scope", ""), fields.pop("script", None)
        if fields.get("type") in ("block", "ask") and "message" in fields:  # small models mix the two up
            message = fields.pop("message")
            fields["reason"] = fields.get("reason") or message
        if recipe := fields.pop("recipe", None):
            return plan_recipe(editor, str(recipe), scope or None, fields)
        return editor.plan_create(scope, fields, scripts=_scripts(script, fields))


class ChangeHook(_WritingTool):
    spec = CHANGE_HOOK

    def plan(self, input: Json, editor: "Editor") -> "Edit":
        fields = _fields(input)
        hook, script = editor.editable(str(fields.pop("id", ""))), fields.pop("script", None)
        stored = editor.fields_of(hook)
        fields = unmasked(fields, stored)
        return editor.plan_change(hook.id, fields, scripts=_scripts(script, stored | fields))


class DeleteHook(_WritingTool):
    spec = DELETE_HOOK

    def plan(self, input: Json, editor: "Editor") -> "Edit":
        return editor.plan_delete(str(input.get("id", "")))


def _fields(input: Json) -> Json:
    # Models send [] for "none"; written out, that would mean no shell, or no agent at all.
    return {key: None if value == [] else value for key, value in input.items()}


def _scripts(text: object, fields: Json) -> dict[str, str]:
    """The model's `script`, under the name by which its hook runs it."""
    if not text:
        return {}
    is_python = bool(fields.get("function"))
    named = (_FUNCTION_FILE if is_python else _COMMAND_FILE).match(
        str(fields.get("function" if is_python else "command"))
    )
    if not (named and isinstance(text, str)):
        raise InvalidHookError(
            "script is the text of a new file beside the hook file. Name that file in the hook: "
            'type python with function "guard.py:check", or command "./guard.sh".'
        )
    return {named[1]: text}


def _send_back_if_faulty(proposal: "Proposal") -> None:
    if proposal.faults:
        raise InvalidHookError("\n".join(proposal.faults))


def _joined(*sentences: str) -> str:
    return " ".join(filter(None, sentences))
