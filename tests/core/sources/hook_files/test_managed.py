import pytest

from hooks_core.support.errors import HookError
from hooks_core.system import HookSystem
from tests.support.engine import before_shell, event, fire, states
from tests.support.plugins import GUARD, PROJECT_SETTINGS, USER_SETTINGS, hooks_of, install, switch

CLAUDE, OWN = "/etc/claude-code/managed-settings.json", "/etc/matcha/hooks/policy.json"
CODEX = "/etc/codex/requirements.toml"
CODEX_GUARD = f'[[hooks.PreToolUse]]\n[[hooks.PreToolUse.hooks]]\ntype = "command"\ncommand = "{GUARD}"\n'


def system(workspace):
    return HookSystem(workspace.places, log=False)


@pytest.mark.parametrize(
    ("file", "content"),
    [
        (CLAUDE, {"hooks": hooks_of()}),
        (CLAUDE, {"permissions": {"deny": ["Bash(ls *)"]}}),
        ("/etc/claude-code/managed-settings.d/10-guard.json", {"hooks": hooks_of()}),
        (CODEX, CODEX_GUARD),
        (CODEX, '[rules]\nprefix_rules = [{pattern = [{any_of = ["ls", "dir"]}], decision = "forbidden"}]'),
        ("/etc/codex/rules/team.rules", 'prefix_rule(["ls"], "forbidden")'),
        (OWN, {"hooks": hooks_of()}),
    ],
)
async def test_no_switch_of_the_users_reaches_a_managed_hook(workspace, monkeypatch, file, content):
    workspace.write(file, content)
    hooks = system(workspace)
    hook = hooks.catalog.hooks[0]
    with pytest.raises(HookError, match="managed"):
        hooks.set_enabled(hook.id, False)
    with pytest.raises(HookError, match="does not edit"):
        hooks.editor.plan_delete(hook.id)
    workspace.write("~/.matcha/hook_preferences.json", {"version": 1, "switches": {hook.id: False}})
    workspace.write("~/.matcha/config.toml", "[hooks]\nenabled = false\nforeign = false")
    workspace.write("~/.codex/config.toml", "[features]\nhooks = false")
    for settings in (USER_SETTINGS, PROJECT_SETTINGS):
        workspace.write(settings, {"disableAllHooks": True})
    monkeypatch.setenv("MATCHA_HOOKS", "0")
    assert (await fire(workspace, before_shell())).blocked
    assert hook.to_json()["scope"] == "managed"


@pytest.mark.parametrize(
    ("file", "content", "expected"),
    [
        (CLAUDE, {"allowManagedHooksOnly": True}, ["active", "disabled", "active"]),
        (CLAUDE, {"disableAllHooks": True}, ["active", "disabled", "active"]),
        (CODEX, "allow_managed_hooks_only = true", ["active", "active", "disabled"]),
        (OWN, {"allowManagedHooksOnly": True}, ["disabled"] * 3),
        ("~/.matcha/hooks/a.json", {"allowManagedHooksOnly": True}, ["active"] * 3),
    ],
)
def test_an_administrator_can_allow_only_managed_hooks(workspace, file, content, expected):
    for name in ("~/.matcha/hooks/test.json", USER_SETTINGS, "~/.codex/hooks.json"):
        workspace.hook("Stop", f"echo {name}", file=name)
    workspace.write(file, content)
    assert states(system(workspace)) == expected


async def test_a_plugin_that_an_administrator_switches_on_is_managed(workspace):
    install(workspace, on=False)
    switch(workspace, False, file=PROJECT_SETTINGS)
    workspace.write(CLAUDE, {"allowManagedHooksOnly": True, "enabledPlugins": {"kit@shop": True}})
    assert (await fire(workspace, before_shell(), full_access=True)).reason == "refused"


async def test_a_broken_managed_file_lets_nothing_go_ahead(workspace):
    workspace.write(CLAUDE, '{"hooks": ')
    for moment in (before_shell(), event("UserPromptSubmit", prompt="go")):
        assert "managed-settings.json cannot be read" in (await fire(workspace, moment)).reason


RULES = """
# Pushing is for people.
SENDS = ["push", "send-email"]
prefix_rule(pattern=["git", SENDS], decision="forbidden", justification="Open a pull request.")
prefix_rule(
    pattern = ["rm", "*"],
    decision = "prompt",
    match = ["rm *"],
)
prefix_rule(pattern=["ls"])
"""


@pytest.mark.parametrize("file", ["~/.codex/rules/default.rules", ".codex/rules/team.rules"])
@pytest.mark.parametrize(
    ("command", "decision"),
    [
        ("git push", "block"),
        ("ls && git send-email x", "block"),
        ("git pushy", "pass"),
        ("rm '*'", "ask"),
        ("rm a", "pass"),
    ],
)
async def test_codex_rules_restrict_and_need_no_trust(workspace, file, command, decision):
    workspace.write(file, RULES)
    verdict = await fire(workspace, before_shell(command))
    assert verdict.decision == decision
    assert ("Open a pull request." in verdict.reason) == (decision == "block")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('prefix_rule(pattern=["a"], decision="deny")', "line 2: The decision must be"),
        ('prefix_rule(pattern=["a"], decision=["deny"])', "line 2: The decision must be"),
        ('prefix_rule(pattern="a", decision="prompt")', "line 2: The pattern must be"),
        pytest.param(f'prefix_rule(["{"a" * 5000}"], "forbidden")', "A rule must hold at most", id="long"),
        ('prefix_rule(["echo", "a)|Bash(b"], "prompt")', "is not one rule"),
        ('for a in b:\n  prefix_rule([a], "prompt")', "values are written out"),
        ('prefix_rule(pattern=[open("ran", "w")])', "values are written out"),
    ],
)
async def test_a_bad_rule_is_named_and_costs_only_itself(workspace, text, expected):
    workspace.write("~/.codex/rules/a.rules", f'prefix_rule(["ls"], "forbidden")\n{text}')
    assert expected in system(workspace).launch_notices()[0].text
    assert (await fire(workspace, before_shell())).blocked
    assert not workspace.path("ran").exists()
