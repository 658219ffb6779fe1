import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from hooks_core.domain.tools import WEB_FETCH
from matcha_tui.agent.facts import ToolFinished
from matcha_tui.agent.tools.base import ToolError
from matcha_tui.agent.tools.web import WebFetchTool
from tests.support.chat import chatting, json_lines
from tests.support.scripted import call, say

PAGES = {
    "/page": ("text/html; charset=latin-1", b"<script>no</script><h1>Caf\xe9</h1><a href='/x'>my_link</a>"),
    "/huge": ("text/plain", b"x" * (6 << 20)),
    "/zip": ("application/zip", b"PK\0\0"),
}


@pytest.fixture
def site():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(f"{self.headers['host'].partition(':')[0]}{self.path.partition('?')[0]}")
            target = self.path.partition("/to?")[2] or ("/loop" if self.path == "/loop" else "")
            kind, body = PAGES.get(self.path, ("text/plain", b"Nothing here"))
            self.send_response(302 if target else 200 if self.path in PAGES else 404)
            self.send_header("location", target)
            self.send_header("content-type", kind)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.handle_error = [], lambda *_: None
        server.url, server.other = (
            f"http://{host}:{server.server_port}" for host in ("127.0.0.1", "localhost")
        )
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


async def test_a_page_comes_as_markdown_and_within_limits(toolbox, site):
    assert (await toolbox.run(WEB_FETCH, url=f"{site.url}/page")).text == "# Café\n\n[my_link](/x)"
    huge = (await toolbox.run(WEB_FETCH, url=f"{site.url}/huge")).text
    assert huge.endswith("to read on.]\n[Only the first 5 MB of the page were fetched.]")
    for path, why in {"/zip": "not text or an image", "/gone": "404 Not Found.\nNothing here"}.items():
        with pytest.raises(ToolError, match=why):
            await toolbox.run(WEB_FETCH, url=site.url + path)


@pytest.mark.parametrize(
    "url", ["file:///a", "localhost", "http://", "http://a@localhost/", "http://localhost\\@a"]
)
def test_only_plain_web_addresses_are_taken(url):
    assert "no plain http" in WebFetchTool().input_error({"url": url})


async def test_each_new_host_gets_a_card_also_after_a_redirect(workspace, site):
    urls = (f"{site.url}/to?/page", f"{site.url}/page", f"{site.url}/to?{site.other}/page")
    steps = [call(WEB_FETCH, url=url) for url in urls]
    async with chatting(
        workspace, *steps, say("ok"), mode="ask", answers=["allow", "allow_for_chat"]
    ) as chat:
        await chat.type()

    hosts = [question.sections[0].text.partition(":")[0] for question in chat.questions]
    assert hosts == ["127.0.0.1", "127.0.0.1", "localhost"]
    assert chat.statuses == ["done", "done", "refused"]
    assert "localhost/page" not in site.asked


async def test_hooks_and_rules_see_a_redirect(workspace, site):
    hook = {
        "matcher": "WebFetch",
        "hooks": [{"type": "command", "command": "(cat; echo) | grep . >> ~/seen"}],
    }
    settings = {"hooks": {"PreToolUse": [hook]}, "permissions": {"deny": ["WebFetch(domain:localhost)"]}}
    workspace.write("~/.claude/settings.json", settings)
    urls = (f"{site.url}/to?/page", f"{site.url}/to?{site.other}/page", f"{site.url}/loop")
    async with chatting(workspace, *(call(WEB_FETCH, url=url) for url in urls), say("ok")) as chat:
        await chat.type()

    assert json_lines(workspace.path("~/seen"))[1]["tool_input"] == {"url": f"{site.url}/page", "prompt": ""}
    assert chat.statuses == ["done", "blocked", "failed"]
    assert "too many redirects" in chat.facts(ToolFinished)[-1].output
    assert "localhost/page" not in site.asked
