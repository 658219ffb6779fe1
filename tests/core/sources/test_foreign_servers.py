"""Claude Code's and Codex's own MCP servers, and Codex's allow rules."""

from hooks_core.domain.events import ToolCall
from hooks_core.domain.tools import SHELL
from hooks_core.workbench.left_out import left_out
from tests.core.sources.plugins.test_plugins import system, trust
from tests.support.plugins import USER_SETTINGS, install, merge

CODEX = '[mcp_servers.{}]\ncommand = "{}"\n'


def running(workspace):
    found = system(workspace).catalog.declarations
    return {
        one.name: one.fields["command"]
        for one in found
        if one.state == "active" and one.fields.get("enabled", True)
    }


def test_the_users_servers_start_and_a_projects_wait_and_displace_none(workspace):
    root = str(system(workspace).places.root)
    here = {"mcpServers": {"db": {"command": "local"}}, "disabledMcpServers": ["off"]}
    state = {
        "mcpServers": {name: {"command": "user"} for name in ("db", "web", "off")},
        "projects": {root: here, "/other": {"mcpServers": {"far": {"command": "far"}}}},
    }
    workspace.write("~/.claude.json", state)
    workspace.write("~/.codex/config.toml", CODEX.format("web", "second") + CODEX.format("docs", "codex"))
    workspace.write(".codex/config.toml", CODEX.format("docs", "cloned") + CODEX.format("new", "cloned"))
    users = {"db": "local", "web": "user", "docs": "codex"}
    assert running(workspace) == users
    trust(workspace)
    assert running(workspace) == users | {"new": "cloned"}
    assert system(workspace).catalog.is_protected(workspace.path("~/.claude.json"))
    workspace.write("~/.matcha/config.toml", '[hooks]\nforeign = ["codex"]')
    assert running(workspace) == {"web": "second", "docs": "codex", "new": "cloned"}


def test_codexs_allow_rules_count_and_a_projects_wait(workspace):
    rules = 'prefix_rule(pattern=["git", ["status", "log"]])\nprefix_rule(["echo", "a b"], "allow")'
    workspace.write("~/.codex/rules/default.rules", rules)
    workspace.write(".codex/rules/all.rules", 'prefix_rule(pattern=["make"], decision="allow")')

    def allowed():
        lines = ("git log -1", "git push", "git status; touch x", "echo a b", "make")
        permissions = system(workspace).permissions
        return [line for line in lines if permissions.allows(ToolCall(SHELL, {"command": line}))]

    assert allowed() == ["git log -1"]
    trust(workspace)
    assert allowed() == ["git log -1", "make"]


def test_what_is_not_used_is_named(workspace):
    install(workspace, on=None)
    merge(workspace, USER_SETTINGS, "permissions", {"defaultMode": "plan", "deny": []})
    merge(workspace, USER_SETTINGS, "attribution", {})
    workspace.write("~/.claude.json", "{")
    named = {name: why for _, name, why in left_out(system(workspace).catalog)}
    assert named.keys() == {"Other settings", "MCP servers", "Plugin kit@shop"}
    assert named["Other settings"] == "Matcha does not use attribution, permissions.defaultMode."
