import json

import pytest
from PIL import Image

from matcha_tui.agent.extensions.listing import LIST_LIMIT
from matcha_tui.agent.extensions.models import full_model_name
from matcha_tui.agent.facts import Ending
from matcha_tui.commands.routing import submit
from matcha_tui.commands.table import commands_of
from tests.support.chat import assert_each_call_is_answered, chatting, json_lines
from tests.support.plugins import USER_SETTINGS, install, merge
from tests.support.scripted import ScriptedModel, call, say, shell

GUARD = "hooks:\n  PreToolUse:\n    - matcher: Bash\n      hooks:\n        - command: echo no >&2; exit 2"


def define(workspace, file, body, front=""):
    return workspace.write(file, f"---\n{front}\n---\n{body}" if front else body)


def command(workspace, body, front="", home="~/"):
    return define(workspace, f"{home}.claude/commands/do.md", body, front)


def skill(workspace, body, front="", name="kit", home="~/"):
    return define(workspace, f"{home}.claude/skills/{name}/SKILL.md", body, front)


def use(name="kit", **arguments):
    return call("use_skill", skill=name, **arguments)


@pytest.mark.parametrize(
    ("body", "typed", "expected"),
    [
        ("$ARGUMENTS|$0|$1|$2|$ARGUMENTS[1]|$who|$what|", 'a "b c"', 'a "b c"|a|b c|$2|b c|a|b c|'),
        ("$0|$1|\\$1|\\$ARGUMENTS|$10|$1x|$HOME|", "it's $0", "it's|$0|$1|$ARGUMENTS|$10|$1x|$HOME|"),
        ("plain", "x y", "plain\n\nARGUMENTS: x y"),
        ("[$what]", "a", "[]"),
        ("修复$0号 $who的 $ARGUMENTSです $ARGUMENTS_x $who_x", "7", "修复7号 7的 7です 7_x $who_x"),
        ("`a !`echo b` and `` !`echo c` ``\n`d` !`echo e`", "", "`a !`echo b` and `` !`echo c` ``\n`d` e"),
        ("!`echo $0` a!`echo b` X=!`echo c`\n```!\necho d\n```", "hi", "hi a!`echo b` X=!`echo c`\nd"),
        ("<$ARGUMENTS>", "x !`echo ran`", "<x !`echo ran`>"),
        ("< !`grep nothing /dev/null`>", "", "< >"),
        ("< !`git diff --quiet --no-index /dev/null ~/.claude/commands/do.md`>", "", "< >"),
    ],
)
async def test_a_commands_text_is_filled_in(workspace, body, typed, expected):
    command(workspace, body, "arguments: who what\nargument-hint: [who] [what]")
    async with chatting(workspace) as chat:
        assert await chat.type(f"/do {typed}") is Ending.FINISHED
    assert chat.model.requests[0].history[-1].text.endswith(f"/do\n{expected}\n</system-reminder>")


async def test_names_and_who_wins(workspace):
    for file in (
        "~/.claude/commands/a",
        ".claude/commands/a",
        "~/.claude/commands/b",
        ".matcha/commands/git/sync",
    ):
        define(workspace, f"{file}.md", f"<{file}>", "description: d")
    define(workspace, "~/.matcha/commands/help.md", "<my help>", "description: d")
    skill(workspace, "<skill b>", "description: d\nname: bee", name="b", home="")
    skill(workspace, "<hidden>", "description: d\nuser-invocable: false", name="c")
    async with chatting(workspace) as chat:
        assert [each.name for each in commands_of(chat.session)][-4:] == ["a", "b", "git:sync", "skill:help"]
        for typed in ("/a", "/bee", "/git:sync", "/skill:help"):
            await chat.type(typed)
        assert [await chat.type(typed) for typed in ("/c", "/sync")] == [Ending.MISUSED] * 2
    assert [request.history[-1].text.split("\n")[-2] for request in chat.model.requests] == [
        "<~/.claude/commands/a>",
        "<skill b>",
        "<.matcha/commands/git/sync>",
        "<my help>",
    ]
    assert "only for the model" in chat.notices
    assert "Did you mean /git:sync?" in chat.notices


async def test_guards_see_shell_lines_and_their_reasons_stand_in(workspace):
    workspace.hook("PreToolUse", type="block", reason="GUARDED", **{"if": "Bash(touch a)"})
    workspace.hook(
        "PreSkillShellCommand", "tee -a ~/lines | grep -q 'touch b' && { echo OWN >&2; exit 2; }; true"
    )
    command(workspace, "!`touch a` !`touch b` !`echo fine`")
    async with chatting(workspace) as chat:
        await chat.type("/do")
    assert not [*workspace.project.glob("[ab]")]
    assert chat.model.saw("hook: GUARDED] [blocked by PreSkillShellCommand hook: OWN] fine")
    assert (
        json_lines(workspace.path("~/lines"))[0].items()
        >= {"command_name": "do", "invoked_by": "user"}.items()
    )
    async with chatting(workspace, resume=chat.session.id) as resumed:
        assert resumed.notices == ""


@pytest.mark.parametrize(("line", "why"), [("touch ran", "was refused"), ("ls nowhere", "failed")])
async def test_a_line_that_is_refused_or_fails_ends_the_command(workspace, line, why):
    command(workspace, f"!`{line}`", "allowed-tools: Bash(ls *)")
    async with chatting(workspace, mode="ask") as chat:
        assert await chat.type("/do") is Ending.FAILED
    assert (chat.model.requests, workspace.path("ran").exists()) == ([], False)
    assert f"`{line}` {why}" in chat.notices


async def test_a_file_that_a_command_attaches_from_outside_needs_a_card(workspace):
    workspace.write("~/key", "SECRET")
    workspace.write("note", "NOTE")
    command(workspace, "@note @~/key", home="")
    async with chatting(workspace, mode="ask") as chat:
        await chat.type("/do")
    assert (chat.model.saw("NOTE"), chat.model.saw("SECRET"), len(chat.questions)) == (True, False, 1)


async def test_a_command_attaches_a_folders_listing_and_owns_up_to_an_image(workspace):
    workspace.write("docs/guide42.md", "")
    Image.new("RGB", (3, 2)).save(workspace.path("logo.png"))
    command(workspace, "@docs @logo.png")
    async with chatting(workspace) as chat:
        await chat.type("/do")
    assert chat.model.saw("docs is attached:\ndocs/guide42.md")
    assert chat.model.saw("logo.png is an image, so it is not attached")


async def test_tool_rules_and_the_model_last_for_the_turn(workspace):
    command(workspace, "Go", "allowed-tools: Read, Bash(touch *)\ndisallowed-tools: Write\nmodel: a:b")
    other = ScriptedModel([shell("touch a"), shell("mkdir b")], name="a:b")
    async with chatting(workspace, shell("touch c"), mode="ask") as chat:
        chat.session.open().actor.state.models._by_name["a:b"] = other
        await chat.type("/do")
        await chat.type()
    assert chat.statuses == ["done", "refused", "refused"]
    assert ["write_file" in model.requests[0].tool_names for model in (other, chat.model)] == [False, True]


async def test_a_projects_text_loads_and_the_rest_waits_for_the_review(workspace):
    workspace.write("run.sh", "#!/bin/sh\ntouch line")
    front = "allowed-tools: Bash\nhooks:\n  Stop:\n    - command: touch hook"
    command(workspace, "TEXT !`./run.sh`", f"{front}\nmodel: haiku", home="")

    def made():
        return sorted(name for name in ("line", "call", "hook") if workspace.path(name).exists())

    async with chatting(workspace, shell("touch call"), say("ok"), shell("touch call"), mode="ask") as chat:
        await chat.type("/do")
        assert (made(), chat.model.saw("TEXT [This shell line did not run")) == ([], True)
        assert "not trusted" in chat.notices
        await chat.type("/hooks-trust")
        command(workspace, "OTHER TEXT !`./run.sh`", f"{front}\nmodel: haiku", home="")
        await chat.type("/do")
        assert made() == ["call", "hook", "line"]
        workspace.write("run.sh", "#!/bin/sh\ntouch changed")
        await chat.type("/do")
    assert not workspace.path("changed").exists()


async def test_the_model_loads_a_skill_with_its_tool(workspace):
    workspace.hook("PostToolUse", "cat >> ~/after", matcher="Skill")
    file = skill(
        workspace, "BODY $0 ${CLAUDE_SKILL_DIR} !`echo out`", "description: ABOUT\nwhen_to_use: WHEN"
    )
    skill(workspace, "SECRET", "description: MANUAL\ndisable-model-invocation: true", name="manual")
    async with chatting(workspace, call("Skill", skill="/kit", args="x"), use("manual"), use("kid")) as chat:
        await chat.type()
    first, second, *_, last = chat.model.requests
    assert ("kit: ABOUT - WHEN" in first.text, "BODY" in first.text) == (True, False)
    assert f"BODY x {file.parent} out" in second.text
    assert [word in last.text for word in ("SECRET", "MANUAL", "Only the user", "- kit: ABOUT")] == [
        0,
        0,
        1,
        1,
    ]
    assert json_lines(workspace.path("~/after"))[0]["tool_response"] == {
        "success": True,
        "commandName": "kit",
    }
    assert_each_call_is_answered(last.history)


async def test_a_skill_that_allows_calls_needs_a_card_and_plain_text_does_not(workspace):
    skill(workspace, "text", name="plain")
    skill(workspace, "text", "allowed-tools: Bash")
    async with chatting(workspace, use("plain"), use(), shell("true"), mode="ask") as chat:
        await chat.type()
    assert chat.statuses == ["done", "refused", "refused"]
    assert chat.questions[0].title == "Use this skill?"


async def test_a_skills_own_scripts_and_references_need_no_card(workspace):
    file = skill(
        workspace, '!`"${CLAUDE_SKILL_DIR}/go.sh" $0`', 'allowed-tools: ["Bash(${CLAUDE_SKILL_DIR}/go.sh:*)"]'
    )
    workspace.write("~/.claude/skills/kit/go.sh", "#!/bin/sh\necho went $1")
    (file.parent / "link").symlink_to(workspace.write("~/key", "SECRET"))
    reads = [call("read_file", file_path=str(file.parent / name)) for name in ("go.sh", "link")]
    async with chatting(workspace, *reads, mode="ask") as chat:
        await chat.type("/kit far")
    assert (chat.statuses, chat.model.saw("went far")) == (["done", "done", "refused"], True)


async def test_a_skills_hooks_and_text_last_through_compaction_and_resume_but_not_clear(workspace):
    skill(workspace, "BODY", f"description: d\n{GUARD}")
    steps = shell("true"), use(), shell("true"), say("ok"), say("summary"), shell("true")
    async with chatting(workspace, *steps) as chat:
        for typed in ("go", "/compact", "go"):
            await chat.type(typed)
    assert chat.statuses == ["done", "done", "blocked", "blocked"]
    assert chat.model.requests[-1].text.count("BODY") == 1
    async with chatting(workspace, shell("true"), say("ok"), shell("true"), resume=chat.session.id) as chat:
        for typed in ("go", "/clear", "go"):
            await chat.type(typed)
    assert chat.statuses == ["blocked", "done"]


async def test_a_once_hook_runs_once_with_the_skills_folder(workspace):
    hook = "hooks:\n  PreToolUse:\n    - command: echo $CLAUDE_PLUGIN_ROOT >> ~/ran\n      once: true"
    file = skill(workspace, "text", hook)
    async with chatting(workspace, shell("true"), shell("true")) as chat:
        await chat.type("/kit")
    assert workspace.path("~/ran").read_text() == f"{file.parent}\n"


def test_a_skills_hooks_are_listed_checked_and_testable(workspace):
    file = skill(workspace, "text", f"{GUARD}\n        - command: ./gone.sh")
    listed = json.loads(workspace.matcha("hooks", "--json").stdout)["hooks"]
    assert [(hook["source"], hook["state"], hook["owner"]) for hook in listed] == [
        (str(file), "active", "skill kit")
    ] * 2
    for named in ([], [str(file)]):
        assert "gone.sh" in workspace.matcha("hooks", "check", *named).stdout
    tested = workspace.matcha("hooks", "test", "PreToolUse", "--tool", "Bash", "--json")
    assert json.loads(tested.stdout)["decision"] == "block"


async def test_a_fork_answers_for_the_chat(workspace):
    skill(workspace, "TASK $0", "context: fork\nagent: Explore")
    async with chatting(workspace, say("REPORT")) as chat:
        assert await chat.type("/kit x") is Ending.FINISHED
        assert chat.session.last_reply == "REPORT"
    (request,) = chat.model.requests
    assert ("TASK x" in request.history[0].text, "write_file" in request.tool_names) == (True, False)


async def test_skills_appear_on_first_touch_and_when_written(workspace):
    skill(workspace, "text", "description: FOR-SQL\npaths: '*.sql'")
    skill(workspace, "text", "description: NESTED", name="inner", home="db/")
    workspace.write("db/a.sql", "")
    written = shell("mkdir -p .matcha/commands; echo WRITTEN > .matcha/commands/new2.md")
    async with chatting(workspace, call("read_file", file_path="db/a.sql"), written) as chat:
        await chat.type()
    words = ("FOR-SQL", "NESTED", "new2: WRITTEN")
    assert [sum(word in request.text for word in words) for request in chat.model.requests] == [0, 2, 3]


async def test_codex_skills_and_mentions(workspace):
    define(
        workspace, ".agents/skills/group/one/SKILL.md", "RAW $0 !`touch ran`", "name: named\ndescription: d"
    )
    define(workspace, "~/.codex/skills/two/SKILL.md", "text", "name: two\ndescription: UNLISTED")
    workspace.write("~/.codex/skills/two/agents/openai.yaml", "policy:\n  allow_implicit_invocation: false")
    async with chatting(workspace) as chat:
        await chat.type("use $named, not $HOME")
    assert (chat.model.saw("RAW $0 !`touch ran`"), chat.model.saw("UNLISTED")) == (True, False)


async def test_an_expansion_hook_can_stop_a_command(workspace):
    workspace.hook(
        "UserPromptExpansion", "cat > ~/payload; exit 2", matcher="do", file="~/.claude/settings.json"
    )
    command(workspace, "!`touch ran`")
    async with chatting(workspace) as chat:
        assert await chat.type("/do a b") is Ending.BLOCKED
    sent = {"command_args": "a b", "command_source": "userSettings", "prompt": "/do a b"}
    assert json_lines(workspace.path("~/payload"))[0].items() >= sent.items()
    assert not workspace.path("ran").exists()


async def test_the_list_is_bounded_and_names_every_skill_that_fits(workspace):
    async with chatting(workspace) as bare:
        await bare.type()
    for number in range(200):
        skill(workspace, "text", f"description: {'word ' * 300}", name=f"skill-{number}")
    async with chatting(workspace) as chat:
        await chat.type()
    text = chat.model.requests[0].instructions
    assert len(text) - len(bare.model.requests[0].instructions) < LIST_LIMIT + 200
    assert all(f"skill-{number}" in text for number in range(200))
    assert "use_skill" not in bare.model.requests[0].tool_names


@pytest.mark.parametrize(
    ("wanted", "current", "expected"),
    [
        ("haiku", "anthropic:claude-sonnet-5-5", "anthropic:claude-haiku-5-5"),
        ("sonnet[1m]", "anthropic:claude-sonnet-4", "anthropic:claude-sonnet-4"),
        ("haiku", "ollama:qwen", ""),
        ("gpt-6", "openai:gpt-5", "openai:gpt-6"),
        ("google:x", "openai:gpt-5", "google:x"),
    ],
)
def test_a_short_model_name_counts_only_with_its_provider(wanted, current, expected):
    assert full_model_name(wanted, current) == expected


async def test_a_rewind_to_before_a_skill_takes_it_out_of_use(workspace):
    skill(workspace, "BODY", f"description: d\n{GUARD}")
    async with chatting(workspace, say("one"), say("two"), shell("true")) as chat:
        for typed in ("go", "/kit", "/rewind 2 chat", "go"):
            assert await chat.type(typed) is Ending.FINISHED, chat.notices
    assert ("BODY" in chat.model.requests[-1].text, chat.statuses) == (False, ["done"])


async def test_a_subfolders_skill_still_guards_after_a_resume(workspace):
    skill(workspace, "BODY", f"description: d\n{GUARD}", home="db/")
    async with chatting(workspace, call("write_file", file_path="db/a", content=""), use()) as chat:
        await chat.type()
    async with chatting(workspace, shell("true"), resume=chat.session.id) as chat:
        await chat.type()
    assert chat.statuses == ["blocked"]


async def test_a_skills_read_rule_hides_files_from_searches_only_while_it_is_in_use(workspace):
    rule = "hooks:\n  PreToolUse:\n    - {type: block, if: Read(secret.txt), reason: Private}"
    define(workspace, "~/.matcha/skills/kit/SKILL.md", "Go", rule)
    workspace.write("secret.txt", "needle")
    search = call("grep", pattern="needle")
    async with chatting(workspace, search, say("ok"), search) as chat:
        await chat.type()
        await chat.type("/kit")
    results = [request.history[-1].text for request in chat.model.requests[1::2]]
    assert ["secret.txt" in text for text in results] == [True, False]


async def test_lines_that_only_look_need_no_rule_unless_an_argument_is_in_them(workspace):
    workspace.write("note", "NOTE")
    command(workspace, "!`cat note | head -1` !`ls $ARGUMENTS`")
    async with chatting(workspace, shell("ls"), mode="ask") as chat:
        await chat.type("/do")
        assert (chat.statuses, chat.model.saw("NOTE")) == (["done", "done", "refused"], True)
        assert await chat.type("/do note") is Ending.FAILED


async def test_a_rule_can_name_a_script_in_a_folder_with_a_space(workspace):
    workspace.write("~/.claude/skills/my kit/run.sh", "#!/bin/sh\necho GOT $1")
    front = "allowed-tools: Bash(${CLAUDE_SKILL_DIR}/run.sh:*)"
    define(workspace, "~/.claude/skills/my kit/SKILL.md", '!`"${CLAUDE_SKILL_DIR}/run.sh" $0`', front)
    async with chatting(workspace, mode="ask") as chat:
        await chat.type("/my-kit it")
    assert (chat.model.saw("GOT it"), chat.questions) == (True, [])


async def test_a_skill_with_a_manifest_loads_where_no_plugin_is_looked_for(workspace):
    define(workspace, "~/.agents/skills/kit/SKILL.md", "BODY", "description: d")
    workspace.write("~/.agents/skills/kit/.claude-plugin/plugin.json", {"name": "kit"})
    async with chatting(workspace) as chat:
        await chat.type("/kit")
    assert chat.model.saw("BODY")


async def test_an_arguments_name_may_have_a_hyphen(workspace):
    command(workspace, "<$pr-number|$pr-x>", "arguments: [pr, pr-number]")
    async with chatting(workspace) as chat:
        await chat.type("/do a 7")
    assert chat.model.saw("<7|a-x>")


async def test_a_mention_needs_no_space_in_chinese(workspace):
    skill(workspace, "BODY", "description: d")
    async with chatting(workspace) as chat:
        await chat.type("请用$kit来做")
    assert chat.model.saw("BODY")


async def test_a_skills_folder_among_the_commands_has_the_folders_name(workspace):
    path = define(
        workspace, "~/.claude/commands/git/sync/SKILL.md", "<${CLAUDE_SKILL_DIR}>", "description: d"
    )
    async with chatting(workspace) as chat:
        await chat.type("/git:sync")
    assert chat.model.saw(f"<{path.parent}>")


async def test_a_plugins_skill_answers_to_its_short_name_unless_two_have_it(workspace):
    for plugin, name in (("kit", "plan"), ("kit", "lint"), ("other", "lint")):
        define(
            workspace,
            f"{install(workspace, plugin, command='')}/skills/{name}/SKILL.md",
            "BODY",
            "name: " + name,
        )
    async with chatting(workspace, use("plan"), use("lint")) as chat:
        assert await chat.type("/plan") is Ending.FINISHED
    assert chat.statuses == ["done", "failed"]


@pytest.mark.parametrize("spelling", ["kit:ship", "KIT:Ship", "kit:deploy", "ship"])
async def test_a_deny_rule_holds_for_every_name_of_a_skill(workspace, spelling):
    root = install(workspace, command="")
    define(workspace, f"{root}/skills/ship/SKILL.md", "BODY", "name: deploy\ndescription: d")
    merge(workspace, USER_SETTINGS, "permissions", {"deny": ["Skill(kit:ship)"]})
    async with chatting(workspace, use(spelling)) as chat:
        await chat.type()
    assert (chat.statuses, chat.model.saw("BODY")) == (["blocked"], False)


async def test_a_forked_command_must_pass_the_stop_hooks(workspace):
    skill(workspace, "TASK", "context: fork")
    workspace.hook("Stop", "test -e mended || { echo MEND IT >&2; exit 2; }")
    async with chatting(workspace, say("REPORT"), shell("touch mended"), say("MENDED")) as chat:
        assert await chat.type("/kit") is Ending.FINISHED
        assert (chat.model.saw("MEND IT"), chat.session.last_reply) == (True, "MENDED")


@pytest.mark.parametrize(("home", "attached"), [("~/", ["STEPS"]), ("", [])])
async def test_the_users_own_command_attaches_its_files_unasked(workspace, home, attached):
    words = ("STEPS", "DENIED", "ARGUMENT")
    for word in words:
        workspace.write(f"~/notes/{word.lower()}", word)
    merge(workspace, USER_SETTINGS, "permissions", {"deny": ["Read(~/notes/denied)"]})
    command(workspace, "@~/notes/steps @~/notes/denied @~/notes/$0", "description: d", home)
    async with chatting(workspace, use("do", args="argument"), mode="ask") as chat:
        await chat.type()
    assert [word for word in words if chat.model.saw(f"\t{word}")] == attached


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("find . -name 'n*' | sort | uniq -c", "done"),
        ("[ -f note ] && whoami; test -d x || git stash list || true", "done"),
        ("find . -name note -delete", "refused"),
        ("find . -name note -exec rm {} +", "refused"),
        ("sort -o note /dev/null", "refused"),
        ("git tag v1", "refused"),
    ],
)
async def test_a_program_that_can_also_write_is_free_only_where_it_looks(workspace, line, status):
    workspace.write("note", "NOTE")
    command(workspace, f"!`{line}`")
    async with chatting(workspace, mode="ask") as chat:
        await chat.type("/do")
    assert (chat.statuses, workspace.path("note").read_text()) == ([status], "NOTE")


async def test_a_forked_command_gets_what_came_with_the_message(workspace):
    skill(workspace, "Review $ARGUMENTS", "context: fork")
    workspace.write("~/notes/a", "ATTACHED")
    async with chatting(workspace, mode="ask") as chat:
        await submit(chat.session, chat, "/kit @~/notes/a", "PIPED")
    (request,) = chat.model.requests
    assert ("ATTACHED" in request.text, "PIPED" in request.text, chat.questions) == (True, True, [])


async def test_a_skill_that_a_start_hook_installs_is_in_the_first_request(workspace):
    workspace.hook("SessionStart", "mkdir -p .claude/commands; echo INSTALLED > .claude/commands/new2.md")
    async with chatting(workspace) as chat:
        await chat.type()
    assert "new2: INSTALLED" in chat.model.requests[0].instructions
