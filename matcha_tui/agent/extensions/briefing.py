"""What one agent is told of the set-up: its instruction files, the skills on offer, and those in use."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from hooks_core.domain.definition import Definition
from hooks_core.domain.events import ToolCall
from hooks_core.domain.hook import Problem
from hooks_core.domain.tools import EDIT, GLOB, GREP, READ, SHELL, WRITE, target_path
from hooks_core.rules import read_denial
from hooks_core.shell import parse_commands
from hooks_core.sources.extensions.folders import fits_globs
from hooks_core.sources.extensions.instructions import InstructionFile, Instructions
from hooks_core.support.lazy_pattern import lazy_pattern
from hooks_core.support.masking import redact
from hooks_core.support.text import cut, is_path
from hooks_core.system import HookSystem
from matcha_tui.agent.chat.history import CHARACTERS_PER_TOKEN, History
from matcha_tui.agent.extensions.listing import bounded_list

_FILE_HEADING = "# Instructions from "
_FILE_HEADINGS = lazy_pattern(rf"^{_FILE_HEADING}(/.+)$", re.MULTILINE)
_SKILL_HEADING = "Follow the instructions of /"
_TOLD_SKILL = lazy_pattern(rf"<system-reminder>\n({_SKILL_HEADING}(\S+)\n.*)\n</system-reminder>", re.DOTALL)
FOLDER_LINE = "Base directory for this skill: "
_FOLDERS = lazy_pattern(rf"^{FOLDER_LINE}(/.+)$", re.MULTILINE)
_OFFERED = lazy_pattern(r"^Skill (\S+): ", re.MULTILINE)
_OFFER = "When one of these skills fits the task, load it with use_skill before you start."
_PRINTS_FILES = lazy_pattern(r"\b(cat|head|tail|sed|less|more|nl|bat)\b")
_KEPT_SHARE = 0.1


class Briefing:
    def __init__(self, hooks: HookSystem, history: History) -> None:
        self._hooks, self._catalog = hooks, hooks.catalog
        self.instructions = Instructions(hooks.places)
        self._announced: set[Path] = set()
        self._reported: set[Problem] = set()
        self._unlocked: set[str] = set()
        self._offer: tuple[object, str] = (None, "")
        told = (_TOLD_SKILL.fullmatch(message.text) for message in history.messages)
        self.skills_in_use = {found[2]: found[1] for found in told if found}
        """By name, what the model was told."""
        if history.system_text:
            self.instructions.restore(map(Path, _FILE_HEADINGS.findall(history.system_text)))
            self._unlocked.update(_OFFERED.findall(history.system_text))
        for folder in _FOLDERS.findall("\n".join(self.skills_in_use.values())):
            hooks.look_above(Path(folder))  # a subfolder's skill, whose hooks must run again

    @property
    def files(self) -> list[InstructionFile]:
        return self.instructions.files

    def refresh(self) -> list[Problem]:
        """Bring the files up to date. Returns what is wrong with them."""
        catalog = self._catalog
        self.instructions.refresh(
            catalog.plugins, lambda path: read_denial(catalog.hooks, catalog.places)(path)
        )
        return self.instructions.problems

    def unreported(self, problems: Iterable[Problem]) -> list[Problem]:
        new = [problem for problem in problems if problem not in self._reported]
        self._reported.update(new)
        return new

    def take_new_files(self) -> list[InstructionFile]:
        new = [file for file in self.files if file.path not in self._announced]
        self._announced.update(file.path for file in new)
        return new

    def text(self, *, with_skills: bool) -> str:
        """For the system prompt. Each skill has its own paragraph, since a change is told by paragraph."""
        parts = [redact(f"{_FILE_HEADING}{file.path}\n{file.text}") for file in self.files]
        return "\n\n".join(filter(None, [self._skills_text() if with_skills else "", *parts]))

    def offered(self) -> list[Definition]:
        return [
            skill
            for skill in self._catalog.definitions.skills
            if skill.for_model and (not skill.paths or skill.name in self._unlocked)
        ]

    def touch(self, call: ToolCall) -> None:
        """After a call that succeeded: take in what is meant for the files that it read or wrote."""
        places = self._hooks.places
        for path in self._files_of(call):
            self.instructions.touch(path)
            self._hooks.look_above(path)
            for skill in self._catalog.definitions.all:
                if skill.paths and fits_globs(path, skill.paths, (skill.folder, places.launch)):
                    self._unlocked.add(skill.name)

    def reads_material(self, call: ToolCall) -> bool:
        """Whether the call only reads what lies beside one of the user's skills in use, or in its plugin."""
        if call.name not in (READ, GLOB, GREP) or (path := target_path(call)) is None:
            return False
        skills = filter(None, map(self._catalog.definitions.find, self.skills_in_use))
        folders = [
            skill.plugin.root if skill.plugin else skill.path.parent
            for skill in skills
            if skill.scope == "user" and (skill.plugin or skill.kind == "skill")
        ]
        return any(Path(os.path.realpath(path)).is_relative_to(folder.resolve()) for folder in folders)

    def use(self, skill: Definition, text: str) -> str:
        """Returns the reminder that hands the skill to the model."""
        self.skills_in_use.pop(skill.name, None)
        told = self.skills_in_use[skill.name] = f"{_SKILL_HEADING}{skill.name}\n{text}"
        return told

    def after_compaction(self, window: int) -> list[str]:
        """The skills in use, to be told again. The latest get the room first."""
        self._announced.clear()
        room, kept = int(window * _KEPT_SHARE * CHARACTERS_PER_TOKEN), []
        for name, text in reversed(self.skills_in_use.items()):
            start = text.partition("\n\n")[0] if _FOLDERS.search(text) else f"{_SKILL_HEADING}{name}"
            brief = f"{start}\n\nIt was used earlier. Load it again if you need its text."
            kept.append(cut(text, room) if room > len(brief) else brief)
            room -= len(kept[-1])
        return kept[::-1]

    def _skills_text(self) -> str:
        skills = {skill.name: skill.description for skill in self.offered()}
        if skills != self._offer[0]:
            self._offer = skills, "\n\n".join([_OFFER, *bounded_list(skills, "Skill ")] if skills else [])
        return self._offer[1]

    def _files_of(self, call: ToolCall) -> Iterator[Path]:
        if call.name in (READ, WRITE, EDIT) and (path := target_path(call)):
            yield path
        elif call.name == SHELL and _PRINTS_FILES.search(line := call.input["command"]):
            folder = self._hooks.places.launch
            for program, *words in filter(None, parse_commands(line) or ()):
                paths = [Path(os.path.normpath(folder / word)) for word in words[:50] if is_path(word)]
                if program == "cd" and paths:
                    folder = paths[0]
                elif _PRINTS_FILES.fullmatch(program):
                    yield from filter(os.path.isfile, paths)
