import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support.foreign import FILES, outcome, specific


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        server.requests.append(
            (self.headers, json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        )
        server.may_answer.wait()
        body = (server.body if isinstance(server.body, str) else json.dumps(server.body)).encode()
        self.send_response(server.status)
        self.send_header("Location", "/elsewhere")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.requests, server.status, server.body, server.may_answer = [], 200, "", threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}/hook"
        server.handle_error = lambda *_: None
        server.may_answer.set()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.may_answer.set()
        server.shutdown()


async def post(tool, url, name="PreToolUse", **fields):
    return await tool.verdict(name, None, type="http", url=url, **fields)


async def test_each_dialect_posts_its_own_payload(own, claude, server):
    own.add("PreToolUse", type="http", url=server.url)
    await post(claude, server.url)
    assert sorted("toolName" in payload for _, payload in server.requests) == [False, True]
    assert {(headers["Content-Type"], payload["tool_name"]) for headers, payload in server.requests} == {
        ("application/json", "Bash")
    }


@pytest.mark.parametrize(
    ("status", "body", "expected", "said"),
    [
        (204, "", "passed", ""),
        (200, {"decision": "block", "reason": "déjà vu"}, "blocked", "déjà vu"),
        (200, 'banner\n{"decision": "block", "reason": "why"}', "blocked", "why"),
        (200, specific("UserPromptSubmit", additionalContext="note"), "reminded", "note"),
        (200, "<html>Log in</html>", "failed", "JSON object"),
        (500, {"decision": "block"}, "failed", "status 500"),
        (307, "", "failed", "redirects are not followed"),
        pytest.param(200, " " * (2 << 20), "failed", "larger than 1 MiB", id="huge"),
    ],
)
async def test_replies(claude, server, status, body, expected, said):
    server.status, server.body = status, body
    happened, text = outcome(await post(claude, server.url, "UserPromptSubmit"))
    assert (happened, said in text, len(server.requests)) == (expected, True, 1)


async def test_headers_use_only_allowed_variables_and_stay_one_line(own, server, monkeypatch):
    monkeypatch.setenv("TOKEN", "abc\r\nX-Injected: yes")
    monkeypatch.setenv("SECRET", "private")
    await post(
        own,
        server.url,
        headers={"Authorization": "Bearer ${TOKEN}", "X-Other": "[$SECRET]"},
        allowedEnvVars=["TOKEN"],
    )
    ((headers, _),) = server.requests
    assert (headers["Authorization"], headers["X-Other"]) == ("Bearer abcX-Injected: yes", "[]")
    assert "X-Injected" not in headers


async def test_a_bad_header_name_fails_before_anything_is_sent(own, server):
    verdict = await post(own, server.url, headers={"X\nY": "1"})
    assert ("header name" in verdict.runs[0].failure, server.requests) == (True, [])


async def test_an_unreachable_server_is_a_failed_run_that_hides_the_credentials(own):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        verdict = await post(own, f"http://me:hunter2@127.0.0.1:{closed.getsockname()[1]}/?key=hunter2")
    assert (verdict.blocked, "cannot connect" in verdict.runs[0].failure) == (False, True)
    assert "hunter2" not in json.dumps(verdict.runs[0].to_json())


@pytest.mark.parametrize("url", ["localhost/hook", "ftp://localhost/hook", "http://localhost:port/"])
async def test_a_bad_address_is_named(own, url):
    assert "address" in (await post(own, url)).runs[0].failure


async def test_a_server_that_never_answers_times_out_and_can_fail_closed(claude, server):
    server.may_answer.clear()
    verdict = await post(claude, server.url, timeout=0.2, onFailure="block")
    assert (verdict.blocked, "timed out" in verdict.reason) == (True, True)


async def test_a_proxy_is_not_used_for_loopback(own, server, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", "http://127.0.0.1:1")
    assert outcome(await post(own, server.url))[0] == "passed"


@pytest.mark.parametrize(("allowed", "requests"), [(["http://127.0.0.1:*"], 1), (["https://*"], 0), ([], 0)])
async def test_the_users_allowed_urls_bind_a_projects_hook(claude, workspace, server, allowed, requests):
    workspace.write(FILES["claude"], {"allowedHttpHookUrls": allowed})
    verdict = await post(claude, server.url, file=".claude/settings.json")
    assert len(server.requests) == requests
    assert ("allowedHttpHookUrls" in verdict.runs[0].failure) == (not requests)


async def test_the_settings_narrow_a_hooks_variables(claude, workspace, server, monkeypatch):
    monkeypatch.setenv("A", "a")
    monkeypatch.setenv("B", "b")
    workspace.write(FILES["claude"], {"httpHookAllowedEnvVars": ["A"]})
    await post(claude, server.url, headers={"X-Both": "$A,$B"}, allowedEnvVars=["A", "B"])
    assert server.requests[0][0]["X-Both"] == "a,"


async def test_headers_may_use_the_env_of_claude_codes_settings(claude, workspace, server):
    workspace.write(FILES["claude"], {"env": {"TOKEN": "abc"}})
    await post(claude, server.url, headers={"Authorization": "Bearer $TOKEN"}, allowedEnvVars=["TOKEN"])
    assert server.requests[0][0]["Authorization"] == "Bearer abc"
