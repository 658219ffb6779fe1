"""What the real client sends and reads, in each wire format."""

import asyncio
import json
import os
import re
from dataclasses import replace

import pytest

from hooks_core.domain.parts import Image
from matcha_tui.agent.model.interface import Reply, RequestedCall, ToolReturn, ToolSpec, UserText
from tests.agent.model.conftest import HELLO, answered
from tests.support.model_server import KEY, MODELS, ModelServer, refuse
from tests.support.scripted import call, hang, say, shell
from tests.support.waiting import until
from tests.support.wire_formats import SIGNATURE

SIGNING = ["anthropic", "responses", "gemini"]


async def test_text_and_reasoning_stream_in_pieces(line):
    reply = await line.ask(say("Thé is ready 🍵", reasoning="They want tea.", input_tokens=42))

    assert line.said("text") == ["Thé", " is", " ready", " 🍵"]
    assert "".join(line.said("reasoning")) == "They want tea."
    assert (reply.text, reply.reasoning, reply.truncated) == ("Thé is ready 🍵", "They want tea.", False)
    assert (reply.usage.input_tokens, reply.usage.output_tokens) == (42, 1)


async def test_a_request_holds_the_key_the_instructions_and_the_tools(line):
    await line.ask()

    [request] = line.server.requests
    assert any(KEY in value for value in request.headers.values())
    assert all(line.server.saw(text) for text in ("Be brief.", "Hello", "edit_file", "old_string"))


async def test_a_request_with_no_tools_offers_none(line):
    await line.ask(tools=())

    assert not line.server.requests[0].body.get("tools")


async def test_calls_and_their_results_go_round_on_one_connection(line):
    reply = await line.ask(say("Looking.") + shell("echo 'é'") + call("glob", pattern="*.py"))
    await line.ask(history=answered(reply, 'Exit code 1\n"quoted"', failed=True))

    assert [(each.name, each.arguments) for each in reply.calls] == [
        ("run_terminal_command", {"command": "echo 'é'"}),
        ("glob", {"pattern": "*.py"}),
    ]
    assert all(line.server.requests[1].text.count(f'"{each.id}"') == 2 for each in reply.calls)
    assert line.server.saw('Exit code 1\n"quoted"')
    assert line.server.connections == 1


@pytest.mark.parametrize("wire", ["anthropic", "chat", "responses"])
@pytest.mark.parametrize("arguments", ['{"pattern": "unfinis', "[1, 2]", '{"limit": NaN}'])
async def test_malformed_arguments_are_marked_and_not_sent_back(line, arguments):
    reply = await line.ask(replace(call("glob", arguments), reasoning="Hm."))
    await line.ask(history=answered(reply))

    assert reply.calls[0].arguments == {}
    assert reply.calls[0].malformed == f"The arguments are not a JSON object: {arguments}"
    assert not line.server.saw(arguments)


async def test_a_reply_that_hits_the_output_limit_says_so(line):
    assert (await line.ask(say("And then", truncated=True))).truncated


@pytest.mark.parametrize("wire", SIGNING)
async def test_signatures_survive_storage_and_a_restart(line, wire):
    reply = await line.ask(say("Looking.", reasoning="Let me see.") + shell("ls"))
    stored = replace(reply, native=json.loads(json.dumps(reply.native)))
    line.switch(MODELS[wire])
    await line.ask(history=answered(stored))

    assert line.server.saw(SIGNATURE)


@pytest.mark.parametrize("wire", SIGNING)
async def test_signatures_go_only_to_the_provider_that_made_them(line, wire):
    history = answered(await line.ask(say("Looking.", reasoning="Let me see.") + shell("ls")))

    for other in MODELS:
        line.switch(MODELS[other])
        await line.ask(history=history)
        sent = line.server.requests[-1].text
        assert (SIGNATURE in sent) == (other == wire)
        assert "Looking." in sent
        assert "the result" in sent


@pytest.mark.parametrize("wire", ["chat"])
@pytest.mark.parametrize("native", [{"version": 99}, {"version": 1}, {"version": 1, "parts": [3]}, [1]])
async def test_a_damaged_native_record_falls_back_on_the_text(line, native):
    await line.ask(history=[HELLO, Reply("Earlier words", native=native), UserText("Go on")])

    assert line.server.saw("Earlier words")


async def test_empty_turns_and_half_characters_do_not_spoil_a_chat(line):
    broken = Reply("", (RequestedCall("call_1", "glob", {"pattern": "\ud83d"}),))
    history = [UserText("caf\udce9"), Reply(), *answered(broken, "")]

    assert (await line.ask(history=history)).text == "done"
    assert line.server.saw("caf?")
    assert line.server.saw("(empty)")


@pytest.mark.parametrize("wire", ["chat"])
async def test_each_request_holds_its_own_history_and_no_other(line):
    a, b, c, summary = (UserText(text) for text in ("a", "b", "c", "summary"))
    chats = [[a], [a, b], [a, b, Reply("r"), c], [summary], [a, c], [a], [a, b, Reply("s"), c], [summary, c]]

    for history in chats:
        await line.ask(history=history)
        sent = [message["content"] for message in line.server.requests[-1].body["messages"]]
        assert sent == ["Be brief.", *(message.text for message in history)]


@pytest.mark.parametrize("wire", ["responses"])
async def test_every_item_names_its_type(line):
    await line.ask(history=[HELLO, Reply("Hi"), HELLO])

    assert {item["type"] for item in line.server.requests[0].body["input"]} == {"message"}


async def test_a_tool_that_changes_is_described_anew(line):
    for key in ("first_argument", "second_argument"):
        schema = {"type": "object", "properties": {key: {"type": "string"}}}
        await line.ask(tools=[ToolSpec("server__tool", "Does it.", schema)])
        assert key in line.server.requests[-1].text


async def test_cancelling_hangs_up_and_the_chat_goes_on(line):
    asking = asyncio.create_task(line.ask(hang("Thinking aloud")))
    await until(lambda: line.said("text"))
    asking.cancel()

    with pytest.raises(asyncio.CancelledError):
        await asking
    await until(lambda: line.server.requests[0].hung_up)
    assert (await line.ask(say("Back"))).text == "Back"


@pytest.mark.parametrize(
    ("wire", "mark"), [("anthropic", "cache_control"), ("responses", "prompt_cache_breakpoint")]
)
async def test_prompt_caching_is_on(line, mark):
    await line.ask()

    assert line.server.saw(mark)


@pytest.mark.parametrize("wire", ["responses"])
async def test_an_account_that_may_not_see_reasoning_goes_without(line):
    reply = await line.ask(refuse(400, "Verify your organization", param="reasoning.summary"), say("Hi"))

    assert reply.text == "Hi"
    assert ["summary" in request.body["reasoning"] for request in line.server.requests] == [True, False]


@pytest.mark.parametrize("wire", SIGNING)
async def test_a_known_model_has_a_price_and_a_window(line):
    reply = await line.ask(say("Hi", input_tokens=100_000))

    assert 0.01 < reply.usage.cost < 10
    assert line.model.context_window >= 200_000


@pytest.mark.parametrize("wire", ["chat"])
@pytest.mark.parametrize(("stated", "window"), [("", 128_000), (" 8192 ", 8192)])
async def test_an_unknown_model_has_no_price_and_the_stated_window(line, stated, window):
    os.environ["MATCHA_CONTEXT_WINDOW"] = stated

    assert [(await line.ask()).usage.cost for _ in range(2)] == [None, None]
    assert line.model.context_window == window


@pytest.mark.parametrize("wire", ["chat"])
@pytest.mark.parametrize("name", ["ollama:qwen3-coder:30b", "openai-chat:local"])
async def test_a_server_of_ones_own_needs_no_key(line, name):
    del os.environ["OPENAI_API_KEY"]
    line.switch(name)

    assert (await line.ask(shell("ls"))).calls[0].arguments == {"command": "ls"}
    assert line.server.requests[0].body["model"] == name.partition(":")[2]


@pytest.mark.parametrize("wire", SIGNING)
async def test_signatures_go_only_to_the_address_that_made_them(line, wire):
    history = answered(await line.ask(say("Looking.", reasoning="Let me see.") + shell("ls")))
    with ModelServer() as other:
        os.environ.update(other.environment())
        line.switch(MODELS[wire])
        await line.ask(history=history)

    assert other.saw("Looking.")
    assert not other.saw(SIGNATURE)


@pytest.mark.parametrize("wire", ["responses"])
@pytest.mark.parametrize(
    ("name", "is_kept"), [("gpt-5.5", True), ("gpt-4.1", False), ("claude-opus-5", False)]
)
async def test_at_one_address_they_go_only_to_a_model_that_can_read_them(line, name, is_kept):
    history = answered(await line.ask(say("Looking.", reasoning="Let me see.") + shell("ls")))
    line.switch(f"openai:{name}")
    await line.ask(history=history)

    assert line.server.saw(SIGNATURE) == is_kept


@pytest.mark.parametrize("wire", ["chat"])
@pytest.mark.parametrize(
    ("name", "form"), [("anthropic:claude-opus-5", r"[\w-]+"), ("openai-chat:devstral", r"\w{9}")]
)
async def test_another_providers_ids_are_made_unique_and_acceptable(line, name, form):
    turn = answered(Reply(calls=(RequestedCall("functions.x:0", "glob", {}),)))
    line.switch(name)
    await line.ask(history=turn * 2)
    ids = re.findall(r'"(?:id|tool_use_id|tool_call_id)":"(.*?)"', line.server.requests[0].text)

    assert ids[0] == ids[1] != ids[2] == ids[3]
    assert all(re.fullmatch(form, id) for id in ids)


async def test_images_reach_the_model_from_messages_and_results(line):
    reply = await line.ask(shell("ls"))
    seen = ToolReturn(reply.calls[0].id, "read_file", "", images=(Image("image/jpeg", "cmVzdWx0"),))
    await line.ask(history=[UserText("See", (Image("image/png", "dHlwZWQ="),)), reply, seen])

    assert all(map(line.server.saw, ("image/png", "dHlwZWQ=", "image/jpeg", "cmVzdWx0")))


@pytest.mark.parametrize("wire", ["anthropic"])
@pytest.mark.parametrize("name", [MODELS["anthropic"], "openrouter:anthropic/claude-sonnet-5.5"])
async def test_claude_caches_the_system_text_and_up_to_the_last_block(line, name):
    line.switch(name)
    await line.ask(history=answered(await line.ask(shell("ls"))))
    system = line.sent.get("system") or line.sent["messages"][0]["content"]

    assert "cache_control" in system[-1]
    assert "cache_control" in line.sent["messages"][-1]["content"][-1]
    assert line.server.requests[-1].text.count("cache_control") == 2


@pytest.mark.parametrize("wire", ["responses"])
async def test_responses_are_not_stored_and_each_chat_has_a_cache_key(line):
    await line.ask(history=answered(await line.ask(shell("ls"))))
    await line.ask(history=[UserText("Another chat")])
    first, second, other = (request.body["prompt_cache_key"] for request in line.server.requests)

    assert line.sent["store"] is False
    assert first == second != other


@pytest.mark.parametrize(
    ("wire", "variables", "headers"),
    [
        (
            "anthropic",
            {
                "ANTHROPIC_API_KEY": "",
                "ANTHROPIC_AUTH_TOKEN": "token",
                "ANTHROPIC_CUSTOM_HEADERS": "A: 1\nB: x:y",
            },
            {"authorization": "Bearer token", "x-api-key": None, "a": "1", "b": "x:y"},
        ),
        ("anthropic", {}, {"x-api-key": KEY, "anthropic-version": "2023-06-01"}),
        (
            "responses",
            {"OPENAI_ORG_ID": "org", "OPENAI_PROJECT_ID": "project"},
            {"openai-organization": "org", "openai-project": "project"},
        ),
    ],
)
async def test_the_providers_own_variables_become_headers(line, variables, headers):
    os.environ.update(variables)
    await line.ask()

    assert {name: line.server.requests[0].headers.get(name) for name in headers} == headers
