"""The shell in a chat: background jobs, output in order and in files, interruptions."""

import json
import os
import shutil

import pytest

from matcha_tui.agent.facts import ToolFinished, ToolOutput
from matcha_tui.agent.tools.shell import jobs as shell_jobs
from matcha_tui.agent.tools.shell import output as shell_output
from matcha_tui.agent.tools.shell import tools as shell_tool
from matcha_tui.agent.tools.shell.tools import ShellTool, StopJobTool
from tests.support.chat import chatting
from tests.support.model_server import ModelServer
from tests.support.scripted import call, say, shell
from tests.support.waiting import is_alive, until

WAIT = "until [ -e go ]; do sleep .01; done"
SERVER = "echo $$ > pid; exec sleep 100"


@pytest.fixture
def quick(monkeypatch):
    monkeypatch.setattr(shell_tool, "_FIRST_SECONDS", 0.01)


def job(command, **arguments):
    return shell(command, run_in_background=True, **arguments)


def outputs(chat):
    return [fact.output for fact in chat.facts(ToolFinished)]


async def pid_in(path):
    return int(await until(lambda: path.exists() and path.read_text()))


async def test_a_jobs_output_can_be_read_with_no_card_and_its_end_wakes_the_model(workspace, quick):
    async def read_it(request):
        [path] = workspace.places.outputs.iterdir()
        await until(lambda: path.exists() and path.read_text())
        assert f"as job 1. The output can be read in {path}" in request.text
        return call("read_file", file_path=str(path))

    workspace.write("job", f"echo EARLY; {WAIT}; echo LATE; exit 3")
    steps = (job("sh job"), read_it, say("Started."))
    async with chatting(workspace, *steps, mode="ask", answers=["allow"], interactive=True) as chat:
        await chat.type()
        assert "EARLY" in outputs(chat)[1]
        workspace.write("go", "")
        await until(lambda: chat.model.saw("job 1 (sh job) ended with exit code 3"))
        assert chat.model.saw("EARLY\nLATE")
        assert "Job 1 (sh job) ended with exit code 3." in chat.notices
        assert (chat.session.shell.jobs.running, len(chat.questions)) == ({}, 1)


async def test_a_job_that_dies_at_once_is_a_failure(workspace, monkeypatch):
    monkeypatch.setattr(shell_tool, "_FIRST_SECONDS", 30)
    async with chatting(workspace, job("echo port taken; exit 1")) as chat:
        await chat.type()
    assert chat.statuses == ["failed"]
    assert outputs(chat)[0].startswith("Exit code 1\nport taken")


async def test_the_model_stops_a_job_and_hooks_get_claude_codes_payloads(workspace, quick):
    workspace.hook("PostToolUse", "cat > ~/$(ls ~ | wc -l).json", matcher="Bash|TaskStop")

    async def stop(_):
        await pid_in(workspace.path("pid"))
        return call("stop_job", task_id="1")

    async with chatting(workspace, job(f"trap '' TERM; {SERVER}"), stop, stop) as chat:
        await chat.type()
        assert not is_alive(await pid_in(workspace.path("pid")))
    assert chat.statuses == ["done", "done", "failed"]
    assert outputs(chat)[2] == "No job 1 is running. Running: none."
    started, stopped = (json.loads(path.read_text()) for path in sorted(workspace.home.glob("*.json")))
    assert started["tool_response"]["backgroundTaskId"] == "1"
    assert started["tool_response"]["backgroundOutputPath"].startswith(str(workspace.places.outputs))
    assert (stopped["tool_name"], stopped["tool_response"]["task_id"]) == ("TaskStop", "1")


async def test_what_a_command_leaves_running_is_a_job_that_ends_with_the_session(workspace):
    async with chatting(workspace, shell("sleep 100 >/dev/null 2>&1 & echo $! > pid")) as chat:
        await chat.type()
        pid = await pid_in(workspace.path("pid"))
        assert "goes on running as job 1" in outputs(chat)[0]
        await chat.session.finish_jobs()
        assert is_alive(pid)
    assert not is_alive(pid)
    assert "Stopped 1 background job on leaving: 1 (sleep 100" in chat.notices

    async with chatting(workspace, continue_last=True) as later:
        await later.type()
    assert later.model.saw("Stopped 1 background job")


@pytest.mark.skipif(not shutil.which("setsid"), reason="needs setsid")
async def test_a_daemon_that_cannot_be_followed_is_announced(workspace):
    async with chatting(workspace, shell(f"setsid sh -c '{WAIT}' >/dev/null 2>&1 &")) as chat:
        await chat.type()
        workspace.write("go", "")
        await until(lambda: "started a daemon" in outputs(chat)[0] + chat.notices)


async def test_the_user_lists_and_stops_jobs(workspace, quick):
    async with chatting(workspace, job("sleep 100"), job("sleep 101")) as chat:
        for text in ("go", "/jobs stop 1", "/jobs", "/jobs stop 7", "go"):
            await chat.type(text)
        assert chat.said[0] == "Stopped job 1 (sleep 100)."
        assert chat.said[1].startswith("2 (sleep 101)\n  ~/.matcha/output/")
        assert "No job 7 is running" in chat.notices
        assert chat.model.saw("The user stopped background job 1")


async def test_waiting_for_jobs_has_limits(workspace, quick, monkeypatch):
    monkeypatch.setattr(shell_jobs, "HEADLESS_WAIT_SECONDS", 0.05)
    async with chatting(workspace, job("sleep 100", timeout=300), job("sleep 101")) as chat:
        await chat.type()
        await chat.session.finish_jobs()
        assert chat.model.saw("job 1 (sleep 100) was ended at its timeout of 0.3 s")
        assert list(chat.session.shell.jobs.running) == ["2"]


def test_a_headless_run_waits_and_answers_the_news(workspace):
    with ModelServer([job("sleep 1; echo BUILT"), say("Waiting."), say("All built.")]) as server:
        run = workspace.matcha("-p", "go", "--permission-mode", "full-access", env=server.environment())
    assert run.returncode == 0
    assert "ended with exit code 0" in server.requests[-1].text


async def test_output_and_errors_keep_their_order(workspace):
    async with chatting(workspace, shell("for n in {1..300}; do echo $n >&$((n % 2 + 1)); done")) as chat:
        await chat.type()
    assert outputs(chat)[0].split() == [str(n) for n in range(1, 301)]


async def test_a_hook_gets_output_and_errors_apart(workspace):
    workspace.hook("PostToolUse", "cat > ~/seen", matcher="Bash")
    async with chatting(workspace, shell("echo a; sleep .1; echo b >&2; sleep .1; echo c")) as chat:
        await chat.type()
    response = json.loads(workspace.path("~/seen").read_text())["tool_response"]
    assert (response["stdout"], response["stderr"], outputs(chat)) == ("a\nc", "b", ["a\nb\nc"])


async def test_a_kept_file_has_no_key_and_a_limit_and_old_ones_go(workspace, monkeypatch):
    monkeypatch.setenv("X_API_KEY", "sk-0123456789abcdef")
    monkeypatch.setattr(shell_output, "FILE_LIMIT", 50_000)
    os.utime(workspace.write("~/.matcha/output/other/old.log", ""), (0, 0))
    async with chatting(workspace, shell("echo $X_API_KEY; seq 30000")) as chat:
        await chat.type()
    [kept] = workspace.path("~/.matcha/output").glob("*/*")
    assert kept.read_text().startswith("***\n1\n")
    assert kept.read_text()[50_000:] == "\n[The file ends here.]\n"
    assert "The first 50,000 characters of the output can be read in" in outputs(chat)[0]


@pytest.mark.parametrize("typed", ["go", "!echo PART$((1 + 1)); sleep 100"])
async def test_an_interrupted_commands_output_reaches_the_model_and_survives_a_resume(workspace, typed):
    async with chatting(workspace, shell("echo PART$((1 + 1)); sleep 100")) as chat:
        await chat.interrupt_when(lambda: chat.facts(ToolOutput), typed)
    assert chat.facts(ToolFinished)[0].shown == "PART2"
    async with chatting(workspace, continue_last=True) as later:
        await later.type()
    assert later.model.saw("printed:\nPART2")


async def test_a_hook_can_replace_an_interrupted_commands_output(workspace):
    answer = {"hookSpecificOutput": {"hookEventName": "PostToolUseFailure", "updatedToolOutput": "withheld"}}
    workspace.hook("PostToolUseFailure", answer=answer)
    async with chatting(workspace, shell("echo PART$((1 + 1)); sleep 100")) as chat:
        await chat.interrupt_when(lambda: chat.facts(ToolOutput))
        await chat.type()
    assert (chat.model.saw("printed:\nwithheld"), chat.model.saw("PART2")) == (True, False)


async def test_git_opens_no_editor_and_no_pager(workspace):
    waiter = workspace.write("~/waiter", "#!/bin/sh\ntouch ~/opened")
    settings = f"[core]\neditor = {waiter}\npager = {waiter}\n[sequence]\neditor = {waiter}\n"
    workspace.write("~/.gitconfig", f"{settings}[user]\nname = a\nemail = a@example.com\n")
    script = "for n in 1 2; do git commit -qm $n --allow-empty; done; git commit --amend --allow-empty;"
    script += "git rebase -i HEAD~ && git -p log && git -c sequence.editor='touch own; :' rebase -i HEAD~"
    async with chatting(workspace, shell(script)) as chat:
        await chat.type()
    assert (workspace.path("~/opened").exists(), workspace.path("own").exists()) == (False, True)


async def test_with_the_launch_folder_gone_a_command_runs_in_an_empty_one(workspace):
    steps = (
        shell('rm -r "$PWD"'),
        shell("ls -A; echo alive"),
        shell(f"mkdir {workspace.project}"),
        shell("pwd"),
    )
    async with chatting(workspace, *steps) as chat:
        await chat.type()
    assert outputs(chat)[1].startswith(f"alive\nThe working folder {workspace.project} is gone")
    assert outputs(chat)[3] == str(workspace.project)


def test_the_tools_fit_their_share_of_a_request():
    specs = [
        (tool.spec.name, tool.spec.description, tool.spec.parameters) for tool in (ShellTool, StopJobTool)
    ]
    assert len(json.dumps(specs, separators=(",", ":"))) < 850
