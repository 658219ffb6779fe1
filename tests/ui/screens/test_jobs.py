"""The sandbox and background jobs, as the app shows them."""

from tests.support.sandbox import require_bubblewrap
from tests.support.scripted import say, shell


async def test_one_key_enters_the_sandbox_and_the_status_line_counts_jobs(matcha, workspace):
    require_bubblewrap()
    workspace.hook("PreToolUse", type="block", name="frozen", reason="Ask Ann.", **{"if": "Edit(vendor/**)"})
    workspace.write("build", "mkdir vendor 2>/dev/null")
    steps = [shell("sh build"), shell("git push", outside_sandbox=True), shell("sleep 100 &"), say("Up.")]
    async with matcha(steps, size=(60, 20)) as ui:
        await ui.send("go")
        await ui.answer("s")
        await ui.sees("Outside the sandbox", 'hook "frozen"', "Ask Ann.")
        await ui.picture("leaving")
        await ui.answer("y")
        await ui.sees("Up.", "Sandboxed · 1 job")
        await ui.send("/jobs stop 1")
        await ui.sees("Stopped job 1")
        assert "1 job" not in ui.text
