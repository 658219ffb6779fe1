"""What an editor sends, in Matcha's terms."""

import base64
import os
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import unquote, urlsplit

from acp import RequestError, schema

from hooks_core.sources.declarations import Declaration
from hooks_core.support.atomic import replace_file
from hooks_core.support.errors import MatchaError
from hooks_core.support.places import Places
from hooks_core.support.text import Json, encodable
from matcha_tui.agent.tools.images import MAX_IMAGES, fit_encoded
from matcha_tui.cli.acp.markdown import fenced

Block = (
    schema.TextContentBlock
    | schema.ImageContentBlock
    | schema.AudioContentBlock
    | schema.ResourceContentBlock
    | schema.EmbeddedResourceContentBlock
)
EditorServer = schema.McpServerStdio | schema.HttpMcpServer | schema.SseMcpServer | schema.AcpMcpServer

EDITOR_SOURCE = Path("the editor's settings")


def invalid(message: str) -> RequestError:
    """Editors show an error's message, and seldom its data."""
    return RequestError(RequestError.invalid_params().code, encodable(message))


def read_prompt(blocks: Sequence[Block], places: Places) -> tuple[str, str]:
    """The message, and the material that follows it. Files become `@` mentions, to pass the read hooks."""
    typed, material = "", []
    follows_link = False
    if sum(isinstance(block, schema.ImageContentBlock) for block in blocks) > MAX_IMAGES:
        raise invalid(f"A message can hold at most {MAX_IMAGES} images.")
    for block in blocks:
        match block:
            case schema.TextContentBlock(text=piece):
                pass
            case schema.ResourceContentBlock(uri=uri):
                piece = _mention(uri)
            case schema.EmbeddedResourceContentBlock(
                resource=schema.TextResourceContents(uri=uri, text=text)
            ):
                if _is_saved(uri, text):
                    piece = _mention(uri)
                else:  # a selection, unsaved changes, or no file at all
                    piece = uri
                    material.append(f"{uri}:\n{fenced(text)}")
            case schema.ImageContentBlock(data=data):
                piece = _mention_image(data, places)
            case schema.EmbeddedResourceContentBlock(
                resource=schema.BlobResourceContents(blob=data, mime_type=str(kind), uri=uri)
            ) if kind.startswith("image/") and not _path_of(uri):
                piece = _mention_image(data, places)
            case schema.EmbeddedResourceContentBlock(resource=resource):
                piece = _mention(resource.uri)
            case _:
                raise invalid(f"Matcha takes text, files and images, but no {block.type}.")
        is_link = not isinstance(block, schema.TextContentBlock)
        touches = bool(typed[-1:].strip() and piece[:1].strip())
        typed += ((" " if is_link or follows_link else "\n") if touches else "") + piece
        follows_link = is_link
    return encodable(typed), encodable("\n\n".join(material))


def _path_of(uri: str) -> Path | None:
    return Path(unquote(urlsplit(uri).path)) if uri.startswith("file://") else None


def _mention(uri: str) -> str:
    if (path := _path_of(uri)) is None:
        return uri
    lines = urlsplit(uri).fragment
    return f'@"{path}" ({lines})' if lines else f'@"{path}"'


def _mention_image(data: str, places: Places) -> str:
    """It is saved, so that it is attached as any file is."""
    try:
        image = fit_encoded(data).image
        path = places.outputs / f"image-{os.urandom(4).hex()}.{image.media_type.removeprefix('image/')}"
        replace_file(path, base64.b64decode(image.data))
    except MatchaError as error:
        raise invalid(str(error)) from None
    return f'@"{path}"'


def _is_saved(uri: str, text: str) -> bool:
    path = _path_of(uri)
    try:
        # No file that is much longer than the text is read to find out.
        if not (path and path.is_file() and path.stat().st_size <= 4 * len(text) + 3):
            return False
        return path.read_text("utf-8-sig", errors="replace") == text.replace("\r\n", "\n")
    except OSError:
        return False


def declare_servers(servers: Sequence[EditorServer], places: Places) -> list[Declaration]:
    """The user set these up in the editor, so they need no trust."""
    return [
        Declaration(
            kind="mcp",
            name=server.name,
            scope="user",
            source=EDITOR_SOURCE,
            folder=places.root,
            fields=_fields(server),
        )
        for server in servers
    ]


def _fields(server: EditorServer) -> Json:
    fields = server.model_dump(include={"type", "command", "args", "env", "url", "headers"})
    for key in fields.keys() & {"env", "headers"}:
        fields[key] = {pair["name"]: pair["value"] for pair in fields[key]}
    return fields
