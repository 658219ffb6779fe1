"""Every way a request can fail ends in a plain message, after retries only where they can help."""

import asyncio
import os
import socket

import pytest

from matcha_tui.agent.model import remote
from tests.support.model_server import KEY, Answer, Cut, Stalling, refuse, stream
from tests.support.scripted import hang, say, shell
from tests.support.waiting import until

TRIES = 3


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
    error = await line.failure(refuse(status, f"No, \x1b[31m{KEY}"))

    assert error.kind == kind
    assert f"({status}: No, ***)" in str(error)
    assert advice in str(error)
    assert len(line.server.requests) == 1


@pytest.mark.parametrize(
    ("status", "kind"), [(429, "rate_limit"), (500, "server_error"), (503, "overloaded")]
)
async def test_a_passing_fault_is_retried_by_matcha_alone(line, status, kind):
    error = await line.failure(*[refuse(status)] * 10)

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
    error = await line.failure(refuse(429, retry_after="3600"))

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
        error = await line.failure()

    assert str(error).startswith(f"Cannot reach {address}")
    assert "_BASE_URL and your network" in str(error)
    assert len(line.said("retry")) == TRIES - 1


@pytest.mark.parametrize("body", ["", "<html>Sign in</html>", "event: message_start\ndata: {oops\n\n"])
async def test_a_server_that_speaks_something_else_is_explained(line, body):
    error = await line.failure(*[Answer(200, body)] * TRIES)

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
    error = await line.failure(fault)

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
        ("chat", refuse(400, "Incorrect API key provided: xa***12."), "authentication_failed"),
        ("chat", refuse(400, "Budget has been exceeded! Current cost: 11, Max budget: 10"), "billing_error"),
        ("chat", refuse(400, "acme/nova is not a valid model ID"), "model_not_found"),
        ("chat", refuse(403, "This model requires moderation. Your input was flagged."), "invalid_request"),
    ],
)
async def test_a_misleading_status_is_read_by_its_body(line, fault, kind):
    assert (await line.failure(fault)).kind == kind
    assert len(line.server.requests) == 1


@pytest.mark.parametrize("wire", ["anthropic"])
async def test_an_error_inside_a_stream_is_retried(line):
    event = '{"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}'

    assert (await line.ask(Answer(200, f"event: error\ndata: {event}\n\n"), say("Hi"))).text == "Hi"
    assert "is overloaded" in line.said("retry")[0]


@pytest.mark.parametrize("wire", ["chat"])
async def test_a_filtered_reply_is_not_taken_for_an_answer(line):
    chunk = '{"id": "1", "choices": [{"index": 0, "delta": {}, "finish_reason": "content_filter"}]}'

    assert "content filter" in str(await line.failure(Answer(200, f"data: {chunk}\n\n")))


def test_waits_grow_and_last_a_minute():
    error = remote.PassingError("It broke.", "Wait.", "server_error")
    waits = [remote._wait_before_retry(error, tries + 1) for tries in range(len(remote.BACK_OFF_SECONDS))]

    assert waits[:6] == sorted(set(waits[:6]))
    assert sum(waits) >= 60


@pytest.mark.parametrize("wire", ["chat"])
@pytest.mark.parametrize(
    ("status", "words"),
    [
        (400, "This model's maximum context length is 8192 tokens. However, you requested 9000 tokens."),
        (500, "Context size has been exceeded."),
        (400, "The number of tokens to keep from the initial prompt is greater than the context length"),
        (400, "The input (9000 tokens) is longer than the model's context length (8192 tokens)."),
        (400, "This model's maximum prompt length is 131072 but the request contains 200000 tokens."),
        (400, "Invalid request: Your request exceeded model token limit: 262144"),
        (400, "Range of input length should be [1, 129024]"),
        (400, "litellm.ContextWindowExceededError: no room"),
        (400, "Input is too long for requested model."),
        (400, "Input is too long for requested model. Deployment: request_timeout: 600, timeout: None"),
        (400, "Prompt contains 40000 tokens, too large for model with 32768 maximum context length"),
        (400, "Please reduce the length of the messages or completion."),
        (400, "input length and `max_tokens` exceed context limit: 190000 + 32000 > 200000"),
        (400, "Input tokens exceed the configured limit of 272000 tokens."),
        (400, "prompt token count of 130000 exceeds the limit of 128000"),
        (422, "Input validation error: `inputs` tokens + `max_new_tokens` must be <= 4096."),
        (400, "Prompt exceeds max length"),
        (400, "too many tokens: total number of tokens in the prompt cannot exceed 4081"),
        (
            400,
            "The prompt is longer than the maximum model length. For image inputs, it varies.",
        ),
        (400, "Input length 9000 exceeds the maximum allowed input length of 8192 tokens"),
        (400, "max_tokens must be at least 1, got -12."),
        (400, "prompt too long; exceeded max context length by 4 tokens"),
        (400, "Request body is too big"),
        (400, "Total tokens of image and text exceed max message tokens"),
        (400, "prompt has 9000 tokens, but the configured context size is 8192 tokens"),
        (400, "The prompt does not fit in the context"),
        (400, "Input tokens (9000) over limit"),
        (400, "Too much media: 0 document pages + 101 images > 100"),
        (500, "decode() failed: failed to find free space in the KV cache"),
        (400, "输入超出模型上下文"),
        (403, "This model's maximum context length is 8192 tokens."),
        (429, "Upstream error: context_length_exceeded"),
        (413, "<html>nginx</html>"),
        (429, "Request too large for gpt-5 on tokens per min (TPM): Limit 30000, Requested 50000."),
    ],
)
async def test_a_full_context_in_each_servers_words(line, status, words):
    assert (await line.failure(refuse(status, words))).context_full
    assert len(line.server.requests) == 1


@pytest.mark.parametrize("wire", ["chat"])
@pytest.mark.parametrize(
    ("status", "words"),
    [
        (429, "Too many tokens, please wait before trying again."),
        (
            429,
            "This would exceed the limit of 30,000 input tokens per minute. Reduce the length of it.",
        ),
        (400, "max_tokens is too large: 128000. This model supports at most 16384 completion tokens."),
        (504, "context deadline exceeded"),
        (504, "The request took too long to complete."),
        (500, "Timeout exceeded: context canceled"),
        (500, "ThrottlingException: Too many tokens, please wait before trying again."),
        (503, "Request rejected: exceeded maximum queue size"),
        (500, "Tokens per day limit exceeded - too many tokens processed."),
        (500, "Overloaded. context_window_fallbacks=None. Retried 2 times, max retries reached"),
        (400, "Stop sequence too long"),
        (400, "messages.0.content.1.image.source: image exceeds 5 MB maximum size"),
        (500, "Post http://127.0.0.1/completion: context canceled"),
    ],
)
async def test_other_limits_are_no_full_context(line, status, words):
    assert not (await line.failure(*[refuse(status, words)] * TRIES)).context_full


@pytest.mark.parametrize("wire", ["chat"])
@pytest.mark.parametrize(
    "fault",
    [
        refuse(400, "the request exceeds the available context size", n_ctx=8192),
        refuse(400, 'Upstream: {"message": "exceeds the available context size", "n_ctx": 8192}'),
        refuse(400, "The context length of 9000 exceeds the maximum context length of 8192."),
        refuse(400, "The decoder prompt (length 9000) is longer than the maximum model length of 8192."),
        refuse(400, "Prompt contains 9000 tokens, too large for model with 8192 maximum context length"),
        refuse(400, "Please reduce the length of the messages. Current length is 9000 while limit is 8192"),
        refuse(400, "input length and `max_tokens` exceed context limit: 8000 + 4096 > 8192"),
        refuse(400, "Range of input length should be [1, 8192]"),
    ],
)
async def test_the_window_that_a_refusal_names_is_used_from_then_on(line, fault):
    await line.failure(fault)

    assert line.model.context_window == 8192


@pytest.mark.parametrize("wire", ["anthropic"])
async def test_a_limit_in_bytes_is_no_window(line):
    await line.failure(refuse(413, "The request exceeds the limit of 20,971,520 bytes"))

    assert line.model.context_window == 1_000_000


@pytest.mark.parametrize("wire", ["chat"])
async def test_words_that_an_error_quotes_from_the_reply_are_not_the_servers(line):
    fault = refuse(400, code="tool_use_failed", failed_generation="if 'context length exceeded' in text:")

    assert (await line.ask(fault, say("Hi"))).text == "Hi"


@pytest.mark.parametrize(
    ("wire", "fault", "advice"),
    [
        ("chat", Answer(200, '{"error":"Unexpected endpoint or method."}'), "the path in OPENAI_BASE_URL"),
        ("responses", Answer(404, '{"detail":"Not Found"}'), "use openai-chat:gpt-6.2-sol"),
        ("anthropic", Answer(200, '{"code":500,"msg":"404 NOT_FOUND"}'), "404 NOT_FOUND"),
        ("gemini", Answer(200, '{"version":"1.2"}'), "speaks this provider's API"),
    ],
)
async def test_a_wrong_path_is_told_whatever_the_server_answers(line, fault, advice):
    assert advice in str(await line.failure(*[fault] * TRIES))


@pytest.mark.parametrize("wire", ["chat"])
async def test_a_busy_spell_does_not_use_up_the_tries_for_an_empty_reply(line):
    assert (await line.ask(refuse(429), refuse(503), say(""), say("Hi"))).text == "Hi"


@pytest.mark.parametrize("wire", ["chat"])
@pytest.mark.parametrize(
    ("fault", "seconds"),
    [
        (Answer(429, "", {"retry-after-ms": "2500", "Retry-After": "3"}), "2.5"),
        (refuse(429, "Rate limit reached. Please try again in 1m11.5s."), "71.5"),
        (Answer(429, "", {"x-ms-retry-after-ms": "2600"}), "2.6"),
        (refuse(429, "Your quota will reset after 37s."), "37.0"),
        (refuse(429, "Busy", metadata={"retry_after_seconds": 38}), "38.0"),
        (refuse(429, "See /error-code#token-limit", retry_after="39", code="insufficient_quota"), "39.0"),
        (refuse(429, "Quota", details=[{"retryDelay": "34s"}]), "34.0"),
        (refuse(500, 'litellm.RateLimitError: {"details": [{"retryDelay": "35s"}]}'), "35.0"),
        (refuse(429, "Rate limit of 1 per 60s exceeded. Please wait 36 seconds before retrying."), "36.0"),
        (stream({"error": {"code": "rate_limit_exceeded", "message": "Retry after 20 seconds."}}), "20.0"),
    ],
)
async def test_a_stated_wait_is_obeyed_wherever_it_is_stated(line, fault, seconds):
    asking = asyncio.create_task(line.ask(fault))
    [notice] = await until(lambda: line.said("retry"))
    asking.cancel()

    assert f"Trying again in {seconds} s" in notice


async def test_an_empty_reply_is_asked_for_again_and_then_an_error(line):
    assert (await line.ask(say(""), say("Hi"))).text == "Hi"
    assert "sent an empty reply" in str(await line.failure(*[say(" ")] * TRIES))


@pytest.mark.parametrize(
    ("wire", "filler"),
    [
        ("chat", ": OPENROUTER PROCESSING\n\n"),
        ("chat", 'data: {"choices":[{"delta":{"content":""}}]}\n\n'),
        ("anthropic", 'data: {"type":"ping"}\n\n'),
        ("responses", 'data: {"type":"response.in_progress"}\n\n'),
        ("gemini", 'data: {"candidates":[{"content":{"parts":[{"text":""}]}}]}\n\n'),
    ],
)
async def test_keep_alives_do_not_outlast_the_timeout(line, filler):
    os.environ["MATCHA_MODEL_TIMEOUT"] = "1"

    assert (await line.ask(Stalling(filler), say("Whole"))).text == "Whole"
    assert "stopped answering" in line.said("retry")[0]


@pytest.mark.parametrize("wire", ["chat"])
async def test_a_server_that_stays_open_after_its_reply_is_not_waited_for(line):
    whole = stream({"choices": [{"delta": {"content": "Hi"}}]}, "data: [DONE]\n\n").body

    assert (await line.ask(Stalling(": idle\n\n", whole))).text == "Hi"


@pytest.mark.parametrize("wire", ["chat"])
async def test_a_proxy_is_blamed_for_its_own_faults(line):
    os.environ["HTTP_PROXY"] = line.server.url.replace("//", "//me:secret@")
    refused = await line.failure(Answer(407, "<h1>Sign in</h1>"))
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        os.environ["HTTP_PROXY"] = f"http://127.0.0.1:{unheard.getsockname()[1]}"
        line.switch("openai-chat:scripted")
        unreached = await line.failure()

    assert "(407: Sign in)" in str(refused)
    assert "secret" not in str(refused)
    for error in (refused, unreached):
        assert str(error).startswith("The proxy 127.0.0.1:")
        assert "Check HTTP_PROXY, or add 127.0.0.1 to NO_PROXY" in str(error)
