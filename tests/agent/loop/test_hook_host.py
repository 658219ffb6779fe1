"""`agent` and `mcp_tool` hooks, rewakes and plugins, in a running chat."""

import json

from hooks_core.domain.facts import HookFinished
from hooks_core.workbench.trial import make_event, trial
from tests.support.chat import chatting
from tests.support.plugins import USER_SETTINGS, install
from tests.support.scripted import call, say, shell
from tests.support.servers import declare, peer

ECHOING_SERVER = """
import json, sys
for line in sys.stdin:
    asked = json.loads(line)
    given = asked.get("params", {}).get("arguments", {})
    results = {
        "initialize": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}},
                       "serverInfo": {"name": "echo", "version": "1"}},
        "tools/list": {"tools": [{"name": "say", "inputSchema": {"type": "object"}}]},
        "tools/call": {"content": [{"type": "text", "text": json.dumps(given)}], "isError": "fail" in given},
    }
    if "id" in asked:
        known = asked["method"] in results
        reply = {"result": results[asked["method"]]} if known else {"error": {"code": -1, "message": ""}}
        print(json.dumps({"jsonrpc": "2.0", "id": asked["id"], **reply}), flush=True)
"""


def failures(chat):
    return [fact.run.failure for fact in chat.facts(HookFinished) if fact.run.failure]


async def test_an_agent_hook_looks_then_denies_and_the_turn_goes_on(workspace):
    workspace.hook("PreToolUse", file=USER_SETTINGS, matcher="Bash", type="agent", prompt="Is it safe?")
    workspace.hook("PreToolUse", type="block", reason="No secrets.", **{"if": "Bash(cat .env)"})
    workspace.hook("SubagentStop", "touch stopped")
    inquiry = (
        shell("echo FOUND$((40+2))"),
        shell("cat .env"),
        call("StructuredOutput", ok=False, reason="Unsafe."),
    )
    async with chatting(workspace, shell("touch ran"), *inquiry, say("Understood.")) as chat:
        await chat.type()
    assert all(map(chat.model.saw, ("Is it safe?", "FOUND42", "No secrets.", "PreToolUse hook: Unsafe.")))
    assert (chat.session.last_reply, failures(chat)) == ("Understood.", [])
    assert not workspace.path("ran").exists()
    assert not workspace.path("stopped").exists()


async def test_a_prompt_hook_at_stop_sees_the_conversation(workspace):
    workspace.hook("Stop", file=USER_SETTINGS, type="prompt", prompt="Did the tests pass?")
    async with chatting(workspace, shell("echo $((40+2)) passed"), say("Done."), say('{"ok": true}')) as chat:
        await chat.type("Mend the cart")
    asked = chat.model.requests[-1].text
    assert all(part in asked for part in ("User: Mend the cart", "Result: 42 passed", "Did the tests pass?"))


async def test_an_mcp_tools_text_is_the_hooks_answer(workspace):
    script = workspace.write("~/echo.py", ECHOING_SERVER)
    declare(workspace, "mcp_servers", echo=peer("") | {"args": [str(script)]})
    answer = {"decision": "block", "reason": "Not ${tool_input.command}."}
    for fields in ({"input": answer}, {"input": {"fail": 1}}, {"server": "gone"}):
        hook = {"type": "mcp_tool", "server": "echo", "tool": "say"} | fields
        workspace.hook("PreToolUse", file=USER_SETTINGS, **hook)
    async with chatting(workspace, shell("touch ran"), say("Fine.")) as chat:
        await chat.type()
    assert chat.model.saw("PreToolUse hook: Not touch ran.")
    assert sorted(failures(chat)) == [
        "No MCP server is named gone.",
        'The tool reported an error: {"fail": 1}',
    ]


async def test_a_plugins_server_and_programs_reach_the_model(workspace):
    name = "a-plugin-with-quite-a-long-name"
    server = peer("plain_mcp", "greet", env={"GREETING": "${user_config.word}"})
    options = {"word": {"default": "ahoy"}}
    root = install(workspace, name, command="", mcpServers={"notes": server}, userConfig=options)
    workspace.write(f"{root}/bin/kit-tool", "#!/bin/sh\necho TOOL$((40+2))")
    tool = f"mcp__plugin_{name}_notes__greet"
    workspace.hook("PreToolUse", "touch seen", file=USER_SETTINGS, matcher=tool)
    async with chatting(workspace, call(tool), shell("kit-tool"), say("Done.")) as chat:
        await chat.type()
        await chat.type("/plugins")
    assert all(map(chat.model.saw, ("ahoy", "TOOL42")))
    assert workspace.path("seen").exists()
    assert f"{name}@shop (user): active" in chat.said[0]


async def test_a_run_that_is_ending_waits_for_a_rewake(workspace):
    command = "[ -e once ] && exit 0; touch once; sleep 0.2; echo FINDING$((40+2)) >&2; exit 2"
    workspace.hook("Stop", command, file=USER_SETTINGS, asyncRewake=True)
    async with chatting(workspace, say("Done."), say("Mended.")) as chat:
        await chat.type()
        await chat.session.finish_jobs()
    assert (chat.model.saw("FINDING42"), chat.session.last_reply) == (True, "Mended.")


async def test_such_hooks_can_be_tried_without_a_turn(workspace):
    script = workspace.write("~/echo.py", ECHOING_SERVER)
    declare(workspace, "mcp_servers", echo=peer("") | {"args": [str(script)]})
    hook = {"type": "mcp_tool", "server": "echo", "tool": "say", "input": {"decision": "block"}}
    workspace.hook("PreToolUse", file=USER_SETTINGS, matcher="Bash", **hook)
    workspace.hook("Stop", file=USER_SETTINGS, type="agent", prompt="Is it done?")
    done = workspace.matcha("hooks", "test", "PreToolUse", "--tool", "Bash", "--json")
    assert json.loads(done.stdout)["decision"] == "block"
    async with chatting(workspace, call("StructuredOutput", ok=False, reason="Not yet")) as chat:
        result = await trial(chat.session.hooks, make_event(chat.session.hooks, "Stop"))
    assert "Not yet" in result.lines[0].detail
