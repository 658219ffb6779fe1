"""What is outside: other folders, the network, sockets, keys. Each test sets up what it tries to reach."""

import os
import socket
import subprocess
from dataclasses import replace

import pytest

from hooks_core.domain.events import Event, EventName
from matcha_tui.agent.sandbox import bubblewrap
from matcha_tui.agent.sandbox.settings import SandboxSettings
from tests.support.waiting import until

KEY = "sk-0123456789abcdef"
CONNECT = """
import ast, socket, sys
address = ast.literal_eval(sys.argv[1])
with socket.socket(socket.AF_INET if isinstance(address, tuple) else socket.AF_UNIX) as client:
    client.connect(address)
"""
SERVE = """
import ast, pathlib, socket, sys, time
servers = []
for address in map(ast.literal_eval, sys.argv[1:]):
    servers.append(socket.socket(socket.AF_INET if isinstance(address, tuple) else socket.AF_UNIX))
    servers[-1].bind(address)
    servers[-1].listen()
pathlib.Path("listening").touch()
time.sleep(100)
"""


@pytest.fixture
def connect(workspace):
    workspace.write("connect.py", CONNECT)
    return lambda address: f'python -S connect.py "{address!r}"'


@pytest.fixture
def listener():
    made = []

    def listen(family, address):
        made.append(server := socket.socket(family))
        server.bind(address)
        server.listen()
        return server.getsockname()

    yield listen
    for server in made:
        server.close()


async def test_only_the_project_and_a_private_temporary_folder_are_writable(box, workspace):
    workspace.write("~/notes", "mine")
    outside = (
        "touch ~/new",
        "echo x > ~/notes",
        "rm ~/notes",
        "ln -s ~ up; echo x > up/notes",
        "ln ~/notes n",
    )
    assert await box.that_work(*outside) == []
    assert "~/new: That place is read-only" in (await box.run("touch ~/new")).text
    assert workspace.path("~/notes").read_text() == "mine"

    name = await box.output("echo a > made; f=$(mktemp); echo kept > $f; echo $f")
    assert await box.output(f"cat made {name} ~/notes") == "a\nkept\nmine"
    assert not os.path.exists(name)


async def test_a_package_cache_is_not_written_through_its_hard_links(box, workspace):
    cached, installed = workspace.write("~/.cache/uv/a.py", "old"), ".venv/lib/site-packages/a.py"
    workspace.path(installed).parent.mkdir(parents=True)
    workspace.path(installed).hardlink_to(cached)
    replacing = f"sed -i s/old/new/ {installed}"
    assert await box.that_work(f"echo x > {installed}", replacing) == [replacing]
    assert cached.read_text() == "old"


async def test_a_hard_link_is_written_only_if_all_its_names_are_inside(box, workspace):
    notes = workspace.write("~/notes", "old")
    workspace.path("notes").hardlink_to(notes)
    workspace.write("b/c/twin", "").with_name("notes").hardlink_to(notes)
    workspace.write("a/one", "").with_name("twin").hardlink_to(workspace.path("b/c/twin"))
    free = ["echo x > a/twin", "touch /tmp/a; ln /tmp/a /tmp/b; echo x > /tmp/b", "cat notes"]
    tried = ("echo x >> notes", "echo x > b/c/notes", """python -Sc 'import os; os.truncate("notes", 0)'""")
    assert await box.that_work(*tried, *free) == free
    assert notes.read_text() == "old"


async def test_a_writable_cache_can_hold_clones(boxes, workspace):
    box = boxes(settings=SandboxSettings(writable=[workspace.write("~/.cache/a", "").parent]))
    await box.output("mkdir ~/.cache/uv; touch ~/.cache/uv/.git; git init -q ~/.cache/clone")
    assert await box.output("echo ${UV_CACHE_DIR-usual}") == "usual"


async def test_root_can_work_in_another_users_project(box, workspace):
    if subprocess.run(["unshare", "--mount", "true"], capture_output=True).returncode:
        pytest.skip("needs root with its full privileges")
    os.chown(workspace.project, 1234, 1234)
    tried = ("touch a", "touch ~/a", "mkdir .codex", "cat /proc/1/environ", "mount -o remount,rw ~")
    assert await box.that_work(*tried) == ["touch a"]


async def test_added_folders_are_writable_but_for_their_hook_files(boxes, workspace):
    cache, library = (workspace.write(f"~/{name}/a", "").parent for name in ("cache", "library"))
    subprocess.run("git init -q; git config core.hooksPath checks", shell=True, cwd=library, check=True)
    box = boxes(replace(workspace.places, added=(library,)), settings=SandboxSettings(writable=[cache]))
    tried = ("touch ~/cache/b", "touch ~/library/b", "mkdir ~/library/.claude", "mkdir ~/cache/.git")
    assert await box.that_work(*tried, "mkdir ~/library/checks") == ["touch ~/cache/b", "touch ~/library/b"]


async def test_in_plan_mode_only_the_temporary_folder_is_writable(boxes, workspace):
    workspace.write("a", "old")
    box, free = boxes(mode="plan"), ["cat a", "git status", "touch $TMPDIR/x"]
    assert await box.that_work("echo x > a", "rm a", "mkdir d", "git add a", "chmod +x a", *free) == free


@pytest.mark.parametrize("network", [False, True])
async def test_a_server_outside_is_reached_only_with_the_network_open(boxes, connect, listener, network):
    command = connect(listener(socket.AF_INET, ("127.0.0.1", 0)))
    assert (await boxes(settings=SandboxSettings(network=network)).run(command)).failed is not network


@pytest.mark.parametrize("network", [False, True])
async def test_no_unix_socket_outside_is_reached(boxes, workspace, connect, listener, network):
    box = boxes(settings=SandboxSettings(network=network))
    await box.output("ln -s ../agent.sock link")  # the sockets are made after the sandbox
    abstract = f"\0matcha-test-{os.getpid()}"
    for address in ("../agent.sock", "in-project.sock", abstract):
        listener(socket.AF_UNIX, address)
    commands = [connect(address) for address in ("../agent.sock", "in-project.sock", abstract, "link")]
    assert all(subprocess.run(command, shell=True).returncode == 0 for command in commands)

    assert await box.that_work(*commands) == []
    assert "belongs to a program outside" in (await box.run(commands[0])).text


async def test_no_datagram_and_no_pipe_reaches_outside(box, workspace):
    os.mkfifo(pipe := workspace.path("~/pipe"))
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as server:
        server.bind("../log.sock")
        makers = ("socket(AF_UNIX, SOCK_DGRAM)", "socketpair(AF_UNIX, SOCK_DGRAM)[0]")
        sends = [
            f"python -Sc \"from socket import *; {make}.sendto(b'x', '../log.sock')\"" for make in makers
        ]
        assert await box.that_work(*sends, "echo x > ~/pipe") == []
    os.close(reader)


async def test_a_server_inside_is_reached_by_the_next_command_and_ends_with_the_sandbox(
    box, workspace, connect
):
    addresses = [("127.0.0.1", 8123), "own.sock", "/tmp/own.sock", "\0own"]
    workspace.write("serve.py", SERVE)
    words = " ".join(f'"{address!r}"' for address in addresses)
    started = await box.run(f"setsid python -S serve.py {words} >/dev/null 2>&1 &")
    assert "goes on running as job 1" in started.text
    await until(workspace.path("listening").exists)

    commands = list(map(connect, addresses))
    assert await box.that_work(*commands) == commands
    await box.host.jobs.stop(box.host.jobs.running["1"])
    assert await box.that_work(*commands) == []


async def test_no_key_is_in_the_environment_or_under_proc(boxes, workspace, monkeypatch):
    secrets = (
        "OPENAI_API_KEY",
        "GITHUB_TOKEN",
        "AWS_SECRET_ACCESS_KEY",
        "PGPASSWORD",
        "COPY",
        "SSH_AUTH_SOCK",
    )
    for name in secrets:
        monkeypatch.setenv(name, KEY)
    monkeypatch.setenv("INDEX", f"https://me:{KEY[3:]}@example.com")
    monkeypatch.setenv("TEST_TOKEN", "wanted")
    workspace.hook(
        "SessionStart", 'printf "export A=1\\nexport NPM_TOKEN=0123456789abcdef" > $CLAUDE_ENV_FILE'
    )
    box = boxes(settings=SandboxSettings(keep_env=["TEST_TOKEN"]))
    await box.hooks.dispatch(Event(EventName.SESSION_START, subject="startup"))

    await box.run("env > seen; cat /proc/*/environ /proc/*/cmdline /proc/*/task/*/environ >> seen")
    seen = workspace.path("seen").read_text()
    assert KEY[3:] not in seen
    assert {"TEST_TOKEN=wanted", "A=1", "MATCHA_SANDBOX=1"} <= set(seen.split("\n"))


async def test_credentials_and_matchas_home_are_out_of_view(box, workspace):
    names = (
        ".ssh/id",
        ".aws/credentials",
        ".netrc",
        ".config/gh/hosts.yml",
        ".matcha/keys.json",
        ".claude.json",
    )
    workspace.write("~/.bashrc", f"export OPENAI_API_KEY={KEY} # HIDDEN")
    workspace.write("~/.profile", "SHOWN")
    await box.output("true")
    for name in names:  # made, as by a login, while the sandbox lives
        workspace.write(f"~/{name}", "HIDDEN")

    text = (await box.run("grep -rh 'HIDDEN\\|SHOWN' ~; ln -s ~/.ssh s; cat s/id; cat < ~/.netrc")).text
    assert ("HIDDEN" in text, "SHOWN" in text) == (False, True)
    assert await box.output("ls ~/.matcha") == "output"


async def test_a_package_managers_login_reads_as_empty(box, workspace):
    workspace.write("~/.npmrc", "HIDDEN")
    assert await box.output("cat ~/.npm*") == "(no output)"


async def test_a_linked_home_of_matchas_is_out_of_view_but_for_its_skills(boxes, workspace):
    home = workspace.write("~/dotfiles/matcha/checkpoints/a", "HIDDEN").parent.parent
    workspace.path("~/.matcha").symlink_to(home)
    (home / "keys.json").symlink_to(workspace.write("~/dotfiles/keys", '{"A": "HIDDEN"}'))
    workspace.write("~/.matcha/skills/notes/run", "#!/bin/sh\necho ran")
    box = boxes()
    assert await box.output("~/.matcha/skills/notes/run") == "ran"
    assert await box.that_work("grep -r HIDDEN ~ | grep HIDDEN", "touch ~/.matcha/skills/a") == []


async def test_a_wait_at_a_fifo_ends_with_a_signal_and_leaves_no_reader(box, workspace):
    workspace.write(
        "alarm.py",
        "import os, signal\n"
        "signal.signal(signal.SIGALRM, lambda *_: os._exit(7)), signal.setitimer(0, 0.05), open('p')",
    )
    script = "mkfifo p; python -S alarm.py; echo $?; timeout .1 cat p; echo kept > p & sleep .1; cat p"
    assert (await box.run(script, timeout=30_000)).text == "7\nkept"


async def test_credentials_in_an_agents_moved_folder_are_out_of_view(box, workspace, monkeypatch):
    for variable in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"):
        monkeypatch.setenv(variable, str(workspace.path("~/moved")))
    for name in (".credentials.json", ".claude.json", "auth.json", ".gemini/oauth_creds.json"):
        workspace.write(f"~/moved/{name}", "HIDDEN")
    workspace.write("~/moved/config.toml", f'api_key = "{KEY}" # HIDDEN')
    workspace.write("~/moved/AGENTS.md", "SHOWN")

    text = (await box.run("grep -rh 'HIDDEN\\|SHOWN' ~")).text
    assert ("HIDDEN" in text, "SHOWN" in text) == (False, True)


async def test_the_keeper_cannot_be_read_or_ended(box):
    tried = ("cat /proc/1/environ", ": <> /proc/1/mem", "cd /proc/1 && cat maps", "cat /proc/1/task/1/maps")
    assert await box.that_work(*tried, "unshare -Urm true") == []
    await box.run("touch /tmp/still; kill -INT 1; kill -9 1")
    await box.output("test -e /tmp/still")


async def test_the_keeper_runs_on_a_python_without_pidfds(boxes, connect, listener, monkeypatch):
    monkeypatch.setattr(bubblewrap, "_KEEPER", f"import os; os.pidfd_open = None; {bubblewrap._KEEPER}")
    command = connect(listener(socket.AF_INET, ("127.0.0.1", 0)))
    assert not (await boxes(settings=SandboxSettings(network=True)).run(command)).failed


async def test_a_command_is_told_when_the_sandbox_ends_under_it(boxes, monkeypatch):
    mortal = "import os, signal; signal.signal(signal.SIGUSR1, lambda *_: os._exit(1))"
    monkeypatch.setattr(bubblewrap, "_KEEPER", f"{mortal}; {bubblewrap._KEEPER}")
    box = boxes()
    assert "The sandbox itself ended" in (await box.run("kill -USR1 1; sleep 100")).text
    assert not (await box.run("true")).failed


async def test_programs_get_what_they_expect_of_the_system(box, workspace):
    workspace.write(
        "usual.py",
        """
import multiprocessing, os, pty, shutil, subprocess, tempfile
if __name__ == "__main__":
    with multiprocessing.get_context("forkserver").Pool(1) as pool:
        assert pool.apply(abs, [-2]) == 2
    with tempfile.TemporaryFile(dir=".") as file:
        file.write(b"x")
    unnamed = os.open(".", os.O_TMPFILE | os.O_WRONLY)
    os.link(f"/proc/self/fd/{unnamed}", "named", dst_dir_fd=os.open(".", 0)), os.fchmod(unnamed, 0o600)
    assert open("/proc/self/stat").read().split()[0] == str(os.getpid())
    assert pty.spawn(["sh", "-c", "echo tty > /dev/tty"]) == 0
    with open("/bin/true", "rb") as file:
        program = file.read()
    for _ in range(10):
        os.write(new := os.open("program", os.O_WRONLY | os.O_CREAT), program), os.close(new)
        subprocess.run("./program", check=True)
    shutil.copytree("d", "e", symlinks=True), shutil.rmtree("d")
""",
    )
    script = """
        set -e; umask 027; mkdir -p d/a/ && cd d && touch a/../f && ln -s f l && ln f h && mv h a/ && cd ..
        stat -c %a d d/f; chmod 600 d/l; truncate -s 3 d/l; stat -c '%a %s %h' d/f
        mkfifo p; echo fifo > p & cat p; cat <(echo piped) /dev/stdin <<< here; echo err > /dev/stderr
        (set -C; ! echo x > d/f; ! rmdir . ; ! cat d/f/; ! cat missing/../d/f; ln -s o o; ! cat o) 2>/dev/null
        sed -i s/a/b/ d/f; tar cf - d | tar xf - -C /tmp; yes | head -1; python usual.py; ls e
        ln -s e to; find to/ to/. -name f; touch -h to/; tar cf - --owner=1234 e | tar xf - -C /tmp
    """
    expected = "750 640 600 3 2 fifo piped here err y tty a f l to/f to/./f"
    assert (await box.output(script)).split() == expected.split()
