"""The Versions view: earlier contents of hook files, and the way back to one."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import ClassVar

from textual import work
from textual.binding import Binding, BindingType

from hooks_core.domain.questions import Section
from hooks_core.editing.versions import Version
from hooks_core.support.text import count
from matcha_tui.ui.extensions.parts.browser import Browser
from matcha_tui.ui.extensions.parts.rows import ListRow
from matcha_tui.ui.extensions.parts.sheet import Block, marked, section, stacked
from matcha_tui.ui.widgets.wording import ATTENTION, MUTED, dotted, heading, line, moment, text


class VersionsView(Browser[Version | Path]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("r", "restore", "restore")]

    def rows(self) -> list[ListRow[Version | Path]]:
        """The file that changed last comes first, so that the view opens on the way to undo that."""
        kept = {path: self.hooks.versions.of(path) for path in self.hooks.versions.files()}
        latest = {path: versions[0].saved_at if versions else 0 for path, versions in kept.items()}
        return [self._file_row(path, kept[path]) for path in sorted(kept, key=lambda path: -latest[path])]

    def _file_row(self, path: Path, kept: list[Version]) -> ListRow[Path | Version]:
        versions = [
            ListRow(
                version.id,
                partial(line, None, (moment(version.saved_at), MUTED), (version.cause, "")),
                version,
            )
            for version in kept
        ]
        title = dotted("" if path.exists() else "Deleted", self.hooks.places.short(path))
        return ListRow(str(path), partial(heading, title, len(versions)), path, children=versions)

    def describe(self, item: Version | Path) -> Iterator[Block]:
        if isinstance(item, Path):
            yield text(self.hooks.places.short(item), "bold")
            yield text(f"{count(len(self.hooks.versions.of(item)), 'version')}, newest first.", MUTED)
            return
        where = dotted(moment(item.saved_at), self.hooks.places.short(item.path))
        yield stacked(text(item.cause, "bold"), text(where, MUTED))
        if not item.existed and item.path.exists():
            yield marked(ATTENTION, "The file did not exist then, so restoring this deletes it.")
        elif item.existed and not item.path.exists():
            yield marked(ATTENTION, "The file has been deleted. Restoring this brings it back.")
        diff = self.hooks.versions.diff(item)
        yield (
            section(Section("Restoring changes", diff, "diff", item.path.name))
            if diff
            else text("No line differs from now.")
        )

    def when_empty(self) -> Iterator[Block]:
        yield text("No versions yet", "bold")
        yield text(
            "Whenever Matcha writes a hook file it keeps the previous one, which you can restore here."
        )

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action == "restore":
            return bool(self.shown) and (isinstance(self.item, Version) or None)
        return super().check_action(action, parameters)

    @work(exclusive=True)
    async def action_restore(self) -> None:
        if isinstance(version := self.item, Version):
            with self.dialog.reporting_errors():
                if result := await self.dialog.write(self.hooks.editor.plan_restore(version)):
                    self.enter(self.hooks.versions.of(version.path)[0].id)
                    self.dialog.report(result.message)
