"""What a local server does wrong without an error is told, with its fix."""

from dataclasses import replace

import pytest

from matcha_tui.agent.model.interface import UserText
from tests.support.model_server import refuse, stream
from tests.support.scripted import say

CALL = '{"name": "read_file", "arguments": {"file_path": "a"}}'
LONG = [UserText("Some words of a long chat. " * 1_000)]


@pytest.fixture
def wire():
    return "chat"


@pytest.mark.parametrize(
    "text",
    [
        f"I will read it.\n<tool_call>\n{CALL}\n</tool_call>",
        '<tool_call>{"name": "open_it", "arguments": {}}</tool_call>',
        "<function=read_file>\n<parameter=file_path>a</parameter>\n</function>",
        '[TOOL_CALLS]read_file[ARGS]{"file_path": "a"}',
        f"<|python_tag|>{CALL}",
        CALL,
        f"I will read it.\n\n{CALL}",
        f"<TOOLCALL>[{CALL}]</TOOLCALL>",
        f"<tools>\n{CALL}\n</tools>",
        '{"arguments": {"file_path": "a"}, "name": "read_file"}',
        '[read_file(file_path="a")]',
        "<read_file>\n<file_path>a</file_path>\n</read_file>",
        f"```json\n[{CALL}]\n```",
        'read_file[ARGS]{"file_path": "a"}',
        'read_file{"file_path": "a"}',
        'read_file(file_path="a")',
        'Reading it.\n```tool_code\nprint(read_file(file_path="a"))\n```',
        f"I will read it.\n\n```json\n{CALL}\n```",
        f"Let me look.\n```xml\n<tool_call>\n{CALL}\n</tool_call>\n```",
    ],
)
async def test_a_call_left_as_text_is_no_answer(line, text):
    error = await line.failure(say(text))

    assert "as text" in str(error)
    assert "--jinja" in str(error)


@pytest.mark.parametrize(
    "text",
    [
        f"Qwen writes calls so:\n```\n<tool_call>{CALL}</tool_call>\n```",
        "The parser looks for `<tool_call>` before read_file.",
        '{"name": "shop", "arguments": {}}',
        f"The log holds {CALL}",
        f"A call looks so:\n```json\n{CALL}\n```",
        'Let me show the file:\n```json\n{"name": "shop", "arguments": {}}\n```',
        'Call it so:\n```python\nread_file(file_path="a")\n```',
        'Use\nshop(open="a")',
        f"{CALL}\nis what the log holds.",
        f"So:\n~~~\n<tool_call>{CALL}</tool_call>\n~~~",
        "The server leaves <tool_call> in the text, so read_file never ran.",
        '```json\n{"name": "read_file", "description": "Reads it.", "parameters": {}}\n```',
        pytest.param('{"name": "shop", "args": 1}\n' * 20_000 + "</log>", id="a long log"),
    ],
)
async def test_an_answer_about_calls_is_an_answer(line, text):
    assert (await line.ask(say(text))).text == text


@pytest.mark.parametrize(("window", "is_told"), [(4_096, True), (65_536, False)])
async def test_ollama_is_asked_for_the_window_that_it_runs_with(line, window, is_told):
    line.server.documents["/api/ps"] = {"models": [{"name": "qwen3:latest", "context_length": window}]}
    line.switch("ollama:qwen3")
    await line.ask()
    await line.ask()

    assert line.model.context_window == window
    assert ["OLLAMA_CONTEXT_LENGTH" in notice for notice in line.said("notice")] == [True] * is_told


@pytest.mark.parametrize("name", ["ollama:qwen3", "openai-chat:local"])
@pytest.mark.parametrize(("counted", "is_told"), [(4_096, True), (2_500, True), (7_000, False), (0, False)])
async def test_a_dropped_start_shows_in_the_count_of_tokens(line, name, counted, is_told):
    line.switch(name)
    await line.ask(say("Hi", input_tokens=counted), history=LONG)

    assert ["dropped the start" in notice for notice in line.said("notice")] == [True] * is_told


@pytest.mark.parametrize(("counted", "is_told"), [(6_000, True), (7_100, True), (8_200, False)])
async def test_so_does_a_count_that_does_not_grow_with_the_chat(line, counted, is_told):
    reply = await line.ask(say("Hi", input_tokens=7_000), history=LONG)
    await line.ask(say("Hi", input_tokens=counted), history=[*LONG, reply, UserText("More words. " * 400)])

    assert ["OLLAMA_CONTEXT_LENGTH" in notice for notice in line.said("notice")] == [True] * is_told


@pytest.mark.parametrize(("fresh", "cached"), [(1_500, 7_000), (4_500, 4_000)])
async def test_a_count_that_leaves_out_what_was_cached_is_no_dropped_start(line, fresh, cached):
    reply = await line.ask(say("Hi", input_tokens=7_000), history=LONG)
    usage = {"prompt_tokens": fresh, "prompt_tokens_details": {"cached_tokens": cached}}
    answer = stream({"choices": [{"delta": {"content": "Hi"}, "finish_reason": "stop"}], "usage": usage})
    reply = await line.ask(answer, history=[*LONG, reply, UserText("More words. " * 400)])

    assert line.said("notice") == []
    assert reply.usage.input_tokens >= cached


async def test_nor_is_a_count_that_falls_with_a_part_that_was_refused(line):
    history = [*LONG, await line.ask(say("Hi", input_tokens=7_000), history=LONG), UserText("More")]
    await line.ask(refuse(400, "Unknown: stream_options"), say("Hi", input_tokens=6_000), history=history)

    assert line.said("notice") == []


@pytest.mark.parametrize("wire", ["responses"])
async def test_nor_one_that_falls_with_reasoning_that_was_never_shown(line):
    line.switch("openai:my-deployment")
    reply = await line.ask(say("Hi", reasoning="Hm.", input_tokens=7_000), history=LONG)
    await line.ask(
        say("Hi", input_tokens=6_000), history=[*LONG, replace(reply, reasoning=""), UserText("On")]
    )

    assert line.said("notice") == []


async def test_ollama_is_believed_once_it_has_been_started_with_a_larger_window(line):
    line.switch("ollama:qwen3")
    for window in (4_096, 64_000):
        line.server.documents["/api/ps"] = {"models": [{"name": "qwen3", "context_length": window}]}
        await line.ask()

    assert line.model.context_window == 64_000
