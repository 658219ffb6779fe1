"""No hosted model can be reached from here, so each request is held to the one that pydantic-ai sends.

Both clients play one chat against the scripted server. Their last requests must be equal once both have been
through DIFFERENCES, where each function evens out one difference and gives its reason.
"""

import base64
import json
import os
import re

import httpx2
import pytest
from pydantic_ai import messages as library
from pydantic_ai.direct import model_request_stream
from pydantic_ai.models import ModelRequestParameters, infer_model
from pydantic_ai.providers import infer_provider_class
from pydantic_ai.tools import ToolDefinition

from hooks_core.domain.parts import Image
from matcha_tui.agent.model.connect import connect
from matcha_tui.agent.model.interface import ToolReturn, ToolSpec, UserText
from matcha_tui.agent.model.providers import provider_of
from matcha_tui.agent.model.traits import traits_of
from matcha_tui.agent.tools.shell.tools import ShellTool
from tests.support.model_server import KEY, ModelServer
from tests.support.scripted import call, say, shell

MODELS = """
anthropic:claude-sonnet-5-5 anthropic:claude-haiku-5-5 anthropic:claude-opus-4-7 anthropic:claude-sonnet-4-6
anthropic:claude-opus-4-5 anthropic:claude-haiku-4-5
openai:gpt-6.3-astra openai:gpt-6.2-sol openai:gpt-5.6-sol openai:gpt-5.5 openai:gpt-5.4 openai:gpt-5.1
openai:gpt-5 openai:o3 openai:gpt-4.1
openai-chat:gpt-5.5 openai-chat:gpt-5 openai-chat:gpt-4.1 deepseek:deepseek-v4-pro
openrouter:anthropic/claude-sonnet-5.5 openrouter:openai/gpt-6.2-sol
google:gemini-3.8-flash google:gemini-3.5-flash-lite google:gemini-3-pro-preview google:gemini-2.5-pro
google:gemini-2.5-flash-lite google:gemini-2.0-flash
""".split()
# pydantic-ai drops an effort that is set for a model which it does not know; Matcha passes it on.
UNKNOWN_MODELS = ["anthropic:local", "openai-chat:local", "ollama:llama3.3"]
PIXELS = b"\x89PNG pixels"
PNG = Image("image/png", base64.b64encode(PIXELS).decode())
FILING = {
    "type": "object",
    "title": "Filing",
    "properties": {
        "when": {"type": "string", "format": "date", "description": "The day"},
        "labels": {"type": "array", "items": {"enum": ["bug", "idea"], "type": "string"}},
        "owner": {"$ref": "#/$defs/Person"},
    },
    "required": ["when"],
    "$defs": {"Person": {"type": "object", "properties": {"name": {"type": "string"}}}},
}
TOOLS = [ShellTool.spec, ToolSpec("tracker__file", "Files an issue.", FILING)]


def script(name):
    reasons = traits_of(name.partition(":")[2]).efforts and not name.startswith(("ollama", "openrouter"))
    thought = "First look." if reasons else ""
    return [
        say("Looking.", reasoning=thought) + shell("ls") + call("tracker__file", when="today"),
        say("Done.", reasoning=thought),
    ]


def has_images_in_results(name):
    """Elsewhere they follow in a user message, under a label that each client words for itself."""
    format = provider_of(name).format
    return format in ("anthropic", "responses") or traits_of(name.partition(":")[2]).images_in_results


async def by_matcha(model, name, effort):
    history = [UserText("What is this?", (PNG,))]
    model.effort = effort
    reply = await model.reply("Be brief.", history, TOOLS, print)
    first, second = reply.calls
    history += [reply, ToolReturn(first.id, first.name, "a.png", images=(PNG,) * has_images_in_results(name))]
    history += [ToolReturn(second.id, second.name, "No.", failed=True), UserText("A reminder.")]
    history += [await model.reply("Be brief.", history, TOOLS, print), UserText("Thanks.")]
    await model.reply("Be brief.", history, TOOLS, print)


async def by_the_library(model, name, effort):
    tools = [
        ToolDefinition(
            name=t.name, description=t.description, parameters_json_schema=t.parameters, strict=False
        )
        for t in TOOLS
    ]
    parameters = ModelRequestParameters(
        function_tools=tools, instruction_parts=[library.InstructionPart("Be brief.")]
    )
    settings = {"cache": True, "thinking_summary": True} | ({"thinking": effort} if effort else {})
    history, png = [], library.BinaryContent(PIXELS, media_type="image/png")

    async def ask(*parts):
        history.append(library.ModelRequest(list(parts)))
        options = {"model_settings": settings, "model_request_parameters": parameters}
        async with model_request_stream(model, history, **options) as stream:
            async for _ in stream:
                pass
        history.append(stream.get())
        return history[-1]

    first, second = (await ask(library.UserPromptPart(["What is this?", png]))).tool_calls
    has_flag = provider_of(name).format in ("anthropic", "gemini")
    listing = ["a.png", png] if has_images_in_results(name) else "a.png"
    await ask(
        library.ToolReturnPart(first.tool_name, listing, first.tool_call_id),
        library.ToolReturnPart(
            second.tool_name, "No.", second.tool_call_id, outcome="failed" if has_flag else "success"
        ),
        library.UserPromptPart("A reminder."),
    )
    await ask(library.UserPromptPart("Thanks."))


def objects(value):
    if isinstance(value, dict):
        yield value
    for inner in (
        list(value.values()) if isinstance(value, dict) else value if isinstance(value, list) else ()
    ):
        yield from objects(inner)


def defaults_are_left_out(body):
    """Each says what the provider does anyway, and some servers of the same format refuse it."""
    assert body.pop("tool_choice", "auto") in ("auto", {"type": "auto"})
    assert body.pop("toolConfig", None) in (None, {"functionCallingConfig": {"mode": "AUTO"}})
    assert body.setdefault("generationConfig", {}).pop("responseModalities", ["TEXT"]) == ["TEXT"]


def responses_are_not_stored(body):
    """As in Codex: nothing is kept at OpenAI, so a cache key stands in for the last response's id."""
    assert body.pop("store", False) is False
    body.pop("prompt_cache_key", None)
    body.get("prompt_cache_options", {}).pop("comparison_response_id", None)


def cache_markers_are_on_blocks(body):
    """As in Claude Code: not every gateway knows the top-level one. test_wire.py checks their places."""
    for each in objects(body):
        each.pop("cache_control", None)
    for each in objects(body):
        if each.get("role") and [part.get("type") for part in objects(each.get("content"))] == ["text"]:
            each["content"] = each["content"][0]["text"]


def replies_go_back_as_they_came(body):
    """The library rebuilds them: it respaces arguments, and keeps an item's id only beside reasoning."""
    for each in objects(body):
        if isinstance(each.get("arguments"), str):
            each["arguments"] = json.loads(each["arguments"])
        if each.get("role") == "assistant" and each.get("reasoning") == "":
            del each["reasoning"]
    for item in body.get("input", ()):
        item.pop("status", None)
        if "include" not in body and item.pop("id", "").startswith("msg"):
            item["content"] = item["content"][0]["text"]


def every_item_names_its_type(body):
    """llama.cpp refuses a message that does not."""
    for item in body.get("input", ()):
        item.setdefault("type", "message")


def gemini_is_written_as_gemini_cli_writes_it(body):
    """Field names are in camel case and a result is an `output`. Both clients invent the calls' ids."""
    ids = {}
    for each in objects(body) if "contents" in body else ():
        for key in [
            key for key in each if re.match(r"(inline|mime|include|thinking|parameters|return)_", key)
        ]:
            name = "output" if key == "return_value" else re.sub(r"_(.)", lambda found: found[1].upper(), key)
            each[name] = each.pop(key)
        if "id" in each:
            each["id"] = ids.setdefault(each["id"], len(ids))


def the_librarys_own_instructions_are_left_out(body):
    """It explains its <system> tags to some Claude models. Matcha writes no such tags."""
    if "system" in body:
        body["system"] = [block for block in body["system"] if "<system" not in block["text"]]


def titles_are_dropped(body):
    """They only repeat names. The library drops them too, except for Ollama."""
    for each in objects(body["tools"]):
        each.pop("title", None)


DIFFERENCES = [
    defaults_are_left_out,
    responses_are_not_stored,
    cache_markers_are_on_blocks,
    replies_go_back_as_they_came,
    every_item_names_its_type,
    gemini_is_written_as_gemini_cli_writes_it,
    the_librarys_own_instructions_are_left_out,
    titles_are_dropped,
]


@pytest.fixture(scope="module")
def server():
    with ModelServer() as server:
        yield server


@pytest.mark.filterwarnings("ignore::pydantic_ai.exceptions.DeprecatedModelWarning")
@pytest.mark.filterwarnings("ignore::pydantic_ai.exceptions.UnsupportedSettingWarning")
@pytest.mark.parametrize("name", MODELS + UNKNOWN_MODELS)
async def test_the_requests_are_equal(server, name, monkeypatch):
    monkeypatch.setattr("matcha_tui.agent.model.prices._ask", lambda *_: None)  # a process for each model
    os.environ.update(server.environment())
    async with httpx2.AsyncClient(verify=False) as http:
        options = {"api_key": KEY, "base_url": provider_of(name).url, "http_client": http}
        ours, theirs = (
            connect(name),
            infer_model(name, lambda prefix: infer_provider_class(prefix)(**options)),
        )
        for effort in (None, "low", "max") if name in MODELS else (None,):
            sent = []
            for play, model in ((by_matcha, ours), (by_the_library, theirs)):
                server.requests, server.steps = [], script(name)
                await play(model, name, effort)
                body = server.requests[2].body
                for even_out in DIFFERENCES:
                    even_out(body)
                sent.append({"path": server.requests[2].path, **body})
            assert sent[0] == sent[1], effort
        await ours.aclose()
