import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from hooks_core import HookConflictError, HookError
from hooks_core.editing import versions
from tests.support.editing import OWN_FILE, Editing, card
from tests.support.workspace import Workspace


def test_each_write_keeps_the_file_before_it(editing):
    editing.delete(editing.change(editing.create(name="guard"), command="false"))
    kept = editing.versions.of(editing.path)
    assert [(version.cause, version.existed) for version in kept] == [
        ('Before deleting "guard"', True),
        ('Before changing "guard"', True),
        ('Before creating "guard"', False),
    ]
    assert editing.versions.files() == [editing.path]
    assert '+            "command": "false",' in card(editing.editor.plan_restore(kept[0]))["Changes"]
    editing.restore(kept[0])
    assert [hook.command for hook in editing.system.catalog.hooks] == ["false"]


def test_restoring_the_time_before_the_file_deletes_it_and_can_be_undone(editing):
    editing.create()
    written = editing.path.read_bytes()
    editing.restore(editing.versions.of(editing.path)[0])
    assert not editing.path.exists()
    editing.restore(editing.versions.of(editing.path)[0])
    assert editing.path.read_bytes() == written


@pytest.mark.parametrize("harm", [lambda path: path.unlink(), lambda path: path.write_text("{oops")])
def test_what_matcha_last_wrote_mends_harm_done_outside(editing, harm):
    hook = editing.create()
    harm(editing.path)
    newest = editing.versions.of(editing.path)[0]
    assert newest.cause == versions.LAST_WRITE
    editing.restore(newest)
    assert editing.hooks == [hook]


def test_a_restore_is_refused_if_its_diff_is_out_of_date(editing):
    editing.create()
    edit = editing.editor.plan_restore(editing.versions.of(editing.path)[0])
    editing.create(command="second")
    with pytest.raises(HookConflictError):
        editing.editor.apply(edit)
    assert len(editing.hooks) == 2


def test_another_projects_files_are_not_offered(editing, workspace, tmp_path):
    editing.create("project")
    editing.create("user")
    assert len(editing.versions.files()) == 2
    assert Editing(Workspace.create(tmp_path, "other")).versions.files() == [editing.path]


def test_versions_are_bounded_in_number_and_size(editing, monkeypatch):
    monkeypatch.setattr(versions, "MAX_VERSIONS_PER_FILE", 3)
    for number in range(6):
        editing.create(name=f"n{number}")
    assert [version.cause[-3:-1] for version in editing.versions.of(editing.path)] == ["n5", "n4", "n3"]
    monkeypatch.setattr(versions, "MAX_BYTES_PER_FILE", 1)
    editing.create(name="n6")
    assert [version.cause[-3:-1] for version in editing.versions.of(editing.path)] == ["n6"]


def test_a_damaged_version_is_never_restored(editing):
    editing.change(editing.create(), command="false")
    newest, oldest = editing.versions.of(editing.path)
    cut_short, garbled = (editing.versions.folder.joinpath(*v.id.split("-")) for v in (newest, oldest))
    cut_short.write_bytes(cut_short.read_bytes()[:-5])
    garbled.write_bytes(b"\xff")
    assert editing.versions.of(editing.path) == [newest]
    with pytest.raises(HookError, match="damaged"):
        editing.restore(newest)


SEEDED = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=25,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner, max_size=3),
    max_leaves=6,
)


@SEEDED
@given(data=st.binary(max_size=200))
def test_restore_gives_back_the_same_bytes(editing, data):
    editing.path.unlink(missing_ok=True)
    editing.create()
    editing.path.write_bytes(data)
    editing.restore(editing.versions.of(editing.path)[0])
    assert len(editing.hooks) == 1
    editing.restore(editing.versions.of(editing.path)[0])
    assert editing.path.read_bytes() == data


@SEEDED
@given(other=JSON, entries=st.lists(JSON, min_size=1, max_size=3))
def test_creating_and_deleting_a_hook_leaves_all_else(editing, workspace, other, entries):
    document = {"other": other, "hooks": {"PreToolUse": entries}}
    workspace.write(OWN_FILE, json.dumps(document))
    editing.delete(editing.create())
    assert editing.written == document


@SEEDED
@given(
    fields=st.dictionaries(st.sampled_from(["event", "matcher", "type", "if", "env", "agents", "name"]), JSON)
)
def test_any_fields_give_a_working_hook_or_a_plain_refusal(editing, fields):
    editing.path.unlink(missing_ok=True)
    try:
        hook = editing.create(**fields)
    except HookError:
        assert not editing.path.exists()
    else:
        assert hook.runs
        assert not editing.system.catalog.problems
