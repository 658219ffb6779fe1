"""Whether each hook is proven, failing or unproven, without running any hook's code to find out."""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, field
from typing import Literal

from hooks_core.domain.hook import Hook
from hooks_core.handlers.declared import DECLARED_TYPES
from hooks_core.support.documents import object_at
from hooks_core.support.errors import HookError, UnreadableFileError
from hooks_core.support.fingerprints import content
from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.places import Places
from hooks_core.support.stored import read_stored, write_stored
from hooks_core.support.text import Json, count
from hooks_core.workbench.proofs.proving import Proof

FORMAT = 1
MAX_KEPT = 2000


@lazy_dataclass(frozen=True)
class ProofStatus:
    word: Literal["proven", "failing", "unproven"]
    summary: str
    misses: list[str] = field(default_factory=list)
    holes: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, proof: Proof) -> "ProofStatus":
        examples = count(len(proof.results), "example")
        if misses := [f"{result.example.title}: {result.miss}" for result in proof.misses]:
            return cls("failing", f"{len(misses):,} of {examples} missed.", misses)
        return cls("proven", f"{examples} held.", holes=[line for _, line in proof.holes])


def runs_no_code(hook: Hook) -> bool:
    return hook.type in DECLARED_TYPES


class KeptProofs:
    """The last result of each hook's examples. It counts while the hook and its scripts are as they were."""

    def __init__(self, places: Places) -> None:
        self._path = places.matcha_home / "proofs.json"
        self._kept = self._read()

    def status(self, hook: Hook) -> ProofStatus:
        if not (hook.is_own and hook.action.get("examples")):
            return ProofStatus("unproven", "It has no examples.")
        with suppress(KeyError, TypeError):
            return ProofStatus(**self._kept[_fingerprint(hook)])
        return ProofStatus("unproven", "Its examples have not run since it last changed.")

    def is_due(self, hook: Hook) -> bool:
        """Whether it has examples that can run, and have not since it changed."""
        return hook.runs and bool(hook.examples) and _fingerprint(hook) not in self._kept

    def keep(self, proofs: Iterable[Proof]) -> None:
        new = {_fingerprint(p.hook): asdict(ProofStatus.of(p)) for p in proofs if p.hook and p.hook.runs}
        if any(self._kept.get(key) != status for key, status in new.items()):
            self._kept = dict([*(self._read() | new).items()][-MAX_KEPT:])
            # It can be made again, so a read-only home must not fail a test.
            with suppress(HookError):
                write_stored(self._path, FORMAT, {"proofs": self._kept})

    def _read(self) -> Json:
        with suppress(UnreadableFileError):
            return object_at(read_stored(self._path, FORMAT), "proofs")
        return {}


def _fingerprint(hook: Hook) -> str:
    scripts = [content(script).digest for script in (hook.launch.scripts if hook.launch else ())]
    return hashlib.sha256(" ".join([hook.id, *scripts]).encode()).hexdigest()[:24]
