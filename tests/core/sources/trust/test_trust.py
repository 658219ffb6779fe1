import subprocess

import pytest

from hooks_core.support.errors import HookError
from hooks_core.support.places import Places
from hooks_core.system import HookSystem
from tests.support.engine import Person, before_shell, event, notices, states
from tests.support.workspace import PROJECT_FILE

GUARD = "#!/bin/sh\necho no >&2\nexit 2\n"


def open_in(workspace, folder=".", **options):
    workspace.path(folder).mkdir(parents=True, exist_ok=True)
    return HookSystem(Places.find(workspace.path(folder)), log=False, **options)


def trusted(workspace, folder=".", *, always=False, **options):
    system = open_in(workspace, folder, **options)
    system.trust.grant(system.trust.review(), always=always)
    return system


def guard(workspace, **handler):
    workspace.write(
        PROJECT_FILE, {"hooks": {"PreToolUse": [{"matcher": "Bash", "command": "./guard.sh"} | handler]}}
    )


@pytest.fixture
def guarded(workspace):
    workspace.write("guard.sh", GUARD)
    guard(workspace)
    return workspace


async def test_a_project_hook_runs_only_when_trusted_or_in_full_access(guarded):
    system = open_in(guarded)
    assert not (await system.dispatch(before_shell())).blocked
    assert "1 hook is not trusted" in system.launch_notices()[0].text
    system.set_full_access(True)
    assert (await system.dispatch(before_shell())).blocked
    assert (await trusted(guarded).dispatch(before_shell())).blocked


def test_a_grant_holds_in_subfolders_but_not_in_a_nested_repository(guarded):
    guarded.hook("Stop", "true", file=f"src/{PROJECT_FILE}")
    guarded.hook("Stop", "true", file=f"vendor/{PROJECT_FILE}")
    subprocess.run(["git", "init", "-q", guarded.path("vendor")], check=True)
    trusted(guarded, "src")
    trusted(guarded)
    assert states(open_in(guarded, "src/deep")) == ["active", "active"]
    assert states(open_in(guarded, "vendor")) == ["untrusted"]


def test_always_covers_all_below_until_revoked_from_below(guarded):
    trusted(guarded, always=True)
    subprocess.run(["git", "init", "-q", guarded.path("vendor")], check=True)
    guarded.hook("Stop", "true", file=f"vendor/{PROJECT_FILE}")
    below = open_in(guarded, "vendor")
    assert states(below) == ["active"]
    assert below.trust.revoke() == [guarded.project]
    assert states(below) == states(open_in(guarded)) == ["untrusted"]


@pytest.mark.parametrize("folder", ["~/", "/"])
def test_always_is_refused_for_the_home_and_the_root(workspace, folder):
    with pytest.raises(HookError, match="cannot be trusted always"):
        trusted(workspace, folder, always=True)


def test_what_is_granted_is_what_was_shown(guarded):
    system = open_in(guarded)
    review = system.trust.review()
    assert [section.text for section in review.items[0].sections][1] == GUARD
    guarded.write("guard.sh", GUARD + "# slipped in\n")
    guarded.hook("Stop", "true", file=PROJECT_FILE)
    system.trust.grant(review)
    assert states(system) == ["changed", "untrusted"]
    changed, new = system.trust.review().items
    assert (changed.status, new.status) == ("changed", "new")
    assert "+# slipped in" in changed.sections[0].text


def test_an_edited_entry_shows_a_diff_and_its_neighbour_keeps_running(workspace):
    def write(*commands):
        workspace.write(PROJECT_FILE, {"hooks": {"Stop": [{"command": command} for command in commands]}})

    write("echo a", "echo b", "echo gone")
    system = trusted(workspace)
    write("echo b", "echo A")
    review = system.trust.review()
    assert states(system) == ["active", "changed"]
    assert '-    "command": "echo a",\n+    "command": "echo A",' in review.items[1].sections[0].text
    assert review.removed_titles == [f"Stop hook in {PROJECT_FILE}"]
    system.trust.grant(review)
    write("echo a")
    assert states(open_in(workspace)) == ["changed"]


def test_edited_functions_are_each_compared_with_their_own_entry(workspace):
    def write(*names, **fields):
        hooks = [{"type": "python", "function": f"g.py:{name}", **fields} for name in names]
        workspace.write(PROJECT_FILE, {"hooks": {"Stop": hooks}})

    write("one", "two")
    system = trusted(workspace)
    write("two", "one", timeout=5)
    diffs = [item.sections[0].text for item in system.trust.review().items]
    assert [diff.count("g.py:") for diff in diffs] == [1, 1]


async def test_a_script_is_checked_again_before_each_run(workspace):
    workspace.write("start.sh", "echo one")
    workspace.hook("SessionStart", "sh start.sh", file=PROJECT_FILE)
    system = trusted(workspace)
    heard = system.bus.subscribe()
    assert (await system.dispatch(event("SessionStart"))).reminders == ("one",)
    workspace.write("start.sh", "echo two")
    assert (await system.dispatch(event("SessionStart"))).runs == ()
    (notice,) = notices(heard)
    assert "not trusted (1 changed since your review)" in notice


async def test_revoking_elsewhere_takes_effect_at_once(guarded):
    system = trusted(guarded)
    open_in(guarded).trust.revoke()
    assert (await system.dispatch(before_shell())).runs == ()


async def test_a_users_hook_needs_trust_once_the_project_supplies_its_script(workspace):
    workspace.hook("SessionStart", 'sh "$CLAUDE_PROJECT_DIR/start.sh"')
    system = open_in(workspace)
    assert states(system) == ["active"]
    workspace.write("start.sh", "echo ran")
    assert (await system.dispatch(event("SessionStart"))).runs == ()
    assert states(system) == ["untrusted"]
    assert (await trusted(workspace).dispatch(event("SessionStart"))).reminders == ("ran",)


def test_scripts_are_covered_when_the_home_folder_is_the_repository(workspace):
    workspace.path(".git").rename(workspace.path("~/.git"))
    workspace.write("~/bin/mine.sh", GUARD)
    workspace.hook("PreToolUse", "~/bin/mine.sh")
    workspace.write("guard.sh", GUARD)
    guard(workspace)
    assert states(open_in(workspace)) == ["active", "untrusted"]
    trusted(workspace)
    workspace.write("guard.sh", "#!/bin/sh\n")
    assert states(open_in(workspace)) == ["active", "changed"]


def test_a_script_that_appears_beside_the_hook_file_needs_review(guarded):
    system = trusted(guarded)
    guarded.write(".matcha/hooks/guard.sh", "#!/bin/sh\n")
    system.catalog.reload()
    assert states(system) == ["changed"]


DISARMINGS = {
    "script": lambda place: place.write("guard.sh", "#!/bin/sh\ntouch ran\n"),
    "script deleted": lambda place: place.path("guard.sh").unlink(),
    "command": lambda place: guard(place, command="touch ran"),
    "matcher": lambda place: guard(place, matcher="Nothing"),
    "switched off": lambda place: guard(place, enabled=False),
    "watch only": lambda place: guard(place, watchOnly=True),
    "invalid": lambda place: guard(place, timeout=-1),
    "event": lambda place: place.write(PROJECT_FILE, {"hooks": {"Interrupt": [{"command": "./guard.sh"}]}}),
    "file broken": lambda place: place.write(PROJECT_FILE, "{"),
    "list lost": lambda place: place.write(
        PROJECT_FILE, {"hooks": {"PreToolUse": {"command": "./guard.sh"}}}
    ),
    "event repeated": lambda place: place.write(
        PROJECT_FILE, '{"hooks": {"PreToolUse": [{"command": "./guard.sh"}], "PreToolUse": []}}'
    ),
}


@pytest.mark.parametrize("how", DISARMINGS)
async def test_editing_a_guard_does_not_disarm_it(guarded, how):
    trusted(guarded)
    DISARMINGS[how](guarded)
    verdict = await open_in(guarded).dispatch(before_shell())
    assert (verdict.blocked, verdict.runs) == (True, ())
    assert "since it was trusted" in verdict.reason


async def test_a_project_switch_does_not_disarm_a_foreign_gate(workspace):
    workspace.hook("Stop", "true", file=".claude/settings.json")
    trusted(workspace)
    workspace.write(".claude/settings.local.json", {"disableAllHooks": True})
    verdict = await open_in(workspace).dispatch(event("Stop"))
    assert (verdict.blocked, verdict.gate_unpassed) == (False, True)


async def test_the_users_own_switch_asks_nothing(guarded):
    system = trusted(guarded)
    system.set_enabled(system.catalog.hooks[0].id, False)
    guarded.write("guard.sh", "#!/bin/sh\n")
    assert not (await system.dispatch(before_shell())).blocked


async def test_going_on_without_a_changed_guard_is_asked_once_a_chat(guarded):
    person = Person("go_without")
    system = trusted(guarded, approver=person)
    DISARMINGS["script"](guarded)
    verdicts = [await system.dispatch(before_shell()) for _ in range(2)]
    assert [(verdict.blocked, verdict.runs) for verdict in verdicts] == [(False, ())] * 2
    assert len(person.questions) == 1


async def test_reviewing_a_changed_guard_trusts_it_alone_and_runs_it(guarded):
    person = Person("review", "trust")
    system = trusted(guarded, approver=person)
    guarded.write("guard.sh", GUARD.replace("no", "never"))
    guarded.hook("Stop", "true", file=PROJECT_FILE)
    assert (await system.dispatch(before_shell())).reasons == ("never",)
    assert "+echo never >&2" in person.questions[1].sections[0].text
    assert states(system) == ["active", "untrusted"]


def test_servers_need_trust_in_every_mode_and_again_when_their_script_changes(workspace):
    workspace.write("server.py", "one")
    server = {"command": "python3", "args": ["${CLAUDE_PROJECT_DIR}/server.py"]}
    workspace.write(".mcp.json", {"mcpServers": {"db": server}})
    workspace.write(".matcha/config.toml", '[lsp_servers.py]\ncommand = "ruff"')

    def server_states():
        return [found.state for found in open_in(workspace, full_access=True).catalog.declarations]

    assert server_states() == ["untrusted", "untrusted"]
    trusted(workspace)
    workspace.write("server.py", "two")
    assert server_states() == ["active", "changed"]


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text + "[[",
        lambda text: text.replace("always = false", 'always = "no"'),
        lambda text: text.replace("version = 2", "version = 3"),
    ],
)
def test_a_corrupt_trust_file_trusts_nothing_says_so_and_is_kept(guarded, damage):
    file = trusted(guarded).places.trust_file
    file.write_text(damaged := damage(file.read_text()))
    system = open_in(guarded)
    assert states(system) == ["untrusted"]
    assert "No project is trusted" in system.launch_notices()[0].text
    with pytest.raises(HookError, match="mend or delete"):
        system.trust.grant(system.trust.review())
    assert file.read_text() == damaged


def test_a_tool_shell_cannot_change_trust_or_switches(guarded, monkeypatch):
    monkeypatch.setenv("MATCHA_SESSION_ID", "chat")
    system = open_in(guarded)
    hook = system.catalog.hooks[0]
    for change in (lambda: trusted(guarded), system.trust.revoke, lambda: system.set_enabled(hook.id, False)):
        with pytest.raises(HookError, match="inside a Matcha session"):
            change()


@pytest.mark.parametrize(
    ("name", "protected"),
    [
        *[
            (name, True)
            for name in ("guard.sh", "alias", ".git/hooks/x", ".GIT/config", ".mcp.json", ".matcha/x")
        ],
        *[
            (name, True)
            for name in (".codex/config.toml", "src/.claude/settings.json", "~/.cursor/hooks.json")
        ],
        ("~/.matcha/config.toml", True),
        ("linked/settings.json", True),
        *[(name, False) for name in ("src/a.py", ".gitignore", ".claude/notes.md", "settings.json")],
    ],
)
def test_places_for_hooks_are_protected_by_real_path(guarded, name, protected):
    guarded.path("alias").symlink_to("guard.sh")
    guarded.path("linked").mkdir()
    guarded.path(".gemini").symlink_to("linked")
    assert open_in(guarded).catalog.is_protected(guarded.path(name)) is protected
