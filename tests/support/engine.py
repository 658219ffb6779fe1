"""Driving the engine directly, with no agent."""

from hooks_core.domain.events import Chat, Event, ToolCall, ToolResult
from hooks_core.domain.facts import Notice
from hooks_core.domain.questions import REFUSE
from hooks_core.system import HookSystem

CHAT = Chat(session_id="chat-1", model="scripted", context_tokens=250, context_window=1000)


def before_shell(command="ls", **fields):
    return Event(
        "PreToolUse",
        tool=ToolCall("run_terminal_command", {"command": command}, "call-1"),
        chat=CHAT,
        **fields,
    )


def after_shell(command="ls", output="", **fields):
    call = ToolCall("run_terminal_command", {"command": command}, "call-1")
    result = ToolResult(text=output, stdout=output, exit_code=0)
    return Event("PostToolUse", tool=call, result=result, chat=CHAT, **fields)


def event(name, **fields):
    return Event(name, chat=CHAT, **fields)


async def fire(workspace, happening, **options):
    """Dispatch one event through a fresh engine."""
    system = HookSystem(workspace.places, log=False, **options)
    try:
        return await system.dispatch(happening)
    finally:
        await system.aclose()


def states(system):
    return [hook.state.value for hook in system.catalog.hooks]


def outcomes(verdict):
    return [run.outcome.value for run in verdict.runs]


def notices(subscription):
    return [fact.text for fact in subscription.take() if isinstance(fact, Notice)]


class Person:
    """Answers questions with the given choices, then refuses."""

    def __init__(self, *choices):
        self.choices = list(choices)
        self.questions = []

    async def ask(self, question):
        self.questions.append(question)
        choice = self.choices.pop(0) if self.choices else REFUSE.id
        assert choice in [offered.id for offered in question.choices]
        return choice
