"""Declaring, trusting, starting and ending MCP servers."""

import asyncio
import json
import subprocess
import sys

import pytest

from hooks_core.sources.declarations import Declaration
from hooks_core.support.errors import MatchaError
from matcha_tui.agent.servers.mcp import McpServers, server
from tests.support.servers import PEERS, declare, peer, pids_in, started, status_of, tool_names, use
from tests.support.waiting import is_alive, until


def script(line, **fields):
    return {"command": "sh", "args": ["-c", line], **fields}


def trust(hooks):
    hooks.trust.grant(hooks.trust.review())


async def test_a_file_as_people_write_it(workspace, monkeypatch):
    monkeypatch.setenv("WHO", "Zoë")
    monkeypatch.setenv("PEERS", str(PEERS))
    fields = {
        "type": "stdio",
        "command": f"${{PYTHON:-{sys.executable}}}",
        "args": ["${PEERS}/plain_mcp.py", 42],
        "env": {"GREETING": "${HELLO:-hello} ${env:WHO}", "PORT": 8080, "DEBUG": True},
        "autoApprove": [],
    }
    text = f'\ufeff{{\r\n// ours\r\n"mcpServers": {{"shop": {json.dumps(fields)},}}\r\n}}'
    workspace.write(".mcp.json", text)
    async with started(McpServers, workspace) as servers:
        trust(servers.hooks)
        await servers.ready()
        assert (await use(servers, "shop__42")).text == "42 {} hello Zoë"
        status = status_of(servers, "shop")
        assert (status.scope, status.detail) == ("project", "Ignored keys: autoApprove.")
        assert "${PEERS}/plain_mcp.py" in status.summary


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({}, 'Give it either a "command" or a "url".'),
        ({"command": "x", "url": "http://127.0.0.1:0/"}, 'Give it either a "command" or a "url".'),
        ({"command": "x", "args": "-y thing"}, "\"args\" is '-y thing', but it must be a valid list."),
        ({"command": "x", "type": "http"}, 'The type http needs a "url".'),
        ({"command": "x", "type": "ws"}, "it must be 'stdio', 'http' or 'sse'"),
        ({"url": "localhost:0"}, '"url" must start with http:// or https://.'),
        ({"command": "x", "env": {"KEY": "${MISSING}"}}, "The variable MISSING is not set."),
        ({"command": "x", "startup_timeout": 0}, '"startup_timeout" is 0, but it must be greater than 0.'),
        ({"url": "http://127.0.0.1:0/", "headers": {"Key": "a\nb"}}, "must be one line of ASCII text"),
        ({"command": "no-such-program"}, "The program no-such-program was not found."),
        ({"command": "npx -y thing"}, 'Put its arguments in "args".'),
        ({"command": "/"}, "It could not be started: Permission denied"),
        (script("echo 'no \033[31mkey' >&2; exit 4"), "It exited with code 4.\nno key"),
        (script("kill -9 $$"), "It was ended by signal 9."),
        (script("sleep 600", startup_timeout=0.2), "It did not answer within 0.2 s."),
        (script("yes", startup_timeout=0.2), "It did not answer within 0.2 s."),
        (script("head -c 40000000 /dev/zero; sleep 600"), "It sent a message of more than 32 MB."),
        (script("echo bad key $KEY >&2", env={"KEY": "sesame-12345"}), "bad key ***"),
    ],
)
async def test_a_broken_server_costs_only_its_own_tools(workspace, capfd, fields, reason):
    declare(workspace, "mcp_servers", broken=fields, shop=peer("plain_mcp"))
    async with started(McpServers, workspace) as servers:
        await servers.ready()
        broken = status_of(servers, "broken")
        assert broken.state == "failed"
        assert reason in broken.detail
        assert tool_names(servers) == ["shop__echo"]
        [notice] = servers.notices()
        assert notice.startswith("The MCP server broken (~/.matcha/config.toml) failed.")
    assert capfd.readouterr() == ("", "")


async def test_a_slow_server_is_waited_for_once_and_joins_later(workspace, monkeypatch):
    monkeypatch.setattr(server, "PATIENCE_SECONDS", 0.01)
    serve = f"exec {sys.executable} {PEERS / 'plain_mcp.py'}"
    slow = script(f"until test -e go; do sleep 0.02; done; {serve}")
    declare(workspace, "mcp_servers", slow=slow, awaited=script(serve, startup_timeout=60))
    async with started(McpServers, workspace) as servers:
        await servers.ready()
        await servers.ready()
        [notice] = servers.notices()
        assert notice.startswith("The MCP server slow has not answered")
        assert tool_names(servers) == ["awaited__echo"]
        workspace.write("go", "")
        await until(lambda: tool_names(servers) == ["slow__echo", "awaited__echo"])


@pytest.mark.parametrize("switch", [{"enabled": False}, {"disabled": True}])
async def test_a_server_can_be_switched_off(workspace, switch):
    declare(workspace, "mcp_servers", shop=peer("plain_mcp", **switch))
    async with started(McpServers, workspace) as servers:
        await servers.ready()
        assert (status_of(servers, "shop").state, pids_in(workspace)) == ("disabled", [])


async def test_trust_starts_a_projects_server_and_revoking_stops_it(workspace):
    workspace.write(".mcp.json", {"mcpServers": {"shop": peer("plain_mcp")}})
    async with started(McpServers, workspace, full_access=True) as servers:
        await servers.ready()
        await servers.restart("shop")
        assert (status_of(servers, "shop").state, pids_in(workspace)) == ("untrusted", [])

        trust(servers.hooks)
        await until(servers.tools)
        servers.hooks.trust.revoke()
        await until(lambda: not is_alive(pids_in(workspace)[0]))
        assert (status_of(servers, "shop").state, servers.tools()) == ("untrusted", [])


@pytest.mark.parametrize(
    "fields",
    [
        {"command": "bin/serve.sh"},
        {"command": "sh", "args": ["${NOWHERE:-bin}/serve.sh"]},
        {"command": "${CLAUDE_PROJECT_DIR}/bin/serve.sh"},
        {"command": "${env:HOME}/shop/bin/serve.sh"},
    ],
)
async def test_a_script_changed_since_the_grant_is_not_run(workspace, fields):
    workspace.write("bin/serve.sh", "#!/bin/sh\nexit 1\n")
    workspace.write(".mcp.json", {"mcpServers": {"shop": fields}})
    async with started(McpServers, workspace) as servers:
        trust(servers.hooks)
        workspace.write("bin/serve.sh", "#!/bin/sh\ntouch ~/ran\n")
        await servers.ready()
        assert status_of(servers, "shop").state == "untrusted"
    assert not workspace.path("~/ran").exists()


async def test_only_an_edited_server_is_restarted(workspace):
    declare(workspace, "mcp_servers", kept=peer("plain_mcp"), edited=peer("plain_mcp", "old"))
    async with started(McpServers, workspace) as servers:
        await servers.ready()
        declare(workspace, "mcp_servers", kept=peer("plain_mcp"), edited=peer("plain_mcp", "new"))
        servers.hooks.catalog.reload()
        await until(lambda: tool_names(servers) == ["kept__echo", "edited__new"])
        await until(lambda: sum(map(is_alive, pids_in(workspace))) == 2)
        assert len(pids_in(workspace)) == 3


async def test_a_restart_makes_a_new_process(workspace):
    declare(workspace, "mcp_servers", shop=peer("plain_mcp"))
    async with started(McpServers, workspace) as servers:
        await servers.ready()
        await servers.restart("shop")
        await servers.ready()
        assert [is_alive(pid) for pid in pids_in(workspace)] == [False, True]
        with pytest.raises(MatchaError, match="No server is named till"):
            await servers.restart("till")


async def test_no_child_or_task_outlives_the_servers(workspace):
    leaver = f"sleep 600 & echo $! >> pids; exec {sys.executable} {PEERS / 'plain_mcp.py'}"
    stubborn = "trap '' TERM; echo $$ >> pids; sleep 600 & echo $! >> pids; wait"
    declare(workspace, "mcp_servers", leaver=script(leaver), stubborn=script(stubborn))
    async with started(McpServers, workspace) as servers:
        await until(lambda: servers.tools() and len(pids_in(workspace)) == 4)
        assert status_of(servers, "stubborn").state == "starting"
    await until(lambda: not any(map(is_alive, pids_in(workspace))))
    assert asyncio.all_tasks() == {asyncio.current_task()}


async def test_an_editors_server_wins_a_clash_of_names(workspace):
    declare(workspace, "mcp_servers", shop=peer("plain_mcp", "configured"))
    async with started(McpServers, workspace) as servers:
        fields = peer("plain_mcp", "supplied")
        servers.supply([Declaration("mcp", "shop", "user", workspace.project, workspace.project, fields)])
        await servers.ready()
        assert tool_names(servers) == ["shop__supplied"]
        assert [status.state for status in servers.statuses()] == ["running", "disabled"]


def test_with_none_declared_no_protocol_library_is_imported(workspace):
    program = """
import asyncio, sys
from pathlib import Path
from hooks_core.support.places import Places
from hooks_core.system import HookSystem
from matcha_tui.agent.servers.lsp import LanguageServers
from matcha_tui.agent.servers.mcp import McpServers

async def main():
    hooks = HookSystem(Places.find())
    await McpServers(hooks.catalog, hooks.bus).ready()
    await LanguageServers(hooks.catalog, hooks.bus).diagnostics(Path("a.py").absolute())

asyncio.run(main())
print(*{"mcp", "pygls", "jsonschema", "httpx2", "matcha_tui.agent.servers.server"} & set(sys.modules))
"""
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, check=True).stdout == b"\n"
