"""A model's part, written out in advance. `ScriptedModel` plays it in process, `ModelServer` over HTTP."""

import asyncio
import inspect
import re
from dataclasses import dataclass, replace

from hooks_core.domain.tools import SHELL
from matcha_tui.agent.model.interface import ModelError, Progress, Reply, RequestedCall, Usage


@dataclass(frozen=True)
class Step:
    text: str = ""
    reasoning: str = ""
    calls: tuple = ()
    """Pairs of a tool's name and its arguments: a dict, or a string that is sent as it is."""
    input_tokens: int = 10
    truncated: bool = False
    hangs: bool = False
    """It streams its text and never ends."""
    error: ModelError | None = None
    """Raised after its text; in process only."""

    def __add__(self, other):
        """One reply with both parts: `say("Looking.") + shell("ls") + shell("pwd")`."""
        joined = {key: getattr(self, key) + getattr(other, key) for key in ("text", "reasoning", "calls")}
        return replace(other, **joined)


def say(text, **fields):
    return Step(text, **fields)


def call(tool, arguments=None, /, **named):
    """`call("read_file", file_path="a")` or `call("read_file", {...})`. A string is malformed arguments."""
    return Step(calls=((tool, named if arguments is None else arguments),))


def shell(command, **arguments):
    return call(SHELL, command=command, **arguments)


def hang(text="", **fields):
    return Step(text, hangs=True, **fields)


def fail(message="The model failed.", kind="server_error", *, context_full=False):
    return Step(error=ModelError(message, kind, context_full=context_full))


@dataclass(frozen=True)
class Request:
    instructions: str
    history: tuple
    tools: tuple

    @property
    def text(self):
        """All that the model was told, for `in`."""
        return "\n".join([self.instructions, *(message.text for message in self.history)])

    @property
    def tool_names(self):
        return [tool.name for tool in self.tools]


class ScriptedModel:
    """Every request takes the next step, a summary's or a prompt hook's too; after the last it says "done".

    A step may be a function, plain or async, from the Request to a Step. Calls get the ids call_1, call_2...
    """

    def __init__(self, steps=(), *, name="scripted", context_window=200_000, cost=None):
        self.name, self.context_window, self.cost = name, context_window, cost
        self.steps = list(steps)
        self.requests, self.efforts = [], []
        self.closed = False
        self._calls = 0

    def saw(self, text):
        return any(text in request.text for request in self.requests)

    async def prepare(self):
        pass

    async def reply(self, instructions, history, tools, on_progress, effort=""):
        self.requests.append(request := Request(instructions, tuple(history), tuple(tools)))
        self.efforts.append(effort)
        step = self.steps.pop(0) if self.steps else say("done")
        step = step(request) if callable(step) else step
        step = await step if inspect.isawaitable(step) else step
        for kind, text in (("reasoning", step.reasoning), ("text", step.text)):
            for piece in pieces(text):
                on_progress(Progress(kind, piece))
                await asyncio.sleep(0)
        if step.hangs:
            await asyncio.Future()
        if step.error:
            raise step.error
        calls = tuple(self._requested(*pair) for pair in step.calls)
        return Reply(step.text, calls, step.reasoning, Usage(step.input_tokens, 1, self.cost), step.truncated)

    def _requested(self, name, arguments):
        self._calls += 1
        if isinstance(arguments, str):
            return RequestedCall(f"call_{self._calls}", name, {}, "The arguments are not a JSON object.")
        return RequestedCall(f"call_{self._calls}", name, arguments)

    async def aclose(self):
        self.closed = True


def pieces(text):
    """`text` as a stream would bring it, a word at a time."""
    return re.findall(r"\s*\S+|\s+", text)
