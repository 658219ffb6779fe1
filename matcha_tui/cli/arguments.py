"""The command line."""

import argparse
import os
import sys
from collections.abc import Callable, Sequence
from typing import Any

_MODES = ("ask", "accept-edits", "sandboxed", "plan", "read-only", "full-access")
_EFFORTS = ("default", "low", "medium", "high", "xhigh", "max")
_USAGE = """\
matcha [options] [PROMPT]
       matcha -p [options] [PROMPT]
       matcha hooks [COMMAND]
       matcha doctor [--json]
       matcha acp [options]"""
_EPILOG = """\
commands:
  hooks   list, check, test, replay, edit and trust hooks (matcha hooks --help)
  doctor  list all that is in your set-up, and whether it works
  acp     serve an editor over the Agent Client Protocol

exit codes of -p:
  0 finished   1 error   2 wrong usage   3 stopped by a hook"""


class _Version(argparse.Action):
    """Looks the version up only when asked, since that is slow."""

    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version

        print(f"matcha {version('matcha-tui')}")
        parser.exit()


def _folder(typed: str) -> str:
    if not os.path.isdir(path := os.path.expanduser(typed)):
        raise argparse.ArgumentTypeError(f"{typed!r} is not a folder")
    return os.path.realpath(path)


def _rule(typed: str) -> str:
    from hooks_core.rules.syntax import parse_allow_rule
    from hooks_core.support.errors import InvalidHookError

    try:
        parse_allow_rule(typed)
    except InvalidHookError as error:
        raise argparse.ArgumentTypeError(str(error)) from None
    return typed


def _positive(kind: Callable[[str], float]) -> Callable[[str], float]:
    def number(typed: str) -> float:
        if not 0 < (value := kind(typed.removeprefix("$"))) < float("inf"):
            raise argparse.ArgumentTypeError("it must be above 0")
        return value

    return number


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="matcha",
        usage=_USAGE,
        description="A terminal coding agent built around hooks.",
        epilog=_EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("prompt", nargs="*", metavar="PROMPT", help="the first message, a /command or a !command")
    add("-p", "--print", action="store_true", help="answer PROMPT, or standard input, and exit")
    add("--output-format", choices=("text", "json", "stream-json"), help="what -p prints (default: text)")
    add("--permission-mode", choices=_MODES, metavar="MODE", help=f"one of {', '.join(_MODES)}")
    add(
        "--allow",
        action="append",
        default=[],
        type=_rule,
        metavar="RULE",
        help="run what RULE covers with no card",
    )
    add("--model", metavar="NAME", help="PROVIDER:MODEL; overrides MATCHA_MODEL and config.toml")
    add("--effort", choices=_EFFORTS, metavar="LEVEL", help=f"how hard to reason: {', '.join(_EFFORTS)}")
    add("-c", "--continue", dest="continue_last", action="store_true", help="go on with the last chat")
    add("-r", "--resume", nargs="?", const="", metavar="ID", help="go on with a chat; with no ID, pick one")
    add("--agent", metavar="NAME", help="run the chat as a named agent")
    for flag in ("init", "maintenance"):
        add(
            f"--{flag}",
            dest="setup",
            action="store_const",
            const=flag,
            help=f"first run the Setup hooks for {flag}",
        )
    add("--init-only", action="store_true", help="run the Setup and SessionStart hooks, and exit")
    add(
        "--add-dir", action="append", default=[], type=_folder, metavar="DIR", help="also work in this folder"
    )
    add("--append-system-prompt", default="", metavar="TEXT", help="add TEXT to the system prompt")
    add("--max-turns", type=_positive(int), metavar="N", help="with -p, stop after N requests to the model")
    add(
        "--max-cost",
        "--max-budget-usd",
        type=_positive(float),
        metavar="USD",
        help="with -p, stop at this cost",
    )
    add("--trust", action="store_true", help="first trust this project's hooks and servers as they are now")
    add("--demo", action="store_true", help="try Matcha with a scripted model in a scratch project")
    add("--version", action=_Version, nargs=0, help="show the version and exit")
    return parser


def parse_arguments(words: Sequence[str]) -> argparse.Namespace:
    """Exits with 2 on wrong usage."""
    parser = _parser()
    is_acp = bool(words) and words[0] == "acp"
    words = list(words[is_acp:])
    # argparse's intermixed parsing mishandles `--` on some versions of Python.
    split = words.index("--") if "--" in words else len(words)
    arguments = parser.parse_intermixed_args(words[:split])
    arguments.acp, arguments.prompt = is_acp, " ".join([*arguments.prompt, *words[split + 1 :]])
    arguments.print |= arguments.init_only
    if fault := _fault(arguments):
        parser.exit(2, f"matcha: {fault}\n")
    return arguments


def _fault(arguments: argparse.Namespace) -> str:
    resumes = arguments.continue_last or arguments.resume is not None
    if arguments.continue_last and arguments.resume is not None:
        return "Give --continue or --resume, not both."
    if arguments.init_only and arguments.prompt:
        return "--init-only takes no prompt. With one, use --init."
    if arguments.output_format and not arguments.print:
        return "--output-format needs -p."
    if (arguments.max_turns or arguments.max_cost) and not arguments.print:
        return "--max-turns and --max-cost need -p."
    if arguments.acp and (arguments.print or arguments.prompt or arguments.demo or resumes):
        return "acp takes no prompt, -p, --demo, --continue or --resume; the editor opens the chats."
    if arguments.demo and (resumes or arguments.model or arguments.agent or arguments.trust):
        return (
            "--demo has its own model and project: drop --model, --agent, --trust, --continue and --resume."
        )
    if arguments.print and arguments.resume == "":
        return "With -p, --resume needs a chat's id. `matcha -p /resume` lists them."
    if not (arguments.print or arguments.acp or (sys.stdin and sys.stdin.isatty() and sys.stdout.isatty())):
        return "The app needs a terminal. In a script or a pipe, use `matcha -p PROMPT`."
    return ""
