import pytest

from matcha_tui.ui.widgets.labels import without_folders


@pytest.mark.parametrize(
    ("command", "label"),
    [
        ('"$CLAUDE_PROJECT_DIR"/.claude/hooks/guard.sh', "guard.sh"),
        ('python3 "${CLAUDE_PLUGIN_ROOT}/hooks/check.py" --strict', "python3 check.py --strict"),
        ('/usr/bin/node "$(git rev-parse --show-toplevel)/.codex/stop.js"', "node stop.js"),
        ("~/bin/notify > /dev/null", "notify > /dev/null"),
        ("curl https://example.com/hook", "curl https://example.com/hook"),
        ("prettier --check . src/", "prettier --check . src/"),
    ],
)
def test_folders_are_left_out(command, label):
    assert without_folders(command) == label
