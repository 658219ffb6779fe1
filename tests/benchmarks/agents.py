"""Matcha and the agents that it is measured against, each pointed at the scripted model."""

import json
from collections.abc import Callable
from dataclasses import dataclass

from tests.support.model_server import KEY
from tests.support.scripted import call, shell
from tests.support.workspace import MATCHA, USER_FILE

CODEX_CONFIG = """
model = "gpt-5.5"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
model_providers.scripted = {{ name = "scripted", base_url = "{url}/v1", wire_api = "responses" }}
projects.{project}.trust_level = "trusted"
"""


@dataclass(frozen=True)
class Agent:
    name: str
    program: str
    headless: str
    """The arguments of an unattended run in which tools and hooks need no approval."""
    hook_file: str
    shell: Callable
    """The model's step that runs a command."""
    prepare: Callable
    """Takes the workspace and the server, writes any settings, and returns the variables to add."""


def matcha(wire="chat", name="matcha"):
    flags = "-p go --permission-mode full-access"
    return Agent(name, MATCHA, flags, USER_FILE, shell, lambda _, server: server.environment(wire))


def claude(program):
    def prepare(workspace, server):
        past_the_welcome = {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": [KEY[-20:]]},
            "projects": {str(workspace.project): {"hasTrustDialogAccepted": True}},
        }
        workspace.write("~/.claude.json", past_the_welcome)
        quiet = {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
        return {"ANTHROPIC_BASE_URL": server.url, "ANTHROPIC_API_KEY": KEY} | quiet

    flags = "-p go --permission-mode default --allowedTools Bash"
    return Agent(
        "claude", program, flags, "~/.claude/settings.json", lambda line: call("Bash", command=line), prepare
    )


def codex(program):
    def prepare(workspace, server):
        project = json.dumps(str(workspace.project))
        workspace.write("~/.codex/config.toml", CODEX_CONFIG.format(url=server.url, project=project))
        return {}

    def run(line):
        return call("exec_command", cmd=line, login=False)

    flags = "exec --sandbox danger-full-access --dangerously-bypass-hook-trust go"
    return Agent("codex", program, flags, "~/.codex/hooks.json", run, prepare)


def add_peer_options(parser):
    for peer in (claude, codex):
        parser.add_argument(
            f"--{peer.__name__}",
            type=peer,
            action="append",
            dest="peers",
            default=[],
            metavar="PROGRAM",
            help="the absolute path of its native binary, to measure it too",
        )
