"""The installed program, in a real terminal."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.model_server import KEY, ModelServer
from tests.support.real_terminal import RealTerminal
from tests.support.scripted import say, shell
from tests.support.waiting import is_alive, wait_until

CRASHING = """
from matcha_tui.cli.main import main
from matcha_tui.ui.chat.pane import ChatPane

def toggle_all(self):
    secret = "not for the screen"
    raise ValueError(len(secret))

ChatPane.toggle_all = toggle_all
raise SystemExit(main())
"""


def start_a_child(terminal, workspace):
    terminal.sees("Message Matcha")
    terminal.type("!echo $$ > pid; echo sta''rted; exec sleep 300\r")
    terminal.sees("started")
    return int(workspace.path("pid").read_text())


def test_a_turn_with_a_guard_and_a_card(workspace):
    workspace.hook("PreToolUse", "! grep -q 'rm -r' || { echo 'Not that.' >&2; exit 2; }", matcher="Bash")
    workspace.hook("SessionEnd", "echo end >> ended; exit 1", name="Farewell")
    steps = [shell("rm -r build"), shell("touch made"), say("All **done**.")]
    with ModelServer(steps) as server, RealTerminal(workspace, env=server.environment()) as terminal:
        terminal.sees("Message Matcha")
        terminal.type("clean up\r\x1b[O")
        terminal.sees("blocked by PreToolUse hook")
        terminal.until(lambda: terminal.screen.bells)
        terminal.type("\x1b[I")
        terminal.sees("›y Allow")
        terminal.type("y")
        terminal.sees("All done.")
        assert workspace.path("made").exists()
        terminal.type("\x03\x03")
        assert terminal.exit_code() == 0
        assert terminal.is_restored
        assert workspace.path("ended").read_text() == "end\n"
        assert "Farewell · failed" in terminal.last_words
        assert KEY not in terminal.output


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_restores_the_terminal_and_ends_everything(workspace, number):
    workspace.hook("SessionEnd", "echo end >> ended")
    with RealTerminal(workspace) as terminal:
        child = start_a_child(terminal, workspace)
        terminal.signal(number)
        assert terminal.exit_code() == 128 + number
        assert terminal.is_restored
        assert workspace.path("ended").read_text() == "end\n"
        assert not is_alive(child)


def test_closing_the_terminal_ends_everything(workspace):
    workspace.hook("SessionEnd", "echo end >> ended")
    with RealTerminal(workspace) as terminal:
        child = start_a_child(terminal, workspace)
        with Path(os.devnull).open() as nothing:
            os.dup2(nothing.fileno(), terminal.child.child_fd)
        wait_until(lambda: not terminal.child.isalive())
        assert workspace.path("ended").read_text() == "end\n"
        assert not is_alive(child)
        assert not workspace.path("~/.matcha/logs").exists()


def test_a_crash_gives_one_line_and_a_log(workspace):
    workspace.hook("SessionEnd", "echo end >> ended")
    with RealTerminal(workspace, "-c", CRASHING, program=sys.executable) as terminal:
        child = start_a_child(terminal, workspace)
        terminal.type("\x0f")
        assert terminal.exit_code() == 1
        assert terminal.is_restored
        assert "Unexpected error: ValueError: 18" in terminal.last_words
        assert "Traceback" not in terminal.output
        assert "not for the screen" not in terminal.output
        (log,) = workspace.path("~/.matcha/logs").iterdir()
        assert "toggle_all" in log.read_text()
        assert workspace.path("ended").exists()
        assert not is_alive(child)


def test_the_external_editor(workspace):
    editor = workspace.write(
        "my editor", '#!/bin/sh\n[ -e used ] && exit 3\ntouch used; echo " edited" >> "$1"\n'
    )
    with RealTerminal(workspace, env={"EDITOR": f"'{editor}'"}) as terminal:
        terminal.sees("Message Matcha")
        terminal.type("draft\x07")
        terminal.sees("draft edited")
        terminal.type("\x07")
        terminal.sees("exited with 3")
        terminal.type("!")
        terminal.sees("draft edited!")


def test_the_first_paint_needs_no_session_and_no_markdown():
    code = "import sys, matcha_tui.cli.launch, matcha_tui.ui.app; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    heavy = {
        "matcha_tui.agent.session.session",
        "matcha_tui.ui.cards.card",
        "matcha_tui.ui.chat.tool_row",
        "hooks_core.system",
        "pydantic",
        "markdown_it",
        "pygments",
        "typer",
    }
    assert not heavy & set(loaded.split())


def test_a_slow_session_end_is_explained_and_can_be_skipped(workspace):
    workspace.hook("SessionEnd", "echo $$ > pid; exec sleep 300", timeout=300)
    with RealTerminal(workspace) as terminal:
        terminal.sees("1 hook")
        terminal.type("\x03\x03")
        terminal.sees("Ctrl+C skips SessionEnd")
        wait_until(lambda: workspace.path("pid").exists() and workspace.path("pid").read_text())
        terminal.type("\x03")
        assert terminal.exit_code() == 0
        assert not is_alive(int(workspace.path("pid").read_text()))


def test_the_shells_editing_keys(workspace):
    ctrl_a, ctrl_b, ctrl_f, ctrl_p, alt_d = "\x01", "\x02", "\x06", "\x10", "\x1bd"
    with RealTerminal(workspace) as terminal:
        terminal.sees("no model")
        terminal.type(f"drop!echo ac{ctrl_b}b{ctrl_f}d{ctrl_a}{alt_d}")
        terminal.sees("│ !echo abcd ")
        terminal.type("\r")
        terminal.sees("✓ !echo abcd")
        terminal.type(ctrl_p)
        terminal.sees("│ !echo abcd ")
