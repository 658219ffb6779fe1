"""Subcommands for the run log and the kept versions of hook files."""

import sys
from pathlib import Path
from textwrap import indent
from typing import Annotated

import typer

from hooks_core.domain.facts import Notice
from hooks_core.domain.runs import HookRun
from hooks_core.support.text import one_line, plain
from matcha_tui.cli.hooks.common import AsJson, Yes, apply_confirmed, find_hook, open_system
from matcha_tui.cli.hooks.console import local_time, print_json, print_table, say
from matcha_tui.commands.hooks_text import run_details

VersionId = Annotated[str, typer.Argument(metavar="VERSION", help="An id from `matcha hooks versions`.")]


def runs(
    name: Annotated[str | None, typer.Argument(metavar="[HOOK]", help="Only this hook's runs.")] = None,
    limit: Annotated[int, typer.Option(min=1, help="How many to show.")] = 20,
    details: Annotated[bool, typer.Option("--details", help="Show each run's reason and output.")] = False,
    as_json: AsJson = False,
) -> None:
    """List the latest runs, newest first."""
    system = open_system()
    notices = system.bus.subscribe(Notice)
    found = system.runs.recent(hook_id=None if name is None else find_hook(system, name).id, limit=limit)
    for notice in notices.take():
        if isinstance(notice, Notice):
            print(plain(notice.text), file=sys.stderr)
    if as_json:
        print_json({"runs": [run.to_json() for run in found]})
    elif not found:
        say("No run has been logged.")
    elif details:
        say("\n\n".join(map(_details, found)))
    else:
        print_table(("TIME", "AGENT", "EVENT", "TOOK", "OUTCOME", "HOOK", "REASON"), map(_row, found))


def _row(run: HookRun) -> list[str]:
    label, why = one_line(run.label, 40), one_line(plain(run.failure or run.reason), 60)
    when, took = local_time(run.started_at), f"{run.duration_ms:.0f} ms"
    return [when, run.host or "matcha", run.event, took, run.outcome, label, why]


def _details(run: HookRun) -> str:
    texts = run_details(run)
    lines = [f"  {key:<10}{indent(plain(text), ' ' * 12).strip()}" for key, text in texts.items() if text]
    return "\n".join([f"{local_time(run.started_at)}  {run.label} · {run.headline}", *lines])


def versions(
    file: Annotated[Path | None, typer.Argument(metavar="[FILE]", help="Only this file's.")] = None,
    as_json: AsJson = False,
) -> None:
    """List the kept versions of the files that Matcha has written."""
    system = open_system()
    paths = [path for path in system.versions.files() if file is None or path.resolve() == file.resolve()]
    kept = [version for path in paths for version in system.versions.of(path)]
    if as_json:
        print_json({"versions": [version.to_json() for version in kept]})
    elif kept:
        rows = (
            [each.id, local_time(each.saved_at), system.places.short(each.path), each.cause] for each in kept
        )
        print_table(("VERSION", "TIME", "FILE", "CAUSE"), rows)
    else:
        say("No version is kept. Matcha keeps one each time it writes a hook file.")


def diff(version_id: VersionId) -> None:
    """Show what restoring a version would change."""
    kept = open_system().versions
    say(kept.diff(kept.get(version_id)) or "No line would change.")


def restore(version_id: VersionId, yes: Yes = False, as_json: AsJson = False) -> None:
    """Put a kept version back. This can be undone in the same way."""
    system = open_system()
    apply_confirmed(system, system.editor.plan_restore(system.versions.get(version_id)), yes, as_json)
