import asyncio
import os

import pytest

from hooks_core.domain.events import Event, EventName
from hooks_core.domain.tools import SHELL
from matcha_tui.agent.tools.base import ToolError
from matcha_tui.agent.tools.output import OUTPUT_LIMIT
from tests.support.waiting import until


async def test_each_call_starts_in_the_launch_folder_and_knows_its_session(toolbox, workspace):
    await toolbox.run(SHELL, command="cd /")
    result = await toolbox.run(SHELL, command="pwd; echo $MATCHA_SESSION_ID; cat")

    assert (result.text, result.failed, result.exit_code) == (f"{workspace.project}\nchat-1", False, 0)


async def test_a_failure_gives_its_code_and_both_streams(toolbox, workspace):
    workspace.hook("PostToolUseFailure", "true")
    toolbox.hooks.catalog.reload()
    result = await toolbox.run(SHELL, command=r"printf '\e[31mred\e[0m\n'; echo oops >&2; exit 3")

    assert (result.text, result.failed, result.exit_code) == ("Exit code 3\nred\noops", True, 3)
    assert (result.stdout, result.stderr) == ("\x1b[31mred\x1b[0m\n", "oops\n")


async def test_the_streams_stay_in_order_when_no_hook_is_given_them(toolbox, workspace):
    workspace.hook("PostToolUse", type="inject_context", message="Be brief.")
    toolbox.hooks.catalog.reload()
    assert [hook.state for hook in toolbox.hooks.catalog.hooks] == ["active"]

    assert (await toolbox.run(SHELL, command="echo a; echo b >&2; echo c")).stdout == "a\nb\nc\n"


async def test_a_signal_reads_as_in_a_shell(toolbox):
    assert (await toolbox.run(SHELL, command="kill -9 $$")).text == "Exit code 137"


async def test_the_env_file_is_sourced(toolbox, workspace):
    workspace.hook("SessionStart", 'printf "export TEA=sencha" >> "$CLAUDE_ENV_FILE"')
    hooks = toolbox.hooks
    hooks.catalog.reload()
    await hooks.dispatch(Event(EventName.SESSION_START, subject="startup"))

    assert (await toolbox.run(SHELL, command="# a comment\necho $TEA")).text == "sencha"
    await hooks.aclose()


async def test_a_timeout_ends_the_command(toolbox):
    result = await toolbox.run(SHELL, command="sleep 60", timeout=50)

    assert (result.timed_out, result.failed) == (True, True)
    assert "timed out after 0.05 s" in result.text


async def test_output_comes_live_and_cancelling_ends_the_command(toolbox):
    running = asyncio.create_task(toolbox.run(SHELL, command="echo $$; exec sleep 60"))
    [pid] = await until(lambda: toolbox.output)
    running.cancel()
    await asyncio.wait([running])

    with pytest.raises(ProcessLookupError):
        os.kill(int(pid), 0)


async def test_long_output_keeps_its_ends_and_says_so(toolbox, workspace):
    text = (await toolbox.run(SHELL, command="seq 50000")).text

    assert len(text) <= OUTPUT_LIMIT
    assert (text[:4], text[-6:]) == ("1\n2\n", "\n50000")
    assert "[Output trimmed: 260,894 characters are left out here." in text
    [kept] = workspace.places.outputs.iterdir()
    assert f"can be read in {kept}]" in text
    assert kept.read_text().split() == [str(n) for n in range(1, 50001)]


async def test_a_command_that_cannot_start_is_an_error(toolbox):
    with pytest.raises(ToolError, match="could not be started"):
        await toolbox.run(SHELL, command="echo \0")


@pytest.mark.parametrize(
    ("input", "problem"),
    [({}, "is missing"), ({"command": " "}, "is empty"), ({"command": "ls", "timeout": -1}, "from 1 to")],
)
def test_arguments_that_do_not_fit_are_named(toolbox, input, problem):
    assert problem in toolbox.tools[SHELL].input_error(input)
