"""A session's sandbox: started and probed at its first use, and told of each change in the rules."""

import asyncio
import os
import shlex
import sys
from collections.abc import Mapping
from dataclasses import field
from pathlib import Path

from hooks_core.domain.events import Agent, Chat
from hooks_core.rules.files import file_rules
from hooks_core.sources.catalog import Catalog
from hooks_core.support.fingerprints import Stamp, stamp
from hooks_core.support.git.folders import git_folders
from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.places import bash_path
from hooks_core.support.process.lasting import Running
from matcha_tui.agent.sandbox.aliases import Aliases
from matcha_tui.agent.sandbox.backend import Backend
from matcha_tui.agent.sandbox.bubblewrap import Bubblewrap
from matcha_tui.agent.sandbox.inside.fences import Fence
from matcha_tui.agent.sandbox.layout import Layout, SandboxError, lay_out
from matcha_tui.agent.sandbox.policy import build_fences, module_fences, programs_in_use
from matcha_tui.agent.sandbox.probe import probe
from matcha_tui.agent.sandbox.seatbelt import Seatbelt
from matcha_tui.agent.sandbox.secrets import credential_paths, exports_without_secrets, without_secrets
from matcha_tui.agent.sandbox.settings import SandboxSettings

_OUTSIDE_PROGRAMS = (
    "SSH_AUTH_SOCK SSH_AGENT_PID GPG_AGENT_INFO DOCKER_HOST TMUX TMUX_PANE STY DISPLAY WAYLAND_DISPLAY "
    "DBUS_SESSION_BUS_ADDRESS XDG_RUNTIME_DIR RUSTC_WRAPPER"
).split()
_CACHES = {
    "UV_CACHE_DIR": ".cache/uv",
    "PIP_CACHE_DIR": ".cache/pip",
    "npm_config_cache": ".npm",
    "GOCACHE": ".cache/go-build",
    "CCACHE_DIR": ".cache/ccache",
}
"""Tools that fail or complain if they cannot write to their cache. They get a private one."""


@lazy_dataclass()
class _Opened:
    backend: Backend
    layout: Layout
    identity: list[int]
    """Of its folders. A mount stays with a folder that is moved, and misses one that is made anew."""
    fences: dict[Agent, list[Fence]] = field(default_factory=dict)
    """As last sent, without those for aliases."""
    aliases: Aliases | None = None
    rules: object = None
    """What the catalog held when those were looked for."""
    git_config: Stamp | None = None
    credentials: list[Path] = field(default_factory=list)


class Sandbox:
    def __init__(self, catalog: Catalog, settings: SandboxSettings, *, is_writable: bool) -> None:
        self._catalog, self._settings, self._is_writable = catalog, settings, is_writable
        self._opened: _Opened | None = None
        self._lock = asyncio.Lock()
        self._has_looked = False
        self._in_use: dict[Agent, frozenset[str]] = {}
        """The skills and agent files whose own hooks count for an agent."""

    def look_again(self) -> None:
        """Programs outside have had the chance to add links and credentials."""
        self._has_looked = False

    async def prepare(self) -> None:
        """Raises SandboxError if there is no sandbox that holds."""
        async with self._lock:
            layout = lay_out(self._catalog.places, self._settings, is_writable=self._is_writable)
            identity = [folder.stat().st_ino for folder in layout.folders]
            opened = self._opened
            if not (opened and opened.backend.is_alive and _still_fits(opened, layout, identity)):
                await self.aclose()
                opened = self._opened = _Opened(await _open(layout), layout, identity)
                self._has_looked = False
            # A link made under the old rules may be to a file that the new ones close.
            rules, git_config = self._catalog.resolution, stamp(git_folders(layout.root)[1] / "config")
            if not self._has_looked or opened.rules is not rules or opened.git_config != git_config:
                opened.rules, opened.git_config = rules, git_config
                opened.credentials = credential_paths(layout.home, layout.matcha_home)
                outsiders = [*opened.credentials, *self._catalog.protected_paths()]
                # Not through a cache or, in Plan mode, a whole home folder.
                searched = [
                    folder
                    for folder in layout.folders
                    if folder not in self._settings.writable and not layout.home.is_relative_to(folder)
                ]
                opened.aliases = await asyncio.to_thread(Aliases, searched, outsiders)
                opened.fences, self._has_looked = {agent: [] for agent in opened.fences}, True
                self.refresh()

    def refresh(self) -> None:
        """Hold what is running to the rules as they are now."""
        if (opened := self._opened) and opened.backend.is_alive:
            for agent in opened.fences:
                self._send_fences(opened, agent)

    def _send_fences(self, opened: _Opened, agent: Agent) -> None:
        rules = file_rules(self._catalog.hooks, self._catalog.places, agent, self._in_use[agent])
        protected = [*self._catalog.protected_paths(), *programs_in_use(self._catalog.hooks, opened.layout)]
        fences = build_fences(rules, protected, opened.credentials, opened.layout)
        fences += module_fences(self._catalog.loaded_code(), opened.layout)
        if fences != opened.fences.get(agent):
            opened.fences[agent] = fences
            aliases = opened.aliases.fences(fences) if opened.aliases else []
            opened.backend.set_fences(repr(agent), fences + aliases)

    def start(
        self,
        script: str,
        exports: str,
        chat: Chat,
        agent: Agent,
        env: Mapping[str, str],
        streams: tuple[int, int],
    ) -> Running:
        """After `prepare`. It starts in the launch folder, or in the temporary one if that has gone."""
        opened, kept = self._opened, self._settings.keep_env
        assert opened
        agent = Agent(name=agent.name, id="any" if agent.id else "")  # all that a rule can ask about
        in_use = chat.in_use or frozenset()
        if not opened.fences.get(agent) or in_use != self._in_use[agent]:
            self._in_use[agent] = in_use
            self._send_fences(opened, agent)
        if exports := exports_without_secrets(exports, kept):
            script = f"eval {shlex.quote(exports)}; {script}"
        env = self._environment(opened, env)
        launch = self._catalog.places.launch
        folder = launch if os.path.isdir(launch) else opened.backend.temporary
        return opened.backend.start(repr(agent), [bash_path(), "-c", "--", script], folder, env, streams)

    def _environment(self, opened: _Opened, given: Mapping[str, str]) -> dict[str, str]:
        layout, temporary, kept = opened.layout, opened.backend.temporary, self._settings.keep_env
        env = {
            name: value
            for name, value in without_secrets(given, kept).items()
            if name in kept
            or not (name in _OUTSIDE_PROGRAMS or (name.lower().endswith("_proxy") and not layout.has_network))
        }
        for name, usual in _CACHES.items():
            cache = Path(os.path.realpath(env.get(name) or layout.home / usual))
            open_to_it = layout.caches if name == "UV_CACHE_DIR" else layout.folders  # uv's has a `.git`
            if not (layout.is_writable and any(map(cache.is_relative_to, open_to_it))):
                env[name] = str(temporary / usual)
        # After any change to pyproject.toml, `uv run` would fetch a build backend.
        if not (layout.has_network and layout.is_writable) and os.path.isdir(layout.root / ".venv"):
            env.setdefault("UV_NO_SYNC", "1")
        if os.geteuid() == 0:  # tar would give each file its owner in the archive, and root here may not
            env["TAR_OPTIONS"] = f"--no-same-owner {env.get('TAR_OPTIONS', '')}".strip()
        return env | dict.fromkeys(("TMPDIR", "TMP", "TEMP"), str(temporary)) | {"MATCHA_SANDBOX": "1"}

    async def aclose(self) -> None:
        opened, self._opened = self._opened, None
        if opened:
            await opened.backend.aclose()


def _still_fits(opened: _Opened, layout: Layout, identity: list[int]) -> bool:
    return (opened.layout, opened.identity) == (layout, identity)


async def _open(layout: Layout) -> Backend:
    if sys.platform not in ("linux", "darwin"):
        raise SandboxError("There is one only for Linux and macOS.")
    backend: Backend = Seatbelt(layout) if sys.platform == "darwin" else Bubblewrap(layout)
    try:
        try:
            layout.outputs.mkdir(mode=0o700, parents=True, exist_ok=True)
            await backend.open()
            await probe(backend, layout)
        except OSError as error:
            raise SandboxError(f"It could not be set up: {error}.") from error
    except BaseException:
        await backend.aclose()
        raise
    return backend
