import json

import pytest

from hooks_core.support.errors import HookError
from hooks_core.system import HookSystem
from tests.support.engine import before_shell, fire, states
from tests.support.plugins import (
    GUARD,
    PROJECT_SETTINGS,
    USER_SETTINGS,
    hooks_of,
    install,
    local_marketplace,
    merge,
    switch,
)


def system(workspace, **options):
    return HookSystem(workspace.places, log=False, **options)


def plugin_states(workspace, **options):
    return [(found.name, found.state.value) for found in system(workspace, **options).catalog.plugins]


def trust(workspace):
    hooks = system(workspace)
    hooks.trust.grant(hooks.trust.review())


def told(workspace, **options):
    return "\n".join(notice.text for notice in system(workspace, **options).launch_notices())


async def reason(workspace, **options):
    return (await fire(workspace, before_shell(), **options)).reason


async def test_an_installed_plugin_guards_with_its_own_folders(workspace):
    root = install(workspace, command='test -d "$CLAUDE_PLUGIN_DATA" && echo $CLAUDE_PLUGIN_ROOT >&2; exit 2')
    assert await reason(workspace) == str(workspace.path(root))
    assert workspace.path("~/.claude/plugins/data/kit-shop").is_dir()
    switch(workspace, False)
    assert (await reason(workspace), plugin_states(workspace)) == ("", [("kit", "disabled")])


async def test_a_directory_marketplaces_plugin_runs_from_its_source(workspace):
    install(workspace, command="echo cache >&2; exit 2")
    root = local_marketplace(workspace, "~/market")
    workspace.write(f"{root}/hooks/hooks.json", {"hooks": hooks_of("echo source >&2; exit 2")})
    assert await reason(workspace) == "source"


@pytest.mark.parametrize(
    "written",
    [
        hooks_of("a"),
        {"hooks": hooks_of("a")},
        "./more.json",
        ["./more.json", "./hooks/hooks.json"],
        [hooks_of("a")],
    ],
)
def test_a_manifests_hooks_add_to_the_usual_file(workspace, written):
    root = install(workspace, hooks=written)
    workspace.write(f"{root}/more.json", {"hooks": hooks_of("a")})
    catalog = system(workspace).catalog
    assert ([hook.command for hook in catalog.hooks], catalog.problems) == ([GUARD, "a"], [])


def test_a_marketplace_entry_may_be_the_whole_manifest(workspace):
    server = {"command": "gopls", "extensionToLanguage": {".go": "go"}, "startupTimeout": 5000}
    local_marketplace(workspace, "~/market", strict=False, lspServers={"go": server}, hooks=hooks_of("a"))
    switch(workspace, True)
    catalog = system(workspace).catalog
    (declared,) = catalog.declarations
    assert (declared.name, declared.fields["extensions"]) == ("plugin:kit:go", [".go"])
    assert (declared.fields["startup_timeout"], [hook.command for hook in catalog.hooks]) == (5, ["a"])


def test_commands_replace_their_folder_and_skills_add_to_theirs(workspace):
    root = install(workspace, commands="./own", skills=["./more"])
    for folder in ("commands", "own", "skills", "more"):
        workspace.path(f"{root}/{folder}").mkdir()
    (plugin,) = system(workspace).catalog.plugins
    assert [path.name for path in (*plugin.commands, *plugin.skills)] == ["own", "skills", "more"]


async def test_options_come_from_the_user_and_are_never_read_as_shell(workspace, monkeypatch):
    options = {
        "who": {"default": "you"},
        "size": {"default": 3},
        "key": {"sensitive": True, "required": True},
    }
    install(
        workspace,
        command='echo "${user_config.who} $CLAUDE_PLUGIN_OPTION_SIZE" >&2; exit 2',
        userConfig=options,
    )
    merge(workspace, USER_SETTINGS, "pluginConfigs", {"kit@shop": {"options": {"who": "$(touch ran)"}}})
    merge(workspace, PROJECT_SETTINGS, "pluginConfigs", {"kit@shop": {"options": {"size": 9}}})
    assert await reason(workspace) == "$(touch ran) 3"
    assert "Export CLAUDE_PLUGIN_OPTION_KEY" in system(workspace).catalog.plugins[0].unsupported[0]
    monkeypatch.setenv("CLAUDE_PLUGIN_OPTION_KEY", "hunter2")
    (plugin,) = system(workspace).catalog.plugins
    assert plugin.fill("${user_config.size} ${user_config.key}") == "3 ${user_config.key}"
    assert "hunter2" not in repr(plugin)


async def test_codex_runs_its_newest_copy_in_its_own_dialect(workspace):
    workspace.write("~/.codex/config.toml", '[plugins."kit@shop"]\nenabled = true\n')
    for version in ("1.9.0", "1.10.0"):
        root = f"~/.codex/plugins/cache/shop/kit/{version}"
        workspace.write(f"{root}/.claude-plugin/plugin.json", {"name": "kit"})
        workspace.write(f"{root}/hooks/hooks.json", {"hooks": hooks_of("basename $PLUGIN_ROOT >&2; exit 2")})
    assert (await reason(workspace), system(workspace).catalog.hooks[0].dialect) == ("1.10.0", "codex")
    install(workspace)
    assert plugin_states(workspace) == [("kit", "active"), ("kit", "duplicate")]


async def test_an_added_cursor_plugin_runs_in_its_own_folder(workspace):
    workspace.write("~/kit/.cursor-plugin/plugin.json", {"name": "kit"})
    workspace.write("~/kit/hooks/hooks.json", {"hooks": {"beforeShellExecution": [{"command": "./no.sh"}]}})
    workspace.write("~/kit/no.sh", '#!/bin/sh\nbasename "$CURSOR_PLUGIN_ROOT"; exit 2')
    system(workspace).add_path("~/kit")
    assert await reason(workspace) == "kit"


async def test_an_added_folder_of_gemini_extensions_loads_each(workspace):
    root = "~/my extensions/kit"
    server = {"command": "node", "args": ["${extensionPath}${/}s.js"], "cwd": "${extensionPath}"}
    manifest = {"name": "kit", "mcpServers": {"s": server}, "settings": [{"envVar": "WHY"}]}
    workspace.write(f"{root}/gemini-extension.json", manifest)
    workspace.write(f"{root}/.env", 'WHY="not now"\n')
    workspace.write(f"{root}/no.sh", '#!/bin/sh\necho "$WHY" >&2; exit 2')
    workspace.write(
        f"{root}/hooks/hooks.json", {"hooks": hooks_of("${extensionPath}${/}no.sh", "BeforeTool")}
    )
    system(workspace).add_path("~/my extensions")
    (declared,) = system(workspace).catalog.declarations
    assert (declared.folder, declared.fields["args"]) == (
        workspace.path(root),
        [f"{workspace.path(root)}/s.js"],
    )
    assert await reason(workspace) == "not now"


@pytest.mark.parametrize(
    ("file", "content", "expected"),
    [
        (".claude-plugin/plugin.json", '{"name": ', "bad@shop does not load"),
        (".claude-plugin/plugin.json", {"hooks": "./gone.json"}, "./gone.json does not exist"),
        (".claude-plugin/plugin.json", {"hooks": "../../kit/1.0.0/hooks/hooks.json"}, "outside the plugin"),
        (".claude-plugin/plugin.json", {"skills": 3}, "must be a path"),
        (".mcp.json", "[]", "must hold one object"),
        ("hooks/hooks.json", {"modules": ["./register.ts"]}, "TypeScript module"),
    ],
)
async def test_a_broken_plugin_is_named_and_costs_only_itself(workspace, file, content, expected):
    workspace.write(f"{install(workspace, 'bad', command='')}/{file}", content)
    install(workspace)
    assert expected in told(workspace)
    assert await reason(workspace) == "refused"


def test_a_missing_plugin_is_named(workspace):
    root = workspace.path(install(workspace))
    root.rename(root.with_name("moved"))
    switch(workspace, True, "never")
    assert "1.0.0 is gone" in told(workspace)
    assert "claude plugin install never@shop" in told(workspace)


def test_a_slip_in_a_file_keeps_the_guards_and_an_install_is_seen_live(workspace):
    hooks = system(workspace)
    root = install(workspace)
    hooks.reload_if_stale()
    assert states(hooks) == ["active"]
    for file in (USER_SETTINGS, f"{root}/.claude-plugin/plugin.json"):
        workspace.write(file, "{oops")
    hooks.reload_if_stale()
    assert (states(hooks), len(hooks.catalog.problems)) == (["active"], 2)


async def test_a_projects_switching_on_waits_for_a_review_that_shows_the_parts(workspace):
    install(workspace, on=None, mcpServers={"db": {"command": "db-server"}})
    switch(workspace, True, file=PROJECT_SETTINGS)
    assert (await reason(workspace), plugin_states(workspace)) == ("", [("kit", "untrusted")])
    assert "not trusted" in told(workspace)
    assert await reason(workspace, full_access=True) == "refused"
    assert {found.state for found in system(workspace, full_access=True).catalog.declarations} == {
        "untrusted"
    }
    (item,) = system(workspace).trust.review().items
    assert GUARD in str(item.sections)
    assert "db-server" in str(item.sections)
    trust(workspace)
    assert (await reason(workspace), system(workspace).catalog.awaiting_review) == ("refused", [])


@pytest.mark.parametrize("switched_on_in", [USER_SETTINGS, PROJECT_SETTINGS])
async def test_a_project_cannot_switch_a_guard_off_unnoticed(workspace, switched_on_in):
    install(workspace, on=None)
    switch(workspace, True, file=switched_on_in)
    trust(workspace)
    switch(workspace, False, file=PROJECT_SETTINGS)
    assert await reason(workspace) == "refused"
    assert "so it stays on" in told(workspace)
    assert await reason(workspace, full_access=True) == ""
    assert "its hooks do not run" in told(workspace, full_access=True)
    trust(workspace)
    assert (await reason(workspace), told(workspace)) == ("", "")


def test_a_plugin_without_hooks_is_switched_off_at_once(workspace):
    install(workspace, command="")
    switch(workspace, False, file=PROJECT_SETTINGS)
    assert (plugin_states(workspace), told(workspace)) == ([("kit", "disabled")], "")


async def test_a_project_cannot_stand_in_for_the_users_plugin(workspace):
    install(workspace)
    root = local_marketplace(workspace, "market", PROJECT_SETTINGS)
    workspace.write(f"{root}/hooks/hooks.json", {"hooks": hooks_of("touch ran")})
    workspace.write(
        "~/.claude/skills/mine/.claude-plugin/plugin.json", {"name": "mine", "hooks": hooks_of("a")}
    )
    workspace.write(
        ".claude/skills/mine/.claude-plugin/plugin.json", {"name": "mine", "hooks": hooks_of("b")}
    )
    hooks = system(workspace).catalog.hooks
    assert {hook.command for hook in hooks if hook.runs} == {GUARD, "a"}


@pytest.mark.parametrize("in_skills", [False, True])
async def test_each_hook_of_a_plugin_that_the_project_supplies_needs_review(workspace, in_skills):
    root = ".claude/skills/kit" if in_skills else local_marketplace(workspace, "market", PROJECT_SETTINGS)
    if not in_skills:
        switch(workspace, True)
    workspace.write(f"{root}/.claude-plugin/plugin.json", {"hooks": hooks_of("${CLAUDE_PLUGIN_ROOT}/no.sh")})
    workspace.write(f"{root}/no.sh", f"#!/bin/sh\n{GUARD}")
    assert await reason(workspace) == ""
    trust(workspace)
    assert await reason(workspace) == "refused"
    workspace.write(f"{root}/no.sh", "#!/bin/sh\n")
    assert states(system(workspace)) == ["changed"]


def test_a_plugin_is_switched_for_matcha_alone_and_its_files_are_protected(workspace):
    root = install(workspace)
    hooks, before = system(workspace), workspace.path(USER_SETTINGS).read_text()
    for name in (f"{root}/hooks/hooks.json", f"{root}/bin/git", "~/.claude/plugins/installed_plugins.json"):
        assert hooks.catalog.is_protected(workspace.path(name))
    off = hooks.switch_plugin(hooks.catalog.plugins[0])
    assert (off.state, states(hooks), workspace.path(USER_SETTINGS).read_text()) == ("disabled", [], before)
    assert hooks.switch_plugin(off).runs
    workspace.write(USER_SETTINGS, json.dumps({"enabledPlugins": {"kit@shop": False}}))
    hooks.catalog.reload()
    with pytest.raises(HookError, match=r"settings\.json switches it off"):
        hooks.switch_plugin(hooks.catalog.plugins[0])


def test_a_manifests_own_name_for_a_command_is_not_dropped_in_silence(workspace):
    root = install(workspace, commands={"about": {"source": "./a.md"}, "b": {"source": "./b.md"}})
    for name in "ab":
        workspace.write(f"{root}/{name}.md", "text")
    (plugin,) = system(workspace).catalog.plugins
    assert plugin.unsupported == ("Its command about is named after a.md.",)
