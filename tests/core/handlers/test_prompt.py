import asyncio

import pytest

from hooks_core.support.errors import HookError
from tests.support.foreign import Tool, event, outcome

NO = '{"ok": false, "reason": "why"}'


async def judged(tool, native, reply, asked=None, **fields):
    async def ask_model(prompt, model):
        if asked is not None:
            asked.append((prompt, model))
        return reply

    hook = tool.loaded(native, None, **{"type": "prompt", "prompt": "Is it safe?"} | fields)
    return await tool.fire(event(hook.event), ask_model=ask_model)


async def test_the_payload_fills_the_placeholder(claude):
    asked = []
    await judged(claude, "PreToolUse", NO, asked, prompt="Check $ARGUMENTS well.", model="haiku")
    ((prompt, model),) = asked
    assert ('Check {"session_id":"chat-1"' in prompt, prompt.endswith("} well."), model) == (
        True,
        True,
        "haiku",
    )


async def test_with_no_placeholder_the_dialects_payload_is_appended(cursor):
    asked = []
    await judged(cursor, "beforeShellExecution", NO, asked)
    ((prompt, model),) = asked
    assert ('Is it safe?\n\n{"conversation_id"' in prompt, model) == (True, None)


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ('{"ok": true}', "passed"),
        (NO, "blocked"),
        (f"```json\n{NO}\n```", "blocked"),
        (f"I think: {NO}.", "blocked"),
        ('{"ok": "no"}', "failed"),
        ("Looks fine.", "failed"),
    ],
)
async def test_replies(own, reply, expected):
    assert outcome(await judged(own, "PreToolUse", reply))[0] == expected


@pytest.mark.parametrize(
    ("dialect", "native", "reply", "fields", "decision"),
    [
        ("claude", "PreToolUse", NO, {}, "halt"),
        ("claude", "PostToolUse", NO, {"continueOnBlock": True}, "block"),
        ("claude", "UserPromptSubmit", NO, {}, "block"),
        ("claude", "Stop", NO, {}, "block"),
        ("claude", "Stop", '{"ok": false, "impossible": true}', {}, "pass"),
        ("claude", "PermissionRequest", '{"ok": true}', {}, "pass"),
        ("cursor", "preToolUse", NO, {}, "block"),
    ],
)
async def test_each_dialect_reads_a_no_its_own_way(workspace, dialect, native, reply, fields, decision):
    assert (await judged(Tool(workspace, dialect), native, reply, **fields)).decision == decision


async def test_no_model_is_a_failed_run(own):
    verdict = await own.verdict("Stop", None, type="prompt", prompt="Done?")
    assert outcome(verdict) == ("failed", "A prompt hook needs a model, and none is set.")


async def refuses(*_):
    raise HookError("The key is wrong.")


async def hangs(*_):
    await asyncio.Event().wait()


@pytest.mark.parametrize(("ask_model", "said"), [(refuses, "The key is wrong."), (hangs, "timed out")])
async def test_a_model_that_fails_or_hangs_is_a_failed_run(own, ask_model, said):
    own.add("Stop", type="prompt", prompt="Done?", timeout=0.05)
    happened, text = outcome(await own.fire(event("Stop"), ask_model=ask_model))
    assert (happened, said in text) == ("failed", True)
