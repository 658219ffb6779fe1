"""Problems in hook files, and the Check view that looks for more."""

import re
from collections.abc import Iterator
from functools import partial

from hooks_core.domain.hook import Problem
from hooks_core.support.places import Places
from hooks_core.support.text import count
from hooks_core.workbench.check import check
from matcha_tui.ui.extensions.parts.browser import Browser
from matcha_tui.ui.extensions.parts.rows import ListRow
from matcha_tui.ui.extensions.parts.sheet import Block
from matcha_tui.ui.widgets.wording import BROKEN, DONE, MUTED, line, text

# A message starts with its place in the file, which would fill a narrow row.
_PLACE = re.compile(r"^\S+: ")
_LOOKS_FOR = (
    "The check runs nothing. It looks for bad entries, missing scripts, matchers that select no tool, "
    "timeouts in the wrong unit, and hooks that repeat another tool's."
)


def problem_row(problem: Problem, places: Places) -> ListRow[Problem]:
    cells = partial(line, BROKEN, (problem.file.name, MUTED), (_PLACE.sub("", problem.message), ""))
    return ListRow(f"{problem.file}: {problem.message}", cells, problem, places.short(problem.file))


def problem_details(problem: Problem, places: Places) -> list[Block]:
    return [text(places.short(problem.file), "bold"), text(problem.message)]


class CheckView(Browser[Problem]):
    def rows(self) -> list[ListRow[Problem]]:
        return [problem_row(problem, self.hooks.places) for problem in check(self.hooks.catalog)]

    def describe(self, item: Problem) -> list[Block]:
        return problem_details(item, self.hooks.places)

    def when_empty(self) -> Iterator[Block]:
        yield DONE.before(f"No problems in {count(len(self.hooks.catalog.hooks), 'hook')}.")
        yield text(_LOOKS_FOR, MUTED)
