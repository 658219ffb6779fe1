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
from tests.support.model_server import refuse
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


async def test_a_refusal_that_nothing_mends_is_an_error(line):
    error = await line.failure(*[refuse(400, "JSON schema conversion failed")] * 9, tools=[tool("db__find")])

    assert "JSON schema conversion failed" in str(error)
    assert len(line.server.requests) == 2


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


@pytest.mark.parametrize("wire", ["anthropic"])
async def test_a_lower_output_limit_is_learnt(line):
    await line.ask(refuse(400, "max_tokens: 128000 > 64000, which is the maximum number of output tokens"))

    assert line.sent["max_tokens"] == 64_000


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
