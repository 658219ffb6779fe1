"""A planned write, and the card that shows it to a person."""

import hashlib
import json
from pathlib import Path
from typing import Literal

from hooks_core.domain.hook import Hook, Origin
from hooks_core.domain.questions import Question, Section
from hooks_core.editing.document import layout, same_entry, stays_in_place
from hooks_core.editing.drafts import Draft
from hooks_core.editing.targets import Target
from hooks_core.editing.versions import as_text
from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.places import Places
from hooks_core.support.text import Json, unified_diff

_NO_HOOK = "(no hook)"
_COMMENTS_DROPPED = (
    "This write drops the comments in the file. The previous version, which is kept, has them."
)


@lazy_dataclass(frozen=True)
class NewScript:
    """A program that is written beside the hooks that run it."""

    target: Target
    data: bytes


@lazy_dataclass(frozen=True, kw_only=True)
class Edit:
    action: Literal["create", "change", "delete", "restore"]
    places: Places
    target: Target
    origin: Origin | None = None
    """None for a restore, which takes the file as bytes."""
    old: Hook | None = None
    """The hook that is changed or deleted."""
    drafts: tuple[Draft, ...] = ()
    """The hooks that are created, or what `old` becomes."""
    scripts: tuple[NewScript, ...] = ()
    example: Json | None = None
    """One to add at the top of the file, in place of any hook."""
    restored: bytes | None = None
    """What a restore puts back; None deletes the file."""
    drops_comments: bool = False

    @property
    def path(self) -> Path:
        return self.target.path

    @property
    def is_empty(self) -> bool:
        """Whether applying it would change nothing."""
        if self.action == "restore":
            return self.restored == self.target.seen
        return self.keeps_entry and not self.scripts

    @property
    def keeps_entry(self) -> bool:
        return bool(self.old and self.drafts and same_entry(self.old.entry, self.drafts[0]))

    @property
    def script_digests(self) -> list[str]:
        return [hashlib.sha256(script.data).hexdigest() for script in self.scripts]

    def question(self, call_id: str = "") -> Question:
        file = Section("File", self._name(self.target))
        if self.action == "restore":
            changes = (self._restore_diff(), file)
            return Question("hook_change", "Restore this version?", changes, call_id=call_id)
        sections = [self._before(), self._after(), file]
        if self.example:
            sections[:2] = [
                Section("For all hooks together", json.dumps(self.example, ensure_ascii=False), "json")
            ]
        if self.drops_comments:
            sections.append(Section("", _COMMENTS_DROPPED, "warning"))
        sections += map(self._script, self.scripts)
        what = "these hooks" if len(self.drafts) > 1 else "this example" if self.example else "this hook"
        return Question(
            "hook_change", f"{self.action.capitalize()} {what}?", tuple(sections), call_id=call_id
        )

    def _before(self) -> Section:
        if self.old is None:
            return Section("Before", _NO_HOOK)
        entry = self.old.entry
        return Section("Before", _as_written(entry.event, entry.matcher, entry.handler, self._bare), "json")

    def _after(self) -> Section:
        if not self.drafts:
            return Section("After", _NO_HOOK)
        bare = self._bare and self.old is not None and stays_in_place(self.old.entry, self.drafts[0])
        written = (_as_written(draft.event, draft.matcher, draft.handler, bare) for draft in self.drafts)
        return Section("After", "\n".join(written), "json")

    @property
    def _bare(self) -> bool:
        """Whether the old handler stands directly in its event's list."""
        return self.old is not None and len(self.old.entry.pointer) == 3

    def _name(self, target: Target) -> str:
        link = "" if target.real == target.path else f" (a link to {self.places.short(target.real)})"
        return self.places.short(target.path) + link

    def _script(self, script: NewScript) -> Section:
        name = self._name(script.target)
        if script.target.seen is None:
            return Section(f"New script {name}", as_text(script.data))
        diff = unified_diff(as_text(script.target.seen), as_text(script.data))
        return Section(f"Replaced script {name}", diff, "diff", name)

    def _restore_diff(self) -> Section:
        diff = unified_diff(as_text(self.target.seen), as_text(self.restored))
        label = "Changes" if self.restored is not None else "The file did not exist then, so it is deleted"
        return (
            Section(label, diff, "diff", self.target.path.name)
            if diff
            else Section(label, "No line changes.")
        )


def _as_written(event: str, matcher: object, handler: object, bare: bool) -> str:
    """The handler inside its group and event, with those on one line to spare the screen."""
    body = layout(handler)
    if not bare:
        matched = "" if matcher is None else f'"matcher": {json.dumps(matcher, ensure_ascii=False)}, '
        body = f'{{{matched}"hooks": [{body}]}}'
    return f"{{{json.dumps(event, ensure_ascii=False)}: [{body}]}}"
