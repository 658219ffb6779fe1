"""Creating and editing a hook, with no model."""

import re
from typing import ClassVar

from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll

from hooks_core.domain.events import POWERS, EventName
from hooks_core.domain.hook import Hook
from hooks_core.editing.editor import EditResult
from hooks_core.editing.plan import Edit
from hooks_core.support.errors import MatchaError
from hooks_core.support.text import Json
from hooks_core.system import HookSystem
from matcha_tui.ui.extensions.hooks.form_fields import HOOK_FIELDS, HookField
from matcha_tui.ui.extensions.parts.fields import Chooser, Field, Form, TextBox
from matcha_tui.ui.widgets.wording import ATTENTION, BROKEN, OFF

_NEW_HOOK = {"event": EventName.PRE_TOOL_USE.value}


class HookForm(Form[EditResult]):
    """Stays open, with all that was typed, until the hook is written or the user gives up."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "save", "save", priority=True),
        Binding("escape", "cancel", "cancel", key_display="esc"),
    ]

    def __init__(self, hooks: HookSystem, hook: Hook | None = None) -> None:
        super().__init__(hooks, f"Edit hook in {hooks.places.short(hook.source)}" if hook else "New hook")
        self._hook = hook
        self._scope = Chooser(["Global", "Project"] if hooks.places.has_project else ["Global"])
        values = hooks.editor.fields_of(hook) if hook else _NEW_HOOK
        self.fields = {spec.key: _field(spec, spec.show(values.get(spec.key))) for spec in HOOK_FIELDS}
        self._opened_with = self._typed()
        self._about_to_discard: dict[str, str] | None = None
        self._fit_fields()

    def compose_body(self) -> ComposeResult:
        with VerticalScroll(can_focus=False):
            if not self._hook:
                yield Field("Scope", self._scope)
            yield from self.fields.values()

    def _typed(self) -> dict[str, str]:
        return {key: field.control.value for key, field in self.fields.items()}

    @on(Chooser.Changed)
    def _fit_fields(self) -> None:
        """Hidden fields keep their text, in case the user comes back to their type."""
        typed = self._typed()
        for spec in HOOK_FIELDS:
            self.fields[spec.key].display = spec.belongs_to(typed["type"])
        matcher = self.fields["matcher"].control
        assert isinstance(matcher, TextBox)
        matcher.placeholder = _matcher_hint(typed["event"])

    @work(exclusive=True)
    async def action_save(self) -> None:
        self._point_at(None)
        try:
            edit = self._plan()
            if edit and (result := await self.write(edit)):
                self.finish(result)
        except MatchaError as error:
            self._point_at(self._field_named_in(str(error)), str(error))

    def _plan(self) -> Edit | None:
        values: Json = {}
        for spec in HOOK_FIELDS:
            field = self.fields[spec.key]
            # A field that was not touched is not sent, so the file keeps its exact value.
            if not field.display or (self._hook and field.control.value == self._opened_with[spec.key]):
                continue
            try:
                values[spec.key] = spec.value_of(field.control.value)
            except MatchaError as error:
                self._point_at(field, f"{spec.label}: {error}")
                return None
        if not self._hook:
            return self.hooks.editor.plan_create(
                "user" if self._scope.value == "Global" else "project", values
            )
        if (edit := self.hooks.editor.plan_change(self._hook.id, values)).is_empty:
            self.report("Nothing has changed.", OFF)
            return None
        return edit

    def _field_named_in(self, message: str) -> Field | None:
        mentions = [
            (found.start(), key)
            for key, field in self.fields.items()
            if field.display and (found := re.search(rf'\b{field.label}\b|"{key}"', message, re.IGNORECASE))
        ]
        return self.fields[min(mentions)[1]] if mentions else None

    def _point_at(self, wrong: Field | None, message: str = "") -> None:
        for field in self.fields.values():
            field.mark_wrong(field is wrong)
        self.report(message, BROKEN)
        if wrong:
            wrong.control.focus()

    def action_cancel(self) -> None:
        if self._typed() in (self._opened_with, self._about_to_discard):
            self.action_close()
        else:
            self._about_to_discard = self._typed()
            self.report("Press esc again to discard what you typed.", ATTENTION)


def _field(spec: HookField, value: str) -> Field:
    return Field(spec.label, Chooser(spec.choices, value) if spec.choices else TextBox(value, spec.hint))


def _matcher_hint(event: str) -> str:
    name = EventName.parse(event)
    if name is None or not POWERS[name].subject:
        return "this event has none"
    examples = {"tool": "tools, such as Edit|Write", "agent": "agents' names"}
    examples |= {"command_name": "commands' names", "to_model": "models' names", "file_path": "files' names"}
    return f"{examples.get(POWERS[name].subject) or '|'.join(POWERS[name].values[:4])}; all if empty"
