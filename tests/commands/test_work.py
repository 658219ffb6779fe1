"""/init, /context and @folder."""

import re

from tests.support.chat import chatting
from tests.support.scripted import say, shell


async def test_init_writes_a_new_file_or_improves_the_one_there(workspace):
    async with chatting(workspace) as chat:
        await chat.type("/init")
        assert chat.model.saw("Write AGENTS.md")
        workspace.write("CLAUDE.md", "Use tabs.")
        await chat.type("/init in French")
        assert chat.model.saw("Improve CLAUDE.md")
        assert chat.model.saw("in French")


async def test_context_adds_up_to_the_providers_count(workspace):
    workspace.write("AGENTS.md", "Be brief. " * 400)
    async with chatting(workspace, shell("seq 5000"), say("ok", input_tokens=20_000)) as chat:
        await chat.type("/context")
        assert re.search(r"Instructions and skills +1,0\d\d", chat.said[0])
        await chat.type()
        await chat.type("/context")
        assert re.match(r"About (20,00\d|19,99\d) tokens of 200,000 \(10%\)", chat.said[1])
        assert re.search(r"Tool results +1\d,\d{3} █{9}", chat.said[1])


async def test_a_folder_is_attached_as_its_listing_under_the_read_rules(workspace):
    for name in ("src/deep/cart.py", "src/key.pem", "other.py"):
        workspace.write(name, "BODY42")
    workspace.write("~/.claude/settings.json", {"permissions": {"deny": ["Read(*.pem)"]}})
    async with chatting(workspace) as chat:
        await chat.type("what is in @src/, or @/ or @,?")
        told = chat.model.requests[0].history[-1].text
        assert "src/deep/cart.py" in told
        assert not re.search("key.pem|other.py|BODY42", told)
        assert chat.statuses == ["done"]
