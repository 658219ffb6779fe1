"""What a server cannot take is changed or left out, so that one part never fails every request."""

import json

import jsonschema
import pytest

from hooks_core.domain.parts import Image
from matcha_tui.agent.chat.history import reminder
from matcha_tui.agent.model.fitting import schemas
from matcha_tui.agent.model.fitting.images import LEFT_OUT
from matcha_tui.agent.model.interface import ToolSpec, UserText
from tests.agent.model.conftest import TOOLS, answered
from tests.support.model_server import MODELS, refuse
from tests.support.scripted import say, shell
from tests.support.wire_formats import SIGNATURE

TEXT = {"type": "string"}
PICTURE = UserText("See", (Image("image/png", "cGljdHVyZQ=="),))


@pytest.fixture
def wire():
    return "chat"


def tool(name, **properties):
    return ToolSpec(name, "Does it.", {"type": "object", "properties": properties})


def of(properties, **rest):
    return {"type": "object", "properties": properties, **rest}


@pytest.mark.parametrize(
    ("written", "sent"),
    [
        ({}, of({})),
        ({"type": "object", "properties": None, "required": None}, of({})),
        (
            {"oneOf": [of({"a": TEXT, "b": TEXT}, required=["a", "b"]), of({"a": TEXT}, required=["a"])]},
            of({"a": TEXT, "b": TEXT}, required=["a"]),
        ),
        (
            {
                "allOf": [{"$ref": "#/$defs/A"}, of({"b": TEXT})],
                "$defs": {"A": of({"a": TEXT}, required=["a"])},
            },
            of({"a": TEXT, "b": TEXT}, required=["a"]),
        ),
        (of({"a": {"type": "array"}}), of({"a": {"type": "array", "items": {}}})),
        (of({"a": {"$ref": "#/$defs/Gone"}, "b": True}), of({"a": {}, "b": {}})),
        (of({"a": TEXT, "b": {"$ref": "#/properties/a"}}), of({"a": TEXT, "b": TEXT})),
        (of({"title": {"type": "any", "required": True}}, required=["gone"]), of({"title": {}})),
        (of({"n": {"minimum": 0, "exclusiveMinimum": True}}), of({"n": {"exclusiveMinimum": 0}})),
    ],
)
def test_a_schema_is_mended(written, sent):
    assert schemas.portable(written) == sent
    jsonschema.Draft202012Validator.check_schema(sent)


def test_references_are_written_out_but_not_without_end():
    tree = of({"top": {"$ref": "#/$defs/T"}}, **{"$defs": {"T": of({"next": {"$ref": "#/$defs/T"}})}})
    levels = {f"L{n}": of({key: {"$ref": f"#/$defs/L{n + 1}"} for key in "ab"}) for n in range(40)}

    assert schemas.portable(tree, inline_refs=True) == of({"top": of({"next": {"type": "object"}})})
    with pytest.raises(schemas.SchemaError, match="too large"):
        schemas.portable({"$ref": "#/$defs/L0", "$defs": levels})


@pytest.mark.parametrize("wire", ["anthropic"])
async def test_a_tool_that_cannot_be_sent_is_withheld_and_named_once(line):
    for _ in range(2):
        await line.ask(tools=[*TOOLS, tool("db__find", **{"$filter": TEXT}), tool("db__count")])

    assert [each["name"] for each in line.sent["tools"]][-2:] == [TOOLS[-1].name, "db__count"]
    [notice] = line.said("notice")
    assert 'is not offered db__find: its schema has an argument "$filter"' in notice


async def test_past_the_limit_the_last_servers_tools_go_and_matchas_own_stay(line):
    await line.ask(tools=[*(tool(f"db__t{n}") for n in range(129)), tool("spawn_subagent")])

    assert [each["function"]["name"] for each in line.sent["tools"]][126:] == ["db__t126", "spawn_subagent"]
    assert "not offered db__t127, db__t128: it takes at most 128 tools" in line.said("notice")[0]


async def test_a_lower_limit_is_learnt(line):
    tools = [tool(f"db__t{n}") for n in range(9)]
    await line.ask(refuse(400, "'tools' : maximum number of items is 8"), tools=tools)

    assert len(line.sent["tools"]) == 8


@pytest.mark.parametrize(
    "words",
    [
        "Invalid schema for function 'db__find': bad",
        "tools.1.custom.input_schema: bad",
        "tools[1].function: bad",
    ],
)
async def test_a_refused_tool_is_tried_plainer_and_then_withheld(line, words):
    tools = [tool("db__count"), tool("db__find", text={"type": "string", "pattern": r"\p{L}"})]
    await line.ask(refuse(400, words), refuse(400, words), tools=tools)
    first, second, third = (json.dumps(request.body["tools"]) for request in line.server.requests)

    assert ("pattern" in first, "pattern" in second, "db__find" in second) == (True, False, True)
    assert ("db__find" in third, "db__count" in third) == (False, True)
    assert "not offered db__find" in line.said("notice")[0]


def test_the_plainest_schema_has_one_type_and_requires_only_what_it_defines():
    written = of({"a": {"type": ["null", "integer"]}, "b": of({"c": TEXT}, required=["c", "gone"])})

    assert schemas.rewritten(written, schemas.plainest) == of(
        {"a": {"type": "integer"}, "b": of({"c": TEXT}, required=["c"])}
    )


@pytest.mark.parametrize("words", ["JSON schema conversion failed", "Please check the documentation."])
async def test_a_refusal_that_names_no_tool_costs_the_servers_tools_but_not_the_chat(line, words):
    await line.ask(*[refuse(400, words)] * 2, tools=[*TOOLS, tool("db__find")])

    assert len(line.sent["tools"]) == len(TOOLS)
    assert "not offered db__find" in line.said("notice")[0]


async def test_a_refusal_that_nothing_mends_is_an_error_and_costs_no_tool(line):
    error = await line.failure(*[refuse(400, "JSON schema conversion failed")] * 3, tools=[tool("db__find")])
    await line.ask(tools=[tool("db__find")])

    assert "JSON schema conversion failed" in str(error)
    assert ["db__find" in request.text for request in line.server.requests] == [True, True, False, True]


CHANCE_WORDS = [
    "cannot read properties of undefined",
    "the upstream's signature check failed",
    "the container image is gone",
    "the effort was in vain",
    "worker 8080 died with max_tokens left",
    "prompt caching is down",
    'failed: {"store": false, "stream_options": 1, "display": 2}',
    "the nodes alternate",
]


@pytest.mark.parametrize("wire", MODELS)
@pytest.mark.parametrize(("status", "times"), [(500, 1), (500, 99), (400, 99)])
async def test_an_error_that_passes_or_that_no_change_mends_leaves_the_chat_as_it_was(line, status, times):
    line.model.effort, requests = "high", line.server.requests
    turn = answered(await line.ask(say("Looking.", reasoning="Hm.") + shell("ls")))
    chat = {"history": [*turn, PICTURE], "tools": [*TOOLS, tool("db__find", a=TEXT | {"pattern": "x"})]}
    await line.ask(**chat)
    usual = requests[-1].text
    for words in CHANCE_WORDS:
        requests.clear()
        await (line.ask if times == 1 else line.failure)(*[refuse(status, words)] * times, **chat)
        line.server.steps.clear()
        await line.ask(**chat)

        assert requests[-1].text == usual, words
        assert len(requests) <= 6, words


async def test_a_servers_error_that_comes_twice_is_learnt_from(line):
    await line.ask(refuse(429), *[refuse(500, "failed to load the image")] * 2, history=[PICTURE])

    assert ["image_url" in request.text for request in line.server.requests] == [True, True, True, False]


async def test_a_change_that_helped_outlasts_one_that_did_not(line):
    await line.ask(refuse(400, "Extra inputs: stream_options"))
    await line.failure(*[refuse(400, "bad image")] * 2, history=[PICTURE])
    await line.ask(history=[PICTURE])

    assert ("stream_options" in line.sent, "image_url" in line.server.requests[-1].text) == (False, True)


async def test_a_fault_in_many_schemas_does_not_cost_a_request_for_each(line):
    tools = [tool(f"db__t{n}", a=TEXT | {"pattern": "x"}) for n in range(40)]
    await line.ask(*(refuse(400, f"Invalid schema for function 'db__t{n}'") for n in range(3)), tools=tools)

    assert len(line.sent["tools"]) == 40
    assert "pattern" not in line.server.requests[-1].text


@pytest.mark.parametrize("wire", ["anthropic"])
async def test_the_user_hears_of_cache_markers_that_are_dropped(line):
    await line.ask(refuse(400, "Unknown: cache_control"))

    assert "goes without cache markers" in line.said("notice")[0]


async def test_refused_images_are_left_out_and_both_user_and_model_hear(line):
    await line.ask(refuse(500, "image input is not supported - hint: provide the mmproj"), history=[PICTURE])

    assert line.sent["messages"][-1]["content"] == f"See\n{LEFT_OUT}"
    assert "refused an image" in line.said("notice")[0]
    assert line.said("retry") == []


async def test_a_model_known_to_take_no_images_is_sent_none(line):
    line.switch("ollama:gpt-oss:20b")
    await line.ask(history=[PICTURE])

    assert not line.server.saw("image_url")
    assert "takes no images" in line.said("notice")[0]


@pytest.mark.parametrize(
    ("name", "refusals"),
    [
        ("openai-chat:mistralai/Devstral-Small-2507", []),
        ("openai-chat:local", [refuse(400, "Unexpected role 'user' after role 'tool'")]),
        ("openai-chat:local", [refuse(400, "Text and tool result blocks cannot be in the same turn.")]),
        ("openai-chat:local", [refuse(500, "Conversation roles must alternate user/assistant/user")]),
    ],
)
async def test_a_strict_server_gets_its_roles_in_turn(line, name, refusals):
    line.switch(name)
    hello, *turn = answered(await line.ask(shell("ls")))
    await line.ask(*refusals, history=[hello, reminder("A"), *turn, reminder("B"), *turn, UserText("Stop")])
    messages = line.sent["messages"]

    assert " ".join(m["role"] for m in messages) == "system user assistant tool assistant tool assistant user"
    assert messages[3]["content"] == f"the result\n\n{reminder('B').text}"


@pytest.mark.parametrize("wire", ["anthropic"])
async def test_thinking_bound_to_another_start_is_dropped_by_the_server_from_then_on(line):
    await line.ask(refuse(400, "Invalid `signature`: the block is bound to a different conversation"))
    await line.ask()

    assert line.sent["thinking"]["block_binding"] == {"prefix_mismatch_behavior": "drop_block"}
    assert "thinking-binding-controls" in line.server.requests[-1].headers["anthropic-beta"]


@pytest.mark.parametrize(
    ("wire", "words"),
    [
        ("anthropic", "messages.1.content.0: Invalid `signature` in `thinking` block"),
        ("responses", "The encrypted content for item rs_1 could not be verified."),
        ("gemini", "Thought signature is not valid."),
    ],
)
async def test_a_refused_signature_does_not_end_the_chat(line, words):
    history = answered(await line.ask(say("Looking.", reasoning="Hm.") + shell("ls")))
    await line.ask(refuse(400, words), history=history)

    assert [SIGNATURE in request.text for request in line.server.requests[1:]] == [True, False]
    assert "without its earlier reasoning" in line.said("notice")[0]


@pytest.mark.parametrize("wire", ["anthropic"])
@pytest.mark.parametrize(
    "words",
    [
        "max_tokens: 128000 > 8192, which is the maximum number of output tokens for claude-20251001",
        "max_tokens is too large: 128000. This model supports at most 8192 completion tokens.",
        "Invalid max_tokens value, the valid range of max_tokens is [1, 8192]",
        "The maximum tokens you requested exceeds the model limit of 8192.",
        "'max_tokens' is too large: 128000. The maximum context length is 40960 and it has 3000 input tokens",
        "This model's maximum context length is 40960 tokens. You requested 131000 (3000 in the messages)",
        "input length and `max_tokens` exceed context limit: 3000 + 128000 > 40960",
    ],
)
async def test_a_lower_output_limit_is_learnt(line, words):
    await line.ask(refuse(400, words))

    assert line.sent["max_tokens"] == 8_192


@pytest.mark.parametrize("wire", ["anthropic"])
async def test_a_chat_that_is_nearly_full_is_not_squeezed_in_by_a_shorter_reply(line):
    fault = refuse(400, "input length and `max_tokens` exceed context limit: 190000 + 128000 > 200000")

    assert (await line.failure(fault)).context_full


@pytest.mark.parametrize(
    ("wire", "words", "field"),
    [
        ("anthropic", "system.0.cache_control: Extra inputs are not permitted", "cache_control"),
        ("anthropic", "thinking: Input tag 'adaptive' does not match any of the expected tags", "thinking"),
        ("responses", "Unknown parameter: 'store'.", "store"),
        ("responses", "Unsupported parameter: 'reasoning' is not supported with this model.", "reasoning"),
    ],
)
async def test_a_gateway_is_spared_what_it_refuses(line, words, field):
    await line.ask(refuse(400, words))
    await line.ask()

    assert [f'"{field}"' in request.text for request in line.server.requests] == [True, False, False]


@pytest.mark.parametrize(
    ("words", "changed"),
    [
        ("property 'reasoning_content' is unsupported", lambda m: "reasoning_content" not in m),
        ("messages[2].reasoning: reasoning is not supported with this model", lambda m: len(m) == 3),
        ("Cannot pass both content and thinking with tool calls!", lambda m: "reasoning_content" not in m),
        ("reasoning_content is missing in assistant tool call message", lambda m: m["reasoning_content"]),
        ("Invalid 'content': 'content' field must be a string or an array", lambda m: m["content"] == ""),
        ("invalid message content type: <nil>", lambda m: m["content"] == ""),
        ("Function call is missing a thought_signature", lambda m: "extra_content" in m["tool_calls"][0]),
    ],
)
async def test_what_a_server_wants_of_the_assistants_messages_is_learnt_once(line, words, changed):
    history = answered(await line.ask(say("", reasoning="Hm.") + shell("ls")))
    history += answered(await line.ask(refuse(400, words), shell("pwd"), history=history))[1:]
    await line.ask(history=history)

    assert [bool(changed(m)) for m in line.sent["messages"] if m["role"] == "assistant"] == [True, True]


@pytest.mark.parametrize("wire", ["anthropic", "responses"])
async def test_roles_are_put_in_turn_in_the_other_formats_that_local_servers_speak(line):
    history = [*answered(await line.ask(shell("ls"))), reminder("B")]
    await line.ask(refuse(500, "Conversation roles must alternate"), history=history)

    assert line.server.saw(f"the result\n\n{reminder('B').text}")


async def test_an_error_that_quotes_the_tools_blames_none_of_them(line):
    wrong = {"loc": ["body", "stream_options"], "input": {"name": "db__find", "parameters": {}}}
    await line.ask(refuse(422, "", detail=[wrong]), tools=[tool("db__find", a={"pattern": "x"})])

    assert "stream_options" not in line.sent
    assert "pattern" in line.server.requests[-1].text


async def test_a_refused_effort_becomes_the_nearest_that_the_server_lists(line):
    line.model.effort = "xhigh"
    await line.ask(refuse(400, """invalid reasoning value: 'xhigh' (must be "high", "low", or "max")"""))

    assert line.sent["reasoning_effort"] == "high"


@pytest.mark.parametrize("wire", ["anthropic"])
async def test_claude_under_another_name_is_told_its_effort_as_it_asks(line):
    line.switch("anthropic:my-deployment")
    line.model.effort = "low"
    await line.ask(refuse(400, '"thinking.type.enabled" is not supported. Use "thinking.type.adaptive".'))

    assert (line.sent["thinking"]["type"], line.sent["output_config"]) == ("adaptive", {"effort": "low"})


@pytest.mark.parametrize(
    ("wire", "words"),
    [
        ("anthropic", "output_config: Extra inputs are not permitted"),
        ("chat", "Expected `thinking` or `redacted_thinking`, but found `tool_use`."),
        ("responses", "Unsupported parameter: 'reasoning.effort' is not supported with this model."),
        ("gemini", "Thinking level is not supported for this model."),
    ],
)
async def test_the_user_hears_of_an_effort_that_is_dropped(line, words):
    line.model.effort = "medium"
    await line.ask(refuse(400, words))

    assert ['"medium"' in request.text.lower() for request in line.server.requests] == [True, False]
    assert "goes without the effort setting" in line.said("notice")[0]


async def test_a_field_that_the_server_does_not_know_is_dropped(line):
    line.model.effort = "high"
    await line.ask(refuse(422, "Extra inputs: stream_options"), refuse(400, "Unknown: reasoning_effort"))

    assert line.sent.keys() == {"model", "stream", "tools", "messages"}
    [notice] = line.said("notice")
    assert "goes without the effort setting" in notice


async def test_an_effort_that_can_have_no_effect_is_said_to(line):
    line.switch("openai-chat:gpt-4.1")
    line.model.effort = "high"
    await line.ask()

    assert "reasoning_effort" not in line.sent
    assert "does not reason" in line.said("notice")[0]
