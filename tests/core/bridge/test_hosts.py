"""Each agent's payloads become Matcha's, and Matcha's verdicts its answers."""

import json
from contextlib import aclosing

import pytest

from hooks_core.bridge.relay import Relay
from hooks_core.workbench.past_calls import latest_call
from hooks_core.workbench.replay import replay
from tests.support.connected import shell_payload
from tests.support.workspace import USER_FILE

SHELL = {
    "claude": ("PreToolUse", "Bash"),
    "codex": ("PreToolUse", "Bash"),
    "gemini": ("BeforeTool", "run_shell_command"),
    "cursor": ("preToolUse", "Shell"),
}
PATCH = "*** Begin Patch\n*** Add File: a.txt\n+one\n{}\n*** End Patch\n"


async def answers(workspace, host, *payloads):
    async with aclosing(Relay(host, workspace.places.matcha_home)) as relay:
        return [await relay.answer({"session_id": "s"} | payload, workspace.project) for payload in payloads]


def specific(answer):
    return answer["hookSpecificOutput"]


@pytest.mark.parametrize("host", SHELL)
async def test_a_guard_holds_and_its_call_is_kept_for_why_and_replay(workspace, host):
    file = workspace.hook("PreToolUse", type="block", reason="No pushing.", **{"if": "Bash(git push *)"})
    payloads = (shell_payload(line, *SHELL[host]) for line in ("ls", "env git push"))
    passed, denied = await answers(workspace, host, *payloads)
    assert passed == ({"permission": "allow"} if host == "cursor" else {})
    assert '"deny"' in json.dumps(denied)
    assert "No pushing." in json.dumps(denied)
    assert latest_call(workspace.places.chats).host == host
    assert [found.host for found in (await replay(workspace.places, file)).findings["blocked"]] == [host]


@pytest.mark.parametrize(("host", "word"), [("claude", "ask"), ("codex", "deny"), ("cursor", "deny")])
async def test_an_ask_that_cannot_be_shown_is_a_deny(workspace, host, word):
    workspace.hook("PreToolUse", type="ask", reason="Sure?")
    text = json.dumps(await answers(workspace, host, shell_payload("ls", *SHELL[host])))
    assert f'"{word}"' in text
    assert "Sure?" in text


@pytest.mark.parametrize("host", SHELL)
async def test_a_rewrite_arrives_in_the_hosts_words(workspace, host):
    workspace.hook("PreToolUse", answer={"updatedInput": {"command": "ls -l"}})
    (answer,) = await answers(workspace, host, shell_payload("ls", *SHELL[host]))
    key = {"gemini": "tool_input", "cursor": "updated_input"}.get(host, "updatedInput")
    assert answer.get("hookSpecificOutput", answer)[key] == {"command": "ls -l"}


@pytest.mark.parametrize(
    "section",
    [
        "*** Update File: .env\n@@\n-a\n+b",
        "  *** Delete File: sub/../.env ",
        "*** Update File: b.txt\n*** Move to: .env\n@@\n-a\n+b",
    ],
)
async def test_a_patch_is_judged_file_by_file(workspace, section):
    workspace.hook("PreToolUse", type="block", reason="Secret.", **{"if": "Edit(.env)"})
    patch = PATCH.format(section)
    payloads = shell_payload(patch, tool="apply_patch"), shell_payload(f"apply_patch <<'E'\n{patch}E")
    for answer in await answers(workspace, "codex", *payloads):
        assert f"{workspace.path('.env')}: Secret." in specific(answer)["permissionDecisionReason"]


async def test_a_rewrite_of_one_file_leaves_the_rest_of_the_patch(workspace):
    rewrite = {"updatedInput": {"file_path": "/a.txt", "content": "uno\n"}}
    workspace.hook("PreToolUse", answer=rewrite, matcher="Write")
    rest = "*** Update File: b.txt\n@@ def f\n-a\n+b"
    (answer,) = await answers(workspace, "codex", shell_payload(PATCH.format(rest), tool="apply_patch"))
    assert specific(answer)["updatedInput"]["command"] == PATCH.format(rest).replace(
        "a.txt\n+one", "/a.txt\n+uno"
    )


async def test_a_prompt_that_only_repeats_the_gate_does_not_reset_its_limit(workspace):
    workspace.write("~/.matcha/config.toml", "[hooks]\nmax_continuations = 2\n")
    workspace.hook("Stop", type="block", reason="Again.")
    stop, again = {"hook_event_name": "AfterAgent"}, {"hook_event_name": "BeforeAgent", "prompt": "Again."}
    found = await answers(workspace, "gemini", stop, again, stop, again, stop)
    assert [answer.get("decision") for answer in found[::2]] == ["deny", "deny", None]
    assert "gate was not passed" in found[-1]["systemMessage"]


async def test_a_blocked_start_blocks_the_prompt(workspace):
    workspace.hook("SessionStart", type="block", reason="Frozen.")
    payloads = ({"hook_event_name": name} for name in ("SessionStart", "UserPromptSubmit"))
    _, prompt = await answers(workspace, "claude", *payloads)
    assert (prompt["decision"], "Frozen." in prompt["reason"]) == ("block", True)


async def test_a_reminder_waits_for_an_event_that_takes_one(workspace):
    workspace.hook("PreToolUse", type="inject_context", message="Mind.")
    payloads = (shell_payload("ls", event, "run_shell_command") for event in ("BeforeTool", "AfterTool"))
    before, after = await answers(workspace, "gemini", *payloads)
    assert (before, specific(after)["additionalContext"]) == ({}, "Mind.")


async def test_nothing_runs_twice_and_a_failure_is_shown(workspace):
    for file in (USER_FILE, "~/.claude/settings.json"):
        workspace.hook("PreToolUse", "touch twice", file=file)
    workspace.hook("PreToolUse", "touch foreign", file="~/.codex/hooks.json")
    workspace.hook("PreToolUse", "exit 7")
    (answer,) = await answers(workspace, "claude", shell_payload("ls"))
    assert [path.name for path in workspace.project.iterdir()] == [".git"]
    assert "exit code 7" in answer["systemMessage"]
