"""Plans, the task list and questions."""

import json

import pytest

from hooks_core.domain.events import PermissionMode
from tests.support.chat import chatting
from tests.support.scripted import call, say

PLAN = call("exit_plan_mode", plan="Write a.")
WRITE = call("write_file", file_path="a", content="a")
QUESTION = {"question": "Which?", "options": [{"label": "This"}, {"label": "That"}]}


def answering(**fields):
    return f"echo '{json.dumps({'hookSpecificOutput': fields})}'"


async def test_nothing_is_written_until_the_plan_is_approved(workspace):
    async with chatting(
        workspace, WRITE, PLAN, WRITE, PLAN, WRITE, PLAN, mode="plan", answers=["refuse", "accept-edits"]
    ) as chat:
        await chat.type()
        assert chat.statuses == ["refused", "refused", "refused", "done", "done", "failed"]
        assert chat.session.mode is PermissionMode.ACCEPT_EDITS
        assert "Mode: Plan" in chat.model.requests[-1].instructions
        assert "Mode: Accept edits" in chat.model.requests[4].history[-1].text


@pytest.mark.parametrize(("behavior", "mode"), [("allow", "ask"), ("deny", "plan")])
async def test_a_hook_can_review_the_plan_but_grants_no_more_than_ask(workspace, behavior, mode):
    answer = answering(hookEventName="PermissionRequest", decision={"behavior": behavior})
    workspace.hook("PermissionRequest", answer, matcher="ExitPlanMode")
    async with chatting(workspace, PLAN, mode="plan") as chat:
        await chat.type()
        assert (chat.session.mode, chat.questions) == (mode, [])


async def test_tasks_outlast_a_compaction_and_a_resume(workspace):
    adding = call("create_task", subject="One") + call("create_task", subject="Two", description="DETAIL42")
    steps = (adding, call("update_task", taskId="1", status="deleted"), say("ok"), say("A summary"))
    async with chatting(workspace, *steps) as chat:
        await chat.type()
        await chat.type("/compact")
    async with chatting(workspace, call("create_task", subject="Three"), continue_last=True) as resumed:
        await resumed.type()
        assert "2. [pending] Two: DETAIL42" in resumed.model.requests[0].text
        await resumed.type("/tasks")
        assert resumed.said[-1].split() == "2 pending Two 3 pending Three".split()


async def test_hooks_can_refuse_a_new_task_or_its_completion(workspace):
    workspace.hook("TaskCreated", "grep -q Vague && exit 2; true")
    workspace.hook("TaskCompleted", "cat > payload; echo Tests fail >&2; exit 2")
    adding = call("create_task", subject="Vague") + call("create_task", subject="Mend", description="It")
    async with chatting(workspace, adding, call("update_task", taskId="1", status="completed")) as chat:
        await chat.type()
        assert [(task.subject, task.status) for task in chat.session.tasks] == [("Mend", "pending")]
        assert chat.model.saw("blocked by TaskCompleted hook: Tests fail")
    payload = json.loads(workspace.path("payload").read_text())
    assert [payload[f"task_{key}"] for key in ("id", "subject", "description")] == ["1", "Mend", "It"]


async def test_a_hook_may_answer_a_question_but_the_model_may_not(workspace):
    supplied = {"questions": [QUESTION], "answers": {"Which?": "That"}}
    answer = answering(hookEventName="PreToolUse", permissionDecision="allow", updatedInput=supplied)
    workspace.hook("PreToolUse", answer, matcher="AskUserQuestion")
    async with chatting(
        workspace, call("ask_user", supplied), call("ask_user", questions=[QUESTION])
    ) as chat:
        await chat.type()
        assert (chat.statuses, chat.questions) == (["failed", "done"], [])
        assert chat.model.saw("Which? → That")


@pytest.mark.parametrize(
    "questions", [[], ["Which?"], [QUESTION] * 5, [QUESTION | {"options": ["This"]}], "Which?"]
)
async def test_a_malformed_question_goes_back_to_the_model(workspace, questions):
    async with chatting(workspace, call("ask_user", questions=questions)) as chat:
        await chat.type()
        assert (chat.model.saw("Wrong arguments"), chat.questions) == (True, [])


async def test_a_skipped_question_stops_nothing(workspace):
    async with chatting(workspace, call("ask_user", questions=[QUESTION]) + WRITE) as chat:
        await chat.type()
        assert chat.statuses == ["done", "done"]
        assert chat.model.saw("No answer came")
