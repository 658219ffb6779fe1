"""Choosing a model, and what is said when it is set up wrongly."""

import os
import subprocess
import sys

import pytest

from hooks_core.support.masking import redact
from matcha_tui.agent.model.connect import NO_MODEL_HELP, connect, suggested_models
from matcha_tui.agent.model.interface import ModelError

KEY = "sk-0123456789abcdef"


@pytest.mark.parametrize(
    ("name", "variables", "message"),
    [
        ("sonnet", {}, "Write provider:model"),
        ("anthropic:", {}, "Write provider:model"),
        ("antropic:claude", {}, 'There is no provider "antropic". Use anthropic, openai'),
        ("anthropic:claude", {}, "Set ANTHROPIC_API_KEY"),
        ("openai:gpt", {"OPENAI_API_KEY": " "}, "Set OPENAI_API_KEY"),
        ("google:gemini", {}, "Set GEMINI_API_KEY"),
        ("deepseek:chat", {}, "Set DEEPSEEK_API_KEY"),
        ("together:llama", {}, "Set TOGETHER_API_KEY"),
        ("vllm:local", {}, "Set the `VLLM_BASE_URL` environment variable."),
        ("bedrock:nova", {}, "needs a package that is not installed"),
        ("openai:gpt", {"OPENAI_API_KEY": f"“{KEY}”"}, "OPENAI_API_KEY holds a character"),
        ("ollama:qwen", {"OLLAMA_BASE_URL": "localhost:1"}, "OLLAMA_BASE_URL must start with http://"),
        ("ollama:qwen", {"OLLAMA_BASE_URL": "http://127.0.0.1:port"}, "Check its address"),
        ("ollama:qwen", {"MATCHA_CONTEXT_WINDOW": "32k"}, "must be a whole number of tokens"),
        ("ollama:qwen", {"MATCHA_MODEL_TIMEOUT": "0"}, "must be a whole number of seconds"),
    ],
)
async def test_a_wrong_setup_says_what_to_do(name, variables, message):
    os.environ.update(variables)
    model = connect(name)

    for _ in range(2):
        with pytest.raises(ModelError) as caught:
            await model.prepare()
        assert message in str(caught.value)
        assert KEY not in str(caught.value)
    await model.aclose()


@pytest.mark.parametrize("name", [each.name for each in suggested_models() if "ollama" not in each.name])
async def test_every_suggested_model_is_one_that_the_library_knows(name):
    os.environ.update(ANTHROPIC_API_KEY=KEY, OPENAI_API_KEY=KEY, GOOGLE_API_KEY=KEY)
    model = connect(name)
    await model.prepare()

    assert model.context_window >= 200_000
    await model.aclose()


def test_models_that_are_ready_come_first():
    os.environ["GOOGLE_API_KEY"] = KEY
    first, *_, last = suggested_models()

    assert (first.name.partition(":")[0], first.note, first.ready) == ("google", "uses GOOGLE_API_KEY", True)
    assert not last.ready
    assert first.name in NO_MODEL_HELP


def test_keys_are_hidden_but_placeholders_are_not():
    os.environ.update(OPENROUTER_API_KEY=f"{KEY}\n", OPENAI_API_KEY="none")

    assert redact(f"none of {KEY}!") == "none of ***!"


def test_only_what_a_chat_needs_is_imported_and_only_when_it_is_needed():
    script = """
import asyncio, sys
from hooks_core.support.masking import redact
from matcha_tui.agent.model.connect import connect

def loaded():
    names = "pydantic_ai openai anthropic google.genai genai_prices pydantic httpx2"
    print(*(name for name in names.split() if name in sys.modules), end=";")

model = connect("ollama:qwen")
loaded()
asyncio.run(model.prepare())
loaded()
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)

    assert (done.stdout, done.stderr) == (";httpx2;", "")
