"""A chat with a real llama.cpp server. Opt in with MATCHA_TEST_LLAMA_SERVER and MATCHA_TEST_GGUF.

The model must be able to call tools, as ibm-granite/granite-4.0-350m is.
"""

import os

import pytest

from hooks_core.domain.parts import Image
from matcha_tui.agent.model.connect import connect
from matcha_tui.agent.model.interface import ModelError, ToolReturn, ToolSpec, UserText
from tests.support.llama import llama_server, needs_llama

KEY = "sk-llama-0123456789"
CITY = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
WEATHER = ToolSpec("get_weather", "Get the current weather in a city.", CITY)
pytestmark = needs_llama


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    words = f"--api-key {KEY} -c 1024 -n 64 --jinja".split()
    with llama_server(tmp_path_factory.mktemp("llama"), *words) as address:
        yield address


async def ask(url, name, history, key=KEY):
    os.environ.update(OPENAI_BASE_URL=f"{url}/v1", OLLAMA_BASE_URL=f"{url}/v1", ANTHROPIC_BASE_URL=url)
    os.environ.update(OPENAI_API_KEY=key, OLLAMA_API_KEY=key, ANTHROPIC_API_KEY=key)
    model, progress = connect(name), []
    try:
        reply = await model.reply("Be brief.", history, [WEATHER], progress.append)
    finally:
        await model.aclose()
    assert "".join(piece.text for piece in progress if piece.kind == "text").strip() == reply.text.strip()
    return reply


NAMES = ["openai-chat:local", "ollama:local", "openai:local", "anthropic:local"]


@pytest.mark.parametrize("name", NAMES)
async def test_a_tool_is_called_and_its_result_is_read(url, name):
    question = UserText("What is the weather in Paris right now?")
    first = await ask(url, name, [question])
    [call] = first.calls
    second = await ask(url, name, [question, first, ToolReturn(call.id, call.name, "Sunny, 23 degrees")])

    assert (call.name, call.arguments) == ("get_weather", {"city": "Paris"})
    assert "23" in second.text
    assert second.usage.input_tokens > first.usage.input_tokens > 0


@pytest.mark.parametrize("name", NAMES)
async def test_a_wrong_key_a_full_context_and_an_image_are_told_apart(url, name):
    with pytest.raises(ModelError, match=r"Check \w+_API_KEY"):
        await ask(url, name, [UserText("Hello")], key="wrong")
    with pytest.raises(ModelError, match="too long") as caught:
        await ask(url, name, [UserText("tea " * 5000)])

    assert caught.value.context_full
    assert (await ask(url, name, [UserText("Say hello.", (Image("image/png", "aGk="),))])).text
