"""A real llama.cpp server, for the tests that opt in with MATCHA_TEST_LLAMA_SERVER and MATCHA_TEST_GGUF."""

import os
import socket
import subprocess
import urllib.request
from contextlib import contextmanager, suppress

import pytest

from tests.support.waiting import wait_until

PROGRAM, WEIGHTS = os.environ.get("MATCHA_TEST_LLAMA_SERVER"), os.environ.get("MATCHA_TEST_GGUF")
needs_llama = pytest.mark.skipif(not (PROGRAM and WEIGHTS), reason="needs llama.cpp and a model")


def _is_up(url):
    with (
        suppress(OSError),
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{url}/health"),
    ):
        return True
    return False


@contextmanager
def llama_server(home, *arguments):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    words = [
        PROGRAM,
        "-m",
        WEIGHTS,
        *f"--host 127.0.0.1 --port {port} -np 1 -t 1 --temp 0".split(),
        *arguments,
    ]
    # A BLAS library has threads of its own, which only wait for each other on a busy machine.
    env = {"HOME": str(home), "OMP_NUM_THREADS": "1"}
    with (home / "llama.log").open("w") as log, subprocess.Popen(words, env=env, stderr=log) as server:
        try:
            wait_until(lambda: _is_up(f"http://127.0.0.1:{port}"), 300)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()
