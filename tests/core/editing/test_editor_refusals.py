"""What the write path refuses, and that a refusal writes nothing."""

import re

import pytest

from hooks_core import HookConflictError, HookError, HookNotFoundError, InvalidHookError
from hooks_core.support.places import Places
from hooks_core.system import HookSystem
from tests.support.editing import OWN_FILE, OWN_PROJECT_FILE

COMMAND = "The command must hold 1 to 4096 characters."
TIMEOUT = "The timeout must be a whole number of seconds from 1 to 3600."


@pytest.mark.parametrize(
    ("fields", "refusal"),
    [
        *(({"command": value}, COMMAND) for value in (None, "", " ", "x" * 4097, ["ls"])),
        *(({"timeout": value}, TIMEOUT) for value in (0, -1, 3601, 1.5, True, False, "soon", [1])),
        *(({"args": value}, "at most 64, each holding") for value in (["a"] * 65, ["a" * 4097], "a")),
        ({"status_message": "x" * 201}, "The status message must hold at most 200 characters."),
        ({"event": "Stop", "matcher": "Bash"}, "The matcher must be empty for Stop"),
        ({"event": "user_prompt", "matcher": "x"}, "The matcher must be empty for UserPromptSubmit"),
        ({"matcher": "Bash("}, "not a valid regular expression"),
        ({"event": "Whenever"}, "The event must be one of SessionStart"),
        ({"type": "robot"}, "The type must be one of command"),
        ({"comand": "x"}, "has no field comand"),
        ({"url": "http://localhost"}, "A hook of type command has no field url"),
        ({"on_failure": "retry"}, "onFailure"),
        ({"command": "a\0b"}, "NUL"),
        ({"event": "SessionEnd", "type": "ask", "command": None}, "does nothing at SessionEnd"),
        ({"scope": "team"}, "The scope must be user or project."),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_limits(editing, fields, refusal):
    with pytest.raises(InvalidHookError, match=re.escape(refusal)):
        editing.create(**fields)
    assert not editing.path.exists()


def test_values_at_the_limits_are_written(editing):
    hook = editing.create(command="x" * 4096, args=["a" * 4096] * 64, timeout=3600, status_message="s" * 200)
    assert (len(hook.args), hook.timeout) == (64, 3600)


def test_a_hook_that_changed_is_stale_before_the_card_and_after_it(editing):
    hook = editing.create()
    edit = editing.editor.plan_delete(hook.id)
    editing.change(hook, command="other")
    for attempt in (lambda: editing.editor.apply(edit), lambda: editing.delete(hook)):
        with pytest.raises(HookNotFoundError, match="That hook no longer exists"):
            attempt()
    assert len(editing.hooks) == 1


def test_comments_that_the_card_did_not_mention_are_not_dropped(editing, workspace):
    edit = editing.plan()
    workspace.write(OWN_FILE, "{} // new")
    with pytest.raises(HookConflictError, match="changed while the card was open"):
        editing.editor.apply(edit)


def test_names_are_unique_across_a_scopes_files(editing, workspace):
    edit = editing.plan(name="guard")
    workspace.hook("Stop", "true", name="guard")
    with pytest.raises(HookConflictError, match="already named"):
        editing.editor.apply(edit)
    with pytest.raises(HookConflictError):
        editing.change(editing.create(name="other"), name="guard")
    assert editing.change(editing.create("project", name="guard"), command="false").name == "guard"


@pytest.mark.parametrize(
    "text",
    ['{"hooks": {', "[]", '{"hooks": []}', '{"hooks": {"PreToolUse": {}}}', '{"a": 1, "a": 2}', b"\xff{}"],
)
def test_a_file_that_a_write_would_damage_is_left_alone(editing, workspace, text):
    edit = editing.plan()
    before = workspace.write(OWN_FILE, text).read_bytes()
    for attempt in (editing.plan, lambda: editing.editor.apply(edit)):
        with pytest.raises(HookError, match=r"hooks\.json: .*Nothing was written"):
            attempt()
    assert editing.path.read_bytes() == before


def test_a_foreign_file_is_not_written_even_through_a_link(editing, workspace):
    foreign = workspace.hook("Stop", "true", file="~/.claude/settings.json")
    with pytest.raises(HookError, match=r"^Matcha does not edit that file\.$"):
        editing.delete(editing.hooks[0])
    editing.path.parent.mkdir(parents=True)
    editing.path.symlink_to(foreign)
    with pytest.raises(HookError, match="Matcha does not edit that file"):
        editing.create()


@pytest.mark.parametrize("link", [OWN_PROJECT_FILE, ".matcha"])
def test_a_project_file_that_links_outside_is_refused(editing, workspace, link):
    edit = editing.plan("project")
    workspace.path(link).parent.mkdir(parents=True, exist_ok=True)
    workspace.path(link).symlink_to(workspace.home / "elsewhere")
    for attempt in (lambda: editing.plan("project"), lambda: editing.editor.apply(edit)):
        with pytest.raises(HookError, match="links outside the project"):
            attempt()
    assert not (workspace.home / "elsewhere").exists()


def test_the_home_folder_has_no_project_scope(workspace):
    editor = HookSystem(Places.find(workspace.home)).editor
    with pytest.raises(HookError, match="There is no project here, so only a user hook can be added"):
        editor.plan_create("project", {"event": "Stop", "command": "true"})


def test_a_removed_user_folder_takes_no_hook(editing):
    editing.system.remove_path("~/.matcha/hooks")
    with pytest.raises(HookError, match=r"/hooks-add ~/\.matcha/hooks"):
        editing.create()


def test_nothing_is_written_from_inside_a_session(editing, monkeypatch):
    hook = editing.create()
    monkeypatch.setenv("MATCHA_SESSION_ID", "1")
    version = editing.versions.of(editing.path)[0]
    for attempt in (editing.create, lambda: editing.delete(hook), lambda: editing.restore(version)):
        with pytest.raises(HookError, match="inside a Matcha session"):
            attempt()
    assert editing.hooks == [hook]
