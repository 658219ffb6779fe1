"""Text files as the file tools read and write them."""

import codecs
import os
import stat
from pathlib import Path

from hooks_core.support.atomic import replace_file
from hooks_core.support.errors import MatchaError
from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.lazy_pattern import lazy_pattern
from matcha_tui.agent.tools.base import ToolError

MAX_FILE_MB = 10
MAX_FILE_BYTES = MAX_FILE_MB << 20
_BARE_NEWLINE = lazy_pattern(r"(?<!\r)\n")


class MissingFileError(ToolError):
    pass


def read_data(path: Path) -> bytes:
    """A text file's bytes. Never waits on a pipe, and raises ToolError for anything but text."""
    try:
        status = path.stat()
        if stat.S_ISDIR(status.st_mode):
            raise ToolError(f"{path} is a folder. Use glob to list it.")
        if not stat.S_ISREG(status.st_mode):
            raise ToolError(f"{path} is a pipe, socket or device, not a regular file.")
        with open(path, "rb", opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK)) as file:
            data = file.read(MAX_FILE_BYTES + 1) or b""
    except FileNotFoundError:
        raise MissingFileError(f"{path} does not exist.") from None
    except (OSError, ValueError) as error:
        raise ToolError(f"Cannot read {path}: {getattr(error, 'strerror', error)}.") from error
    if len(data) > MAX_FILE_BYTES:
        raise ToolError(
            f"{path} is over the file tools' limit of {MAX_FILE_MB} MB. Use a shell command on it."
        )
    if b"\0" in data:
        raise ToolError(f"{path} is binary, or text in UTF-16. The file tools take UTF-8 text.")
    return data


def read_text(path: Path) -> str:
    """The text to show, with plain newlines. Bytes that are not UTF-8 become U+FFFD."""
    return read_data(path).decode("utf-8-sig", errors="replace").replace("\r\n", "\n")


@lazy_dataclass(frozen=True)
class TextFile:
    """A file about to be changed, with the marks that the model never sees and so cannot keep."""

    path: Path
    text: str | None = None
    """None if the file does not exist yet."""
    has_bom: bool = False

    @classmethod
    def load(cls, path: Path) -> "TextFile":
        try:
            data = read_data(path)
            text = data.decode("utf-8-sig")
        except MissingFileError:
            return cls(path)
        except UnicodeDecodeError:
            raise ToolError(
                f"{path} is not UTF-8, so changing it would corrupt it. Convert it first."
            ) from None
        # Replacing a file needs only the folder's permission, which would get round the file's own.
        if not os.access(path, os.W_OK):
            raise ToolError(f"{path} is read-only.")
        return cls(path, text, data.startswith(codecs.BOM_UTF8))

    @property
    def identity(self) -> tuple[str, int]:
        """Where the path leads, and what is there."""
        return os.path.realpath(self.path), hash(self.text)

    def with_own_newlines(self, text: str) -> str:
        """`text` with CRLF, if that is how most of the file's lines end."""
        if self.text and 2 * self.text.count("\r\n") > self.text.count("\n"):
            return _BARE_NEWLINE.sub("\r\n", text)
        return text

    def save(self, text: str) -> None:
        try:
            data = text.removeprefix("\ufeff").encode("utf-8-sig") if self.has_bom else text.encode()
            replace_file(self.path, data, new_mode=0o666)
        except UnicodeEncodeError:
            raise ToolError("The text holds half of a surrogate pair. Nothing was changed.") from None
        except MatchaError as error:
            raise ToolError(str(error)) from error
