"""`notify` hooks, against loopback HTTP and SMTP receivers."""

import asyncio
import email
import email.policy
import json
import os
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from aiosmtpd.smtp import SMTP

from hooks_core.domain.events import Event, EventName, ToolCall
from hooks_core.domain.facts import HookFinished
from hooks_core.domain.runs import Outcome
from hooks_core.domain.verdict import Decision
from hooks_core.handlers.notify import default_message
from hooks_core.system import HookSystem
from tests.support.model_server import ModelServer
from tests.support.scripted import say


@pytest.fixture
def receiver():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.bodies.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(server.status)
            self.end_headers()
            self.wfile.write(b"ok")

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.bodies, server.status, server.address = [], 200, f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


async def notify(workspace, url, **fields):
    """The run of one notify hook at a Stop."""
    workspace.hook("Stop", type="notify", url=url, **fields)
    hooks = HookSystem(workspace.places)
    with hooks.bus.subscribe(HookFinished) as finished:
        verdict = await hooks.dispatch(Event(EventName.STOP, message="All \x1b[31mtests\npass."))
        assert verdict.decision is Decision.PASS
        run = (await anext(finished)).run
    await hooks.aclose()
    return run


async def test_a_webhook_gets_the_default_message(workspace, receiver):
    run = await notify(workspace, f"json://{receiver.address}/hook")
    assert run.outcome is Outcome.PASSED
    [body] = receiver.bodies
    assert (body["title"], body["message"]) == ("Matcha: shop", "The turn finished: All tests pass.")


def test_a_headless_run_delivers_its_last_notifications_before_it_exits(workspace, receiver):
    for event in ("Stop", "SessionEnd"):
        workspace.hook(event, type="notify", url=f"json://{receiver.address}/hook")
    with ModelServer([say("All green.")]) as server:
        done = workspace.matcha("-p", "go", env=server.environment())
    assert (done.returncode, done.stderr) == (0, "")
    sent = {body["message"] for body in receiver.bodies}
    assert sent == {"The turn finished: All green.", "The chat ended: other"}


async def test_slack_gets_text_and_not_a_mention(workspace, receiver, monkeypatch):
    from apprise.plugins.slack import NotifySlack

    monkeypatch.setattr(NotifySlack, "webhook_url", f"http://{receiver.address}")
    run = await notify(
        workspace, "slack://T1JJ3T3L2/A1BRTD4JD/TIiajkdnlazkcOXrIdevi7FQ", message="<!channel> *hi*"
    )
    assert run.outcome is Outcome.PASSED
    [body] = receiver.bodies
    assert (body["attachments"][0]["text"], body["mrkdwn"]) == ("&lt;!channel&gt; *hi*", False)


async def test_mail_gets_text_and_not_markup(workspace):
    class Inbox(list):
        async def handle_DATA(self, server, session, envelope):
            self.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
            return "250 OK"

    inbox, loop = Inbox(), asyncio.get_running_loop()
    async with await loop.create_server(lambda: SMTP(inbox, hostname="localhost"), "127.0.0.1", 0) as server:
        port = server.sockets[0].getsockname()[1]
        url = f"mailto://127.0.0.1:{port}?smtp=127.0.0.1&from=matcha@example.com&to=zoe@example.com"
        run = await notify(workspace, url, message="Café <b>ready</b>")
    assert run.outcome is Outcome.PASSED
    [mail] = inbox
    assert (mail["To"], mail["Subject"]) == ("zoe@example.com", "Matcha: shop")
    assert (mail.get_content_type(), mail.get_content().strip()) == ("text/plain", "Café <b>ready</b>")


@pytest.mark.skipif(sys.platform == "darwin", reason="macOS uses osascript")
async def test_the_desktop_gets_text(workspace, monkeypatch):
    program = workspace.write("~/bin/notify-send", '#!/bin/sh\nprintf "%s\\n" "$@" > shown\n')
    monkeypatch.setenv("PATH", f"{program.parent}:{os.environ['PATH']}")
    await notify(workspace, "desktop://", message="--help <i>$(now)</i>")
    assert workspace.path("shown").read_text() == "--\nMatcha: shop\n--help &lt;i&gt;$(now)&lt;/i&gt;\n"


@pytest.mark.parametrize(
    ("url", "reason"),
    [
        ("json://zoe:sesame42@{address}/sesame42?+key=sesame42", "500"),
        ("nosuch://sesame42", "Apprise cannot use the address nosuch://***"),
        ("sesame42", "Apprise cannot use the address"),
    ],
)
async def test_a_failure_is_told_without_the_secrets(workspace, receiver, url, reason):
    receiver.status = 500
    run = await notify(workspace, url.format(address=receiver.address))
    assert run.outcome is Outcome.FAILED
    assert reason in run.failure
    assert "sesame42" not in run.failure


async def test_without_apprise_it_says_how_to_install_it(workspace, receiver, monkeypatch):
    monkeypatch.setitem(sys.modules, "apprise", None)
    run = await notify(workspace, f"json://{receiver.address}")
    assert run.outcome is Outcome.FAILED
    assert "pip install '.[notify]'" in run.failure


def test_a_service_that_hangs_does_not_hold_up_the_exit(workspace):
    program = """
import asyncio, sys
from hooks_core.domain.events import Event
from hooks_core.support.places import Places
from hooks_core.system import HookSystem

async def main():
    hooks = HookSystem(Places.find())
    await hooks.dispatch(Event("Stop"))
    await asyncio.to_thread(sys.stdin.read)
    await hooks.aclose()

asyncio.run(main())
"""
    with socket.create_server(("127.0.0.1", 0)) as silent:
        workspace.hook("Stop", type="notify", url=f"json://127.0.0.1:{silent.getsockname()[1]}?rto=600")
        with (
            subprocess.Popen([sys.executable, "-c", program], stdin=subprocess.PIPE) as process,
            silent.accept()[0],
        ):
            process.stdin.close()
            assert process.wait(30) == 0


def test_every_event_has_a_useful_default(workspace):
    def message(name, **fields):
        return default_message(Event(name, **fields), workspace.places)

    assert len({message(name) for name in EventName}) == len(EventName)
    assert message("Notification", message="Run ls?", subject="permission_prompt") == "Run ls?"
    assert message("SessionEnd", subject="prompt_input_exit") == "The chat ended: prompt input exit"
    edit = ToolCall("edit_file", {"file_path": str(workspace.path("a.py"))})
    assert message("PostToolUse", tool=edit) == "A tool ran: edit_file a.py"
    fetch = ToolCall("run_terminal_command", {"command": "curl https://zoe:sesame@example.com"})
    assert message("PreToolUse", tool=fetch).endswith("run_terminal_command curl https://***@example.com")
    assert len(message("Stop", message="word " * 1000)) < 400
