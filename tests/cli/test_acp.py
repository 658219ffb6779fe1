"""`matcha acp`, driven by the ACP SDK's client."""

import asyncio
import json
import signal
import subprocess

import pytest
from acp import RequestError, schema

from matcha_tui.cli.acp.markdown import escaped, fenced
from tests.support.editor import editor_of, shown
from tests.support.model_server import refuse, stream
from tests.support.scripted import call, hang, say, shell
from tests.support.servers import peer, pids_in
from tests.support.waiting import is_alive, until
from tests.support.workspace import MATCHA, PROJECT_FILE


async def test_a_turn_streams_asks_and_is_replayed_by_a_load(workspace):
    menu = workspace.write("menu.txt", "tea\ncoffee\n")
    workspace.hook(
        "PreToolUse", matcher="Bash", type="block", reason="Not that.", name="Guard", **{"if": "Bash(rm *)"}
    )
    steps = [
        say("Let me look.", reasoning="Hmm, so.") + shell("echo hello\x1b[2K; touch ran"),
        call("edit_file", file_path="menu.txt", old_string="coffee", new_string="matcha"),
        shell("rm menu.txt") + shell("touch refused"),
        say("All done here."),
    ]
    async with editor_of(workspace, steps) as editor:
        assert editor.greeting.agent_capabilities.load_session
        id = await editor.open()
        editor.answers = ["allow", "allow", "refuse"]
        assert await editor.prompt(id, "Change the menu") == "end_turn"
        await until(lambda: editor.text() == "Let me look.All done here.")
        assert len(editor.of_kind("agent_message_chunk")) > 2
        assert editor.text("agent_thought_chunk") == "Hmm, so."
        assert editor.of_kind("usage_update")
        assert (workspace.path("ran").exists(), workspace.path("refused").exists()) == (True, False)

        (command, options), (edit, _), _ = editor.cards
        assert shown(command) == "```sh\necho hello\\x1b[2K; touch ran\n```"
        assert [option.kind for option in options] == ["allow_once", *["allow_always"] * 3, "reject_once"]
        diff = edit.content[-1]
        assert (diff.path, diff.old_text, diff.new_text) == (str(menu), "tea\ncoffee\n", "tea\nmatcha\n")

        rows = editor.rows()
        assert [(row["kind"], row["status"]) for row in rows.values()] == [
            ("execute", "completed"),
            ("edit", "completed"),
            ("execute", "failed"),
            ("other", "failed"),
            ("execute", "failed"),
        ]
        assert rows["Edit menu.txt"]["locations"] == [{"path": str(menu), "line": 1}]
        assert rows["Edit menu.txt"]["content"][0]["new_text"] == "tea\nmatcha\n"
        assert "Reason: Not that." in str(rows["Guard · blocked by PreToolUse hook"]["content"])

    async with editor_of(workspace) as editor:
        [listed] = (await editor.agent.list_sessions(cwd=str(workspace.project))).sessions
        assert (listed.session_id, listed.title) == (id, "Change the menu")
        await editor.agent.load_session(cwd=listed.cwd, session_id=id, mcp_servers=[])
        await until(lambda: editor.text() == "Let me look.All done here.")
        assert editor.text("user_message_chunk") == "Change the menu"
        assert {title: row["status"] for title, row in editor.rows().items()} == {
            title: row["status"] for title, row in rows.items()
        }

        editor.updates.clear()
        await editor.agent.resume_session(cwd=listed.cwd, session_id=id)
        await editor.prompt(id, "Go on")
        await until(lambda: editor.text() == "done")
        assert editor.model.saw("All done here.")


async def test_cancel_ends_a_reply_a_command_and_a_card(workspace):
    workspace.hook("Interrupt", "echo >> interrupts")
    steps = [hang("Thinking hard"), shell("echo $$ > pids; echo begun; sleep 600"), shell("touch ran")]
    async with editor_of(workspace, steps) as editor:
        id = await editor.open()
        editor.answers = ["allow"]
        for is_waiting in (
            editor.text,
            lambda: "```\\nbegun" in str(editor.rows()),
            lambda: len(editor.cards) == 2,
        ):
            turn = asyncio.create_task(editor.prompt(id, "go"))
            await until(is_waiting)
            await editor.agent.cancel(session_id=id)
            assert await turn == "cancelled"
        assert workspace.path("interrupts").read_text() == "\n" * 3
        assert not is_alive(pids_in(workspace)[0])
        assert await editor.prompt(id, "again") == "end_turn"
        assert not workspace.path("ran").exists()


async def test_commands_cards_and_modes(workspace):
    workspace.hook("UserPromptSubmit", file=PROJECT_FILE, type="block", reason="Closed today.")
    async with editor_of(
        workspace, [call("create_hook", scope="user", event="Stop", command="true")]
    ) as editor:
        id = await editor.open()
        [offered] = await until(lambda: editor.of_kind("available_commands_update"))
        assert {"hooks-list", "hooks-trust", "compact"} <= {
            command.name for command in offered.available_commands
        }
        await until(lambda: "not trusted" in editor.text())

        editor.answers = ["allow"]
        await editor.prompt(id, "Add a hook")
        card, _ = editor.cards.pop()
        assert card.title == "Create this hook?"
        assert all(label in shown(card) for label in ("Before:", "After:", "File:"))
        assert workspace.path("~/.matcha/hooks/hooks.json").exists()

        await editor.prompt(id, "/hooks-trust")
        assert await editor.prompt(id, "hello") == "refusal"
        await editor.prompt(id, "/hooks-untrust")
        await editor.prompt(id, "/hooks-list")
        await until(lambda: "untrusted" in editor.text().rpartition("```\n\n```")[2])
        with pytest.raises(RequestError, match="There is no command /nope"):
            await editor.prompt(id, "/nope")

        editor.answers = ["refuse", "allow"]
        with pytest.raises(RequestError, match="The mode is still Ask"):
            await editor.agent.set_session_mode(session_id=id, mode_id="full-access")
        assert "Closed today." in shown(editor.cards[0][0])
        await editor.agent.set_session_mode(session_id=id, mode_id="full-access")
        assert await editor.prompt(id, "hello") == "refusal"
        await editor.prompt(id, "/mode read-only")
        await until(lambda: editor.of_kind("current_mode_update")[-1].current_mode_id == "read-only")


async def test_linked_and_embedded_files_pass_the_read_hooks(workspace):
    notes, secret = workspace.write("thé notes.txt", "NOTE42"), workspace.write(".env", "SECRET42")
    workspace.hook("PreToolUse", type="block", **{"if": "Read(.env)"})

    def embedded(uri, text):
        return schema.EmbeddedResourceContentBlock(resource=schema.TextResourceContents(uri=uri, text=text))

    async with editor_of(workspace) as editor:
        link = schema.ResourceContentBlock(name="notes", uri=notes.as_uri())
        id = await editor.open()
        await editor.prompt(
            id, "See", link, embedded(secret.as_uri(), "SECRET42"), embedded("untitled:1", "DRAFT42")
        )
        assert [editor.model.saw(text) for text in ("NOTE42", "DRAFT42", "SECRET42")] == [True, True, False]
        with pytest.raises(RequestError, match="is damaged"):
            await editor.prompt(id, schema.ImageContentBlock(data="", mime_type="image/png"))


async def test_each_session_has_its_own_folder_and_servers(workspace):
    workspace.write("~/other/file", "")
    workspace.hook("SessionEnd", "touch ended")
    fields = peer("plain_mcp", name="shop", env=[schema.EnvVariable(name="GREETING", value="HELLO42")])
    steps = [call("shop__echo"), say("first"), shell("touch here"), say("second")]
    async with editor_of(workspace, steps, "--permission-mode", "full-access") as editor:
        first, second = (
            await editor.open(mcp_servers=[schema.McpServerStdio(**fields)]),
            await editor.open("~/other"),
        )
        await editor.prompt(first, "go")
        await editor.prompt(second, "go")
        await until(lambda: [editor.text(session_id=id) for id in (first, second)] == ["first", "second"])
        assert editor.model.saw("HELLO42")
        assert "shop__echo" not in editor.model.requests[-1].text
        assert workspace.path("~/other/here").exists()

        await editor.agent.close_session(session_id=first)
        assert (workspace.path("ended").exists(), workspace.path("~/other/ended").exists()) == (True, False)
        assert not is_alive(pids_in(workspace)[0])


async def test_faults_get_plain_errors_and_the_chat_goes_on(workspace):
    capabilities = schema.ClientCapabilities(session={"notices": {}})
    async with editor_of(workspace, [refuse(401)], capabilities=capabilities) as editor:
        with pytest.raises(RequestError, match="is not the absolute path of a folder"):
            await editor.open("missing")
        with pytest.raises(RequestError, match="This project has no chat"):
            await editor.agent.load_session(cwd=str(workspace.project), session_id="nope", mcp_servers=[])
        with pytest.raises(RequestError, match="No session nope is open"):
            await editor.prompt("nope", "hello")
        id = await editor.open()
        with pytest.raises(RequestError, match="key"):
            await editor.prompt(id, "hello")
        assert (await until(lambda: editor.of_kind("notice")))[0].severity == "error"
        assert await editor.prompt(id, "hello") == "end_turn"


@pytest.mark.parametrize(("number", "code"), [(None, 0), (signal.SIGTERM, 143), (signal.SIGHUP, 129)])
async def test_every_way_out_ends_the_session_and_its_children(workspace, number, code):
    workspace.hook("SessionEnd", "echo >> ended")
    async with editor_of(workspace) as editor:
        turn = asyncio.create_task(editor.prompt(await editor.open(), "!echo $$ > pids; sleep 600"))
        await until(lambda: pids_in(workspace))
        editor.process.send_signal(number) if number else editor.process.stdin.close()
        assert await editor.process.wait() == code
        await asyncio.gather(turn, return_exceptions=True)
        assert await editor.process.stderr.read() == b""
    assert workspace.path("ended").read_text() == "\n"
    assert not is_alive(pids_in(workspace)[0])


def test_stdout_holds_only_protocol_and_a_session_is_answered_before_its_news(workspace):
    workspace.hook("SessionStart", "echo noise; echo more >&2")
    request = {"jsonrpc": "2.0", "id": 1, "method": "session/new"}
    request["params"] = {"cwd": str(workspace.project), "mcpServers": []}
    with subprocess.Popen(
        [MATCHA, "acp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
    ) as process:
        process.stdin.write(f"not json\n{json.dumps(request)}\n".encode())
        refusal, answer, *news = (json.loads(process.stdout.readline()) for _ in range(3))
        news += map(json.loads, process.communicate()[0].splitlines())
    assert refusal["error"]["code"] == -32700
    assert {update["params"]["sessionId"] for update in news} == {answer["result"]["sessionId"]}


def test_a_request_that_comes_with_the_end_of_the_input_is_answered(workspace):
    request = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"protocolVersion": 1}}
    finished = workspace.matcha("acp", input=json.dumps(request))
    assert json.loads(finished.stdout)["result"]["agentInfo"]["name"] == "matcha"


def test_with_no_editor_it_says_what_it_is_for():
    finished = subprocess.run([MATCHA, "acp"], stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert (finished.returncode, finished.stdout) == (2, "")
    assert "editor's agent command" in finished.stderr


def test_text_stays_text_in_markdown():
    assert (
        escaped("# *a* [b](c) <d> `e` __init__ my_name ~/x")
        == r"\# \*a\* \[b](c) \<d> \`e\` \_\_init\_\_ my_name ~/x"
    )
    assert fenced("```\nout") == "````\n```\nout\n````"


async def test_an_output_limit_and_a_refusal_are_stop_reasons(workspace):
    refusal = stream({"choices": [{"delta": {}, "finish_reason": "content_filter"}]})
    async with editor_of(workspace, [say("And then", truncated=True), refusal]) as editor:
        id = await editor.open()
        assert [await editor.prompt(id, text) for text in ("go", "more")] == ["max_tokens", "refusal"]


async def test_a_plan_a_question_the_tasks_and_steering(workspace):
    question = {"question": "Which?", "options": [{"label": "This"}, {"label": "That"}]}
    steps = [
        call("ask_user", questions=[question]) + call("exit_plan_mode", plan="# Mend *it*"),
        call("create_task", subject="Mend") + shell("touch waiting; until test -e go; do sleep .02; done"),
    ]
    async with editor_of(workspace, steps, "--permission-mode", "plan") as editor:
        id = await editor.open()
        editor.answers = ["2", "accept-edits", "allow"]
        turn = asyncio.create_task(editor.prompt(id, "go"))
        await until(workspace.path("waiting").exists)
        correction = asyncio.create_task(editor.prompt(id, "Use tabs"))
        await asyncio.sleep(0)
        await editor.prompt(id, "/tasks")  # once this is answered, the correction has arrived
        workspace.write("go", "")
        assert await asyncio.gather(turn, correction) == ["end_turn"] * 2
        assert "Use tabs" in editor.model.requests[2].text
        assert editor.model.saw("Which? → That")
        assert shown(editor.cards[1][0]) == "# Mend *it*"
        assert editor.of_kind("current_mode_update")[-1].current_mode_id == "accept-edits"
        assert [entry.content for entry in editor.of_kind("plan")[-1].entries] == ["Mend"]
