"""A provider that pydantic-ai serves gets the same care as those that Matcha speaks to itself."""

import os

import pytest
from pydantic_ai.providers import infer_provider_class

from hooks_core.domain.parts import Image
from matcha_tui.agent.model.connect import connect
from matcha_tui.agent.model.interface import ToolReturn, UserText
from matcha_tui.agent.model.key_store import save_key
from matcha_tui.agent.model.providers import _LIBRARY_KEYS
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


async def test_a_key_entered_in_the_app_is_used_at_once_unless_its_variable_is_set(vllm, workspace):
    for key in ("first", "second"):
        save_key(workspace.places, "VLLM_API_KEY", key)
        await vllm.ask()
        os.environ.pop("VLLM_API_KEY", None)

    assert [r.headers["authorization"] for r in vllm.server.requests] == [f"Bearer {KEY}", "Bearer second"]


@pytest.mark.parametrize("prefix", _LIBRARY_KEYS)
async def test_each_provider_takes_a_saved_key_in_place_of_the_variables_that_it_reads(prefix, workspace):
    os.environ.update(dict.fromkeys(("VLLM_BASE_URL", "AZURE_OPENAI_ENDPOINT"), "http://127.0.0.1:9/v1"))
    os.environ.update(PYDANTIC_AI_GATEWAY_BASE_URL="http://127.0.0.1:9", CLOUDFLARE_ACCOUNT_ID="a")
    save_key(workspace.places, _LIBRARY_KEYS[prefix][0], KEY)
    model = connect("gateway/openai:gpt-5" if prefix == "gateway" else f"{prefix}:gpt-5")
    await model.prepare()
    await model.aclose()

    if prefix != "gateway":
        assert infer_provider_class(prefix).credential_env_vars in (_LIBRARY_KEYS[prefix], ())
