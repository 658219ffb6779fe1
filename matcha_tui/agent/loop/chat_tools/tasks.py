"""The task list, with which the model keeps track of long work and the user follows it."""

from dataclasses import replace

from hooks_core.domain.events import EventName, ToolCall, ToolResult
from hooks_core.domain.tools import CREATE_TASK, LIST_TASKS, UPDATE_TASK
from hooks_core.records.kinds import TaskRecord
from hooks_core.support.masking import redact
from hooks_core.support.text import Json, count
from matcha_tui.agent.chat.history import History
from matcha_tui.agent.loop.actor import Actor, blocked_by, halt_if_asked
from matcha_tui.agent.tools.base import Effect, Tool, ToolContext, ToolError
from matcha_tui.agent.tools.output import trim
from matcha_tui.agent.tools.specs import TEXT, tool_spec

_STATUSES = {"pending": "to do", "in_progress": "started", "completed": "done", "deleted": "dropped"}


def tasks_of(history: History) -> list[TaskRecord]:
    return [task for task in history.tasks.values() if task.status != "deleted"]


def describe_tasks(history: History) -> str:
    lines = (
        f"{t.id}. [{t.status}] {t.subject}: {t.description}".removesuffix(": ") for t in tasks_of(history)
    )
    return trim("\n".join(lines))


class _TaskTool(Tool):
    effect = Effect.NONE

    def __init__(self, actor: Actor) -> None:
        self._actor, self._history = actor, actor.conversation.history

    async def _keep(self, task: TaskRecord, event: EventName | None) -> None:
        """Raises ToolError, with the list as it was, if a hook objects."""
        if event:
            details = {"task_id": task.id, "task_subject": task.subject, "task_description": task.description}
            verdict = await self._actor.fire(event, details=details)
            halt_if_asked(event, verdict)
            if verdict.blocked:
                raise ToolError(blocked_by(event, verdict))
        self._actor.conversation.set_task(task)


class CreateTask(_TaskTool):
    spec = tool_spec(
        CREATE_TASK,
        "Add a step to the task list that the user sees. Use it for work of three or more steps.",
        {"subject": TEXT, "description": TEXT},
        "subject",
    )

    def input_error(self, input: Json) -> str:
        return super().input_error(input) or ("" if input["subject"].strip() else "subject is empty")

    async def run(self, call: ToolCall, context: ToolContext) -> ToolResult:
        subject, description = redact(call.input["subject"]), redact(call.input.get("description") or "")
        task = TaskRecord(str(len(self._history.tasks) + 1), subject, description)
        await self._keep(task, EventName.TASK_CREATED)
        response = {"task": {"id": task.id, "subject": subject, "description": description}}
        return ToolResult(text=f"Added task {task.id}.", response=response, shown="")


class UpdateTask(_TaskTool):
    spec = tool_spec(
        UPDATE_TASK,
        "Mark a task in_progress when you start it, and completed once it is done and checked.",
        {"taskId": TEXT, "status": TEXT | {"enum": list(_STATUSES)}, "subject": TEXT},
        "taskId",
    )

    def input_error(self, input: Json) -> str:
        if fault := super().input_error(input):
            return fault
        is_known = (input.get("status") or "pending") in _STATUSES
        return "" if is_known else f"status must be one of {', '.join(_STATUSES)}"

    async def run(self, call: ToolCall, context: ToolContext) -> ToolResult:
        given = call.input
        if (old := self._history.tasks.get(given["taskId"].strip("# "))) is None:
            raise ToolError(f"There is no task {given['taskId']}.\n{describe_tasks(self._history)}".strip())
        changes: Json = {
            key: redact(given[key]) for key in ("subject", "description", "status") if given.get(key)
        }
        task = replace(old, **changes)
        completes = task.status == "completed" and old.status != task.status
        await self._keep(task, EventName.TASK_COMPLETED if completes else None)
        response = {"success": True, "taskId": task.id, "updatedFields": list(changes)}
        if task.status != old.status:
            response["statusChange"] = {"from": old.status, "to": task.status}
        left = sum(each.status != "completed" for each in tasks_of(self._history))
        return ToolResult(
            text=f"Task {task.id} is {task.status}; {left} left.",
            response=response,
            shown="",
            amount=f"{_STATUSES[task.status]}: {task.subject}",
        )


class ListTasks(_TaskTool):
    spec = tool_spec(LIST_TASKS, "Show the task list.", {})

    async def run(self, call: ToolCall, context: ToolContext) -> ToolResult:
        tasks = [{"id": t.id, "subject": t.subject, "status": t.status} for t in tasks_of(self._history)]
        text = describe_tasks(self._history) or "There are no tasks."
        return ToolResult(text=text, response={"tasks": tasks}, shown="", amount=count(len(tasks), "task"))
