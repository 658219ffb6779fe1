"""A language server's fields."""

from pathlib import Path
from typing import Self

from pydantic import AliasChoices, Field, model_validator

from hooks_core.domain.schema import Names, Text, Timeout
from hooks_core.support.text import Json
from matcha_tui.agent.servers import ServerError
from matcha_tui.agent.servers.settings import ServerSettings

# The protocol's identifiers, where they differ from the extension.
_LANGUAGES = {
    "python": "py pyi",
    "javascript": "js mjs cjs",
    "javascriptreact": "jsx",
    "typescript": "ts mts cts",
    "typescriptreact": "tsx",
    "rust": "rs",
    "ruby": "rb",
    "c": "h",
    "cpp": "cc cxx hpp hh",
    "csharp": "cs",
    "fsharp": "fs",
    "kotlin": "kt kts",
    "shellscript": "sh bash zsh",
    "markdown": "md",
    "yaml": "yml",
    "elixir": "ex exs",
    "erlang": "erl",
    "haskell": "hs",
    "ocaml": "ml mli",
    "clojure": "clj",
    "perl": "pl pm",
    "latex": "tex",
    "terraform": "tf",
}
_BY_EXTENSION = {extension: name for name, listed in _LANGUAGES.items() for extension in listed.split()}


class LspSettings(ServerSettings):
    extensions: Names = Field(default_factory=list)
    files: Names = Field([], validation_alias=AliasChoices("files", "patterns"))
    language_id: Text = ""
    language_ids: dict[Text, Text] = Field(default_factory=dict)
    initialization_options: Json | None = None
    settings: Json = Field(default_factory=dict)
    timeout: Timeout = 5

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if not self.command:
            raise ServerError('Add "command".')
        if not self.extensions and not self.files:
            raise ServerError(
                'Say which files it checks, as in extensions = ["py"] or files = ["src/**/*.py"].'
            )
        return self

    def covers(self, path: Path, folder: Path) -> bool:
        """A pattern with no slash is tried on the file's name, any other on its path from `folder`."""
        if any(
            path.name.lower().endswith(f".{extension.lstrip('*.').lower()}") for extension in self.extensions
        ):
            return True
        if not self.files:
            return False
        from wcmatch import glob

        flags = glob.GLOBSTAR | glob.BRACE | glob.DOTGLOB | glob.MATCHBASE | glob.NEGATE
        return glob.globmatch(str(path.relative_to(folder)), self.files, flags=flags)

    def language_of(self, path: Path) -> str:
        extension = path.suffix.removeprefix(".").lower()
        named = self.language_ids.get(f".{extension}") or self.language_id
        return named or _BY_EXTENSION.get(extension, extension or path.name.lower())
