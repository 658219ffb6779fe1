import pytest

from tests.support.chat import chatting, json_lines
from tests.support.scripted import call, say, shell


def read(path):
    return call("read_file", file_path=path)


def write_all(workspace, files):
    for name, text in files.items():
        workspace.write(name, text)


async def first_request(workspace):
    async with chatting(workspace) as chat:
        await chat.type()
    return chat.model.requests[0].text, chat.notices


async def test_files_add_up_in_order_and_the_same_text_counts_once(workspace):
    names = [
        *("~/.matcha/AGENTS.md", "~/.claude/CLAUDE.md", "~/.claude/rules/a/b.md", "~/.codex/AGENTS.md"),
        *(
            "~/CLAUDE.md",
            "AGENTS.md",
            "CLAUDE.md",
            ".claude/CLAUDE.md",
            ".matcha/rules/x.md",
            "CLAUDE.local.md",
        ),
    ]
    write_all(workspace, {name: f"\ufeff<{name}>\r\n" for name in names})
    workspace.write(".claude/AGENTS.md", "<AGENTS.md>")
    workspace.path(".matcha/CLAUDE.md").symlink_to("../CLAUDE.md")
    text, notices = await first_request(workspace)
    assert [line for line in text.split("\n") if line.startswith("<")][: len(names) + 1][: len(names)] == [
        f"<{name}>" for name in names
    ]
    assert (text.count("<AGENTS.md>"), text.count("<CLAUDE.md>"), notices) == (1, 1, "")


async def test_a_folder_has_one_agents_file_as_in_codex(workspace):
    workspace.write("~/.codex/config.toml", 'project_doc_fallback_filenames = ["TEAM.md"]')
    write_all(
        workspace, {"AGENTS.md": "PLAIN", "AGENTS.override.md": "OVER", "TEAM.md": "SPARE", "~/TEAM.md": "UP"}
    )
    text, _ = await first_request(workspace)
    assert [word for word in ("PLAIN", "OVER", "SPARE", "\nUP") if word in text] == ["OVER", "\nUP"]


@pytest.mark.parametrize(
    ("written", "is_imported"),
    [
        *[
            (text, True)
            for text in ("@a.md", "See @a.md.", "**@a.md**", "@./a.md#part", "- @with\\ space.md")
        ],
        *[(text, False) for text in ("`@a.md`", "``x @a.md``", "```\n@a.md\n```", "~~~\n@a.md", "me@a.md")],
        ("<!-- note\n@a.md\n-->", False),
    ],
)
async def test_what_imports(workspace, written, is_imported):
    write_all(workspace, {"CLAUDE.md": written, "a.md": "IMPORTED", "with space.md": "IMPORTED"})
    assert ("IMPORTED" in (await first_request(workspace))[0]) is is_imported


async def test_a_bad_import_costs_only_itself_and_is_named(workspace):
    workspace.write("~/.claude/settings.json", {"permissions": {"deny": ["Read(.env)"]}})
    write_all(workspace, {f"{n}.md": f"HOP{n} @{n + 1}.md @1.md" for n in range(1, 6)})
    write_all(workspace, {"~/key": "SECRET", ".env": "SECRET", "wide.md": "SECRET".encode("utf-16")})
    workspace.write("CLAUDE.md", "<!-- SECRET -->\nKEPT @1.md @~/key @.env @wide.md @gone.md")
    workspace.path("AGENTS.md").symlink_to(workspace.path("~/key"))
    text, notices = await first_request(workspace)
    assert [word for word in ("KEPT", "HOP4", "HOP5", "SECRET") if word in text] == ["KEPT", "HOP4"]
    for cause in (
        "loop",
        "only 4 deep",
        "from outside the project",
        "links to a file outside",
        "forbids",
        "UTF-8",
    ):
        assert cause in notices


async def test_nested_files_and_rules_come_as_reminders_on_first_touch(workspace):
    workspace.hook("InstructionsLoaded", "cat >> ~/loaded")
    write_all(workspace, {"a/CLAUDE.md": "IN-A", "b/AGENTS.md": "IN-B", "c/CLAUDE.md": "IN-C"})
    write_all(workspace, {"a/deep/x.ts": "", "b/y": "", "c/z": ""})
    workspace.write(".claude/rules/ts.md", "---\npaths: *.{ts,tsx}, lib/**\n---\nFOR-TS")
    workspace.write(".claude/rules/go.md", "---\npaths:\n  - '**/*.go'\n---\nFOR-GO")
    async with chatting(workspace, read("a/deep/x.ts"), shell("cd b && cat y"), shell("ls c/z")) as chat:
        await chat.type()
    words = ("IN-A", "FOR-TS", "IN-B", "IN-C", "FOR-GO")
    assert [sum(request.text.count(word) for word in words) for request in chat.model.requests] == [
        0,
        2,
        3,
        3,
    ]
    assert len({request.instructions for request in chat.model.requests}) == 1
    assert [(each["load_reason"], each.get("globs")) for each in json_lines(workspace.path("~/loaded"))] == [
        ("path_glob_match", ["*.{ts,tsx}", "lib/**"]),
        ("nested_traversal", None),
        ("nested_traversal", None),
    ]


async def test_what_was_met_or_edited_survives_a_compaction_and_a_resume(workspace):
    write_all(workspace, {"AGENTS.md": "OLD", "a/CLAUDE.md": "NESTED", "a/x": ""})
    steps = read("a/x"), shell("echo NEW > AGENTS.md"), say("ok"), say("summary")
    async with chatting(workspace, *steps) as chat:
        await chat.type()
        assert "NEW" in chat.model.requests[-1].history[-1].text
        await chat.type("/compact")
        await chat.type()
    async with chatting(workspace, resume=chat.session.id) as resumed:
        await resumed.type()
    for text in (chat.model.requests[-1].text, resumed.model.requests[-1].text):
        assert [text.count(word) for word in ("OLD", "\nNEW", "NESTED", "no longer apply")] == [0, 1, 1, 0]


async def test_the_users_settings_can_leave_files_out(workspace):
    workspace.write("~/.claude/settings.json", {"claudeMdExcludes": ["**/shop/CLAUDE.md"]})
    write_all(workspace, {"CLAUDE.md": "EXCLUDED", "AGENTS.md": "KEPT"})
    text, _ = await first_request(workspace)
    assert ("EXCLUDED" in text, "KEPT" in text) == (False, True)


async def test_what_was_met_survives_a_resume_straight_after_a_compaction(workspace):
    write_all(workspace, {"a/CLAUDE.md": "NESTED", "a/x": ""})
    async with chatting(workspace, read("a/x")) as chat:
        await chat.type()
        await chat.type("/compact")
    async with chatting(workspace, resume=chat.session.id) as resumed:
        await resumed.type()
    assert "NESTED" in resumed.model.requests[0].instructions


async def test_front_matter_is_dropped_but_prose_between_dashes_is_not(workspace):
    write_all(workspace, {"CLAUDE.md": "---\ntitle: LABEL\n---\nBODY", "AGENTS.md": "---\nSay PROSE.\n---\n"})
    text, _ = await first_request(workspace)
    assert [word for word in ("LABEL", "BODY", "PROSE") if word in text] == ["BODY", "PROSE"]
