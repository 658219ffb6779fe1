import base64
import io

import pytest
from acp import RequestError, schema
from PIL import Image

from hooks_core.domain.tools import READ
from matcha_tui.agent.servers.mcp.tool import _read_result
from matcha_tui.agent.tools.base import ToolError
from matcha_tui.cli.acp.requests import read_prompt
from tests.support.chat import chatting
from tests.support.scripted import say


def picture(size=(3, 2), kind="PNG"):
    Image.new("1" if size[0] > 5000 else "RGB", size).save(out := io.BytesIO(), kind)
    return out.getvalue()


def encoded():
    return base64.b64encode(picture()).decode()


@pytest.mark.parametrize(
    ("size", "kind", "sent"),
    [
        ((3, 2), "JPEG", ("image/jpeg", (3, 2))),
        ((3, 2), "GIF", ("image/png", (3, 2))),
        ((4000, 10), "PNG", ("image/png", (2000, 5))),
    ],
)
async def test_an_image_is_known_by_its_bytes_and_made_to_fit(toolbox, workspace, size, kind, sent):
    workspace.write("shot.txt", picture(size, kind))
    result = await toolbox.run(READ, file_path="shot.txt")

    (image,) = result.images
    assert (image.media_type, Image.open(io.BytesIO(base64.b64decode(image.data))).size) == sent
    assert result.response["file"]["dimensions"]["originalWidth"] == size[0]


@pytest.mark.parametrize(
    ("make", "why"),
    [
        (lambda: picture((99, 99))[:50], "damaged"),
        (lambda: picture((8000, 8000)), "million pixels"),
        (lambda: picture() + bytes(20 << 20), "20 MB"),
    ],
)
async def test_one_that_a_provider_would_refuse_is_not_sent(toolbox, workspace, make, why):
    workspace.write("a.png", make())
    with pytest.raises(ToolError, match=why):
        await toolbox.run(READ, file_path="a.png")


async def test_a_mentioned_pasted_or_embedded_image_reaches_the_model(workspace):
    path = workspace.write("my shot.PNG", picture())
    block = schema.ImageContentBlock(type="image", data=encoded(), mime_type="image/png")
    texts = [
        f'@"{path.name}"',
        f"see '{path}'",
        str(path).replace(" ", "\\ "),
        f"in /tmp and {path}.",
        path.as_uri(),
    ]
    texts.append(read_prompt([block], workspace.places)[0])
    async with chatting(workspace, *[say("ok")] * 7, mode="ask") as chat:
        for text in [*texts, "not my shot.PNG"]:
            await chat.type(text)
        messages = chat.session.open().actor.conversation.history.messages

    assert [image.data for each in messages for image in getattr(each, "images", ())] == [encoded()] * 6
    with pytest.raises(RequestError, match="damaged"):
        read_prompt([block.model_copy(update={"data": "AAAA"})], workspace.places)


def test_an_mcp_result_gives_its_images_up_to_a_limit():
    block = {"type": "image", "mimeType": "image/png", "data": encoded()}
    text, images = _read_result({"content": [block | {"data": "AAAA"}, *[block] * 11]})

    assert len(images) == 10
    assert "is damaged" in text
    assert text.endswith("a result can hold 10.]")
