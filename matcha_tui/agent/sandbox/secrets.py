"""What stays outside: keys in the environment, and the files in which tools keep credentials."""

import os
import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

from hooks_core.support.keys import KEYS_FILE
from hooks_core.support.masking import api_keys, redact

_SECRET_NAME = re.compile(
    r"API_?KEY|ACCESS_KEY|PRIVATE_KEY|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIAL|TOKEN(_|$)|_(KEY|PAT|AUTH|PASS|PWD)$"
    r"|_CUSTOM_HEADERS$",
    re.IGNORECASE,
)
_PASSWORD_IN_URL = re.compile(r"://[^/\s:@]*:[^/\s@]+@")
_ASSIGNED = re.compile(r"(?:^|\s)(\w+)=|\bset\s+-\w+\s+(\w+)")
_CREDENTIALS = """
    .ssh .gnupg .aws .azure .kube .oci .password-store .netrc .git-credentials .npmrc .yarnrc.yml .pypirc
    .pgpass .my.cnf .vault-token .Xauthority .env .docker/config.json .cargo/credentials
    .cargo/credentials.toml .gem/credentials .terraform.d/credentials.tfrc.json .m2/settings.xml
    .gradle/gradle.properties .cache/huggingface/token .cache/huggingface/stored_tokens .mozilla
    .claude.json .claude/.credentials.json .claude/projects .claude/shell-snapshots .claude/backups
    .codex/auth.json .codex/sessions .codex/shell_snapshots .gemini/oauth_creds.json .gemini/.env
    .bash_history .zsh_history .python_history .psql_history .mysql_history Library/Keychains Library/Cookies
"""
_IN_CONFIG = "gh hub glab-cli gcloud git/credentials op rclone sops github-copilot google-chrome chromium"
_IN_DATA = "keyrings kwalletd python_keyring uv/credentials opencode/auth.json fish/fish_history"
_NAMED_BY = (
    "AWS_SHARED_CREDENTIALS_FILE AWS_WEB_IDENTITY_TOKEN_FILE GOOGLE_APPLICATION_CREDENTIALS KUBECONFIG NETRC "
    "GNUPGHOME GH_CONFIG_DIR XAUTHORITY"
)
# A variable, the start of the names that it moves, and what of that start is kept in the new folder.
_MOVED_BY = (
    ("CLAUDE_CONFIG_DIR", ".claude/", ""),
    ("CLAUDE_CONFIG_DIR", ".claude.json", ".claude.json"),
    ("CODEX_HOME", ".codex/", ""),
    ("GEMINI_CLI_HOME", ".gemini/", ".gemini/"),
)
_MAY_SET_KEYS = (
    ".bashrc .bash_profile .profile .zshrc .zshenv .zprofile .config/fish/config.fish .claude/settings.json "
    ".codex/config.toml"
)
_SETS_A_KEY = re.compile(r"""(API_?KEY|TOKEN|SECRET\w*|PASSWORD)["']?[\s=:]+["']?[\w-]{12}""", re.IGNORECASE)


def without_secrets(environment: Mapping[str, str], kept: Collection[str]) -> dict[str, str]:
    keys = api_keys()
    return {
        name: text for name, text in environment.items() if name in kept or not _is_secret(name, text, keys)
    }


def exports_without_secrets(script: str, kept: Collection[str]) -> str:
    """The lines of a SessionStart hook's environment file that set no secret."""

    def is_harmless(line: str) -> bool:
        names = ["".join(found) for found in _ASSIGNED.findall(line)] or [""]
        return all(name in kept or not _is_secret(name, line, api_keys()) for name in names)

    return "\n".join(filter(is_harmless, script.split("\n")))


def _is_secret(name: str, value: str, keys: list[str]) -> bool:
    return bool(
        _SECRET_NAME.search(name) or _PASSWORD_IN_URL.search(value) or any(key in value for key in keys)
    )


def credential_paths(home: Path, matcha_home: Path) -> list[Path]:
    """Existing or not. A shell's start-up file is among them if it sets a key."""
    config = Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config")
    data = Path(os.environ.get("XDG_DATA_HOME") or home / ".local" / "share")
    lists = ((home, _CREDENTIALS), (config, _IN_CONFIG), (data, _IN_DATA))
    found = [folder / name for folder, names in lists for name in names.split()]
    found += [matcha_home / KEYS_FILE, home / ".matcha" / KEYS_FILE]  # linked to, or left from before a move
    named = (path for name in _NAMED_BY.split() for path in os.environ.get(name, "").split(os.pathsep))
    found += [Path(path) for path in named if path.startswith("/") and path != os.devnull]
    found += _moved(_CREDENTIALS)
    for file in (*(home / name for name in _MAY_SET_KEYS.split()), *_moved(_MAY_SET_KEYS)):
        with suppress(OSError):
            text = file.read_text(errors="replace")
            found += [file] if _SETS_A_KEY.search(text) or redact(text) != text else []
    return [*found, Path("/run/secrets"), Path("/etc/shadow")]


def _moved(names: str) -> list[Path]:
    """Where these files of the home folder are, for each agent whose own folder has been moved."""
    return [
        Path(os.path.expanduser(folder), kept + name.removeprefix(start)).absolute()
        for variable, start, kept in _MOVED_BY
        if (folder := os.environ.get(variable))
        for name in names.split()
        if name.startswith(start)
    ]
