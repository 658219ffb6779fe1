"""The one path by which hook files are written: plan an edit, show its card, apply it."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from hooks_core.dialects import FOREIGN_DIALECTS
from hooks_core.domain.hook import OWN_DIALECT, Entry, Hook, Origin, Scope, State
from hooks_core.editing.connections import host_file
from hooks_core.editing.document import HookDocument, same_entry
from hooks_core.editing.drafts import Draft, fields_of
from hooks_core.editing.plan import Edit, NewScript
from hooks_core.editing.targets import (
    FOREIGN_FILE,
    Target,
    conflict_error,
    naming_file,
    target_at,
    write_target,
)
from hooks_core.editing.versions import Version, Versions
from hooks_core.sources.catalog import Catalog
from hooks_core.sources.hook_files.loader import build_hooks
from hooks_core.sources.preferences import changing_preferences
from hooks_core.support.atomic import locked
from hooks_core.support.documents import MAX_BYTES, has_comments
from hooks_core.support.errors import HookConflictError, HookError, InvalidHookError
from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.places import refuse_inside_session
from hooks_core.support.text import Json, encodable, one_line

_DONE = {"create": "Created", "change": "Changed", "delete": "Deleted"}
_RUNS = "It runs from the next matching event."
_KEPT = "The previous version of the file is kept; the user can restore it in /hooks."
_MEND = "Mend the file, or restore a version of it in /hooks."
_UNTRUSTED = (
    "The folder's hooks are not trusted, so it runs only in Full access sessions until the user trusts them."
)


@lazy_dataclass(frozen=True)
class EditResult:
    hook: Hook | None
    """The new entry; the first, if there are several."""
    message: str

    @property
    def for_user(self) -> str:
        """`message` speaks of the user, since a model reads it too."""
        said = self.message.replace(_UNTRUSTED, "Outside Full access, it runs once you trust it.")
        return said.replace(_KEPT, "Undo it under Versions in /hooks.")


class Editor:
    """Planning writes nothing. Every method raises HookError, with a message for the user."""

    fields_of = staticmethod(fields_of)

    def __init__(self, catalog: Catalog, versions: Versions) -> None:
        self._places, self._catalog, self._versions = catalog.places, catalog, versions

    def folder_of(self, scope: str) -> Path:
        if scope == "project":
            if not self._places.has_project:
                raise InvalidHookError("There is no project here, so only a user hook can be added.")
            return self._places.project_hooks
        if scope != "user":
            raise InvalidHookError("The scope must be user or project.")
        if not self._catalog.preferences.load_user_folder:
            folder = self._places.short(self._places.user_hooks)
            raise HookError(
                f"Matcha was told to stop loading {folder}, so a hook written there would never run. "
                f"Load it again with /hooks-add {folder}"
            )
        return self._places.user_hooks

    def editable(self, hook_id: str) -> Hook:
        """The hook as its file has it now, if Matcha may write that file."""
        self._catalog.reload()
        hook = self._catalog.get(hook_id)
        if not hook.is_own or hook.origin.managed or hook.source.suffix.lower() in (".toml", ".md"):
            raise HookError(FOREIGN_FILE)
        return hook

    def plan_create(self, scope: Scope, *hooks: Json, scripts: Mapping[str, str] | None = None) -> Edit:
        """One card for all of `hooks`, and for `scripts`, by file name, which go beside them."""
        self._catalog.reload()
        folder, places = self.folder_of(scope), self._places
        origin = Origin(folder / "hooks.json", scope, OWN_DIALECT, places.root)
        return self._checked(
            Edit(
                action="create",
                places=places,
                origin=origin,
                target=target_at(origin.path, places),
                drafts=tuple(Draft().revised(fields) for fields in hooks),
                scripts=self._new_scripts(folder, scripts),
            )
        )

    def plan_change(self, hook_id: str, fields: Json, scripts: Mapping[str, str] | None = None) -> Edit:
        hook = self.editable(hook_id)
        if fields.get("scope") not in (None, "", hook.scope):
            raise InvalidHookError("The scope cannot be changed. Create the hook there, and delete this one.")
        draft = Draft.of(hook).revised({key: value for key, value in fields.items() if key != "scope"})
        new = self._new_scripts(hook.source.parent, scripts)
        return self._checked(replace(self._plan_removal(hook), action="change", drafts=(draft,), scripts=new))

    def plan_example(self, scope: Scope, example: Json) -> Edit:
        """Add an example for all hooks together."""
        return self._checked(replace(self.plan_create(scope), example=example))

    def plan_delete(self, hook_id: str) -> Edit:
        return self._checked(self._plan_removal(self.editable(hook_id)))

    def plan_restore(self, version: Version) -> Edit:
        target = target_at(version.path, self._places, may_be_foreign=self._is_connectable(version.path))
        return Edit(
            action="restore", places=self._places, target=target, restored=self._versions.read(version)
        )

    def apply(self, edit: Edit) -> EditResult:
        refuse_inside_session()
        # One lock for all hook files, since names must be unique across them.
        with locked(self._versions.folder, self._places):
            self._catalog.reload()
            return self._apply_hooks(edit, edit.origin) if edit.origin else self._apply_restore(edit)

    def result_of(self, edit: Edit, written: Hook | None) -> EditResult:
        """What an applied edit came to, as things stand now."""
        hook = written and self._find(written)
        what = "example" if edit.example else "hooks" if len(edit.drafts) > 1 else "hook"
        sentences = [f"{_DONE[edit.action]} the {what}.", *(self._when_it_runs(hook) if hook else ()), _KEPT]
        return EditResult(hook, " ".join(sentences))

    def _new_scripts(self, folder: Path, scripts: Mapping[str, str] | None) -> tuple[NewScript, ...]:
        planned = (
            NewScript(target_at(folder / name, self._places), encodable(text).encode())
            for name, text in (scripts or {}).items()
        )
        return tuple(script for script in planned if script.data != script.target.seen)

    def _plan_removal(self, hook: Hook) -> Edit:
        target = target_at(hook.source, self._places)
        return Edit(action="delete", places=self._places, origin=hook.origin, target=target, old=hook)

    def _checked(self, edit: Edit) -> Edit:
        """The edit with its events spelled as in its file, once it is known to work."""
        with naming_file(edit.path, self._places, _MEND):
            document = HookDocument(edit.target.seen)
        drafts = tuple(replace(draft, event=document.spelling(draft.event)) for draft in edit.drafts)
        edit = replace(edit, drafts=drafts, drops_comments=has_comments(edit.target.seen or b""))
        self._new_bytes(edit, edit.target)
        return edit

    def _new_bytes(self, edit: Edit, target: Target) -> bytes:
        with naming_file(edit.path, self._places, _MEND):
            document = HookDocument(target.seen)
            if edit.example:
                document.add_example(edit.example)
            elif edit.old is None:
                for draft in edit.drafts:
                    document.add(draft)
            elif edit.drafts:
                document.replace(edit.old.entry, edit.drafts[0])
            else:
                document.remove(edit.old.entry)
        if edit.origin:
            self._check_drafts(edit, edit.origin)
        if len(data := document.to_bytes()) > MAX_BYTES:
            raise InvalidHookError("The file must stay within 5 MB. Move long text into a script.")
        return data

    def _check_drafts(self, edit: Edit, origin: Origin) -> None:
        taken = {hook.name for hook in self._catalog.hooks if hook.is_own and hook.scope == origin.scope}
        entries = [Entry(draft.event, draft.matcher, draft.handler) for draft in edit.drafts]
        for hook in build_hooks(entries, origin, self._places, self._catalog.settings):
            if hook.state is not State.ACTIVE:
                raise InvalidHookError(hook.state_reason)
            if hook.name and hook.name in taken and not (edit.old and edit.old.name == hook.name):
                raise HookConflictError(f'A {origin.scope} hook is already named "{hook.name}".')
            taken.add(hook.name)

    def _apply_hooks(self, edit: Edit, origin: Origin) -> EditResult:
        target = self._reread(edit.target, unchanged=False)
        data = self._new_bytes(edit, target)
        if edit.is_empty and edit.old:
            return EditResult(self._find(edit.old), "The hook already has those values. Nothing was written.")
        if has_comments(target.seen or b"") and not edit.drops_comments:
            raise conflict_error(target, self._places)
        for script in edit.scripts:
            self._reread(script.target, unchanged=True)

        written = [self._as_loaded(draft, HookDocument(data), origin) for draft in edit.drafts]
        label = "an example" if edit.example else one_line((edit.old or written[0]).label, 60)
        cause = f'Before {edit.action.removesuffix("e")}ing "{label}"'
        # Switches and scripts first: however this ends, no hook is ever there without them.
        self._carry_switch(edit.old, written)
        for script in edit.scripts:
            write_target(script.target, script.data, cause, self._versions, self._places)
        if not edit.keeps_entry:
            write_target(target, data, cause, self._versions, self._places)
        self._catalog.reload()
        return self.result_of(edit, written[0] if written else None)

    def _apply_restore(self, edit: Edit) -> EditResult:
        target, name = self._reread(edit.target, unchanged=True), self._places.short(edit.path)
        if edit.is_empty:
            return EditResult(None, f"{name} is already that version. Nothing was written.")
        write_target(target, edit.restored, "Before restoring a version", self._versions, self._places)
        self._catalog.reload()
        return EditResult(None, f"Restored {name}. What it replaced is kept, so this can be undone.")

    def _reread(self, planned: Target, *, unchanged: bool) -> Target:
        """The file now. It must still be the one on the card and, with `unchanged`, as the card had it."""
        target = target_at(planned.path, self._places, may_be_foreign=self._is_connectable(planned.path))
        if target.real != planned.real or (unchanged and target.seen != planned.seen):
            raise conflict_error(target, self._places)
        return target

    def _is_connectable(self, path: Path) -> bool:
        """Connecting keeps a version of another tool's file, which can be restored like any other."""
        return any(path == host_file(host, self._places) for host in FOREIGN_DIALECTS)

    def _as_loaded(self, draft: Draft, document: HookDocument, origin: Origin) -> Hook:
        """The hook with the id that it will have. Ids count copies, so only its possible copies are built."""
        alike = [
            entry
            for entry in document.entries()
            if isinstance(entry.handler, dict)
            and all(entry.handler.get(key) == draft.handler.get(key) for key in ("name", "command"))
        ]
        hooks = build_hooks(alike, origin, self._places, self._catalog.settings)
        return [hook for hook in hooks if same_entry(hook.entry, draft)][-1]

    def _carry_switch(self, old: Hook | None, written: list[Hook]) -> None:
        """An edited hook keeps its switch, unless the edit sets `enabled`. A new one starts without."""
        switches = self._catalog.preferences.switches
        for hook in written:
            carried = old and old.action.get("enabled") == hook.action.get("enabled")
            wanted = switches.get(old.id) if old and carried else None
            if switches.get(hook.id) != wanted:
                with changing_preferences(self._places) as preferences:
                    preferences.switches.pop(hook.id, None)
                    preferences.switches |= {} if wanted is None else {hook.id: wanted}

    def _find(self, written: Hook) -> Hook:
        """The catalog's entry, which has the state. A file reached through two links is listed under one."""
        alike = (hook for hook in self._catalog.hooks if same_entry(hook.entry, written.entry))
        return next((hook for hook in self._catalog.hooks if hook.id == written.id), next(alike, written))

    def _when_it_runs(self, hook: Hook) -> list[str]:
        """Whether and when the hook will run."""
        if hook.state is State.DISABLED:
            sentences = [f"It is switched off. {hook.state_reason}"]
        elif hook.agents == []:
            sentences = ["It is attached to no agent, so it does not run."]
        elif not hook.runs:
            sentences = []
        else:
            sentences = [_RUNS, hook.state_reason] if hook.state is State.DUPLICATE else [_RUNS]
        doubted = (
            one.candidate.subject for one in self._catalog.resolution.comparisons if one.status != "unchanged"
        )
        if not self._catalog.trusted_always and any(isinstance(h, Hook) and h.id == hook.id for h in doubted):
            sentences.append(_UNTRUSTED)
        return sentences
