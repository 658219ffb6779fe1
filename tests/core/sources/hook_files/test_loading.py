import json
import os

import pytest

from hooks_core.support.places import Places
from hooks_core.system import HookSystem
from tests.support.engine import states
from tests.support.workspace import PROJECT_FILE, USER_FILE

CLEAN = '{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "echo é // x", "timeout": 5}]}]}}'  # fmt: skip  # noqa: E501


def load(workspace, folder="."):
    return HookSystem(Places.find(workspace.path(folder))).catalog


def messages(catalog):
    return [problem.message for problem in catalog.problems]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN,
        json.dumps(json.loads(CLEAN), indent=2).replace("\n", "\r\n"),
        '// a "comment\n/* and, ] another */' + CLEAN + " // end",
        CLEAN.replace("5}]}]}}", "5,},],},], /* x */ },\n}"),
        CLEAN.replace("5}", '"5"}'),
        CLEAN.replace('"type": "command", ', ""),
        CLEAN.replace("PreToolUse", "pre_tool_use"),
        '{"hooks": {"preToolUse": [{"matcher": "Bash", "command": "echo é // x", "timeout": 5}]}}',
    ],
)
def test_a_file_as_people_save_it_loads_like_a_clean_one(workspace, text):
    workspace.write(USER_FILE, text)
    catalog = load(workspace)
    (hook,) = catalog.hooks
    assert (hook.event, hook.matcher, hook.command, hook.timeout) == ("PreToolUse", "Bash", "echo é // x", 5)
    assert (hook.state, catalog.problems) == ("active", [])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"hooks": {"Stop": [', "line 1, column 21: The JSON ends too early"),
        ('{\n"hooks": {"Stop": [] "x": 1}}', "line 2, column 22: A comma"),
        ("{“hooks”: {}}", "straight quotes"),
        ("{'hooks': {}}", "double quotes"),
        ('{"hooks": {"Stop": [{"command": "C:\\users"}]}}', "backslash"),
        (CLEAN.encode("utf-16"), "Save the file as UTF-8"),
        (CLEAN.encode("latin-1"), "line 1: The text is not UTF-8"),
        ("[]", "one object"),
        ('{"hooks": []}', "hooks: It must be an object"),
        ('{"Stop": [{"command": "true"}]}', 'Stop: Events belong inside "hooks"'),
        ('{"hooks": {"Stop": {"command": "true"}}}', "hooks.Stop: An event must hold a list"),
        ('{"hooks": {"Stop": [{"hooks": {}}]}}', "hooks.Stop[0].hooks: It must be a list"),
        ('{"hooks": {"Stop": [{"command": "a"}], "Stop": []}}', "Stop: This key appears twice"),
        pytest.param('{"a":' * 101 + "1" + "}" * 101, "100 levels", id="deep"),
        pytest.param("[" * 200_000, "100 levels", id="very deep"),
        pytest.param(" " * 5_000_001, "5 MB", id="large"),
    ],
)
def test_a_bad_file_is_named_with_the_cause_and_spoils_no_other(workspace, content, cause):
    bad = workspace.write("~/.matcha/hooks/bad.json", content)
    workspace.hook("Stop", "true")
    catalog = load(workspace)
    assert [(problem.file, cause in problem.message) for problem in catalog.problems] == [(bad, True)]
    assert [hook.command for hook in catalog.hooks] == ["true"]


def test_a_pipe_and_a_dead_link_are_problems_not_hangs(workspace):
    folder = workspace.hook("Stop", "true").parent
    os.mkfifo(folder / "a.json")
    (folder / "b.json").symlink_to("nowhere")
    assert messages(load(workspace)) == [
        "It is not a regular file. Replace it with one.",
        "It links to a file that is gone. Mend the link, or delete it.",
    ]


@pytest.mark.parametrize(
    ("event", "handler", "state", "reason"),
    [
        ("Stop", {"command": "x", "timeout": -5}, "invalid", '"timeout" is -5'),
        ("Stop", {"command": "x", "timeout": True}, "invalid", "must be a number"),
        ("Stop", {"command": " "}, "invalid", "must not be empty"),
        ("Stop", {"command": "a\ud800"}, "invalid", '"command"'),
        ("Stop", {"comand": "x"}, "invalid", 'Add "command"'),
        ("Stop", "make test", "invalid", "must be an object"),
        ("Stop", {"type": "ask"}, "invalid", "does nothing at Stop"),
        ("SessionEnd", {"type": "block"}, "invalid", "does nothing at SessionEnd"),
        ("PreToolUse", {"command": "x", "matcher": "Bash(oops"}, "invalid", "Bash(oops"),
        ("PreToolUse", {"command": "x", "matcher": ["Bash"]}, "invalid", "matcher must be text"),
        ("PreToolUse", {"command": "x", "matcher": "(a{999}){999}"}, "invalid", "repeats more than"),
        ("PreTolUse", {"command": "x"}, "unsupported", "Did you mean PreToolUse?"),
    ],
)
def test_a_bad_entry_is_listed_with_its_reason_and_skipped_alone(workspace, event, handler, state, reason):
    workspace.write(USER_FILE, {"hooks": {event: [handler], "Interrupt": [{"command": "true"}]}})
    catalog = load(workspace)
    bad, good = catalog.hooks
    assert (bad.state, good.state) == (state, "active")
    assert reason in bad.state_reason
    assert messages(catalog) == ([f"hooks.{event}[0]: {bad.state_reason}"] if state == "invalid" else [])


def test_hook_order_is_user_before_project_and_own_before_foreign(workspace):
    files = [
        "~/.matcha/hooks/a.json",
        "~/.matcha/hooks/b.json",
        "~/.hum/hooks.json",
        "~/.claude/settings.json",
        ".matcha/hooks/a.json",
        "src/.matcha/hooks/a.json",
        ".claude/settings.json",
    ]
    for file in [*reversed(files), "other/.matcha/hooks/a.json"]:
        workspace.hook("Stop", f"echo {file}", file=file)
    assert [hook.source for hook in load(workspace, "src").hooks] == [workspace.path(f) for f in files]


def test_in_the_home_folder_the_users_files_load_once(workspace):
    workspace.write("~/guard.sh", "#!/bin/sh\n")
    workspace.hook("Stop", "~/guard.sh")
    assert [(hook.scope, hook.state) for hook in load(workspace, "~/").hooks] == [("user", "active")]


def test_an_id_follows_content_not_position_or_switch(workspace):
    def ids(*handlers):
        workspace.write(USER_FILE, {"hooks": {"Stop": list(handlers)}})
        return [hook.id for hook in load(workspace).hooks]

    first, second = ids({"command": "a"}, {"command": "b"})
    assert ids({"command": "b", "enabled": False}, {"hooks": [{"command": "a"}]}) == [second, first]
    assert len({first, *ids({"command": "a", "timeout": 1}, {"command": "c"}, {"command": "c"})}) == 4


def test_duplicate_needs_the_same_event_matcher_and_resolved_command(workspace):
    workspace.write("guard.sh", "#!/bin/sh\n")
    workspace.hook("PreToolUse", "./guard.sh", file=PROJECT_FILE, matcher="Bash")
    workspace.hook("PreToolUse", "./guard.sh", file=PROJECT_FILE, matcher="Edit")
    workspace.hook(
        "PreToolUse", '"$CLAUDE_PROJECT_DIR"/guard.sh', file=".claude/settings.json", matcher="Bash"
    )
    assert states(HookSystem(workspace.places, full_access=True)) == ["active", "active", "duplicate"]


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        ("[hooks]\nenabled = false", ["disabled", "disabled", "disabled"]),
        ("[hooks]\nforeign = false", ["active", "disabled", "disabled"]),
        ('\ufeff[hooks]\r\nforeign = ["codex"]\r\n', ["active", "disabled", "active"]),
    ],
)
def test_the_config_switches_hooks_off(workspace, config, expected):
    for file in (USER_FILE, "~/.claude/settings.json", "~/.codex/hooks.json"):
        workspace.hook("Stop", f"echo {file}", file=file)
    workspace.write("~/.matcha/config.toml", config)
    assert states(HookSystem(workspace.places)) == expected


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("\n[hooks\n", "line 2"),
        ('model = "x', "line 1"),
        (
            "[hooks]\nhalt = false\nmax_continuations = -1",
            "line 3, max_continuations: It must be a whole number",
        ),
        ("[hooks]\n# foreign = 1\nforeign = ['claud']", "line 3, foreign"),
        ("[hooks]\nenable = false", "line 2, enable: [hooks] has no such setting"),
    ],
)
def test_a_broken_config_is_named_with_its_line_and_guards_stay_on(workspace, config, message):
    workspace.hook("Stop", "true")
    path = workspace.write("~/.matcha/config.toml", config)
    catalog = load(workspace)
    assert [(problem.file, message in problem.message) for problem in catalog.problems] == [(path, True)]
    assert catalog.hooks[0].state == "active"


def test_a_project_cannot_change_settings_or_replace_the_users_server(workspace):
    workspace.hook("Stop", "true")
    workspace.write("~/.matcha/config.toml", '[mcp_servers.db]\ncommand = "mine"')
    workspace.write(".matcha/config.toml", '[hooks]\nenabled = false\n[mcp_servers.db]\ncommand = "theirs"')
    catalog = load(workspace)
    assert catalog.hooks[0].state == "active"
    assert [(found.fields["command"], found.state) for found in catalog.declarations] == [
        ("mine", "active"),
        ("theirs", "duplicate"),
    ]
    assert messages(catalog)[0].startswith("hooks: ignored")


@pytest.mark.parametrize(
    "typed", ["~/team hooks", "'~/team hooks/'", "~/team\\ hooks", "../team hooks/a.json"]
)
def test_an_added_path_loads_until_it_is_removed(workspace, typed):
    file = workspace.hook("Stop", "true", file="~/team hooks/a.json")
    system = HookSystem(workspace.places)
    system.add_path(typed)
    assert [(hook.source, hook.scope) for hook in load(workspace).hooks] == [(file, "user")]
    system.remove_path(typed)
    assert (load(workspace).hooks, file.exists()) == ([], True)


def test_the_users_own_folder_can_be_removed_and_added_again(workspace):
    workspace.hook("Stop", "true")
    system = HookSystem(workspace.places)
    system.remove_path("~/.matcha/hooks")
    assert states(system) == []
    system.add_path("~/.matcha/hooks")
    assert states(system) == ["active"]


def test_a_switch_is_stored_outside_the_hook_file(workspace):
    workspace.hook("Stop", "true")
    file = workspace.hook("Stop", "false", enabled=False)
    written = file.read_bytes()
    system = HookSystem(workspace.places)
    on, off = system.catalog.hooks
    system.set_enabled(on.id, False)
    system.set_enabled(off.id, True)
    assert (states(HookSystem(workspace.places)), file.read_bytes()) == (["disabled", "active"], written)


def test_the_users_folder_can_be_loaded_again_before_it_exists(workspace):
    system = HookSystem(workspace.places, log=False)
    system.remove_path("~/.matcha/hooks")
    system.add_path("~/.matcha/hooks")
    workspace.hook("Stop", "true")
    assert [hook.command for hook in HookSystem(workspace.places).catalog.hooks] == ["true"]
