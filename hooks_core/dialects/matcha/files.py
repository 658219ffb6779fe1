"""Matcha's own files: Claude Code's shape, with more handlers and more fields."""

from dataclasses import replace
from pathlib import Path

from hooks_core.dialects.base import Dialect, Switch
from hooks_core.dialects.claude.payload import claude_subjects
from hooks_core.dialects.matcha.answer import read_answer
from hooks_core.dialects.matcha.payload import matcha_payload
from hooks_core.domain import tools
from hooks_core.domain.events import POWERS, Event, EventName
from hooks_core.domain.hook import OWN_DIALECT, Hook
from hooks_core.support.errors import InvalidHookError
from hooks_core.support.places import Places
from hooks_core.support.text import Json

# What each declared type needs of its event.
_NEEDS = {"block": "block", "ask": "ask", "inject_context": "remind"}


class Matcha(Dialect):
    name = OWN_DIALECT
    title = "Matcha"
    events = {name.value: (name,) for name in EventName}  # noqa: RUF012
    types = frozenset("command python http prompt agent mcp_tool block ask inject_context notify".split())
    keys = frozenset(
        "type name description enabled statusMessage timeout if onFailure agents paths watchOnly examples "
        "command args env async function url headers allowedEnvVars prompt model server tool input "
        "reason halt message".split()
    )
    hears_async = True
    system_names = ("matcha", "")
    managed = ("hooks/*.json",)

    def user_files(self, places: Places) -> list[Path]:
        return self.project_files(places.home)

    def project_files(self, folder: Path) -> list[Path]:
        return [folder / ".hum" / "hooks.json"]

    def switch(self, document: Json) -> Switch:
        is_set = document.get("allowManagedHooksOnly") is True
        return Switch(managed_only="allowManagedHooksOnly" if is_set else "")

    def native_event(self, spelling: str) -> str | None:
        name = EventName.parse(spelling)
        return name.value if name else None

    def refine(self, hook: Hook) -> Hook:
        power = _NEEDS.get(hook.type)
        if power and not getattr(POWERS[hook.triggers[0]], power):
            able = ", ".join(name for name, powers in POWERS.items() if getattr(powers, power))
            raise InvalidHookError(
                f"A hook of type {hook.type} does nothing at {hook.event}. It works at {able}."
            )
        # Files copied from Cursor say it this way; ignoring it would let a broken guard fail open.
        if hook.entry.handler.get("failClosed") is True and "onFailure" not in hook.entry.handler:
            return replace(hook, on_failure="block")
        return hook

    def subjects(self, hook: Hook, event: Event) -> tuple[str, ...] | None:
        return (event.tool.name, *tools.claude_names(event.tool)) if event.tool else claude_subjects(event)

    encode = staticmethod(matcha_payload)
    decode = staticmethod(read_answer)


DIALECT = Matcha()
