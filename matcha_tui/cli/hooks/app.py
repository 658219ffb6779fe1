"""The table of subcommands."""

import typer

from matcha_tui.cli.hooks import connections, entries, history, sources, workbench
from matcha_tui.cli.hooks.common import AsJson

_GROUPS = (
    (entries.list_hooks, entries.show, entries.create, entries.change, entries.delete),
    (entries.enable, entries.disable, entries.schema),
    (sources.add, sources.remove, sources.review, sources.trust, sources.untrust),
    (history.runs, history.versions, history.diff, history.restore),
    (workbench.check, workbench.fire, workbench.why, workbench.replay, workbench.new),
    (connections.connect, connections.disconnect),
)
_RENAMED = {"list_hooks": "list", "fire": "test"}


def make_app() -> typer.Typer:
    app = typer.Typer(
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    app.callback(invoke_without_command=True)(_list_by_default)
    for group in _GROUPS:
        for command in group:
            app.command(_RENAMED.get(command.__name__))(command)
    return app


def _list_by_default(context: typer.Context, as_json: AsJson = False) -> None:
    """See, change, trust and test hooks. With no command, list them."""
    if context.invoked_subcommand is None:
        entries.list_hooks(as_json)
    elif as_json:
        context.fail(f"Put --json after {context.invoked_subcommand}.")
