"""The Skills tab: skills, commands, agent files and instruction files."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from hooks_core.domain.definition import Definition
from hooks_core.sources.extensions.template import shell_lines
from hooks_core.support.text import cut, plain
from matcha_tui.agent.extensions.overview import KIND_HEADINGS, Extension, ExtensionState
from matcha_tui.ui.extensions.parts.browser import Browser
from matcha_tui.ui.extensions.parts.dialog import HooksDialog
from matcha_tui.ui.extensions.parts.rows import ListRow
from matcha_tui.ui.extensions.parts.sheet import Block, indented, labelled, marked, stacked
from matcha_tui.ui.widgets.wording import (
    ACCENT,
    ATTENTION,
    BROKEN,
    MUTED,
    OFF,
    ON,
    SCOPE_NAMES,
    Mark,
    dotted,
    heading,
    line,
    text,
)

_MARKS: dict[ExtensionState, Mark] = {"working": ON, "waiting": ATTENTION, "unused": OFF, "broken": BROKEN}
_SHOWN_TEXT = 4_000
_EXAMPLE = "---\ndescription: Write release notes\n---\nSummarise the commits since $0."


class SkillsView(Browser[Extension | str]):
    def __init__(self, dialog: HooksDialog[Any], extensions: Callable[[], list[Extension]]) -> None:
        super().__init__(dialog)
        self._extensions = extensions

    def rows(self) -> list[ListRow[Extension | str]]:
        found, rows = self._extensions(), list[ListRow[Extension | str]]()
        for kind, (title, purpose) in KIND_HEADINGS.items():
            if children := [_row(each) for each in found if each.kind == kind]:
                rows.append(ListRow(kind, partial(heading, title, len(children)), purpose, children=children))
        return rows

    def describe(self, item: Extension | str) -> Iterator[Block]:
        if isinstance(item, str):
            yield text(item, MUTED)
            return
        file = item.definition
        yield stacked(
            text(f"{item.name} {file.argument_hint if file else ''}".strip(), "bold"),
            marked(_MARKS[item.state], dotted(item.state, item.reason)),
            text(file.description if file else "", MUTED),
        )
        yield stacked(
            *(marked(ATTENTION, fault) for fault in item.faults),
            *(marked(OFF, note) for note in item.ignored),
        )
        if file:
            yield labelled(*self._settings(file))
        yield text(cut(plain(item.text), _SHOWN_TEXT).expandtabs(4))

    def _settings(self, file: Definition) -> list[tuple[str, str]]:
        hooks = [hook for hook in self.hooks.catalog.hooks if hook.source == file.path]
        users = [who for who, may in (("you", file.for_user), ("the model", file.for_model)) if may]
        owner = f"Plugin {file.plugin.name}" if file.plugin else SCOPE_NAMES[file.scope]
        return [
            ("File", dotted(owner, self.hooks.places.short(file.path))),
            ("Used by", "" if file.kind == "agent" else " and ".join(users) or "nobody"),
            ("Alias", file.alias and f"/{file.alias}"),
            ("Paths", ", ".join(file.paths)),
            ("Runs in", file.forks_to and f"the sub-agent {file.forks_to}"),
            ("Model", file.model),
            ("Tools", dotted("read-only" if file.read_only else "", ", ".join(file.tools or ()))),
            ("Without", ", ".join(file.denied_tools)),
            ("Skills", ", ".join(file.skills)),
            ("Allows", ", ".join(file.allowed_tools)),
            ("Shell", "\n".join(shell_lines(file))),
            ("Hooks", "\n".join(f"{hook.event}: {hook.label}" for hook in hooks)),
        ]

    def when_empty(self) -> Iterator[Block]:
        file = self.hooks.places.short(self.hooks.places.matcha_home / "skills/notes/SKILL.md")
        yield text("No skills yet", "bold")
        yield text(f"A skill is a prompt that you or the model can call by name. For /notes, write {file}:")
        yield indented(text(_EXAMPLE, ACCENT))
        yield text("Claude Code's and Codex's skills, commands and agents load where they are.", MUTED)


def _row(item: Extension) -> ListRow[Extension | str]:
    mark = ATTENTION if item.faults else _MARKS[item.state]
    about = item.definition.description if item.definition else ""
    state = "" if item.state == "working" else f"({item.state})"
    cells = partial(line, mark, (item.name, ""), (state, mark.style), (about, MUTED))
    return ListRow(f"{item.path} {item.name} {item.state}", cells, item, f"{about} {item.path}")
