"""A planned hook, checked and tried before it is written, with the one card that it takes."""

import os
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from hooks_core.domain.hook import Entry, Hook, Origin, State
from hooks_core.domain.questions import ALLOW, REFUSE, Choice, Question, Section
from hooks_core.domain.verdict import Decision
from hooks_core.editing.editor import EditResult
from hooks_core.editing.plan import Edit
from hooks_core.editing.versions import as_text
from hooks_core.sources.catalog import Catalog
from hooks_core.sources.hook_files.loader import build_hooks
from hooks_core.sources.trust.compare import project_scripts
from hooks_core.support.errors import HookError
from hooks_core.support.fingerprints import MISSING, Content, content
from hooks_core.system import HookSystem
from hooks_core.workbench.check import handler_faults
from hooks_core.workbench.checks import entries, matchers
from hooks_core.workbench.proofs.examples import hook_examples
from hooks_core.workbench.proofs.proving import Proof, prove
from hooks_core.workbench.proofs.status import KeptProofs, runs_no_code

ALLOW_AND_TRUST = Choice("allow_and_trust", "Allow and trust", "a", lasting=True)
_HARMLESS = ('"onFailure" has no effect', "The matcher is ignored")
_VERBS = {
    Decision.BLOCK: "blocks",
    Decision.ASK: "asks about",
    Decision.ALLOW: "allows",
    Decision.PASS: "lets by",
}


class Proposal:
    """Use it with `async with`, which checks it and runs the examples that need no code."""

    def __init__(self, system: HookSystem, edit: Edit) -> None:
        self._system, self._edit, self._stack = system, edit, ExitStack()
        self._hooks: list[Hook] = []
        self._proofs: list[Proof] = []
        self._shown: dict[Path, Content] = {}
        """The project's files that it would run, as the card has them."""
        self.faults: list[str] = []
        """Why it would not work: what `check` finds, and the examples that miss."""
        self.warnings: list[str] = []

    async def __aenter__(self) -> Self:
        edit, catalog = self._edit, self._system.catalog
        if edit.origin is None or edit.is_empty:
            return self
        written = [Entry(draft.event, draft.matcher, draft.handler) for draft in edit.drafts]
        self._hooks = build_hooks(written, self._staged(edit.origin), edit.places, catalog.settings)
        # A change that leaves a fault as it was, or switches the hook off, makes nothing worse.
        old_faults = _check_faults(edit.old, catalog) if edit.old and edit.old.triggers else []
        for hook in self._hooks:
            for fault in map(self._unstaged, _check_faults(hook, catalog)):
                is_fatal = hook.enabled and fault not in old_faults and not fault.startswith(_HARMLESS)
                (self.faults if is_fatal else self.warnings).append(fault)
            self.warnings += entries.in_handler(hook)
            self.faults += [
                f"Example {e.title}: {e.fault}" for e in hook_examples(hook, edit.places) if e.fault
            ]
            scripts = (Path(os.path.realpath(path)) for path in project_scripts(hook, edit.places))
            self._shown |= {path: content(path) for path in scripts}
        if not self.faults:
            await self._prove([hook for hook in self._hooks if runs_no_code(hook)])
        return self

    async def __aexit__(self, *exception: object) -> None:
        self._stack.close()

    def question(self, call_id: str = "", *, offers_trust: bool = True) -> Question:
        question = self._edit.question(call_id)
        concerns = [Section("", text, "warning") for text in (*self.faults, *self.warnings)]
        sections = (*concerns, *self._example_sections(), *question.sections)
        if not (offers_trust and self._needs_trust()):
            return replace(question, sections=sections)
        choices = (ALLOW, ALLOW_AND_TRUST, REFUSE)
        return replace(question, sections=(*sections, *self._script_sections()), choices=choices)

    async def run_examples_with_code(self) -> None:
        """Call this once the card is allowed, which is the consent to run it."""
        if self._has_changed():
            raise HookError("A script of the hook changed while the card was open. Nothing was written.")
        await self._prove([hook for hook in self._hooks if hook.enabled and not runs_no_code(hook)])

    def apply(self, *, trust: bool = False) -> EditResult:
        result = self._system.editor.apply(self._edit)
        if result.hook and len(self._proofs) == 1:
            KeptProofs(self._edit.places).keep(
                [replace(self._proofs[0], hook=replace(result.hook, state=State.ACTIVE))]
            )
        if not (trust and result.hook):
            return result
        review = self._system.trust.review()
        item = review.item_of(result.hook)
        seen = {MISSING, *(found.digest for found in self._shown.values()), *self._edit.script_digests}
        if item and set(item.comparison.candidate.now.scripts.values()) <= seen:
            self._system.trust.grant(replace(review, items=(item,), removed=()))
        return self._system.editor.result_of(self._edit, result.hook)

    @property
    def summary(self) -> str:
        """What its examples showed, in a sentence or two."""
        if not self._proofs:
            is_guard = any(hook.event == "PreToolUse" and hook.enabled for hook in self._hooks)
            return "It has no examples, so it is unproven." if is_guard else ""
        return "" if self.faults else "Its examples hold."

    async def _prove(self, hooks: list[Hook]) -> None:
        for hook in hooks:
            if not hook.action.get("examples"):
                continue
            self._proofs.append(proof := await prove(self._system, hook, is_draft=True))
            misses = [self._unstaged(f"Example {r.example.title}: {r.miss}") for r in proof.misses]
            (self.faults if hook.enabled else self.warnings).extend(misses)
            if lines := [repr(line) for _, line in proof.holes]:
                self.warnings.append(f"Other spellings get by: {', '.join(lines)}.")

    def _example_sections(self) -> Iterator[Section]:
        for hook in self._hooks:
            examples = [example for example in hook_examples(hook, self._edit.places) if not example.fault]
            if examples and not self.faults:
                lines = (f"{_VERBS[example.expect]} {example.title}" for example in examples)
                label = "Examples" if runs_no_code(hook) else "Examples, which run when you allow it"
                yield Section(label, "\n".join(lines))

    def _needs_trust(self) -> bool:
        is_project = any(hook.scope == "project" for hook in self._hooks) or bool(self._shown)
        return is_project and not self._system.catalog.trusted_always

    def _script_sections(self) -> Iterator[Section]:
        """Trust covers the files that a hook runs, so the card shows those that are not yet reviewed."""
        comparisons = self._system.catalog.resolution.comparisons
        reviewed = {digest for c in comparisons if c.reviewed for digest in c.reviewed.scripts.values()}
        for path, found in self._shown.items():
            if found.digest not in (MISSING, *reviewed):
                text = f"A large file, SHA-256 {found.digest}." if found.data is None else as_text(found.data)
                yield Section(f"It runs {self._edit.places.short(path)}", text, "shell")

    def _has_changed(self) -> bool:
        return any(content(path).digest != found.digest for path, found in self._shown.items())

    def _staged(self, origin: Origin) -> Origin:
        """With new scripts: a scratch copy of the hook's folder, made of links, that has them already."""
        if not self._edit.scripts:
            return origin
        folder = Path(self._stack.enter_context(TemporaryDirectory(prefix="matcha-draft-"))).resolve()
        new = {script.target.path.name: script.data for script in self._edit.scripts}
        for path in origin.path.parent.glob("*"):
            if path.name not in (*new, origin.path.name):
                (folder / path.name).symlink_to(path)
        for name, data in new.items():
            (folder / name).write_bytes(data)
            (folder / name).chmod(0o700 if data.startswith(b"#!") else 0o600)
        return replace(origin, path=folder / origin.path.name)

    def _unstaged(self, text: str) -> str:
        real = self._edit.places.short(self._edit.path.parent)
        return text.replace(str(self._hooks[0].source.parent), real) if self._edit.scripts else text


def _check_faults(hook: Hook, catalog: Catalog) -> list[str]:
    return [*matchers.faults(hook, catalog), *handler_faults(hook, catalog.places)]
