import json

from tests.support.plugins import USER_SETTINGS, install, merge, switch
from tests.support.servers import peer


def test_it_lists_each_part_with_its_state_and_runs_no_hook(workspace):
    root = install(
        workspace, command="touch ran", mcpServers={"notes": peer("plain_mcp", "a")}, channels=[{}]
    )
    workspace.write(f"{install(workspace, 'mod', command='')}/hooks/hooks.json", {"modules": ["./a.ts"]})
    workspace.write(f"{root}/skills/lint/SKILL.md", "---\ndescription: Lint\n---\nLint.")
    workspace.write(".mcp.json", {"mcpServers": {"db": {"command": "touch", "args": ["ran"]}}})
    workspace.hook("SessionStart", "touch ran")
    workspace.write("~/.gemini/extensions/old/gemini-extension.json", {"name": "old"})
    merge(workspace, USER_SETTINGS, "statusLine", {})
    done = workspace.matcha("doctor", "--json")
    found = {finding["name"]: finding["status"] for finding in json.loads(done.stdout)["findings"]}
    expected = {
        "kit@shop": "working",
        "A part of kit": "unsupported",
        "modules · ./a.ts": "unsupported",
        "plugin:kit:notes": "working",
        "db": "waiting for trust",
        "statusLine": "unsupported",
        "Plugin old": "unsupported",
    }
    assert {name: found.get(name) for name in expected} == expected
    assert any("kit:lint" in name for name in found)
    assert (done.returncode, workspace.path("ran").exists()) == (0, False), done.stdout


def test_it_exits_1_and_says_what_is_broken(workspace):
    switch(workspace, True, "gone")
    done = workspace.matcha("doctor", env={"MATCHA_MODEL": "anthropic:claude-sonnet-5-5"})
    assert done.returncode == 1
    assert all(part in done.stdout for part in ("✗ gone@shop: broken", "ANTHROPIC_API_KEY", "Sandbox"))
