"""`matcha --demo` plays its tour on the real engine, away from the user's own files."""

import os

import pytest

from hooks_core.domain.questions import ALLOW, REFUSE
from matcha_tui.agent.demo import demo_options
from matcha_tui.agent.demo.tour import TourModel
from matcha_tui.agent.facts import Ending, ToolFinished
from matcha_tui.agent.session.session import Session


class Person:
    def __init__(self, answers):
        self.answers, self.cards = list(answers), []

    async def ask(self, question):
        self.cards.append(question.kind)
        return self.answers.pop(0).id


@pytest.mark.parametrize(
    ("answers", "statuses"),
    [
        ([ALLOW] * 3, "blocked done done done failed done blocked"),
        ([ALLOW, REFUSE, ALLOW], "blocked done done refused failed done blocked"),
        ([REFUSE] * 2, "blocked done refused failed refused"),
    ],
)
async def test_the_tour_follows_the_answers_and_leaves_nothing_behind(workspace, answers, statuses):
    os.environ["MATCHA_HOME"] = str(workspace.path("~/own"))
    environment, person = dict(os.environ), Person(answers)
    with demo_options() as options:
        options.model = TourModel(paced=False)
        session = Session(options, person)
        calls = session.bus.subscribe(ToolFinished)
        await session.start()
        ending = await session.send(options.first_prompt)
        await session.close()
        assert (options.places.root / "orders").exists()

    assert [fact.status for fact in calls.take()] == statuses.split()
    assert (ending, person.cards[-1], person.answers) == (Ending.FINISHED, "hook_change", [])
    assert not options.places.home.exists()
    assert dict(os.environ) == environment
    assert list(workspace.home.iterdir()) == [workspace.project]


def test_the_tour_runs_headless_without_the_users_hooks(workspace):
    workspace.hook("UserPromptSubmit", "exit 2")
    done = workspace.matcha("--demo", "-p")

    assert done.returncode == 0
    assert "only a script" in done.stdout
    for row in (
        "customers' data",
        "blocked by Stop hook",
        "hold secrets",
        "The tests pass.",
    ):
        assert row in done.stderr


def test_the_tour_leaves_out_hooks_in_a_moved_gemini_folder(workspace):
    workspace.hook("BeforeAgent", "exit 2", file="~/moved/.gemini/settings.json")
    done = workspace.matcha("--demo", "-p", env={"GEMINI_CLI_HOME": str(workspace.path("~/moved"))})

    assert (done.returncode, "only a script" in done.stdout) == (0, True)
