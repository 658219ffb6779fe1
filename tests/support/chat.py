"""A real session on a scripted model, with a scripted person and a record of what it published."""

import asyncio
import inspect
import json
from contextlib import asynccontextmanager

from hooks_core.domain.events import PermissionMode
from hooks_core.domain.facts import Notice
from hooks_core.domain.questions import REFUSE
from matcha_tui.agent.facts import ToolFinished
from matcha_tui.agent.session.options import Options
from matcha_tui.agent.session.session import Session
from matcha_tui.commands.routing import submit
from tests.support.scripted import ScriptedModel
from tests.support.waiting import until


class Chat:
    """Each card takes the next of `answers`, an id or a function that gives one; then cards are refused."""

    def __init__(self, workspace, steps, answers, mode, options):
        options.setdefault("model", ScriptedModel(steps))
        self.model, self.answers = options["model"], list(answers)
        self.questions, self.said, self._facts = [], [], []
        self.session = Session(
            Options(places=workspace.places, mode=mode and PermissionMode(mode), **options), self
        )
        self._subscription = self.session.bus.subscribe()

    async def ask(self, question):
        self.questions.append(question)
        answer = self.answers.pop(0) if self.answers else REFUSE.id
        answer = answer() if callable(answer) else answer
        return await answer if inspect.isawaitable(answer) else answer

    def say(self, text):
        self.said.append(text)

    async def show(self, view):
        return False

    async def type(self, text="go"):
        return await submit(self.session, self, text)

    async def interrupt_when(self, condition, text="go"):
        turn = asyncio.create_task(self.type(text))
        await until(condition)
        self.session.interrupt()
        return await turn

    def facts(self, kind):
        self._facts += self._subscription.take()
        return [fact for fact in self._facts if isinstance(fact, kind)]

    @property
    def notices(self):
        return "\n".join(notice.text for notice in self.facts(Notice))

    @property
    def statuses(self):
        return [fact.status.value for fact in self.facts(ToolFinished)]

    @property
    def transcript(self):
        return self.session.places.chats / f"{self.session.id}.jsonl"


@asynccontextmanager
async def chatting(workspace, *steps, answers=(), mode="full-access", **options):
    chat = Chat(workspace, steps, answers, mode, options)
    try:
        await chat.session.start()
        yield chat
    finally:
        await chat.session.close()


def json_lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def assert_each_call_is_answered(history):
    """What every provider demands: a reply's calls are followed at once by their results."""
    waiting = []
    for message in history:
        if hasattr(message, "call_id"):
            waiting.remove(message.call_id)
        else:
            assert not waiting
            waiting = [call.id for call in getattr(message, "calls", ())]
    assert not waiting
