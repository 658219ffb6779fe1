"""The plain text that the `/hooks-*` commands and `matcha hooks` both answer with."""

from collections.abc import Iterable
from textwrap import indent
from typing import TYPE_CHECKING

from hooks_core.domain.hook import Hook, Problem, State
from hooks_core.domain.questions import Section
from hooks_core.sources.catalog import Catalog
from hooks_core.support.places import Places
from hooks_core.support.text import count, one_line, visible
from matcha_tui.commands.columns import columns

if TYPE_CHECKING:
    from hooks_core.domain.runs import HookRun
    from hooks_core.sources.trust.review import Review
    from hooks_core.system import HookSystem

_SCOPES = {"user": "Global", "project": "Project"}


def listing(catalog: Catalog, how_to_review: str) -> str:
    """Every entry under its file, then the problems."""
    hooks, short = [hook for hook in catalog.hooks if not hook.is_connection], catalog.places.short
    rows = columns(map(_row, hooks)).splitlines()
    lines = [] if hooks else ["There are no hooks here."]
    origin = None
    for hook, row in zip(hooks, rows, strict=True):
        if hook.origin != origin:
            origin = hook.origin
            owner = "Managed" if hook.origin.managed else _SCOPES[hook.scope]
            lines += ["", f"{owner} · {visible(short(hook.source))}"]
        lines.append(f"  {row}")
        # An invalid entry's reason is among the problems.
        if hook.state_reason and hook.state is not State.INVALID:
            lines.append(indent(visible(hook.state_reason), " " * (len(hook.id) + 4)))
    if connected := dict.fromkeys(hook.dialect for hook in catalog.hooks if hook.is_connection):
        lines += ["", f"Your own hooks also run in: {', '.join(connected)}"]
    if not catalog.preferences.load_user_folder:
        lines += ["", f"Not loaded, since it was removed: {visible(short(catalog.places.user_hooks))}"]
    if added := catalog.added_paths:
        lines += ["", "Added paths", *(f"  {visible(short(path))}" for path in added)]
    if problems := catalog.problems:
        lines += ["", "Problems", *_problem_lines(problems, catalog.places)]
    if waiting := catalog.awaiting_review:
        lines += ["", f"{count(len(waiting), 'item')} not trusted. To review: {how_to_review}"]
    return "\n".join(lines).strip("\n")


def _row(hook: Hook) -> list[str]:
    event = f"{one_line(hook.event, 30)} {one_line(hook.matcher, 24)}"
    return [hook.id, hook.state.value, event, hook.type, one_line(hook.label, 60)]


def run_details(run: "HookRun") -> dict[str, str]:
    """All that is known of a run, by label. Many are empty."""
    return {
        "Event": " · ".join(filter(None, (run.event, run.matcher))),
        "Agent": run.host,
        "Took": f"{run.duration_ms:.0f} ms" + ("" if run.exit_code is None else f" · exit {run.exit_code}"),
        "Message": run.message,
        "Reminder": run.reminder,
        "Reason": run.reason,
        "Failure": run.failure,
        "Rewrite": run.rewrite,
        "Stdout": run.stdout,
        "Stderr": run.stderr,
        "Notes": "\n".join(run.notes),
        "Source": run.source,
    }


def sections_text(sections: Iterable[Section]) -> str:
    return visible("\n".join(map(_section_text, sections)))


def _section_text(section: Section) -> str:
    if not section.label:
        return section.text
    if "\n" in section.text:
        return f"{section.label}:\n{indent(section.text, '  ')}"
    return f"{section.label}: {section.text}"


def review_text(review: "Review", system: "HookSystem") -> str:
    """What a grant would cover. An entry that is already trusted gets one line."""
    blocks = [visible(review.problem)] if review.problem else []
    for item in review.items:
        heading = visible(f"{item.status}: {item.title} ({system.places.short(item.file)})")
        details = "" if item.status == "unchanged" else indent(sections_text(item.sections), "  ")
        blocks.append(f"{heading}\n{details}".rstrip())
    blocks += [visible(f"removed: {title}") for title in review.removed_titles]
    if review.always:
        blocks.append(f"{system.places.short(review.always)} is trusted always, whatever changes.")
    if not review.items:
        return "\n\n".join([*blocks, "This project has no hooks or servers that need trust."])
    return "\n\n".join([*blocks, review.caveat])


def add_path(system: "HookSystem", text: str) -> str:
    path = system.add_path(text)
    hooks = [hook for hook in system.catalog.hooks if hook.source.is_relative_to(path)]
    problems = [problem for problem in system.catalog.problems if problem.file.is_relative_to(path)]
    active = sum(hook.state is State.ACTIVE for hook in hooks)
    lines = [f"Added {system.places.short(path)}: {count(len(hooks), 'hook')}, {active} active."]
    for plugin in (found for found in system.catalog.plugins if found.root.is_relative_to(path)):
        lines.append(f"The plugin {plugin.name} is {plugin.state}. {plugin.state_reason}".strip())
        lines += [f"  {why}" for why in plugin.unsupported]
    return visible("\n".join(lines + _problem_lines(problems, system.places)))


def remove_path(system: "HookSystem", text: str) -> str:
    path = system.remove_path(text)
    return visible(f"Removed {system.places.short(path)}: it is no longer loaded. Nothing was deleted.")


def grant(system: "HookSystem", review: "Review", *, always: bool) -> str:
    system.trust.grant(review, always=always)
    root = visible(system.places.short(review.root))
    if always:
        return f"Trusted {root} and every folder below it, whatever changes."
    return (
        f"Trusted {count(len(review.items), 'item')} in {root}. Whatever is new or changed will need review."
    )


def revoke(system: "HookSystem") -> str:
    if folders := system.trust.revoke():
        return visible(f"No longer trusted: {', '.join(map(system.places.short, folders))}.")
    return "This project was not trusted."


def _problem_lines(problems: Iterable[Problem], places: Places) -> list[str]:
    return [visible(f"  {places.short(problem.file)}: {problem.message}") for problem in problems]
