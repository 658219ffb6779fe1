"""What commit 7b9f5ba stored still opens. Only the command and the public names are used."""

import base64
import hashlib
import json
import shutil
import sqlite3
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest

from hooks_core import Decision, Event, EventName, Hooks, State, ToolCall
from tests.support.editor import editor_of
from tests.support.model_server import ModelServer
from tests.support.scripted import call, say, shell
from tests.support.waiting import until

STORED = Path(__file__).with_name("7b9f5ba") / "home"
WRITTEN_AT = Path("/tmp/matcha-released/home")
USER_HOOKS, PROJECT_HOOKS = ".matcha/hooks/hooks.json", "shop/.matcha/hooks/hooks.json"
CHATS = {
    "anthropic": "0a5e2659-e8f9-4c5d-b6e9-4a2d86624692",
    "chat": "3df9307a-832d-4171-b73f-a0cb40298903",
    "responses": "4f6d85bf-3293-40dd-b85b-4ca1fe72886b",
    "gemini": "d79f6f2e-61a1-4e37-8ccb-cf809d5de4be",
}
FILE_TEXT = {"prices": "1\tsencha costs 4", "stock": "1\tsencha: 12 tins"}
# What a client may send for a call that came with no signature.
GEMINI_UNSIGNED = base64.b64encode(b"skip_thought_signature_validator").decode()
every_wire = pytest.mark.parametrize("wire", CHATS)


def digest(text, length):
    return hashlib.sha256(str(text).encode()).hexdigest()[:length]


def path_keys(home):
    """All that depends on where the home is. The formulas are that commit's, and must not follow the code."""
    yield str(home)
    yield f"shop-{digest(home / 'shop', 12)}"
    for file in (USER_HOOKS, PROJECT_HOOKS, "team/hooks.json"):
        yield digest(home / file, 10)
        for event, groups in json.loads((STORED / file).read_bytes())["hooks"].items():
            for group in groups:
                handler = {key: value for key, value in group["hooks"][0].items() if key != "enabled"}
                content = json.dumps([event, group.get("matcher"), handler], sort_keys=True)
                yield digest(f"{home / file}\n{content}\n1", 12)


@pytest.fixture(autouse=True)
def stored_home(workspace):
    """Fill the scratch home as if that commit had run in it."""
    moves = dict(zip(path_keys(WRITTEN_AT), path_keys(workspace.home), strict=True))

    def moved(text):
        for old, new in moves.items():
            text = text.replace(old, new)
        return text

    for source in filter(Path.is_file, STORED.rglob("*")):
        target = workspace.home / moved(str(source.relative_to(STORED)))
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, target)
        if source.suffix != ".sqlite":
            target.write_bytes(moved(source.read_bytes().decode()).encode())
    with closing(sqlite3.connect(workspace.path("~/.matcha/runs.sqlite"))) as database, database:
        database.create_function("moved", 1, moved)
        database.execute(
            "UPDATE runs SET project=moved(project), hook_id=moved(hook_id), record=moved(record)"
        )


def run(workspace, *words, env=None):
    result = workspace.matcha(*words, env=env)
    assert result.returncode == 0, result
    return result.stdout


def listing(workspace, *words):
    return json.loads(run(workspace, "hooks", *words, "--json"))


# Each reader gives a request's history as rows that are alike in all formats.


def texts(content):
    return [content] if isinstance(content, str) else [part["text"] for part in content or ()]


def read_anthropic(body):
    for message in body["messages"]:
        content = message["content"]
        for part in [{"type": "text", "text": content}] if isinstance(content, str) else content:
            match part["type"]:
                case "thinking":
                    yield from [("reasoning", part["thinking"]), ("signature", part["signature"])]
                case "tool_use":
                    yield "call", part["name"], part["input"], part["id"]
                case "tool_result":
                    yield "result", "".join(texts(part["content"])), part["tool_use_id"]
                case _:
                    yield message["role"], part["text"]


def read_chat(body):
    for message in body["messages"]:
        if reasoning := message.get("reasoning_content"):
            yield "reasoning", reasoning
        if message["role"] == "tool":
            yield "result", "".join(texts(message["content"])), message["tool_call_id"]
        elif message["role"] in ("user", "assistant"):
            yield from ((message["role"], text) for text in texts(message.get("content")) if text)
        for each in message.get("tool_calls", ()):
            yield "call", each["function"]["name"], json.loads(each["function"]["arguments"]), each["id"]


def read_responses(body):
    for item in body["input"]:
        if item.get("type") == "reasoning":
            yield "reasoning", "".join(texts(item["summary"]))
            yield "signature", item["encrypted_content"]
        elif item.get("type") == "function_call":
            yield "call", item["name"], json.loads(item["arguments"]), item["call_id"]
        elif item.get("type") == "function_call_output":
            yield "result", "".join(texts(item["output"])), item["call_id"]
        elif item["role"] in ("user", "assistant"):
            yield from ((item["role"], text) for text in texts(item["content"]))


def read_gemini(body):
    for content in body["contents"]:
        for part in content["parts"]:
            signature = part.get("thoughtSignature", "").replace("-", "+").replace("_", "/")  # either base64
            if signature not in ("", GEMINI_UNSIGNED):
                yield "signature", signature
            if called := part.get("functionCall"):
                yield "call", called["name"], called["args"], called.get("id")
            elif result := part.get("functionResponse"):
                yield "result", *result["response"].values(), result.get("id")
            elif part.get("thought"):
                yield "reasoning", part["text"]
            elif part["text"]:
                yield "user" if content["role"] == "user" else "assistant", part["text"]


READERS = {"anthropic": read_anthropic, "chat": read_chat, "responses": read_responses, "gemini": read_gemini}


def resumed_history(workspace, wire):
    """Hooks are off, so that every reminder comes from the transcript."""
    with ModelServer([say("Welcome back.")]) as server:
        env = server.environment(wire) | {"MATCHA_HOOKS": "0"}
        assert run(workspace, "-p", "Go on.", "--resume", CHATS[wire], env=env).strip() == "Welcome back."
    [request] = server.requests
    rows = list(READERS[wire](request.body))
    call_ids, result_ids = ([row[-1] for row in rows if row[0] == kind] for kind in ("call", "result"))
    assert call_ids == result_ids
    return [row[:-1] if row[0] in ("call", "result") else row for row in rows]


def reminder(text):
    return "user", f"<system-reminder>\n{text}\n</system-reminder>"


def stored_turn(wire, topic, *, session_starts):
    def thought(text):
        signature = base64.b64encode(f"sealed: {text}".encode()).decode()
        return [("reasoning", text)] + ([] if wire == "chat" else [("signature", signature)])

    return [
        ("user", f"Tell me about the {topic}."),
        *[reminder("The team ships on Fridays.")] * session_starts,
        reminder("Prices are in euros."),
        *thought(f"The {topic} file will say."),
        ("assistant", f"Reading the {topic}."),
        ("call", "read_file", {"file_path": f"{topic}.txt"}),
        ("call", "run_terminal_command", {"command": f"git push origin {topic}"}),
        ("result", FILE_TEXT[topic]),
        ("result", "blocked by PreToolUse hook: Open a pull request."),
        reminder(f"Cite {topic}.txt."),
        *thought(f"The {topic} should be checked."),
        ("call", "spawn_subagent", {"prompt": f"Check the {topic}.", "subagent_type": "reviewer"}),
        ("result", f"No fault in the {topic}."),
        *thought(f"The {topic} question is settled."),
        ("assistant", f"That is all on the {topic}: 抹茶."),
    ]


@every_wire
def test_a_chat_resumes_from_its_summary(workspace, wire):
    summary = f"Summary of the {wire} chat: sencha is 4 euros."
    history = [
        ("user", f"The conversation so far was replaced with this summary:\n\n{summary}"),
        *stored_turn(wire, "stock", session_starts=1),
        ("user", "Go on."),
    ]
    assert resumed_history(workspace, wire) == history
    # Now the file has lines of both releases.
    assert resumed_history(workspace, wire) == [*history, ("assistant", "Welcome back."), ("user", "Go on.")]


@every_wire
def test_a_chat_resumes_as_it_was_before_its_compaction(workspace, wire):
    """A transcript only grows, so its first lines are what that commit had stored by then."""
    [path] = workspace.home.glob(f".matcha/chats/*/{CHATS[wire]}.jsonl")
    data = path.read_bytes()
    path.write_bytes(data[: data.index(b'{"type":"compaction"')])
    history = [*stored_turn(wire, "prices", session_starts=1), ("user", "Go on.")]
    assert resumed_history(workspace, wire) == history


@every_wire
async def test_a_loaded_chat_shows_its_hook_rows_and_its_subagents_calls(workspace, wire):
    async with editor_of(workspace) as editor:
        listed = (await editor.agent.list_sessions(cwd=str(workspace.project))).sessions
        titles = {chat.session_id: chat.title for chat in listed}
        assert titles == dict.fromkeys(CHATS.values(), "Tell me about the prices.")
        await editor.agent.load_session(cwd=str(workspace.project), session_id=CHATS[wire], mcp_servers=[])
        await until(lambda: "That is all on the stock: 抹茶." in editor.text())
    assert editor.text("user_message_chunk") == "Tell me about the prices.Tell me about the stock."
    assert "That is all on the prices: 抹茶." in editor.text()
    assert "The prices file will say." in editor.text("agent_thought_chunk")
    rows = editor.rows()
    assert "Open a pull request." in str(rows["no-push · blocked by PreToolUse hook"]["content"])
    assert "Cite stock.txt." in str(rows["cite · added a reminder"]["content"])
    for topic in FILE_TEXT:
        assert rows[f"Read {topic}.txt"]["status"] == "completed"
        # Only the sub-agent's own transcript holds this call.
        assert rows[f"↳ Read {topic}.txt"]["status"] == "completed"


def test_the_project_is_still_trusted_and_its_hook_runs(workspace):
    items = listing(workspace, "review")["items"]
    assert {item["kind"]: item["status"] for item in items} == {"hook": "unchanged", "agent": "unchanged"}
    with ModelServer([shell("git push")]) as server:
        run(workspace, "-p", "Publish.", env=server.environment())
    assert server.saw("blocked by PreToolUse hook: Open a pull request.")
    assert server.saw("Tastes each tea")


def test_a_changed_script_is_compared_with_the_reviewed_copy(workspace):
    workspace.write(".matcha/hooks/guard.sh", "#!/bin/sh\necho 'Push away.' >&2\nexit 2\n")
    [item] = [item for item in listing(workspace, "review")["items"] if item["kind"] == "hook"]
    [diff] = [section["text"] for section in item["sections"] if section["style"] == "diff"]
    assert item["status"] == "changed"
    assert "-echo 'Open a pull request.' >&2\n+echo 'Push away.' >&2" in diff


async def test_switches_added_paths_and_trust_hold_in_the_library(workspace):
    async with Hooks(workspace.project) as hooks:
        assert hooks.problems() == []
        assert {hook.name: hook.state for hook in hooks.list()} == {
            "currency": State.ACTIVE,
            "closed": State.DISABLED,
            "cite": State.ACTIVE,
            "team": State.ACTIVE,  # from an added path, and off in its file
            "no-push": State.ACTIVE,
        }
        prompt = await hooks.dispatch(Event(EventName.USER_PROMPT_SUBMIT, prompt="Are you open?"))
        push = ToolCall("run_terminal_command", {"command": "git push"})
        guarded = await hooks.dispatch(Event(EventName.PRE_TOOL_USE, tool=push))
    assert (prompt.decision, list(prompt.reminders)) == (Decision.PASS, ["Prices are in euros."])
    assert (guarded.decision, guarded.reason) == (Decision.BLOCK, "Open a pull request.")


def test_a_version_restores(workspace):
    versions = {each["cause"]: each for each in listing(workspace, "versions")["versions"]}
    assert {cause: each["file"] for cause, each in versions.items()} == {
        'Before creating "currency"': str(workspace.home / USER_HOOKS),
        'Before changing "currency"': str(workspace.home / USER_HOOKS),
        'Before creating "cite"': str(workspace.home / USER_HOOKS),
        'Before creating "closed"': str(workspace.home / USER_HOOKS),
        'Before creating "no-push"': str(workspace.home / PROJECT_HOOKS),
    }
    run(workspace, "hooks", "restore", versions['Before changing "currency"']["id"], "--yes")
    handler = {"type": "inject_context", "name": "currency", "message": "Prices are in dollars."}
    restored = json.loads((workspace.home / USER_HOOKS).read_bytes())
    assert restored == {"hooks": {"UserPromptSubmit": [{"hooks": [handler]}]}}

    run(workspace, "hooks", "restore", versions['Before creating "no-push"']["id"], "--yes")
    assert not (workspace.home / PROJECT_HOOKS).exists()


def test_a_deleted_file_comes_back_as_it_was_last_written(workspace):
    (workspace.home / USER_HOOKS).unlink()
    newest = listing(workspace, "versions", str(workspace.home / USER_HOOKS))["versions"][0]
    run(workspace, "hooks", "restore", newest["id"], "--yes")
    assert (workspace.home / USER_HOOKS).read_bytes() == (STORED / USER_HOOKS).read_bytes()


def test_runs_are_listed_and_new_ones_join_them(workspace):
    runs = listing(workspace, "runs", "--limit", "100")["runs"]
    assert Counter((each["label"], each["outcome"]) for each in runs) == {
        ("team", "reminded"): 16,
        ("currency", "reminded"): 8,
        ("cite", "reminded"): 16,
        ("no-push", "blocked"): 8,
    }
    assert {each["session_id"] for each in runs} == set(CHATS.values())
    assert (runs[0]["agent"], runs[0]["reminder"]) == ("reviewer", "Cite stock.txt.")
    blocks = listing(workspace, "runs", "no-push")["runs"]
    assert [(each["exit_code"], each["reason"]) for each in blocks] == [(2, "Open a pull request.")] * 8

    with ModelServer([shell("git push")]) as server:
        run(workspace, "-p", "Publish.", env=server.environment())
    stats = listing(workspace, "show", "no-push")["stats"]
    assert (stats["runs"], stats["blocks"], stats["failures"]) == (9, 9, 0)


def test_the_settings_hold(workspace):
    steps = [
        call("write_file", file_path="note.txt", content="hello"),
        call("spawn_subagent", prompt="Check it.", subagent_type="reviewer"),
    ]
    with ModelServer(steps) as server:
        env = {name: value for name, value in server.environment().items() if name != "MATCHA_MODEL"}
        run(workspace, "-p", "Take a note.", env=env)
    assert server.requests[0].body["model"] == "saved"
    assert workspace.path("note.txt").read_text() == "hello"  # accept-edits
    assert server.saw("Check every figure twice.")
    assert listing(workspace, "show", "no-push")["timeout"] == 45
