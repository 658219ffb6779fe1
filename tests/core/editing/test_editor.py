"""What an edit shows and writes."""

import json
import stat

import pytest

from hooks_core import State
from tests.support.editing import OWN_FILE, OWN_PROJECT_FILE, card

GROUP = {"matcher": "Bash", "x-team": "ops", "hooks": [{"command": "one"}, {"command": "two"}]}


def test_the_card_shows_exactly_what_is_then_written(editing):
    edit = editing.plan(matcher="Bash", command="echo 'é'", status_message="Checking", timeout="30")
    assert edit.question().title == "Create this hook?"
    assert list(card(edit)) == ["Before", "After", "File"]
    assert card(edit)["File"] == OWN_FILE
    assert not editing.path.exists()

    result = editing.editor.apply(edit)

    handler = {"type": "command", "command": "echo 'é'", "statusMessage": "Checking", "timeout": 30}
    assert editing.written == {"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [handler]}]}}
    assert json.loads(card(edit)["After"]) == editing.written["hooks"]
    assert result.message == (
        "Created the hook. It runs from the next matching event. "
        "The previous version of the file is kept; the user can restore it in /hooks."
    )
    assert stat.S_IMODE(editing.path.stat().st_mode) == 0o600


@pytest.mark.parametrize("item", [{"matcher": "Read", "command": "a"}, {"hooks": [{"command": "a"}]}])
@pytest.mark.parametrize("fields", [{"command": "b"}, {"matcher": "Edit"}, {"event": "PostToolUse"}])
def test_a_change_card_shows_the_file_before_and_after(editing, workspace, item, fields):
    before = {"pre_tool_use": [item]}
    workspace.write(OWN_FILE, {"hooks": before})
    edit = editing.editor.plan_change(editing.hooks[0].id, fields)
    hook = editing.editor.apply(edit).hook
    assert edit.question().title == "Change this hook?"
    assert json.loads(card(edit)["Before"]) == before
    assert json.loads(card(edit)["After"]) == editing.written["hooks"]
    assert editing.editor.fields_of(hook).items() >= fields.items()


def test_a_new_matcher_or_event_leaves_the_siblings_where_they_are(editing, workspace):
    workspace.write(OWN_FILE, {"hooks": {"PreToolUse": [GROUP]}})
    moved = editing.change(editing.hooks[0], matcher="Edit")
    assert [(hook.matcher, hook.command) for hook in editing.hooks] == [("Edit", "one"), ("Bash", "two")]
    editing.change(moved, event="Stop", matcher=None)
    assert editing.written["hooks"] == {
        "PreToolUse": [GROUP | {"hooks": [{"command": "two"}]}],
        "Stop": [{"hooks": [{"command": "one"}]}],
    }


def test_deleting_takes_what_it_empties_but_no_other_key(editing, workspace):
    stop = [{"hooks": [{"command": "three"}]}]
    workspace.write(OWN_FILE, {"note": 1, "hooks": {"PreToolUse": [GROUP], "Stop": stop}})
    for hook in editing.hooks:
        assert editing.delete(hook).message.startswith("Deleted the hook.")
    assert editing.written == {"note": 1, "hooks": {"PreToolUse": [GROUP | {"hooks": []}]}}


def test_an_entry_that_does_not_load_can_be_mended_or_deleted(editing, workspace):
    workspace.write(OWN_FILE, {"hooks": {"PreTool": [{"command": "a"}], "Stop": ["oops"]}})
    misspelt, text = editing.hooks
    assert editing.change(misspelt, event="PreToolUse").state is State.ACTIVE
    editing.delete(text)
    assert editing.written == {"hooks": {"PreToolUse": [{"hooks": [{"command": "a"}]}]}}


def test_a_new_type_drops_only_the_old_types_fields(editing, workspace):
    workspace.write(OWN_FILE, {"hooks": {"PreToolUse": [{"command": "a", "name": "n", "x-note": "keep"}]}})
    hook = editing.change(editing.hooks[0], type="ask", reason="Sure?")
    assert hook.action == {"type": "ask", "name": "n", "x-note": "keep", "reason": "Sure?"}


def test_a_write_keeps_the_link_mode_layout_and_spelling(editing, workspace):
    target = workspace.write("~/dot files/hooks.json", '\ufeff{\r\n\t"hooks": {"preToolUse": [],}}')
    target.chmod(0o640)
    editing.path.parent.mkdir(parents=True)
    editing.path.symlink_to(target)
    assert card(editing.plan())["File"] == f"{OWN_FILE} (a link to ~/dot files/hooks.json)"
    editing.create()
    assert editing.path.is_symlink()
    assert stat.S_IMODE(target.stat().st_mode) == 0o640
    assert target.read_bytes().startswith(b'{\r\n\t"hooks": {\r\n\t\t"preToolUse": [\r\n')


def test_the_card_says_when_comments_would_be_dropped(editing, workspace):
    workspace.write(OWN_FILE, '{"docs": "https://example.com"}')
    assert "" not in card(editing.plan())
    workspace.write(OWN_FILE, "{} // mine")
    assert "drops the comments" in card(editing.plan())[""]


def test_other_changes_made_while_the_card_is_open_are_kept(editing, workspace):
    edit = editing.editor.plan_change(editing.create(command="mine").id, {"command": "changed"})
    document = editing.written
    document["hooks"]["PreToolUse"].insert(0, {"command": "theirs"})
    workspace.write(OWN_FILE, document)
    editing.editor.apply(edit)
    assert [hook.command for hook in editing.hooks] == ["theirs", "changed"]


def test_an_edited_hook_keeps_its_switch_and_a_new_one_has_none(editing):
    hook = editing.create()
    editing.system.set_enabled(hook.id, False)
    result = editing.editor.apply(editing.editor.plan_change(hook.id, {"command": "false"}))
    assert result.hook.state is State.DISABLED
    assert "It is switched off." in result.message
    assert "It runs" not in result.message
    assert editing.change(result.hook, enabled=True).state is State.ACTIVE
    assert editing.create().state is State.ACTIVE


def test_a_second_copy_is_its_own_entry_and_is_called_a_duplicate(editing):
    first, result = editing.create(), editing.editor.apply(editing.plan())
    assert editing.hooks == [first, result.hook]
    assert "The same command runs once" in result.message


def test_sending_back_the_same_fields_writes_nothing(editing, workspace):
    workspace.write(OWN_FILE, '{"hooks": {"stop": [{"command": "a", "timeout": 0.5}]}} // mine')
    (hook,) = editing.hooks
    edit = editing.editor.plan_change(hook.id, editing.editor.fields_of(hook) | {"name": "", "async": False})
    assert edit.is_empty
    assert editing.editor.apply(edit).hook == hook
    assert editing.path.read_text().endswith("// mine")
    assert editing.change(hook, name="gate").timeout == 0.5


@pytest.mark.parametrize("full_access", [False, True])
def test_a_project_hook_says_so_until_the_folder_is_trusted(editing, workspace, full_access):
    untrusted = (
        "The folder's hooks are not trusted, "
        "so it runs only in Full access sessions until the user trusts them."
    )
    editing.system.set_full_access(full_access)
    assert untrusted in editing.editor.apply(editing.plan("project")).message
    assert workspace.path(OWN_PROJECT_FILE).exists()
    editing.system.trust.grant(editing.system.trust.review(), always=True)
    assert untrusted not in editing.editor.apply(editing.plan("project", command="false")).message


def test_one_edit_carries_several_hooks_and_their_scripts(editing):
    hooks = [{"event": event, "command": "./guard.sh"} for event in ("PreToolUse", "Stop")]
    edit = editing.editor.plan_create("user", *hooks, scripts={"guard.sh": "#!/bin/sh\nexit 2\n"})
    assert card(edit)["New script ~/.matcha/hooks/guard.sh"] == "#!/bin/sh\nexit 2\n"
    editing.editor.apply(edit)
    script = editing.path.with_name("guard.sh")
    assert script.stat().st_mode & stat.S_IXUSR
    assert [hook.launch.scripts for hook in editing.hooks] == [(script,), (script,)]

    again = editing.editor.plan_create("user", hooks[0], scripts={"guard.sh": "#!/bin/sh\nexit 0\n"})
    assert "-exit 2\n+exit 0" in card(again)["Replaced script ~/.matcha/hooks/guard.sh"]
