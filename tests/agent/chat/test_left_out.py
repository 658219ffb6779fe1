"""A resumed chat keeps the text it can, and says what it left out."""

from hooks_core.domain.parts import Image, Text, UnknownPart
from hooks_core.domain.tools import call_named
from hooks_core.records import kinds
from hooks_core.records.lines import to_line
from tests.support.chat import chatting
from tests.support.scripted import call, shell

PNG = Image("image/png", "aGk=")


async def resume(workspace, *records):
    """What the model is told, and the notices."""
    lines = [r if isinstance(r, str) else to_line(r) for r in (kinds.SessionRecord(1), *records)]
    workspace.write(str(workspace.places.chats / "old.jsonl"), "\n".join(lines))
    async with chatting(workspace, resume="old") as chat:
        await chat.type("go on")
    return chat.model.requests[0].history, chat.notices


async def test_images_come_back(workspace):
    told, notices = await resume(
        workspace,
        kinds.UserRecord((Text("See"), PNG, Text("this"))),
        kinds.ReplyRecord((), (call_named("Read", {"file_path": "a.png"}, "c1"),)),
        kinds.ResultRecord("c1", (PNG,)),
        kinds.Reminder("Attached", (PNG,)),
    )
    assert [(m.text, m.images) for m in (told[0], *told[2:4])] == [
        ("See\nthis", (PNG,)),
        ("", (PNG,)),
        ("<system-reminder>\nAttached\n</system-reminder>", (PNG,)),
    ]
    assert "Left out" not in notices


async def test_whatever_is_unknown_or_damaged_is_named(workspace):
    told, notices = await resume(
        workspace,
        kinds.UserRecord((Text("Hear"), UnknownPart({"type": "audio"}))),
        '{"type":"hologram"}',
        '{"type":"assist',
        kinds.ResultRecord("c1", (Text("ok"),)),
        kinds.Subagent("c1", "gone.jsonl"),
        kinds.ReplyRecord((Text("Heard."),)),
        '{"type":"us',
    )
    assert [message.text for message in told] == ["Hear", "Heard.", "go on"]
    assert (
        'a part of type "audio", a record of type "hologram", a damaged line (2 times), '
        "a result with no call, a sub-agent's chat."
    ) in notices


async def test_a_whole_chat_resumes_with_no_notice(workspace):
    workspace.write("a.txt", "a")
    async with chatting(workspace, call("spawn_subagent", prompt="look"), shell("true")) as first:
        await first.type("read @a.txt")
        await first.type("!true")
    async with chatting(workspace, continue_last=True) as second:
        pass
    assert "Left out" not in second.notices
