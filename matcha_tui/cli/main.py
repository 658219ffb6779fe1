"""The `matcha` command. It imports nothing heavy until it knows what it has been asked to do."""

import gc
import io
import os
import signal
import sys

# By default the collector runs after every 700 new objects, which slows imports and frees nothing.
_COLLECT_AFTER = 50_000


def main() -> int:
    gc.set_threshold(_COLLECT_AFTER)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a locale that is not UTF-8 must not cost the answer
    try:
        code = _run(sys.argv[1:])
        sys.stdout.flush()
    except KeyboardInterrupt:
        code = 128 + signal.SIGINT
    except BrokenPipeError:
        # The reader, such as `head`, has all it wants. Python would fail again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        code = 128 + signal.SIGPIPE
    except Exception as error:
        print(f"matcha: {_explain(error)}", file=sys.stderr)
        code = 1
    gc.freeze()  # or exiting would walk every object of the libraries
    return code


def _run(words: list[str]) -> int:
    if words[:1] == ["hooks"]:
        from matcha_tui.cli import hooks

        return hooks.main(words[1:])
    if words[:1] == ["doctor"]:
        from matcha_tui.cli import doctor

        return doctor.main(words[1:])
    from matcha_tui.cli.arguments import parse_arguments

    arguments = parse_arguments(words)
    from matcha_tui.cli.launch import launch

    return launch(arguments)


def _explain(error: Exception) -> str:
    from hooks_core.support.errors import MatchaError
    from hooks_core.support.places import Places
    from hooks_core.support.text import plain
    from matcha_tui.agent.crashes import report_crash

    if isinstance(error, MatchaError):
        return plain(str(error))
    try:
        places = Places.find()
    except FileNotFoundError:
        return "The current folder no longer exists. Change to another one."
    return report_crash(error, places)
