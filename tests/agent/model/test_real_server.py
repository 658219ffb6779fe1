"""A chat with a real llama.cpp server. Opt in with MATCHA_TEST_LLAMA_SERVER and MATCHA_TEST_GGUF.

The model must be able to call tools, as ibm-granite/granite-4.0-350m is.
"""

import os
import socket
import subprocess
import urllib.request
from contextlib import suppress

import pytest

from hooks_core.domain.parts import Image
from matcha_tui.agent.model.connect import connect
from matcha_tui.agent.model.interface import ModelError, ToolReturn, ToolSpec, UserText
from tests.support.waiting import wait_until

PROGRAM, WEIGHTS = os.environ.get("MATCHA_TEST_LLAMA_SERVER"), os.environ.get("MATCHA_TEST_GGUF")
KEY = "sk-llama-0123456789"
CITY = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
WEATHER = ToolSpec("get_weather", "Get the current weather in a city.", CITY)
pytestmark = pytest.mark.skipif(not (PROGRAM and WEIGHTS), reason="needs llama.cpp and a model")


def is_up(url):
    with (
        suppress(OSError),
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{url}/health"),
    ):
        return True
    return False


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    words = (
        f"--host 127.0.0.1 --port {port} --api-key {KEY} -c 1024 -np 1 -n 64 -t 1 --jinja --temp 0".split()
    )
    home = {"HOME": str(tmp_path_factory.mktemp("llama"))}
    with subprocess.Popen([PROGRAM, "-m", WEIGHTS, *words], env=home, stderr=subprocess.DEVNULL) as server:
        try:
            wait_until(lambda: is_up(f"http://127.0.0.1:{port}"), 90)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()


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
