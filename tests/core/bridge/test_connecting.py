"""The entries in another agent's file, and the real client and server behind them."""

import json
import socket

import pytest

from hooks_core.bridge.status import connection_statuses
from hooks_core.support.documents import parse_document
from hooks_core.support.errors import HookError
from hooks_core.system import HookSystem
from tests.support.connected import call, change_connection, registered_command, shell_payload, stop_servers
from tests.support.engine import before_shell, fire
from tests.support.workspace import PROJECT_FILE, USER_FILE

SETTINGS = "~/.gemini/settings.json"
FILES = [
    "{}",
    '{"theme":"x"}',
    '\ufeff{\r\n\t"a": 1, // why\r\n\t"hooks": {"BeforeTool": [{"command": "mine"},],},\r\n}\r\n',
    '// mine\n{\n  "hooks": {\n    "AfterTool": [\n      {"command": "mine"} // last\n    ]\n  }\n}\n',
    '{"hooks": {}}',
    '{"hooks": {"BeforeTool": [], "Other": []}}',
    '{\n  "hooks": {\n    "AfterTool": [\n      // {"command": "mine"}\n    ]\n  }\n}\n',
]


@pytest.fixture(autouse=True)
def _no_server_is_left(workspace):
    yield
    stop_servers(workspace)


@pytest.mark.parametrize("text", FILES)
def test_connecting_changes_nothing_else_and_disconnecting_undoes_it(workspace, text):
    file = workspace.write(SETTINGS, text)
    change_connection(workspace, "gemini")
    connected = file.read_bytes()
    assert len(parse_document(connected)["hooks"].keys() - {"Other"}) == 8
    assert all(kept.encode() in connected for kept in ("// why", "// last", '"mine"') if kept in text)
    change_connection(workspace, "gemini")
    assert file.read_bytes() == connected

    file.write_bytes(connected + b"// later\n")
    change_connection(workspace, "gemini", connect=False)
    assert file.read_bytes() == f"{text}// later\n".encode()


def test_disconnecting_keeps_a_comment_that_was_put_beside_an_entry(workspace):
    file = change_connection(workspace, "gemini")
    file.write_text(file.read_text().replace('"AfterTool": [', '"AfterTool": [ /* mine */'))
    change_connection(workspace, "gemini", connect=False)
    assert "/* mine */" in file.read_text()
    assert parse_document(file.read_bytes()) == {"hooks": {"AfterTool": []}}


def test_a_file_that_connecting_made_goes_again_and_a_version_can_be_restored(workspace):
    file = change_connection(workspace, "cursor")
    assert json.loads(file.read_text())["version"] == 1
    change_connection(workspace, "cursor", connect=False)
    assert not file.exists()
    system = HookSystem(workspace.places)
    system.editor.apply(system.editor.plan_restore(system.versions.of(file)[0]))
    assert "client.py" in registered_command(file)


def test_a_broken_file_is_left_alone(workspace):
    file = workspace.write(SETTINGS, '{"hooks": ')
    with pytest.raises(HookError, match="Nothing was written"):
        change_connection(workspace, "gemini")
    assert file.read_text() == '{"hooks": '


async def test_matcha_does_not_run_its_own_connection(workspace):
    change_connection(workspace, "claude")
    assert (await fire(workspace, before_shell())).runs == ()


def test_a_moved_matcha_locks_nothing_up_and_is_reported(workspace):
    file = change_connection(workspace, "claude")
    file.write_text(file.read_text().replace("/hooks_core/", "/gone/hooks_core/"))
    done = call(workspace, registered_command(file), shell_payload("ls"))
    assert (done.returncode, done.stdout) == (1, "")
    assert "was moved" in next(connection_statuses(workspace.places)).fault
    change_connection(workspace, "claude")
    assert "/gone/" not in file.read_text()


def test_the_server_keeps_state_but_never_answers_from_old_files(workspace):
    command = registered_command(change_connection(workspace, "claude"))
    counting = "n = 0\ndef check(p):\n    global n\n    n += 1\n    return {'systemMessage': f'WORD{n}'}\n"
    script = workspace.write("~/.matcha/hooks/count.py", counting)
    workspace.hook("PreToolUse", type="python", function="count.py:check")

    def answer():
        return call(workspace, command, shell_payload("git push")).stdout

    assert "WORD1" in answer()
    assert "WORD2" in answer()
    script.write_text(counting.replace("WORD", "NEXT"))
    assert "NEXT1" in answer()
    workspace.path(USER_FILE).unlink()
    assert answer() == ""

    workspace.hook("PreToolUse", type="block", reason="No.", file=PROJECT_FILE)
    assert "not trusted" in answer()
    system = HookSystem(workspace.places)
    system.trust.grant(system.trust.review())
    assert '"deny"' in answer()
    assert system.runs.recent()[0].host == "claude"
    system.trust.revoke()
    assert "deny" not in answer()

    # Reaching the socket is not enough: a caller must be able to write in Matcha's home.
    folder = workspace.path("~/.matcha/bridge")
    assert folder.stat().st_mode & 0o077 == 0
    with socket.socket(socket.AF_UNIX) as stranger, pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        stranger.connect(next(path.name for path in folder.iterdir() if path.is_socket()))
        stranger.sendall(b"%16d%b" % (7, b"1\0/\0\0{}"))
        assert stranger.recv(1) == b""
