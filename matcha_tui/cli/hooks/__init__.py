"""`matcha hooks`: all that the Hooks tab does, for terminals and scripts."""

import os

from matcha_tui.cli.hooks.console import print_listing


def main(words: list[str]) -> int:
    """The exit code, which is 2 for wrong usage. A MatchaError is the caller's to report."""
    if words in ([], ["--json"]):
        # The commonest use does not wait for the argument parser or the engine to load.
        os.environ["PYDANTIC_DISABLE_PLUGINS"] = "__all__"  # looking for them reads every installed package
        print_listing(as_json=bool(words))
        return 0
    from matcha_tui.cli.hooks.app import make_app

    try:
        make_app()(words, prog_name="matcha hooks")
    except SystemExit as ending:
        return int(ending.code or 0)
    return 0
