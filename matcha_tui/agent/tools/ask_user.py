"""The tool that puts questions to the user, each on a card."""

from hooks_core.domain.events import ToolCall, ToolResult
from hooks_core.domain.questions import REFUSE, Choice, Question, Section, reason_of
from hooks_core.domain.tools import ASK_USER
from hooks_core.support.text import Json, one_line
from matcha_tui.agent.tools.base import Effect, Tool, ToolContext
from matcha_tui.agent.tools.specs import TEXT, tool_spec

MOST_QUESTIONS = 4
MOST_OPTIONS = 9
_SKIP = Choice(REFUSE.id, "Skip", REFUSE.key)
_UNANSWERED = "No answer came for the rest. Choose sensibly, and say what you assumed."


def _list_of(required: str, **properties: Json) -> Json:
    return {"type": "array", "items": {"type": "object", "properties": properties, "required": [required]}}


class AskUserTool(Tool):
    effect = Effect.NONE
    spec = tool_spec(
        ASK_USER,
        "Ask the user what only they can decide, with 2 to 4 options each. They may type another answer.",
        {
            "questions": _list_of(
                "question",
                question=TEXT,
                header=TEXT,
                multiSelect={"type": "boolean"},
                options=_list_of("label", label=TEXT, description=TEXT),
            )
        },
        "questions",
    )

    def input_error(self, input: Json) -> str:
        if fault := super().input_error(input):
            return fault
        if not 1 <= len(input["questions"]) <= MOST_QUESTIONS:
            return f"questions must hold 1 to {MOST_QUESTIONS} questions"
        for asked in input["questions"]:
            if not _has_text(asked, "question"):
                return 'each question must be an object with a "question"'
            options = asked.get("options") or []
            if not (isinstance(options, list) and all(_has_text(option, "label") for option in options)):
                return 'options must be a list of objects, each with a "label"'
            if len(options) > MOST_OPTIONS:
                return f"a question can have at most {MOST_OPTIONS} options"
        return ""

    async def run(self, call: ToolCall, context: ToolContext) -> ToolResult:
        questions, supplied = call.input["questions"], call.input.get("answers") or {}
        answers: dict[str, str] = {}
        for asked in questions:
            text = asked["question"]
            if answer := supplied.get(text) or await _answer_to(asked, call.id, context):
                answers[text] = str(answer)
        lines = [f"{text} → {answer}" for text, answer in answers.items()]
        told = ["The user's answers:", *lines] if lines else []
        if len(answers) < len(questions):
            told.append(_UNANSWERED if answers else _UNANSWERED.replace(" for the rest", ""))
        return ToolResult(
            text="\n".join(told),
            response={"questions": questions, "answers": answers},
            shown="\n".join(lines),
            amount="" if answers else "not answered",
        )


def _has_text(item: object, key: str) -> bool:
    return isinstance(item, dict) and isinstance(item.get(key), str) and bool(item[key].strip())


async def _answer_to(asked: Json, call_id: str, context: ToolContext) -> str:
    options = {str(number): option for number, option in enumerate(asked.get("options") or (), 1)}
    choices = [Choice(key, one_line(option["label"], 40), key) for key, option in options.items()]
    sections = [
        Section(f"{key} {option['label']}", str(option.get("description") or ""))
        for (key, option), choice in zip(options.items(), choices, strict=True)
        if option.get("description") or choice.label != option["label"]
    ]
    multiple = asked.get("multiSelect") in (True, "true")
    question = Question("question", asked["question"], tuple(sections), (*choices, _SKIP), call_id, multiple)
    answer = await context.ask(question)
    return reason_of(answer) or ", ".join(
        options[key]["label"] for key in answer.split(",") if key in options
    )
