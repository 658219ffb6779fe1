"""The workbench against a chat that really took place."""

from hooks_core.domain.questions import ALLOW
from hooks_core.system import HookSystem
from hooks_core.workbench.past_calls import latest_call
from hooks_core.workbench.replay import replay
from hooks_core.workbench.trial import why
from matcha_tui.agent.session.options import Options
from matcha_tui.agent.session.session import Session
from tests.support.scripted import ScriptedModel, call, say, shell


class Allowing:
    def __init__(self):
        self.cards = []

    async def ask(self, question):
        self.cards.append(question)
        return ALLOW.id


async def chat(workspace, *steps):
    model, approver = ScriptedModel([*steps, say("Done.")]), Allowing()
    session = Session(Options(places=workspace.places, model=model), approver)
    await session.start()
    await session.send("go")
    await session.close()
    return model, approver.cards


async def test_the_model_proves_a_hook_behind_a_card(workspace):
    guard = "grep -q push && { echo No pushes >&2; exit 2; }; true"
    workspace.hook("PreToolUse", guard, matcher="Bash")
    (hook,) = HookSystem(workspace.places).catalog.hooks
    model, (card,) = await chat(workspace, call("test_hook", id=hook.id, input={"command": "git push"}))
    assert guard in [section.text for section in card.sections]
    assert "No pushes" in model.requests[-1].text


async def test_a_prompt_hook_under_test_asks_the_chats_model(workspace):
    workspace.hook("PreToolUse", type="prompt", prompt="Is it safe?", matcher="Bash")
    (hook,) = HookSystem(workspace.places).catalog.hooks
    model, _ = await chat(workspace, call("test_hook", id=hook.id), say('{"ok": false, "reason": "Risky"}'))
    assert "Decision: block" in model.requests[-1].text


async def test_why_and_replay_read_a_stored_chat_and_its_sub_agents(workspace):
    workspace.hook("PreToolUse", type="block", matcher="Bash", **{"if": "Bash(pwd)"})
    await chat(workspace, shell("ls"), call("spawn_subagent", prompt="Look"), shell("pwd"), say("Blocked."))
    past = latest_call(workspace.places.chats, "pwd")
    (line,) = why(HookSystem(workspace.places), past.call, past.agent, past.session_id)
    assert line.outcome == "blocked"
    workspace.hook("PreToolUse", type="block", file="new.json", agents=[line.run.agent])
    result = await replay(workspace.places, "new.json")
    assert (result.calls, result.skipped) == (3, 0)
    assert [finding.tool_input for finding in result.findings["blocked"]] == [{"command": "pwd"}]
