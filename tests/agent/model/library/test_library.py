"""A provider that pydantic-ai serves gets the same care as those that Matcha speaks to itself."""

import os

import pytest

from hooks_core.domain.parts import Image
from matcha_tui.agent.model.connect import connect
from matcha_tui.agent.model.interface import ToolReturn, UserText
from tests.agent.model.conftest import answered
from tests.support.model_server import KEY, Cut, refuse
from tests.support.scripted import say, shell


@pytest.fixture
def wire():
    return "chat"


@pytest.fixture
def vllm(line):
    os.environ.update(VLLM_BASE_URL=f"{line.server.url}/v1", VLLM_API_KEY=KEY)
    line.switch("vllm:local")
    return line


async def test_a_call_and_its_result_with_an_image(vllm):
    reply = await vllm.ask(say("Looking.", reasoning="Hm.") + shell("ls"))
    [call] = reply.calls
    seen = ToolReturn(call.id, call.name, "a.png", images=(Image("image/png", "cmVzdWx0"),))
    await vllm.ask(history=[UserText("See", (Image("image/png", "dHlwZWQ="),)), reply, seen])

    assert (reply.text, reply.reasoning, call.arguments) == ("Looking.", "Hm.", {"command": "ls"})
    assert all(map(vllm.server.saw, ("Hm.", "a.png", "cmVzdWx0", "dHlwZWQ=")))


async def test_a_chat_moves_between_the_two_kinds_of_client(vllm):
    history = answered(await vllm.ask(say("First.") + shell("ls")))
    vllm.switch("anthropic:claude-opus-5")
    history += answered(await vllm.ask(say("Second.", reasoning="Hm.") + shell("pwd"), history=history))
    vllm.switch("vllm:local")
    await vllm.ask(history=history)

    assert [m["content"] for m in vllm.sent["messages"] if m["role"] == "assistant"] == ["First.", "Second."]


async def test_its_faults_are_retried_and_explained(vllm):
    assert (await vllm.ask(refuse(503), Cut(say("Half"), cleanly=True), say("Whole"))).text == "Whole"
    assert vllm.said("retry")[0].startswith(vllm.server.url.removeprefix("http://"))
    assert (await vllm.failure(refuse(400, "Range of input length should be [1, 9]"))).context_full
    assert (await vllm.failure(refuse(401))).kind == "authentication_failed"


@pytest.mark.parametrize(
    "name", ["together:llama", "cerebras:llama", "moonshotai:kimi-k2", "zai:glm-5", "gateway/openai:gpt-5"]
)
async def test_other_providers_need_only_their_key(name):
    os.environ.update({f"{name.partition(':')[0].upper()}_API_KEY": KEY})
    os.environ.update(PYDANTIC_AI_GATEWAY_API_KEY=KEY, PYDANTIC_AI_GATEWAY_BASE_URL="http://127.0.0.1:9")
    model = connect(name)
    await model.prepare()

    assert model.context_window > 0
    await model.aclose()
