"""The subcommands for developing hooks. Each imports its machinery when it runs, to keep the others quick."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated, Literal

import typer

from hooks_core.domain.call_summary import main_argument
from hooks_core.domain.hook import Problem
from hooks_core.support.places import Places
from hooks_core.support.text import visible
from matcha_tui.cli.hooks.common import AsJson, Yes, apply_confirmed, open_system, run_hooks
from matcha_tui.cli.hooks.console import print_json, print_table, say

_STEPS = 1000

DialectName = Annotated[
    Literal["matcha", "claude", "codex", "cursor", "gemini"] | None,
    typer.Option("--dialect", help="The tool that FILE was written for. By default, its place says."),
]


def check(
    file: Annotated[
        str | None, typer.Argument(metavar="[FILE]", help="Only this file, as if trusted.")
    ] = None,
    dialect: DialectName = None,
    as_json: AsJson = False,
) -> None:
    """Find why hooks would not work. Runs nothing; exits 1 on problems."""
    from hooks_core.workbench import check as checking
    from hooks_core.workbench.named_file import open_file
    from hooks_core.workbench.report import check_text

    if dialect and file is None:
        raise typer.BadParameter("Name the FILE that it is for.", param_hint="--dialect")
    system = open_system() if file is None else open_file(Places.find(), file, dialect)
    problems, hooks = checking.check(system.catalog), system.catalog.hooks
    if as_json:
        print_json(system.catalog.to_json() | {"problems": [problem.to_json() for problem in problems]})
    else:
        say(check_text(problems, hooks, system.places))
    if problems:
        raise typer.Exit(1)


def fire(
    event: Annotated[
        str | None, typer.Argument(metavar="[EVENT]", help="Such as PreToolUse, in any tool's spelling.")
    ] = None,
    tool: Annotated[str | None, typer.Option(metavar="NAME", help="Such as Bash or mcp__db__query.")] = None,
    input: Annotated[
        str, typer.Option(metavar="JSON", help="The tool's input, or payload fields such as prompt.")
    ] = "{}",
    strict: Annotated[
        bool, typer.Option("--strict", help="Also exit 1 if another spelling gets by.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Run every example, and exit 1 on a miss; or fire one EVENT. No model and no tool runs."""
    from hooks_core.workbench.events.from_input import parse_input
    from hooks_core.workbench.report import trial_text
    from hooks_core.workbench.trial import make_event, trial

    if event is None:
        if tool or input != "{}":
            raise typer.BadParameter("Name the event that it is for, such as PreToolUse.", param_hint="EVENT")
        _run_examples(strict, as_json)
        return
    system = open_system()
    fired = make_event(system, event, tool, parse_input(input))
    result = run_hooks(trial(system, fired))
    _warn_of(system.catalog.problems, system.places)
    if as_json:
        print_json(result.to_json())
    else:
        say(trial_text(fired, result, system.places))


def _run_examples(strict: bool, as_json: bool) -> None:
    from hooks_core.workbench.proofs.proving import prove_all
    from hooks_core.workbench.proofs.status import KeptProofs
    from hooks_core.workbench.report import proofs_text

    system = open_system()
    found = run_hooks(prove_all(system))
    KeptProofs(system.places).keep(found.proofs)
    _warn_of([problem for problem in system.catalog.problems if problem not in found.unread], system.places)
    if as_json:
        print_json(found.to_json())
    else:
        say(proofs_text(found, system.places))
    if not found.holds or (strict and any(proof.holes for proof in found.proofs)):
        raise typer.Exit(1)


def why(
    call: Annotated[str, typer.Argument(metavar="[CALL]", help="A call's id, or text in its input.")] = "",
    as_json: AsJson = False,
) -> None:
    """Explain what each hook did with the latest tool call, or why it did not run."""
    from hooks_core.domain.tools import claude_names
    from hooks_core.workbench import trial
    from hooks_core.workbench.past_calls import latest_call
    from hooks_core.workbench.report import lines_text

    system = open_system()
    past = latest_call(system.places.chats, call)
    lines = trial.why(system, past.call, past.agent, past.session_id, past.host)
    name, given = claude_names(past.call)[0], past.call.input
    if as_json:
        about = {"tool_name": name, "tool_input": given, "host": past.host or None}
        print_json(about | {"hooks": [line.to_json() for line in lines]})
    else:
        say(" · ".join(filter(None, (name, main_argument(given), past.host and f"in {past.host}"))) + "\n")
        say(lines_text(lines, system.places) or "There are no hooks for tool calls here.")


def replay(
    file: Annotated[str, typer.Argument(metavar="FILE", help="A hook file. Naming it is consent to run it.")],
    source: Annotated[
        str | None,
        typer.Option("--from", metavar="PATH", help="A Claude Code transcript, or a folder of them."),
    ] = None,
    dialect: DialectName = None,
    as_json: AsJson = False,
) -> None:
    """Show what a file's PreToolUse hooks would have done to past tool calls."""
    from hooks_core.workbench import replay as replaying
    from hooks_core.workbench.report import replay_text

    places = Places.find()
    print(replaying.SIDE_EFFECTS_WARNING, file=sys.stderr)
    with _progress_bar() as show:
        result = run_hooks(replaying.replay(places, file, dialect=dialect, source=source, on_progress=show))
    _warn_of(result.problems, places)
    for note in result.notes:
        print(visible(note), file=sys.stderr)
    if as_json:
        print_json(result.to_json())
    else:
        say(replay_text(result))


def new(
    recipe: Annotated[str | None, typer.Argument(metavar="[RECIPE]", help="Without it, list them.")] = None,
    scope: Annotated[
        Literal["user", "project"] | None, typer.Option(help="By default, the recipe's own.")
    ] = None,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Add a ready-made hook."""
    from hooks_core.workbench.recipes import RECIPES, plan_recipe

    headers, rows = ("name", "scope", "description"), [(r.name, r.scope, r.description) for r in RECIPES]
    if recipe:
        system = open_system()
        apply_confirmed(system, plan_recipe(system.editor, recipe, scope), yes, as_json)
    elif as_json:
        print_json({"recipes": [dict(zip(headers, row, strict=True)) for row in rows]})
    else:
        print_table([header.upper() for header in headers], rows)
        say("\nAdd one with: matcha hooks new NAME")


def _warn_of(problems: list[Problem], places: Places) -> None:
    for problem in problems:
        print(visible(f"{places.short(problem.file)}: {problem.message}"), file=sys.stderr)


@contextmanager
def _progress_bar() -> Iterator[Callable[[int, int], None]]:
    with typer.progressbar(length=_STEPS, file=sys.stderr, hidden=not sys.stderr.isatty()) as bar:
        yield lambda done, total: bar.update(_STEPS * done // max(total, 1) - bar.pos)
