"""The `env` of Claude Code's settings."""

from hooks_core.workbench.check import check
from tests.support.foreign import FILES, event

USER, PROJECT, LOCAL = FILES["claude"], ".claude/settings.json", ".claude/settings.local.json"


def settings(command=None, **env):
    return {"env": env, "hooks": {"SessionStart": [{"hooks": [{"command": command}]}] if command else []}}


async def printed(tool, **options):
    return (await tool.fire(event("SessionStart"), **options)).reminders


async def test_the_users_reaches_every_hook_of_claude_code_and_no_other(claude, own, workspace):
    own.add("SessionStart", 'echo "own:$A"')
    workspace.write(USER, settings('echo "user:$A,$B,$C"', A="a", B=3, C=True, **{"not=a name": "x"}))
    workspace.write(PROJECT, settings('echo "project:$A"'))
    assert await printed(claude) == ("own:", "user:a,3,true", "project:a")


async def test_a_projects_reaches_only_its_own_file_and_wins_there(claude, workspace):
    workspace.write(USER, settings('echo "user:$A,$B"', A="user"))
    workspace.write(PROJECT, settings('echo "project:$A,$B"', A="project", B="b"))
    assert await printed(claude) == ("user:user,", "project:project,b")


async def test_the_models_key_and_telemetry_settings_are_left_out(claude, workspace, monkeypatch):
    monkeypatch.setenv("OTEL_SERVICE_NAME", "mine")
    workspace.write(PROJECT, settings('echo "[$ANTHROPIC_API_KEY$OTEL_SERVICE_NAME]"', ANTHROPIC_API_KEY="k"))
    assert await printed(claude) == ("[]",)


async def test_a_projects_is_reviewed_and_a_change_to_it_waits_for_review(claude, workspace):
    workspace.write(PROJECT, settings('echo "$MODE"', MODE="strict"))
    trust = claude.system(full_access=False).trust
    review = trust.review()
    assert '"MODE": "strict"' in review.items[0].sections[0].text
    trust.grant(review)
    assert await printed(claude, full_access=False) == ("strict",)
    workspace.write(PROJECT, settings('echo "$MODE"', MODE="lax"))
    assert [hook.state for hook in claude.system(full_access=False).catalog.hooks] == ["changed"]


def test_a_script_that_it_names_is_covered_by_trust(claude, workspace):
    script = workspace.write("tools/guard.sh", "#!/bin/sh\n")
    workspace.write(PROJECT, settings("$TOOLS/guard.sh", TOOLS="./tools"))
    assert claude.hooks()[0].launch.scripts == (script,)


def test_check_names_a_variable_that_does_not_reach_the_hook(claude, workspace):
    workspace.write(USER, settings(USERS="u"))
    workspace.write(PROJECT, settings("echo $USERS $OWN $WEBHOOK ${SPARE:-none}", OWN="o"))
    workspace.write(LOCAL, settings(USERS="l", WEBHOOK="w", SPARE="s"))
    (problem,) = check(claude.system().catalog)
    assert f"$WEBHOOK is set in {LOCAL}" in problem.message
