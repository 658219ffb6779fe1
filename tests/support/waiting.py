"""Waiting on conditions, with a deadline."""

import asyncio
import subprocess
import time

DEADLINE = 30


async def until(condition, seconds=DEADLINE):
    end = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < end, f"still false after {seconds} s: {condition}"
        await asyncio.sleep(0.01)
    return value


def wait_until(condition, seconds=DEADLINE):
    end = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < end, f"still false after {seconds} s: {condition}"
        time.sleep(0.01)
    return value


def is_alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout
    return bool(state.strip()) and not state.strip().startswith("Z")
