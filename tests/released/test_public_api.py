"""The public surface of commit 7b9f5ba. It may grow, but nothing listed here may go."""

import builtins
import dataclasses
import inspect
import pickle

import pytest

import hooks_core

NAMES = (
    "Agent Approver Chat Decision Event EventName Hook HookConflictError HookError HookFinished "
    "HookNotFoundError HookRun HookStarted Hooks HooksChanged InvalidHookError Notice Outcome Problem "
    "Question State Subscription ToolCall ToolResult Verdict"
)
# Fields and properties alike: one may become the other.
FIELDS = {
    "Agent": "name id call_id description transcript_path",
    "Chat": (
        "session_id transcript_path turn_id model permission_mode context_tokens context_window message_count"
    ),
    "Event": (
        "name tool result prompt message subject attachments changed_files continuations chat agent powers"
    ),
    "Hook": (
        "id origin entry event native_event triggers matcher match_style type state state_reason name "
        "description enabled status_message timeout condition on_failure agents paths watch_only command "
        "args env is_async url headers allowed_env_vars prompt model reason halt message loop_limit "
        "sequential is_permission_rule switch_keys launch source scope dialect is_own runs in_background "
        "action summary label"
    ),
    "HookFinished": "run",
    "HookRun": (
        "id hook_id label event matcher source dialect command session_id agent parent_id tool call_id "
        "in_background started_at duration_ms outcome exit_code reason reminder message failure rewrite "
        "stdout stderr notes kept headline"
    ),
    "HookStarted": "run",
    "Notice": "text level",
    "Problem": "file message",
    "Question": "kind title sections choices call_id",
    "ToolCall": "name input id mcp",
    "ToolResult": (
        "text failed duration_ms exit_code stdout stderr timed_out interrupted denied before content "
        "total_lines files raw"
    ),
    "Verdict": "decision reasons reminders updated_input updated_output gate_unpassed runs blocked reason",
}
# "=" marks a default, and what follows "*" is passed by keyword. A bare class is its constructor.
PARAMETERS = {
    "Agent": "* name= id= call_id= description= transcript_path=",
    "Agent.is_among": "names",
    "Approver.ask": "question",
    "Chat": (
        "* session_id= transcript_path= turn_id= model= permission_mode= context_tokens= context_window= "
        "message_count="
    ),
    "Event": (
        "name * tool= result= prompt= message= subject= attachments= changed_files= continuations= chat= "
        "agent="
    ),
    "Hook.to_json": "",
    "HookRun.to_json": "",
    "HookRun.from_json": "record",
    "Hooks": "workspace= * approver= ask_model=",
    "Hooks.list": "",
    "Hooks.problems": "",
    "Hooks.get": "id",
    "Hooks.create": "* event action name= scope= **fields",
    "Hooks.update": "id * action= **fields",
    "Hooks.delete": "id",
    "Hooks.attach": "id agent",
    "Hooks.detach": "id agent",
    "Hooks.dispatch": "event",
    "Hooks.take_reminders": "agent_id=",
    "Hooks.subscribe": "*kinds",
    "Hooks.aclose": "",
    "Hooks.__aenter__": "",
    "Hooks.__aexit__": "",
    "Problem.to_json": "",
    "Subscription.__aiter__": "",
    "Subscription.__anext__": "",
    "Subscription.take": "",
    "Subscription.caught_up": "",
    "Subscription.close": "",
    "Subscription.__enter__": "",
    "Subscription.__exit__": "",
    "ToolCall": "name input id= mcp=",
    "ToolResult": (
        "* text failed= duration_ms= exit_code= stdout= stderr= timed_out= interrupted= denied= before= "
        "content= total_lines= files= raw="
    ),
}
MEMBERS = {
    "Decision": {"PASS": "pass", "ALLOW": "allow", "ASK": "ask", "BLOCK": "block", "HALT": "halt"},
    "EventName": {
        "SESSION_START": "SessionStart",
        "USER_PROMPT_SUBMIT": "UserPromptSubmit",
        "PRE_TOOL_USE": "PreToolUse",
        "PERMISSION_REQUEST": "PermissionRequest",
        "POST_TOOL_USE": "PostToolUse",
        "POST_TOOL_USE_FAILURE": "PostToolUseFailure",
        "STOP": "Stop",
        "SUBAGENT_START": "SubagentStart",
        "SUBAGENT_STOP": "SubagentStop",
        "PRE_COMPACT": "PreCompact",
        "POST_COMPACT": "PostCompact",
        "NOTIFICATION": "Notification",
        "INTERRUPT": "Interrupt",
        "STOP_FAILURE": "StopFailure",
        "SESSION_END": "SessionEnd",
    },
    "Outcome": {
        "PASSED": "passed",
        "ALLOWED": "allowed",
        "REMINDED": "reminded",
        "MESSAGED": "messaged",
        "REWROTE": "rewrote",
        "REPLACED": "replaced",
        "ASKED": "asked",
        "BLOCKED": "blocked",
        "HALTED": "halted",
        "STOP": "stop",
        "FAILED": "failed",
        "INTERRUPTED": "interrupted",
        "WOULD_BLOCK": "would have blocked",
        "WOULD_ASK": "would have asked",
        "WOULD_REWRITE": "would have rewritten",
        "WOULD_REMIND": "would have added a reminder",
    },
    "State": {
        "ACTIVE": "active",
        "DISABLED": "disabled",
        "UNTRUSTED": "untrusted",
        "CHANGED": "changed",
        "DUPLICATE": "duplicate",
        "UNSUPPORTED": "unsupported",
        "INVALID": "invalid",
    },
}
ERROR_BASES = {
    "HookConflictError": "HookError",
    "HookError": "Exception",
    "HookNotFoundError": "HookError LookupError",
    "InvalidHookError": "HookError ValueError",
}


@pytest.mark.parametrize("name", NAMES.split())
def test_a_name_is_still_public(name):
    assert name in hooks_core.__all__
    assert inspect.isclass(getattr(hooks_core, name))


@pytest.mark.parametrize("name", FIELDS)
def test_a_class_keeps_its_fields(name):
    public = getattr(hooks_core, name)
    fields = dataclasses.fields(public) if dataclasses.is_dataclass(public) else ()
    assert set(FIELDS[name].split()) <= {*dir(public), *(field.name for field in fields)}


@pytest.mark.parametrize("name", PARAMETERS)
def test_a_call_keeps_its_parameters(name):
    owner, _, method = name.partition(".")
    public = getattr(hooks_core, owner)
    signature = inspect.signature(getattr(public, method) if method else public)
    if method.startswith("__"):  # Python calls these, so it is enough that they exist
        return
    now = {key: parameter for key, parameter in signature.parameters.items() if key != "self"}
    released = PARAMETERS[name].split()
    assert {word.strip("*=") for word in released if word != "*"} <= now.keys()

    leading = [word.rstrip("=") for word in PARAMETERS[name].partition("*")[0].split()]
    assert [key for key, each in now.items() if each.kind is each.POSITIONAL_OR_KEYWORD][
        : len(leading)
    ] == leading

    named = [each for each in now.values() if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)]
    required = {each.name for each in named if each.default is each.empty}
    assert required <= set(released)


@pytest.mark.parametrize("name", MEMBERS)
def test_an_enum_keeps_its_members(name):
    now = {key: member.value for key, member in getattr(hooks_core, name).__members__.items()}
    assert MEMBERS[name].items() <= now.items()


@pytest.mark.parametrize("name", ERROR_BASES)
def test_an_error_is_still_caught_by_its_bases(name):
    for base in ERROR_BASES[name].split():
        assert issubclass(
            getattr(hooks_core, name), getattr(builtins, base, None) or getattr(hooks_core, base)
        )


def test_a_record_that_was_pickled_with_slots_still_loads():
    notice = pickle.loads(
        b"\x80\x02chooks_core.domain.facts\nNotice\nq\x00)\x81q\x01]q\x02("
        b"X\x02\x00\x00\x00Hiq\x03X\x07\x00\x00\x00warningq\x04eb."
    )
    assert notice == pickle.loads(pickle.dumps(notice)) == hooks_core.Notice("Hi", "warning")
