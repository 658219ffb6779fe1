"""A scratch home and project, and ways to fill them."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from hooks_core.support.places import Places

MATCHA = str(Path(sys.executable).with_name("matcha"))
USER_FILE = "~/.matcha/hooks/test.json"
PROJECT_FILE = ".matcha/hooks/test.json"
_PATH = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])


@dataclass
class Workspace:
    home: Path
    project: Path

    @classmethod
    def create(cls, folder, name="shop"):
        place = cls(folder.resolve() / "home", folder.resolve() / "home" / name)
        place.project.mkdir(parents=True)
        place.git("init", "-q", "--template=")
        return place

    @property
    def environment(self):
        return {"HOME": str(self.home), "PATH": _PATH, "LANG": "C.UTF-8", "SHELL": "/bin/bash", "TZ": "UTC"}

    @property
    def places(self):
        return Places.find(self.project)

    def path(self, name):
        """`~/x` is in the home, `/etc/x` in a scratch system folder, any other name in the project."""
        if name.startswith("/etc/"):
            return self.home.with_name("system") / name[1:]
        return self.home / name[2:] if name.startswith("~/") else self.project / name

    def write(self, name, content):
        """Write text, bytes or JSON. Text that starts with `#!` becomes executable."""
        path = self.path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        if not isinstance(content, str | bytes):
            content = json.dumps(content, indent=2)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        if path.read_bytes().startswith(b"#!"):
            path.chmod(0o755)
        return path

    def hook(self, event, command=None, *, file=USER_FILE, matcher=None, answer=None, **fields):
        """Add one hook to a file of the nested shape. With `answer`, it prints that JSON."""
        if answer is not None:
            quoted = json.dumps(answer).replace("'", "'\\''")
            command = f"{command + '; ' if command else ''}printf %s '{quoted}'"
        handler = ({} if command is None else {"type": "command", "command": command}) | fields
        document = json.loads(self.path(file).read_text()) if self.path(file).exists() else {}
        group = ({} if matcher is None else {"matcher": matcher}) | {"hooks": [handler]}
        document.setdefault("hooks", {}).setdefault(event, []).append(group)
        return self.write(file, document)

    def git(self, *words):
        """Run git in the project, and give what it prints."""
        who = ["-c", "user.name=a", "-c", "user.email=a@example.com"]
        return subprocess.check_output(["git", *who, *words], cwd=self.project, env=self.environment)

    def matcha(self, *words, env=None, cwd=".", input=""):
        """Run the installed program."""
        return subprocess.run(
            [MATCHA, *words],
            cwd=self.path(cwd),
            env=self.environment | (env or {}),
            input=input,
            capture_output=True,
            text=True,
            timeout=90,
        )
