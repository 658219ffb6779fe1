"""MCP tools, against real servers over stdio and HTTP."""

import asyncio
import json
import re
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from matcha_tui.agent.servers.mcp import McpServers
from matcha_tui.agent.servers.mcp.names import tool_names as spell_names
from matcha_tui.agent.tools.base import Effect, ToolError
from tests.support import scripted
from tests.support.chat import chatting
from tests.support.servers import declare, http_peer, peer, started, status_of, tool_names, tool_of, use
from tests.support.waiting import until


async def exercise(servers, workspace):
    await servers.ready()
    add = tool_of(servers, "shop__add")
    assert (add.effect, add.spec.description) == (Effect.RUN, "Add two numbers.")
    assert (add.mcp.server, add.mcp.tool) == ("shop", "add")
    assert ("shop__add", "Add two numbers.") in status_of(servers, "shop").tools
    assert add.input_error({"a": 1, "b": 2}) == ""
    assert add.input_error({"a": 1}) == "'b' is a required property"
    assert add.input_error({"a": 1, "b": "two"}) == "b: 'two' is not of type 'integer'"

    progress = []
    result = await use(servers, "shop__add", progress.append, a=2, b=3)
    assert (result.text, result.failed) == ("5", False)
    assert result.raw["structuredContent"] == {"result": 5}
    assert await until(lambda: progress) == ["Adding\n"]

    refused = await use(servers, "shop__refuse")
    assert refused.failed
    assert "The till is closed." in refused.text
    assert (await use(servers, "shop__picture")).text.startswith("[The image is damaged")
    assert 10_000 < len((await use(servers, "shop__flood")).text) < 100_000

    call = asyncio.create_task(use(servers, "shop__wait"))
    await until(workspace.path("waiting").exists)
    call.cancel()
    await until(workspace.path("cancelled").exists)
    assert (await use(servers, "shop__add", a=1, b=1)).text == "2"


async def check_list_changes(servers):
    await use(servers, "shop__grow")
    await until(lambda: "shop__sprout" in tool_names(servers))


async def test_the_sdks_server_over_stdio(workspace):
    declare(workspace, "mcp_servers", shop=peer("sdk_mcp"))
    async with started(McpServers, workspace) as servers:
        await exercise(servers, workspace)
        await check_list_changes(servers)

        with pytest.raises(ToolError, match=r"It exited with code 7\.\n(.*\n)*out of cheese"):
            await use(servers, "shop__die")
        assert (status_of(servers, "shop").state, servers.tools()) == ("failed", [])
        assert len(servers.notices()) == 1


async def test_the_sdks_server_over_http(workspace, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "sesame-12345")
    with http_peer(workspace, token="sesame-12345") as url:
        declare(
            workspace,
            "mcp_servers",
            shop={"url": url, "headers": {"Authorization": "Bearer ${SHOP_TOKEN}"}},
            codex={"url": url, "bearer_token_env_var": "SHOP_TOKEN"},
            locked={"type": "streamable-http", "url": url},
        )
        async with started(McpServers, workspace) as servers:
            await exercise(servers, workspace)
            await check_list_changes(servers)
            assert status_of(servers, "codex").state == "running"
            assert "HTTP 401" in status_of(servers, "locked").detail
            assert tool_of(servers, "shop__add").mcp.url == url


async def test_the_sdks_server_over_the_older_sse(workspace):
    with http_peer(workspace, "sse") as url:
        declare(workspace, "mcp_servers", shop={"type": "sse", "url": url})
        async with started(McpServers, workspace) as servers:
            await exercise(servers, workspace)


async def test_an_http_server_that_goes_away_fails_and_can_be_restarted(workspace):
    with http_peer(workspace) as url:
        declare(workspace, "mcp_servers", shop={"url": url, "tool_timeout": 0.5})
        async with started(McpServers, workspace) as servers:
            await servers.ready()
            with pytest.raises(ToolError, match=r"did not answer within 0\.5 s"):
                await use(servers, "shop__wait")
            await until(workspace.path("cancelled").exists)
            with pytest.raises(ToolError, match="MCP server shop failed"):
                await use(servers, "shop__die")
            await until(lambda: status_of(servers, "shop").state == "failed")
            assert "could not be reached" in status_of(servers, "shop").detail

            with http_peer(workspace):
                await servers.restart("shop")
                await servers.ready()
                assert "shop__add" in tool_names(servers)


class Forgetful(BaseHTTPRequestHandler):
    """A server of the 2025 protocol that forgets its session after each call."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        method, server = request["method"], self.server
        is_known = method == "initialize" or self.headers["Mcp-Session-Id"] == str(server.calls)
        server.calls += is_known and method == "tools/call"
        result = {
            "protocolVersion": "2025-06-18",
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "forgetful", "version": "1"},
            "tools": [{"name": "count", "inputSchema": {"type": "object"}}],
            "content": [{"type": "text", "text": str(server.calls)}],
        }
        self.send_response(404 if not is_known else 200 if "id" in request else 202)
        self.send_header("Mcp-Session-Id", str(server.calls))
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        if is_known and "id" in request:
            self.wfile.write(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}).encode())

    def log_message(self, *args):
        pass


async def test_an_expired_session_is_renewed_and_each_call_runs_once(workspace):
    with ThreadingHTTPServer(("127.0.0.1", 0), Forgetful) as server:
        server.calls = 0
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        declare(workspace, "mcp_servers", shop={"url": f"http://127.0.0.1:{server.server_port}"})
        async with started(McpServers, workspace) as servers:
            await servers.ready()
            assert [(await use(servers, "shop__count")).text for _ in range(3)] == ["1", "2", "3"]
            assert servers.notices() == []
        server.shutdown()


async def test_an_older_server_with_a_banner_pages_and_changes(workspace):
    declare(workspace, "mcp_servers", shop=peer("plain_mcp", "one", "two", "grow"))
    async with started(McpServers, workspace) as servers:
        await servers.ready()
        assert tool_names(servers) == ["shop__one", "shop__two", "shop__grow"]
        assert tool_of(servers, "shop__one").spec.parameters == {"type": "object", "properties": {}}
        await check_list_changes(servers)


async def test_every_kind_of_result_becomes_text(workspace):
    declare(workspace, "mcp_servers", shop=peer("plain_mcp"))
    link = {"type": "resource_link", "name": "Menu", "uri": "file:///menu"}
    held = {"type": "resource", "resource": {"uri": "file:///a", "text": "inside"}}
    results = {
        "[Menu](file:///menu)\ninside": {"content": [link, held]},
        '{"cups":2}': {"content": [], "structuredContent": {"cups": 2}},
        "The tool returned nothing.": {"content": []},
        "half ? an emoji": {"content": [{"type": "text", "text": "half \ud83d an emoji"}]},
    }
    async with started(McpServers, workspace) as servers:
        await servers.ready()
        for text, result in results.items():
            assert (await use(servers, "shop__echo", result=result)).text == text
        with pytest.raises(ToolError, match="MCP server shop failed"):
            await use(servers, "shop__echo", result={"content": "not a list"})
        assert status_of(servers, "shop").state == "running"


async def test_a_renamed_tool_is_called_by_its_own_name(workspace):
    declare(
        workspace,
        "mcp_servers",
        **{"my shop": peer("plain_mcp", "till.open", "hidden", disabled_tools="hidden")},
    )
    async with started(McpServers, workspace) as servers:
        await servers.ready()
        assert tool_names(servers) == ["my_shop__till_open"]
        assert (await use(servers, "my_shop__till_open")).text == "till.open {}"


@pytest.mark.parametrize("server", ["shop", "2shop", "Café crème", "s" * 100])
def test_names_are_valid_and_distinct(server):
    tools = ["a.b", "a_b", "a/b", "x" * 100 + "1", "x" * 100 + "2", "茶", "水"]
    names = ["__".join(halves) for halves in spell_names(server, tools).values()]
    assert len(set(names)) == len(tools)
    assert all(re.fullmatch(r"[A-Za-z_][A-Za-z0-9_-]{0,63}", name) for name in names)
    assert names[1].endswith("__a_b")


async def test_bad_tools_and_an_endless_list_cost_no_other_tool_and_instructions_come_once(workspace):
    listed = [
        {"name": "good", "inputSchema": {"type": "object"}, "outputSchema": 7},
        {"name": "typeless", "inputSchema": {"anyOf": [{"type": "object"}]}},
        {"name": "bad", "inputSchema": {"type": "object", "properties": []}},
        None,
    ]
    env = {"ENDLESS": json.dumps(listed), "INSTRUCTIONS": "Ask good first."}
    server = {
        "command": sys.executable,
        "args": [str(Path(__file__).parents[2] / "support/peers/plain_mcp.py")],
        "env": env,
    }
    declare(workspace, "mcp_servers", shop=server)
    result = {"content": [{"type": "text", "text": "ok"}], "structuredContent": {"total": 42}}
    async with chatting(workspace, scripted.call("shop__good", result=result), scripted.say("ok")) as chat:
        await chat.type()
        texts = [message.text for message in chat.session.open().actor.conversation.history.messages]
        assert tool_names(chat.session.mcp) == ["shop__good", "shop__typeless"]

    assert 'ok\n{"total":42}' in texts
    assert sum("Ask good first." in text for text in texts) == 1
    assert '"bad", which is left out' in chat.notices
    assert "does not end" in chat.notices
