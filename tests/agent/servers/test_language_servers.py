"""Diagnostics from `ruff server`, which is asked for them, and from a server that pushes them."""

import asyncio

import pytest

from matcha_tui.agent.servers.lsp import LanguageServers
from tests.support.chat import chatting
from tests.support.scripted import call
from tests.support.servers import declare, peer, pids_in, started, status_of
from tests.support.waiting import DEADLINE, is_alive, until

RUFF = {"command": "ruff", "args": ["server"], "extensions": ["py"], "timeout": DEADLINE}


def pushing(**fields):
    return (
        peer("pushing_lsp", extensions=".md", settings={"pushing": {"word": "TODO"}}, timeout=DEADLINE)
        | fields
    )


async def check(servers, workspace, name, text):
    return await servers.diagnostics(workspace.write(name, text))


async def warm_up(servers, workspace):
    """For a server with a short timeout: wait until it runs."""
    await check(servers, workspace, "first.md", "TODO")
    await until(lambda: status_of(servers, "words").state == "running")


async def test_ruff_starts_when_first_needed_and_follows_each_edit(workspace, capfd):
    declare(workspace, "lsp_servers", ruff=RUFF)
    async with started(LanguageServers, workspace) as servers:
        assert await check(servers, workspace, "notes.txt", "import os") == ""
        assert await check(servers, workspace, "~/outside.py", "import os") == ""
        assert status_of(servers, "ruff").state == "idle"

        report = await check(servers, workspace, "thé vert/till.py", "\ufeffx = 1\r\nprint(total)\r\n")
        assert report.startswith(
            "Language servers report 1 problem:\nthé vert/till.py:2:7: error: Undefined name"
        )
        assert report.endswith("(Ruff F821)")
        assert status_of(servers, "ruff").state == "running"
        assert await servers.diagnostics(workspace.path("thé vert/till.py")) == report
        assert await check(servers, workspace, "thé vert/till.py", "print(1)\n") == ""

        workspace.path("thé vert/till.py").unlink()
        assert await servers.diagnostics(workspace.path("thé vert/till.py")) == ""
    assert asyncio.all_tasks() == {asyncio.current_task()}
    assert capfd.readouterr() == ("", "")


async def test_diagnostics_reach_the_model_after_an_edit(workspace):
    declare(workspace, "lsp_servers", ruff=RUFF)
    workspace.hook("PostToolUse", "echo 'print(total)' > a.py")  # as a formatter would, it changes the file
    async with chatting(workspace, call("write_file", file_path="a.py", content="pass\n")) as chat:
        await chat.type()
    assert chat.model.saw("a.py:1:7: error: Undefined name `total`")


async def test_the_report_is_bounded_and_errors_come_first(workspace):
    declare(
        workspace,
        "lsp_servers",
        ruff=RUFF | {"initialization_options": {"settings": {"lint": {"select": ["F"]}}}},
    )
    async with started(LanguageServers, workspace) as servers:
        text = "import os\n" + "".join(f"print(name{number})\n" for number in range(99))
        lines = (await check(servers, workspace, "a.py", text)).splitlines()
        assert lines[0] == "Language servers report 100 problems:"
        assert all(": error: " in line for line in lines[1:-1])
        assert (len(lines), lines[-1]) == (32, "[cut: 70 more]")
        assert await check(servers, workspace, "huge.py", "import os\n" * 300_000) == ""


async def test_pushed_diagnostics_and_settings(workspace):
    declare(workspace, "lsp_servers", words=pushing())
    async with started(LanguageServers, workspace) as servers:
        report = await check(servers, workspace, "a.md", "fine\nso TODO\nTODO is a hint\n")
        assert report == "Language servers report 1 problem:\na.md:2:4: error: TODO in markdown (words)"
        assert "a.md:1:1" in await check(servers, workspace, "a.md", "TODO\n")


async def test_a_server_that_is_silent_about_clean_files_is_not_given_up(workspace):
    declare(workspace, "lsp_servers", words=pushing(timeout=0.4))
    async with started(LanguageServers, workspace) as servers:
        await warm_up(servers, workspace)
        for number in range(4):
            assert await check(servers, workspace, "first.md", f"clean {number}") == ""
        assert status_of(servers, "words").state == "running"


async def test_a_server_that_hangs_is_given_up(workspace):
    fields = pushing(timeout=0.1)
    line = f"echo $$ > pids; exec {fields['command']} {fields['args'][0]}"
    declare(workspace, "lsp_servers", words=fields | {"command": "sh", "args": ["-c", line]})
    async with started(LanguageServers, workspace) as servers:
        await warm_up(servers, workspace)
        for number in range(4):
            assert await check(servers, workspace, "a.md", f"FREEZE {number}") == ""
        await until(lambda: not is_alive(pids_in(workspace)[0]))
        assert status_of(servers, "words").detail == "It did not answer 3 times in a row."
        assert len(servers.notices()) == 1


async def test_a_server_that_dies_spoils_no_other_and_can_be_restarted(workspace):
    declare(workspace, "lsp_servers", words=pushing(extensions="py"), ruff=RUFF)
    async with started(LanguageServers, workspace) as servers:
        assert "Undefined name `CRASH`" in await check(servers, workspace, "a.py", "print(CRASH)\n")
        await until(lambda: status_of(servers, "words").state == "failed")
        assert status_of(servers, "words").detail == "It exited with code 3.\npanicked"
        assert await check(servers, workspace, "a.py", "# TODO\n") == ""
        assert len(servers.notices()) == 1

        await servers.restart("words")
        assert "TODO in python" in await check(servers, workspace, "a.py", "# TODO\n")


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"extensions": "py"}, 'Add "command".'),
        ({"command": "ruff"}, "Say which files it checks"),
        ({"command": "no-such-program", "extensions": "py"}, "was not found"),
        ({"command": "ruff", "args": ["serve"], "extensions": "py"}, "It exited with code 2.\nerror"),
        ({"command": "sleep", "args": [600], "extensions": "py", "startup_timeout": 0.1}, "within 0.1 s"),
    ],
)
async def test_a_server_that_cannot_start_says_why(workspace, fields, reason):
    declare(workspace, "lsp_servers", broken=fields)
    async with started(LanguageServers, workspace) as servers:
        assert await check(servers, workspace, "a.py", "import os\n") == ""
        await until(lambda: status_of(servers, "broken").state == "failed")
        assert reason in status_of(servers, "broken").detail
        assert len(servers.notices()) == 1


async def test_patterns_choose_the_files(workspace):
    declare(
        workspace, "lsp_servers", ruff=RUFF | {"extensions": [], "files": ["src/**/*.py", "tool.{py,pyi}"]}
    )
    async with started(LanguageServers, workspace) as servers:
        for name, covered in {
            "a.py": False,
            "src/a.py": True,
            "src/b/c.py": True,
            "bin/tool.py": True,
        }.items():
            assert bool(await check(servers, workspace, name, "print(total)\n")) is covered


async def test_a_projects_server_needs_trust_in_every_mode(workspace):
    declare(workspace, "lsp_servers", ".matcha/config.toml", ruff=RUFF)
    async with started(LanguageServers, workspace, full_access=True) as servers:
        assert await check(servers, workspace, "a.py", "print(total)\n") == ""
        assert status_of(servers, "ruff").state == "untrusted"
        servers.hooks.trust.grant(servers.hooks.trust.review())
        assert "F821" in await check(servers, workspace, "a.py", "print(total)\n")
        servers.hooks.trust.revoke()
        assert await check(servers, workspace, "a.py", "print(total)\n") == ""
