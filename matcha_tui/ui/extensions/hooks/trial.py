"""Firing an event at the hooks, with no model and no tool."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import ClassVar

from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from hooks_core.domain.events import POWERS, Event, EventName
from hooks_core.domain.hook import Hook
from hooks_core.domain.tools import SHELL, claude_names
from hooks_core.domain.verdict import Decision
from hooks_core.rules import parse_rule
from hooks_core.rules.conditions import holds
from hooks_core.support.errors import HookError
from hooks_core.support.places import Places
from hooks_core.support.text import compact_json, one_line
from hooks_core.system import HookSystem
from hooks_core.workbench.events.from_input import parse_input
from hooks_core.workbench.events.samples import possible_events, sample_call, sample_event, selects
from hooks_core.workbench.report import event_summary
from hooks_core.workbench.trial import Trial, make_event, trial
from matcha_tui.ui.extensions.hooks.form_fields import EVENTS
from matcha_tui.ui.extensions.hooks.why import explanations
from matcha_tui.ui.extensions.parts.fields import Chooser, Field, ResultsForm, TextBox
from matcha_tui.ui.extensions.parts.sheet import Block, labelled, marked, stacked
from matcha_tui.ui.widgets.wording import ATTENTION, BROKEN, DONE, MUTED, WAITING, text

_ABOUT = "The hooks run for real, with their side effects. No model is asked and no tool runs."
_ALL = "all of the event's"
_MARKS = {Decision.PASS: DONE, Decision.ALLOW: DONE, Decision.ASK: ATTENTION}


class TrialForm(ResultsForm):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter", "fire", "run", priority=True)]

    def __init__(self, hooks: HookSystem, hook: Hook | None = None) -> None:
        """It opens on an event that `hook` is for."""
        super().__init__(hooks, "Test hooks", [text(_ABOUT, MUTED)])
        self._hook = hook
        event = _likely_event(hook, hooks.places)
        self._event = Chooser(EVENTS, event.name.value)
        self._which = Chooser([_ALL, *([f"only {one_line(hook.label, 60)}"] if hook else [])])
        tool = TextBox(claude_names(event.tool)[0] if event.tool else "", "such as Bash or Edit")
        self._tool = Field("Tool", tool)
        self._sample = _sample_input(event)
        self._input = TextBox(self._sample, "a JSON object; a sample if empty")
        self._tool.display = event.tool is not None

    def compose_body(self) -> ComposeResult:
        yield Field("Event", self._event)
        yield self._tool
        yield Field("Input", self._input)
        if self._hook:
            yield Field("Hooks", self._which)
        yield self.results

    def on_mount(self) -> None:
        self._input.focus()

    @on(Chooser.Changed)
    def _fit_event(self, changed: Chooser.Changed) -> None:
        if changed.chooser is not self._event:
            return
        name = EventName(self._event.value)
        has_tool = POWERS[name].subject == "tool"
        if self._input.value == self._sample and not (has_tool and self._tool.display):
            self._sample = "" if has_tool else _sample_input(sample_event(name))
            self._input.text = self._sample
        self._tool.display = has_tool

    @on(TextBox.Changed)
    def _fit_tool(self, changed: TextBox.Changed) -> None:
        """A sample follows the tool; an input that the user typed stays."""
        if changed.text_area is not self._tool.control or self._input.value != self._sample:
            return
        self._sample = ""
        with suppress(HookError):  # the name is still being typed
            event = make_event(self.hooks, self._event.value, changed.text_area.text.strip() or None, None)
            self._sample = json.dumps(sample_call(event.tool.name).input) if event.tool else ""
        self._input.text = self._sample

    @work(exclusive=True)
    async def action_fire(self) -> None:
        with self.reporting_errors():
            tool = self._tool.control.value.strip() if self._tool.display else ""
            given = parse_input(self._input.value) if self._input.value.strip() else None
            event = make_event(self.hooks, self._event.value, tool or None, given)
            self.report("Running…", WAITING)
            only = self._hook.id if self._hook and self._which.value != _ALL else None
            self.results.show(self._describe(event, await trial(self.hooks, event, only)))
            self.report(None)

    def _describe(self, event: Event, result: Trial) -> Iterator[Block]:
        rewritten = "" if result.updated_input is None else compact_json(result.updated_input)
        yield stacked(
            _MARKS.get(result.decision, BROKEN).before(f"Decision: {result.decision.value}  ")
            + text(event_summary(event), MUTED),
            labelled(("New input", rewritten)),
            *(marked(ATTENTION, notice) for notice in result.notices),
        )
        yield from explanations(result.lines, self.hooks.places)
        if not result.lines:
            yield text(f"No hook here is for {event.name}.", MUTED)


def _likely_event(hook: Hook | None, places: Places) -> Event:
    if not (hook and (events := possible_events(hook))):
        return sample_event(EventName.PRE_TOOL_USE, sample_call(SHELL))
    selected = [event for event in events if selects(hook, event)] or events
    with suppress(HookError):  # a faulty rule is for the results to explain
        for event in selected:
            if holds(hook, fitted := _fitted_to_rule(event, hook), places):
                return fitted
    return selected[0]


def _fitted_to_rule(event: Event, hook: Hook) -> Event:
    """With a command or a file that is made from the pattern in the hook's `if`."""
    if not (event.tool and hook.condition and (pattern := parse_rule(hook.condition).pattern)):
        return event
    given = dict(event.tool.input)
    if event.tool.name == SHELL:
        given["command"] = re.sub(r"\*+", "example", re.sub(r"[ :]\*$", "", pattern))
    elif "file_path" in given:
        given["file_path"] = re.sub(r"\*+", "example", pattern.replace("**/", ""))
    return replace(event, tool=replace(event.tool, input=given))


def _sample_input(event: Event) -> str:
    if event.tool:
        return json.dumps(event.tool.input)
    if event.powers.subject_key:
        return json.dumps({event.powers.subject: event.subject})
    return json.dumps({"prompt": event.prompt}) if event.name is EventName.USER_PROMPT_SUBMIT else ""
