"""Every way a request can fail ends in a plain message, after retries only where they can help."""

import asyncio
import os
import socket

import pytest

from matcha_tui.agent.model import remote
from matcha_tui.agent.model.interface import ModelError
from tests.support.model_server import KEY, Answer, Cut, refuse
from tests.support.scripted import hang, say, shell
from tests.support.waiting import until

TRIES = 3


async def failure(line, *steps):
    with pytest.raises(ModelError) as caught:
        await line.ask(*steps)
    assert KEY not in str(caught.value)
    return caught.value


@pytest.mark.parametrize(
    ("status", "kind", "advice"),
    [
        (401, "authentication_failed", "_API_KEY and start Matcha again"),
        (403, "authentication_failed", "_API_KEY and start Matcha again"),
        (402, "billing_error", "Check its billing"),
        (404, "model_not_found", "Check the name with /model"),
        (400, "invalid_request", "Try /clear"),
    ],
)
async def test_a_refusal_is_explained_and_not_retried(line, status, kind, advice):
    error = await failure(line, refuse(status, f"No, \x1b[31m{KEY}"))

    assert error.kind == kind
    assert f"({status}: No, ***)" in str(error)
    assert advice in str(error)
    assert len(line.server.requests) == 1


@pytest.mark.parametrize(
    ("status", "kind"), [(429, "rate_limit"), (500, "server_error"), (503, "overloaded")]
)
async def test_a_passing_fault_is_retried_by_matcha_alone(line, status, kind):
    error = await failure(line, *[refuse(status)] * 10)

    assert error.kind == kind
    assert f"Matcha tried {TRIES} times. Send your message again" in str(error)
    assert len(line.server.requests) == TRIES
    assert [text[-9:] for text in line.said("retry")] == ["(1 of 2).", "(2 of 2)."]


async def test_retry_after_sets_the_wait_which_can_be_interrupted(line):
    asking = asyncio.create_task(line.ask(refuse(429, retry_after="50")))
    [notice] = await until(lambda: line.said("retry"))
    asking.cancel()

    assert "Trying again in 50.0 s" in notice
    with pytest.raises(asyncio.CancelledError):
        await asking
    assert len(line.server.requests) == 1


async def test_a_wait_that_is_too_long_is_left_to_the_user(line):
    error = await failure(line, refuse(429, retry_after="3600"))

    assert "It asks for a wait of 3,600 s" in str(error)
    assert line.said("retry") == []


@pytest.mark.parametrize("cleanly", [False, True])
async def test_a_cut_reply_is_void_and_asked_for_again(line, cleanly):
    reply = await line.ask(Cut(say("Half") + shell("rm -r build"), cleanly), say("Whole"))

    assert (reply.text, reply.calls) == ("Whole", ())
    assert [progress.kind for progress in line.progress] == ["text", "retry", "text"]
    assert "was cut off" in line.said("retry")[0]


async def test_a_stalled_stream_is_dropped_and_asked_for_again(line):
    os.environ["MATCHA_MODEL_TIMEOUT"] = "1"

    assert (await line.ask(hang("Half"), say("Whole"))).text == "Whole"
    assert "stopped answering" in line.said("retry")[0]
    await until(lambda: line.server.requests[0].hung_up)


async def test_an_unreachable_server_is_named(line):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unheard.getsockname()[1]}"
        os.environ.update({name: f"http://me:{KEY}@{address}" for name in os.environ if "BASE_URL" in name})
        error = await failure(line)

    assert str(error).startswith(f"Cannot reach {address}")
    assert "_BASE_URL and your network" in str(error)
    assert len(line.said("retry")) == TRIES - 1


@pytest.mark.parametrize("body", ["", "<html>Sign in</html>", "event: message_start\ndata: {oops\n\n"])
async def test_a_server_that_speaks_something_else_is_explained(line, body):
    error = await failure(line, *[Answer(200, body)] * TRIES)

    assert "speaks this provider's API" in str(error)


@pytest.mark.parametrize(
    ("wire", "fault"),
    [
        ("anthropic", refuse(400, "prompt is too long: 9 tokens > 8 maximum", type="invalid_request_error")),
        ("responses", refuse(400, "Too long", code="context_length_exceeded")),
        ("chat", refuse(400, "request exceeds the available context size", type="exceed_context_size_error")),
        (
            "gemini",
            refuse(400, "The input token count (9) exceeds the maximum number of tokens allowed (8)."),
        ),
    ],
)
async def test_a_full_context_is_told_apart(line, fault):
    error = await failure(line, fault)

    assert error.context_full
    assert "/compact" in str(error)


@pytest.mark.parametrize(
    ("wire", "fault", "kind"),
    [
        ("chat", refuse(429, "Out of quota", code="insufficient_quota"), "billing_error"),
        (
            "gemini",
            refuse(400, "API key not valid.", details=[{"reason": "API_KEY_INVALID"}]),
            "authentication_failed",
        ),
    ],
)
async def test_a_misleading_status_is_read_by_its_body(line, fault, kind):
    assert (await failure(line, fault)).kind == kind
    assert len(line.server.requests) == 1


@pytest.mark.parametrize("wire", ["anthropic"])
async def test_an_error_inside_a_stream_is_retried(line):
    event = '{"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}'

    assert (await line.ask(Answer(200, f"event: error\ndata: {event}\n\n"), say("Hi"))).text == "Hi"
    assert "is overloaded" in line.said("retry")[0]


@pytest.mark.parametrize("wire", ["chat"])
async def test_a_filtered_reply_is_not_taken_for_an_answer(line):
    chunk = '{"id": "1", "choices": [{"index": 0, "delta": {}, "finish_reason": "content_filter"}]}'

    assert "content filter" in str(await failure(line, Answer(200, f"data: {chunk}\n\n")))


def test_waits_grow_and_last_a_minute():
    error = remote.PassingError("It broke.", "Wait.", "server_error")
    waits = [remote._wait_before_retry(error, tries + 1) for tries in range(len(remote.BACK_OFF_SECONDS))]

    assert waits[:6] == sorted(set(waits[:6]))
    assert sum(waits) >= 60
