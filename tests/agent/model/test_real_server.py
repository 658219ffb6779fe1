"""A chat with a real llama.cpp server. Opt in with MATCHA_TEST_LLAMA_SERVER and MATCHA_TEST_GGUF.

A model as small as SmolLM2-135M-Instruct will do: this checks the wire, not the answers.
"""

import os
import socket
import subprocess
import urllib.request
from contextlib import suppress

import pytest

from matcha_tui.agent.model.connect import connect
from matcha_tui.agent.model.interface import ModelError, Reply, RequestedCall, ToolReturn, UserText
from matcha_tui.agent.tools.shell import ShellTool
from tests.support.waiting import wait_until

PROGRAM, WEIGHTS = os.environ.get("MATCHA_TEST_LLAMA_SERVER"), os.environ.get("MATCHA_TEST_GGUF")
KEY = "sk-llama-0123456789"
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
    words = f"--host 127.0.0.1 --port {port} --api-key {KEY} -c 1024 -np 1 -n 8 -t 1 --temp 0".split()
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
        reply = await model.reply("Be brief.", history, [ShellTool.spec], progress.append)
    finally:
        await model.aclose()
    assert "".join(piece.text for piece in progress) == reply.text
    return reply


@pytest.mark.parametrize("name", ["openai-chat:smol", "ollama:smol", "openai:smol", "anthropic:smol"])
async def test_a_chat_with_a_tool_result_in_it(url, name):
    history = [UserText("The capital of France?")]
    first = await ask(url, name, history)
    called = Reply(calls=(RequestedCall("call_1", "run_terminal_command", {"command": "ls"}),))
    history += [
        first,
        UserText("List the files."),
        called,
        ToolReturn("call_1", called.calls[0].name, "a.txt"),
    ]
    second = await ask(url, name, history)

    assert first.text
    assert second.usage.input_tokens > first.usage.input_tokens > 0


async def test_a_wrong_key_and_a_full_context_are_told_apart(url):
    with pytest.raises(ModelError, match="Check OPENAI_API_KEY"):
        await ask(url, "openai-chat:smol", [UserText("Hello")], key="wrong")
    with pytest.raises(ModelError, match="too long") as caught:
        await ask(url, "openai-chat:smol", [UserText("tea " * 5000)])

    assert caught.value.context_full
