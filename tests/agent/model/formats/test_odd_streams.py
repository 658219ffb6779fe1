"""Streams that real servers send, and that no specification describes."""

import json

import pytest

from matcha_tui.agent.model.interface import UserText
from tests.agent.model.conftest import answered
from tests.support.model_server import MODELS, Answer, stream
from tests.support.scripted import call, say

DONE = "data: [DONE]\n\n"
LS, PWD = '{"command":"ls"}', '{"command":"pwd"}'
MESSAGE = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Hi"}]}


@pytest.fixture
def wire():
    return "chat"


def chunk(finish=None, **delta):
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}


def piece(index, id, name, arguments):
    return chunk(tool_calls=[{"index": index, "id": id, "function": {"name": name, "arguments": arguments}}])


def event(type, **fields):
    return {"type": f"response.{type}", "output_index": 0, **fields}


def completed(*output):
    return event("completed", response={"output": output})


def called(id, arguments=""):
    return {"type": "function_call", "call_id": id, "name": "sh", "arguments": arguments}


def added(id):
    return event("output_item.added", item=called(id))


def ended(item, **fields):
    return event("output_item.done", item=item, **fields)


def written(arguments):
    return event("function_call_arguments.delta", delta=arguments)


def block(**fields):
    return {"type": "content_block_start", "index": 0, "content_block": fields}


def delta(**fields):
    return {"type": "content_block_delta", "index": 0, "delta": fields}


def stopped(reason):
    return [{"type": "message_delta", "delta": {"stop_reason": reason}}, {"type": "message_stop"}]


@pytest.mark.parametrize(
    "pieces",
    [
        pytest.param([(0, "a", "sh", LS), (0, "b", "sh", PWD)], id="one index"),
        pytest.param([(0, "a", "sh", LS), (1, "a", "sh", PWD)], id="one id"),
        pytest.param([(0, "a", "sh", LS), (0, "a", "sh", PWD)], id="one index and one id"),
        pytest.param([(None, None, "sh", LS), (None, "", "sh", PWD)], id="neither"),
        pytest.param(
            [(0, "a", "sh", ""), (0, "b", "sh", ""), (0, "a", None, LS), (0, "b", None, PWD)], id="mixed"
        ),
        pytest.param([(0, "a", "sh", LS), (1, "b", "sh", PWD), (0, "a", "sh", LS)], id="a call repeated"),
        pytest.param(
            [(0, "a", "sh", LS[:5]), (0, "a", "sh", LS[5:]), (0, "a", "sh", ""), (1, "b", "sh", PWD)],
            id="names",
        ),
        pytest.param(
            [(0, "a", "sh", LS[:5]), (0, "x", None, LS[5:]), (1, "b", "sh", PWD)], id="an id a piece"
        ),
        pytest.param(
            [(0, "a", "sh", LS[:5]), (1, None, None, LS[5:]), (2, "b", "sh", PWD)], id="an index a piece"
        ),
        pytest.param([(0, "a", "sh", LS), (0, None, None, LS), (1, "b", "sh", PWD)], id="arguments again"),
        pytest.param(
            [(0, "a", "sh", LS), (0, None, "sh", LS), (1, "b", "sh", PWD)], id="all but the id again"
        ),
        pytest.param([(0, "a", "sh", LS), (0, None, None, "{}"), (1, "b", "sh", PWD)], id="braces after"),
        pytest.param(
            [(0, "a", "sh", ""), (0, None, None, LS), (0, "a", "sh", ""), (0, None, None, PWD)],
            id="one head twice",
        ),
        pytest.param(
            [(0, "a", "sh", "{}"), (0, None, None, LS), (0, None, "sh", LS), (1, "b", "sh", PWD)],
            id="braces before, and again",
        ),
        pytest.param([(0, "a", "sh", f"{LS}\n{PWD}")], id="run together"),
        pytest.param(
            [(0, "a", "sh", LS[:5]), (0, "x", "sh", LS[5:]), (1, "b", "sh", PWD)],
            id="an id and a name a piece",
        ),
        pytest.param([(0, "a", "s", ""), (0, None, "h", LS), (1, "b", "sh", PWD)], id="a split name"),
        pytest.param(
            [(0, "a", "sh", "{}"), (0, None, None, LS), (1, "b", "sh", json.loads(PWD))], id="objects"
        ),
    ],
)
async def test_two_calls_stay_two_and_each_gets_its_result(line, pieces):
    reply = await line.ask(stream(*(piece(*each) for each in pieces), chunk("stop"), DONE))
    await line.ask(history=answered(reply))
    *_, asking, first, second = line.sent["messages"]

    assert [(call.name, call.arguments["command"]) for call in reply.calls] == [("sh", "ls"), ("sh", "pwd")]
    assert [call["id"] for call in asking["tool_calls"]] == [first["tool_call_id"], second["tool_call_id"]]
    assert len({"", first["tool_call_id"], second["tool_call_id"]}) == 3


@pytest.mark.parametrize(
    ("wire", "events"),
    [
        ("responses", [added("a"), written(LS), added("b"), written(PWD), completed()]),
        ("responses", [ended(called("a", LS)), ended(called("b", PWD)), completed(MESSAGE, MESSAGE)]),
        ("responses", [added("a"), written(LS), ended(called("a")), ended(called("b", PWD)), completed()]),
        ("responses", [added("a"), added("b"), ended(called("a", LS)), ended(called("b", PWD)), completed()]),
        ("responses", [added("a"), ended(called("a", LS + PWD), output_index=1), completed()]),
        ("responses", [added("a"), event("function_call_arguments.done", arguments=LS + PWD), completed()]),
        ("responses", [added("x"), added("y"), completed(called("a", LS), called("b", PWD))]),
        (
            "anthropic",
            [
                block(type="tool_use", id="a", name="sh", input={}),
                *(delta(partial_json=text) for text in ("{}", LS, PWD)),
                *stopped("tool_use"),
            ],
        ),
        ("chat", [chunk("function_call", function_call={"name": "sh", "arguments": LS + PWD})]),
    ],
)
async def test_so_do_two_calls_in_any_other_form(line, events):
    reply = await line.ask(stream(*events))
    await line.ask(history=answered(reply))

    assert [call.arguments["command"] for call in reply.calls] == ["ls", "pwd"]
    assert line.server.requests[-1].text.count("the result") == len({call.id for call in reply.calls}) == 2


async def test_a_whole_call_with_half_of_another_does_not_run(line):
    reply = await line.ask(stream(piece(0, "a", "sh", LS + PWD[:5]), DONE))

    assert [call.arguments for call in reply.calls] == [{}]


@pytest.mark.parametrize(
    ("wire", "events"),
    [
        ("chat", [chunk("tool_calls", content="I will run it.")]),
        ("anthropic", [block(type="text", text="I will run it."), *stopped("tool_use")]),
    ],
)
async def test_a_call_that_is_announced_and_never_sent_is_no_answer(line, events):
    assert "announced a tool call but sent none" in str(await line.failure(*[stream(*events)] * 3))


@pytest.mark.parametrize(
    ("wire", "events"),
    [
        ("anthropic", [delta(text="Hi"), *stopped("end_turn")]),
        ("chat", [chunk(content="Hi"), {"choices": [{"message": {"content": "Hi"}}]}, DONE]),
    ],
)
async def test_a_whole_reply_may_lack_an_event_or_repeat_itself(line, events):
    assert (await line.ask(stream(*events))).text == "Hi"


@pytest.mark.parametrize(
    "answer",
    [
        pytest.param(stream(chunk(content="Hi"), DONE), id="no finish reason"),
        pytest.param(stream(chunk("eos", content="Hi")), id="no [DONE]"),
        pytest.param(stream("data: ping\n\n", chunk("stop", content="Hi")), id="a bare word"),
        pytest.param(
            Answer(200, f"\ufeff: hi\r\n\r\ndata:{json.dumps(chunk('stop', content='Hi'))}"), id="framing"
        ),
        pytest.param(
            stream('data: {"choices":\ndata: [{"delta":{"content":"Hi"}}]}\n\n', DONE), id="two lines"
        ),
        pytest.param(
            stream({"choices": None}, {"choices": [{"delta": None}]}, chunk(content="Hi"), DONE), id="nulls"
        ),
        pytest.param(stream(chunk(content=[{"type": "text", "text": "Hi"}]), DONE), id="parts"),
        pytest.param(
            Answer(200, '{"choices":[{"message":{"content":"Hi"},\n"finish_reason":"stop"}]}'), id="no stream"
        ),
        pytest.param(
            Answer(200, '{"object":"chat.completion","choices":[{"message":{"content":"Hi"}}]}'),
            id="nor a reason",
        ),
    ],
)
async def test_a_whole_reply_is_taken_at_once(line, answer):
    assert (await line.ask(answer)).text == "Hi"
    assert len(line.server.requests) == 1


async def test_line_separators_and_split_characters_are_text(line):
    raw = 'data: {"choices":[{"delta":{"content":"a\u2028b\x85"}}]}\n\n'

    assert (
        await line.ask(stream(raw, chunk(content="\ud83c"), chunk(content="\udf75"), DONE))
    ).text == "a\u2028b\x85🍵"


@pytest.mark.parametrize(
    ("wire", "ending"),
    [
        ("chat", [chunk(content="Half"), chunk("error"), DONE]),
        ("chat", [chunk(content="Half"), {"error": {"code": 502, "message": "Upstream"}}, DONE]),
        ("chat", [chunk(content="Half"), 'error: {"code":500,"message":"Slot died"}\n\n', DONE]),
        ("responses", [{"type": "response.failed", "response": {"error": {"code": "server_error"}}}]),
        ("responses", [{"type": "error", "code": "server_error", "message": "Oops"}]),
        ("chat", [chunk(content="Half"), 'event: error\ndata: {"message":"Oops"}\n\n', DONE]),
        ("chat", [chunk(content="Half"), {"code": "InternalError", "message": "Oops"}, DONE]),
        ("chat", [chunk(content="Half"), {"base_resp": {"status_code": 1000, "status_msg": "Oops"}}, DONE]),
        ("chat", [chunk(content="Half"), "data: Internal Server Error\n\n", DONE]),
        ("chat", [chunk(content="Half"), '{\n "error": {"message": "Oops"}\n}\n', DONE]),
        ("chat", [chunk(content="Half"), {"code": 500, "message": "Oops", "choices": []}, DONE]),
        ("chat", [chunk(content="Half"), {"errors": [{"message": "Oops"}]}, DONE]),
        ("chat", [chunk(content="Half"), {"modelStreamErrorException": {"message": "Oops"}}, DONE]),
        ("responses", [event("output_text.delta", delta="Half"), event("error"), completed()]),
        ("responses", [ended(MESSAGE), DONE]),
        ("gemini", [{"candidates": [{"content": {"parts": [{"text": "Half"}]}}]}, DONE]),
        ("anthropic", [block(type="text", text="Half"), DONE]),
        ("chat", [chunk("null", content="Half")]),
        ("chat", [chunk(content="Half"), {"usage": {"prompt_tokens": float("inf")}}]),
        ("gemini", [{"candidates": [{"finishReason": 7}]}]),
        ("gemini", [{"candidates": [{"finishReason": "MALFORMED_FUNCTION_CALL"}]}]),
    ],
)
async def test_half_a_reply_that_ends_in_an_error_is_asked_for_again(line, ending):
    assert (await line.ask(stream(*ending), say("Whole"))).text == "Whole"


@pytest.mark.parametrize(
    ("wire", "events"),
    [
        ("chat", [chunk("model_context_window_exceeded")]),
        (
            "responses",
            [{"type": "response.failed", "response": {"error": {"code": "context_length_exceeded"}}}],
        ),
        (
            "anthropic",
            [
                {"type": "message_delta", "delta": {"stop_reason": "model_context_window_exceeded"}},
                {"type": "message_stop"},
            ],
        ),
    ],
)
async def test_a_context_that_fills_inside_a_stream(line, events):
    assert (await line.failure(stream(*events))).context_full


@pytest.mark.parametrize(
    ("wire", "events"),
    [
        ("chat", [chunk("stop", refusal="I cannot.")]),
        ("chat", [chunk("content_filter: RECITATION", content="Half")]),
        ("chat", [chunk("guardrail_intervened", content="Blocked.")]),
        ("gemini", [{"promptFeedback": {"blockReason": "SAFETY"}}]),
        (
            "anthropic",
            [{"type": "message_delta", "delta": {"stop_reason": "refusal"}}, {"type": "message_stop"}],
        ),
    ],
)
async def test_a_refusal_is_no_answer(line, events):
    assert (await line.failure(stream(*events))).declined


async def test_the_last_usage_stands_and_a_stated_cost_is_used(line):
    usage = {"usage": {"prompt_tokens": 900, "completion_tokens": 2, "cost": 0.25}}
    reply = await line.ask(stream(*[chunk(content="x") | usage] * 5, {"choices": [], **usage}, DONE))

    assert (reply.usage.input_tokens, reply.usage.output_tokens, reply.usage.cost) == (900, 2, 0.25)


@pytest.mark.parametrize("wire", ["anthropic"])
async def test_cached_tokens_count_as_input_and_cost_less(line):
    def using(**usage):
        return Answer(
            200, json.dumps({"type": "message", "content": [{"type": "text", "text": "Hi"}], "usage": usage})
        )

    fresh = await line.ask(using(input_tokens=9_000))
    cached = await line.ask(
        using(input_tokens=1, cache_read_input_tokens=8_990, cache_creation_input_tokens=9)
    )

    assert fresh.usage.input_tokens == cached.usage.input_tokens == 9_000
    assert 0 < cached.usage.cost < fresh.usage.cost / 5


@pytest.mark.parametrize("size", [1, 4, 100])
async def test_reasoning_between_tags_is_shown_as_reasoning_and_sent_back_as_it_came(line, size):
    text = "<think>Is a <b?</think>\n\nYes: <think> is a tag."
    reply = await line.ask(
        stream(*(chunk(content=text[n : n + size]) for n in range(0, len(text), size)), DONE)
    )
    await line.ask(history=answered(reply))

    assert (reply.reasoning, reply.text) == ("Is a <b?", "Yes: <think> is a tag.")
    assert line.sent["messages"][-1]["content"] == text


async def test_signed_reasoning_is_joined_and_sent_back(line):
    detail, signed = {"type": "reasoning.text", "index": 0}, {"google": {"thought_signature": "c2ln"}}
    first = piece(0, "a", "sh", LS)
    first["choices"][0]["delta"]["tool_calls"][0]["extra_content"] = signed
    events = [
        chunk(reasoning=word, reasoning_details=[detail | {"text": word}]) for word in ("Let me ", "see")
    ]
    reply = await line.ask(
        stream(*events, chunk(reasoning_details=[detail | {"signature": "s"}]), first, DONE)
    )
    await line.ask(history=answered(reply))
    message = line.sent["messages"][2]

    assert reply.reasoning == "Let me see"
    assert message["reasoning_details"] == [detail | {"text": "Let me see", "signature": "s"}]
    assert message["tool_calls"][0]["extra_content"] == signed


@pytest.mark.parametrize("wire", ["gemini"])
async def test_gemini_is_asked_for_the_rest_of_a_reply(line):
    first = {
        "content": {"parts": [{"text": "One, "}]},
        "finishReason": "CONTINUATION",
        "continuationToken": "dA==",
    }

    assert (await line.ask(stream({"candidates": [first]}), say("two."))).text == "One, two."
    assert line.sent == line.server.requests[0].body | {"continuationToken": "dA=="}


@pytest.mark.parametrize("wire", ["anthropic"])
async def test_a_gateway_may_end_anthropics_stream_in_openais_words(line):
    start = {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": "And"}}
    reply = await line.ask(stream(start, {"type": "message_delta", "delta": {"stop_reason": "length"}}, DONE))

    assert (reply.text, reply.truncated) == ("And", True)


@pytest.mark.parametrize("wire", MODELS)
async def test_a_name_that_no_tool_could_have_does_not_spoil_the_history(line):
    reply = await line.ask(call("glob<|channel|>commentary"))
    await line.ask(history=answered(reply))

    assert reply.calls[0].name == "glob<|channel|>commentary"
    assert not line.server.saw("<|")
    assert line.server.saw("glob__channel__commentary")


async def test_an_id_from_before_a_resume_is_not_given_out_again(line):
    answer = stream(piece(0, "call_0", "sh", LS), DONE)
    first = await line.ask(answer)
    line.switch(MODELS["chat"])
    second = await line.ask(answer, history=[*answered(first), UserText("Again")])

    assert first.calls[0].id != second.calls[0].id
