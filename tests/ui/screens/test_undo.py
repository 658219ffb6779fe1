"""The diff, the card of /undo, and rewinding with Esc Esc."""

import pytest

from hooks_core.domain.events import PermissionMode
from tests.support.scripted import call, say, shell
from tests.support.waiting import until

CART = "def total(prices):\n    return sum(prices)\n"


@pytest.mark.parametrize("size", [(80, 24), (60, 20)], ids=["80", "60"])
async def test_seeing_and_rewinding_a_turn(matcha, workspace, size):
    cart, notes = workspace.write("cart.py", CART), workspace.write("notes.md", "old\n")
    edit = call(
        "edit_file", file_path="cart.py", old_string="sum(prices)", new_string="round(sum(prices), 2)"
    )
    steps = [edit, shell("echo new > notes.md"), say("Rounded.")]
    async with matcha(steps, size=size, mode=PermissionMode.FULL_ACCESS) as ui:
        await ui.send("round the total")
        await ui.idle()
        await ui.send("/diff")
        await ui.sees("What the last turn changed", "round(sum(prices), 2)")
        await ui.picture("diff")
        await ui.press("escape")
        await ui.sees_no("What the last turn changed")

        notes.write_text("mine\n")
        await ui.session.set_mode(PermissionMode.ASK)
        await ui.press("escape", "escape")
        await ui.sees("Rewind to before a message")
        await ui.picture("messages")
        await ui.press("enter")
        assert (await ui.card()).title == "Rewind files and chat?"
        await ui.picture("card")
        await ui.press("y")
        await ui.sees("Put back 1 file: cart.py")

        assert (cart.read_text(), notes.read_text()) == (CART, "mine\n")
        assert "Rounded." not in ui.text
        await until(lambda: ui.app.screen.prompt.text == "round the total")


async def test_the_card_of_a_fetch_names_the_host(matcha):
    async with matcha([call("web_fetch", url="http://localhost:1/docs"), say("Fine.")]) as ui:
        await ui.send("read the docs")
        await ui.card()
        await ui.picture("card")
        await ui.press("n")
        await ui.sees_no("Fetch from this host?")
