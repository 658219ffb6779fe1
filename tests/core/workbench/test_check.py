import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from hooks_core.dialects import DIALECT_NAMES, dialect_named
from hooks_core.system import HookSystem
from hooks_core.workbench.check import check
from hooks_core.workbench.named_file import open_file

OWN, CLAUDE = "~/.matcha/hooks/test.json", ".claude/settings.json"
CODEX, CURSOR, GEMINI = ".codex/hooks.json", ".cursor/hooks.json", ".gemini/settings.json"


def messages(workspace):
    return [problem.message for problem in check(HookSystem(workspace.places).catalog)]


def assert_finds(workspace, expected):
    """One problem that holds `expected`, or none if that is empty."""
    found = messages(workspace)
    assert [expected in message for message in found] == ([True] if expected else []), found


@pytest.mark.parametrize(
    ("file", "event", "matcher", "expected"),
    [
        (OWN, "PreToolUse", "bash", 'Did you mean "Bash"?'),
        (OWN, "PreToolUse", "run_terminal_cmd", 'Did you mean "run_terminal_command"?'),
        (OWN, "PreToolUse", "Edit|Wrte", '"Wrte" in the matcher selects no tool. Did you mean "Write"?'),
        (OWN, "PreToolUse", "^Nothing$", "It is tried on run_terminal_command, Bash"),
        (OWN, "PreToolUse", "*.py", "not a valid regular expression"),
        (OWN, "PreToolUse", "Bash(git push *)", 'Write "Bash", and "if": "Bash(git push *)"'),
        (OWN, "PreToolUse", "Bash(git:*)", 'Write "Bash", and "if"'),
        (OWN, "PreToolUse", "mcp__db", 'Write "mcp__db__.*"'),
        (OWN, "PreToolUse", "db__query", ""),
        (OWN, "PreToolUse", "^(Edit|Write|MultiEdit)$", ""),
        (OWN, "SessionStart", "start", 'Did you mean "startup"?'),
        (OWN, "SubagentStart", "reviewer", ""),
        (OWN, "Stop", "Bash", "The matcher is ignored"),
        (OWN, "Stop", "*", ""),
        (CLAUDE, "PreToolUse", "write_file|edit_file", 'Did you mean "Write|Edit"?'),
        (CLAUDE, "PreToolUse", "webfetch", 'Did you mean "WebFetch"?'),
        (CLAUDE, "PreToolUse", "Bash|mcp__db", 'Write "mcp__db__.*"'),
        (CLAUDE, "PreToolUse", "db__query", 'Write "mcp__db__query"'),
        (CLAUDE, "PreToolUse", "WebFetch", ""),
        (CLAUDE, "PreToolUse", "Notebook.*", ""),
        (CLAUDE, "PreToolUse", "Edit|Write|apply_patch", ""),
        (CLAUDE, "PreToolUse", "mcp__db__.*", ""),
        (CLAUDE, "PreToolUse", "mcp__my_db__run_query", ""),
        (CLAUDE, "PreToolUse", ".*delete.*", ""),
        (CLAUDE, "SessionEnd", "logout", ""),
        (CLAUDE, "PreToolUse", r".*\.py$", "selects no tool"),
        (CLAUDE, "PreToolUse", ".*git push.*", "selects no tool"),
        (CLAUDE, "PreToolUse", "mcp", "selects no tool"),
        (CLAUDE, "PreToolUse", "mcp__*__write", 'Write "mcp__.*__write"'),
        (CLAUDE, "PreToolUse", "mcp__db__*", ""),
        (CLAUDE, "PreToolUse", "logout", "selects no tool"),
        (CLAUDE, "SessionStart", "WebFetch", "selects no source"),
        (CODEX, "PreToolUse", "shell", 'Did you mean "Bash"?'),
        (CODEX, "PreToolUse", "Edit, Write", 'Did you mean "Edit|Write"?'),
        (CODEX, "PreToolUse", "Bash|Read|Grep", ""),
        (CODEX, "PreToolUse", "update_plan", ""),
        (CURSOR, "preToolUse", "Bash", 'Did you mean "Shell"?'),
        (CURSOR, "preToolUse", "mcp__db__query", "Cursor names MCP tools MCP:TOOL"),
        (CURSOR, "preToolUse", "MCP:query", ""),
        (CURSOR, "beforeMCPExecution", "query", ""),
        (CURSOR, "beforeShellExecution", "Shell", "tests the command, not the tool"),
        (CURSOR, "beforeShellExecution", "curl|wget", ""),
        (CURSOR, "afterFileEdit", "Edit", 'Did you mean "Write"?'),
        (GEMINI, "BeforeTool", "Bash", 'Did you mean "run_shell_command"?'),
        (GEMINI, "BeforeTool", "write_file|Edit", 'Did you mean "replace"?'),
        (GEMINI, "BeforeTool", "mcp__db__.*", "Gemini CLI names MCP tools mcp_SERVER_TOOL"),
        (GEMINI, "BeforeTool", "mcp_db_.*", ""),
        (GEMINI, "BeforeTool", "shell", ""),
        (GEMINI, "SessionStart", "startup|resume", "write a group for each of startup, resume"),
    ],
)
def test_matchers(workspace, file, event, matcher, expected):
    workspace.hook(event, "true", file=file, matcher=matcher)
    assert_finds(workspace, expected)


@pytest.mark.parametrize(
    ("file", "event", "fields", "expected"),
    [
        (OWN, "PreToolUs", {}, "Did you mean PreToolUse?"),
        (GEMINI, "PreToolUse", {}, "Write BeforeTool."),
        (CLAUDE, "TeammateIdle", {}, ""),
        (OWN, "Stop", {"type": "comand"}, 'Did you mean "command"?'),
        (CODEX, "Stop", {"type": "agent"}, ""),
        (OWN, "Stop", {"timout": 5}, 'Did you mean "timeout"?'),
        (OWN, "Stop", {"on_failure": "block"}, 'Did you mean "onFailure"?'),
        (OWN, "Stop", {"reason": "x"}, "ignored in a hook of type command"),
        (CODEX, "PreToolUse", {"if": "Bash(x)"}, 'Codex files have no key "if"'),
        (CLAUDE, "Stop", {"once": True, "_why": "a note", "description": "x"}, ""),
        (OWN, "Stop", {"timeout": "soon"}, "must be a valid number"),
        (CLAUDE, "Stop", {"timeout": 5000}, "Did you mean 5?"),
        (CLAUDE, "Stop", {"timeout": 1800}, ""),
        (GEMINI, "AfterAgent", {"timeout": 30}, "Did you mean 30000?"),
        (GEMINI, "AfterAgent", {"timeout": 5000}, ""),
        (OWN, "Stop", {"if": "Bash(x)"}, "Stop has no tool call"),
        (OWN, "PreToolUse", {"if": "bash(git *)"}, "Did you mean Bash?"),
        (OWN, "PreToolUse", {"if": "Bash(git *)", "matcher": "Edit"}, "does not select Bash"),
        (OWN, "PreToolUse", {"if": "Edit(src/**)", "matcher": "Write"}, ""),
        (CLAUDE, "PreToolUse", {"if": "WebFetch(domain:x)"}, ""),
        (OWN, "SessionStart", {"paths": ["**"]}, "SessionStart has no files"),
        (OWN, "PreToolUse", {"paths": ["**"], "matcher": "Bash"}, "only after it runs"),
        (OWN, "PostToolUse", {"paths": ["**"], "matcher": "Read"}, "changes no file"),
        (OWN, "PreToolUse", {"if": "Edit(*.{ts,js})"}, "a rule takes one pattern"),
        (OWN, "PreToolUse", {"if": "Bash(curl * | sh)"}, ""),
        (OWN, "Stop", {"paths": ["*.py,*.js"]}, "is read as one glob"),
        (OWN, "Stop", {"paths": ["{*.py,*.js}", "my docs/*"]}, ""),
        (OWN, "Stop", {"paths": []}, "the list is empty"),
        (OWN, "Stop", {"paths": ["../x"]}, "from the project root"),
        (OWN, "PreToolUse", {"paths": ["*.py"], "matcher": "Write"}, ""),
        (OWN, "Stop", {"async": True, "onFailure": "block"}, '"onFailure" has no effect'),
        (OWN, "SessionEnd", {"onFailure": "block"}, "stops nothing at SessionEnd"),
        (OWN, "PreToolUse", {"onFailure": "block"}, ""),
    ],
)
def test_entries(workspace, file, event, fields, expected):
    workspace.hook(event, "true", file=file, **fields)
    assert_finds(workspace, expected)


@pytest.mark.parametrize(
    ("document", "expected"),
    [
        ({"hook": {}}, 'Did you mean "hooks"?'),
        ({"hooks": {"Stop": [{"matchers": "x", "hooks": []}]}}, 'Did you mean "matcher"?'),
        ({"hooks": {"Stop": [{"timeout": 5, "hooks": []}]}}, "Move it into each hook"),
        ({"hooks": {"PreToolUse": [{"matcher": "bash", "hooks": [{"command": "true"}] * 3}]}}, '"Bash"'),
        ({"hooks": {"Stop": [{"sequential": True, "hooks": []}]}}, '"sequential" is ignored'),
        ({"event": "Stop", "type": "command", "command": "true"}, "ignored at the top of the file"),
        ({"enabled": False, "hooks": {}}, "enabled: It is ignored"),
        ({"$schema": "x", "version": 1, "description": "Ours", "hooks": {}}, ""),
        ("{", "line 1"),
    ],
)
def test_the_file_around_the_hooks(workspace, document, expected):
    workspace.write(OWN, document)
    assert_finds(workspace, expected)


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("python3 gone.py", "gone.py does not exist"),
        ("bash gone", "gone does not exist"),
        ("$CLAUDE_PROJECT_DIR/bin/god.sh", "Did you mean good.sh?"),
        ("bin/gone.sh --type fast", "gone.sh does not exist"),
        ("source gone.sh; true", "gone.sh does not exist"),
        ("which jq && PATH=/opt bin/gone.sh", "gone.sh does not exist"),
        ("command -v bin/gone.sh && bin/gone.sh", ""),
        ("cat > made.sh; sh made.sh", ""),
        ("bin/good.sh\r", "does not exist. Did you mean good.sh?"),
        ("bin/*.sh", ""),
        ("./bin", "bin is not a file"),
        ("bin/bare.sh", ""),
        ("$GEMINI_PROJECT_DIR/bin/good.sh", "Write $CLAUDE_PROJECT_DIR"),
        ('"${CLAUDE_PROJET_DIR}"/bin/good.sh', "Write $CLAUDE_PROJECT_DIR"),
        ('[ -z "$GEMINI_PROJECT_DIR" ] || $GEMINI_PROJECT_DIR/bin/good.sh', ""),
        ("echo --arg TOOL_NAME x '$TOOL_NAME'", ""),
        ("cd bin && ./good.sh | cat", ""),
        ("[ -x bin/optional.sh ] && bin/optional.sh", ""),
        ("no-such-program --fix", "no-such-program is not on PATH"),
        ("command -v no-such-program && no-such-program", ""),
        ("f() { echo; }; f", ""),
        ('"$TOOLS"/guard.sh', ""),
        ("command -v npx && npx some-formatter", ""),
        ("bin/plain.sh", "Run: chmod +x bin/plain.sh"),
        ("bash bin/plain.sh", ""),
        ("bin/windows.sh", "CRLF"),
        ("bash bin/windows.sh", "CRLF"),
        ("bin/bare.py", "#!/usr/bin/env python3"),
        ("bin/foreign", "needs no-such-shell"),
        ("bin/broken.sh", "is not valid shell: line"),
        ("if true; then echo", "The command is not valid shell"),
        ('echo "$CLAUDE_TOOL_INPUT"', "$CLAUDE_TOOL_INPUT is never set"),
        ('FILE_PATH=$(cat); echo "$FILE_PATH"', ""),
        ("${CLAUDE_PLUGIN_ROOT}/guard.sh", "only for a plugin's hooks"),
        ("grep -q secret && exit 1", "To block it, exit 2"),
        ("echo no >&2; exit 1", "To block it, exit 2"),
        ("cd bin || exit 1", ""),
        ("touch ran", ""),
    ],
)
def test_commands(workspace, command, expected):
    workspace.write("bin/good.sh", "#!/bin/sh\ntouch ran\n")
    workspace.write("bin/plain.sh", "#!/bin/sh\n").chmod(0o644)
    workspace.write("bin/windows.sh", "#!/bin/sh\r\necho\r\n")
    workspace.write("bin/bare.py", "print()\n").chmod(0o755)
    workspace.write("bin/bare.sh", "echo\n").chmod(0o755)
    workspace.write("bin/foreign", "#!/usr/bin/env no-such-shell\n")
    workspace.write("bin/broken.sh", "#!/bin/bash\ntouch ran\nfi\n")
    workspace.hook("PreToolUse", command, file=CLAUDE)
    assert_finds(workspace, expected)
    assert not list(workspace.project.rglob("ran"))


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"url": "localhost:8080/hook"}, "must start with http://"),
        ({"headers": {"Authorization": "Bearer ${TOKEN}"}}, 'Add it to "allowedEnvVars"'),
        ({"headers": {"Authorization": "Bearer $TOKEN"}, "allowedEnvVars": ["TOKEN"]}, ""),
    ],
)
def test_requests(workspace, fields, expected):
    workspace.hook("Stop", **{"type": "http", "url": "http://localhost:8080/hook"} | fields)
    assert_finds(workspace, expected)


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"command": "echo hi", "args": ["there"]}, 'move its arguments into "args"'),
        ({"command": "sh", "args": ["$CLAUDE_PROJECT_DIR/a.sh"]}, "Write ${CLAUDE_PROJECT_DIR}"),
        ({"command": "grep -q secret && exit 2", "async": True}, 'Remove "async"'),
        ({"type": "notify", "url": "desktop"}, "such as desktop://"),
    ],
)
def test_fields_that_do_not_go_together(workspace, fields, expected):
    workspace.hook("PreToolUse", **fields)
    assert_finds(workspace, expected)


@pytest.mark.parametrize(("rule", "expected"), [("bash(rm *)", "Did you mean Bash?"), ("WebFetch", "")])
def test_a_deny_rule_for_a_misspelt_tool(workspace, rule, expected):
    workspace.write(CLAUDE, {"permissions": {"deny": [rule]}})
    assert_finds(workspace, expected)


@pytest.mark.parametrize(
    ("command", "matcher", "expected"),
    [
        (
            "bash .codex/guard.sh",
            "Bash",
            "nearly repeats hooks.PreToolUse[0].hooks[0] in .claude/settings.json",
        ),
        (".claude/guard.sh --host codex", "Bash", "nearly repeats"),
        (".claude/guard.sh", "Bash", ""),
        (".claude/guard.sh lint", "Bash", ""),
        (".codex/guard.sh", "apply_patch", ""),
    ],
)
def test_near_duplicates(workspace, command, matcher, expected):
    for folder in (".claude", ".codex"):
        workspace.write(f"{folder}/guard.sh", "#!/bin/sh\n")
    workspace.hook("PreToolUse", "$CLAUDE_PROJECT_DIR/.claude/guard.sh", file=CLAUDE, matcher="Bash")
    workspace.hook("PreToolUse", command, file=CODEX, matcher=matcher)
    assert_finds(workspace, expected)


@pytest.mark.parametrize("kind", ["deny", "allow"])
@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("Bash(git push *)", ""),
        ("Bash(git\N{NO-BREAK SPACE}push *)", "no-break space"),
        ("Bash(^git push)", "it is no regex"),
        ("Bash(git:* push)", "only at the end"),
        ("Read(/home/me/.ssh/**)", "Write Read(//home/me/.ssh/**)"),
        ("Read($HOME/.ssh/**)", "variables are not filled in"),
        ("Edit(*.{js,ts})", "one pattern"),
        ("WebFetch(example.com)", "give the host alone"),
    ],
)
def test_a_rule_that_never_matches(workspace, kind, rule, expected):
    workspace.write(CLAUDE, {"permissions": {kind: [rule]}})
    assert_finds(workspace, expected)


def test_a_hook_that_is_switched_off_is_left_alone(workspace):
    workspace.hook("Stop", "./gone.sh", enabled=False)
    assert_finds(workspace, "")


@pytest.mark.parametrize(
    ("file", "dialect", "folder"),
    [
        ("~/.gemini/settings.json", "gemini", "."),
        ("~/other/.cursor/hooks.json", "cursor", "~/other"),
        ("~/other/.matcha/hooks/hooks.json", "matcha", "~/other"),
        ("~/plugin/hooks/hooks.json", "claude", "."),
        ("draft.json", "matcha", "."),
    ],
)
def test_a_named_files_place_says_its_dialect_and_it_counts_as_trusted(workspace, file, dialect, folder):
    workspace.hook("sessionStart" if dialect == "cursor" else "SessionStart", "true", file=file)
    (hook,) = open_file(workspace.places, file).catalog.hooks
    assert (hook.dialect, hook.state, hook.origin.folder) == (dialect, "active", workspace.path(folder))


def test_a_named_toml_file_is_codexs_and_its_fix_is_in_toml(workspace):
    workspace.write("draft.toml", '[[hooks.Stop]]\n[hooks.Stop.hooks]\ncommand = "true"\n')
    (problem,) = check(open_file(workspace.places, "draft.toml").catalog)
    assert problem.message.endswith("In TOML, write [[hooks.Stop.hooks]].")


ODD_TEXT = st.sampled_from(
    ["", "*", "(", "|", "a|", "^$", "mcp__", "MCP:", "~x", "./" + "x" * 300, "\0", "é", "Bash()"]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | ODD_TEXT | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(ODD_TEXT, inner, max_size=2),
    max_leaves=3,
)
KEYS = st.sampled_from(["type", "args", "env", "if", "paths", "timeout", "matcher", "hooks"]) | ODD_TEXT
HANDLERS = st.builds(
    lambda command, more: {"command": command} | more, ODD_TEXT, st.dictionaries(KEYS, VALUES, max_size=2)
)


@settings(
    max_examples=25,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
@given(matcher=ODD_TEXT, handler=HANDLERS)
def test_no_file_crashes_the_check(workspace, matcher, handler):
    for file, dialect in zip((OWN, CLAUDE, CODEX, CURSOR, GEMINI), DIALECT_NAMES, strict=True):
        events = list(dialect_named(dialect).events)[:7]
        workspace.write(
            file, {"hooks": {event: [{"matcher": matcher, "hooks": [handler]}] for event in events}}
        )
    assert all(message.encode() for message in messages(workspace))
