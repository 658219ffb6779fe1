"""Waiting for a modal's result. Textual's own way works only inside a worker."""

import asyncio
from typing import Any, TypeVar

from textual.app import App
from textual.screen import Screen

Result = TypeVar("Result")


async def result_of(app: App[Any], screen: Screen[Result]) -> Result | None:
    """Show `screen` until it is dismissed."""
    result: asyncio.Future[Result | None] = asyncio.get_running_loop().create_future()
    app.push_screen(screen, lambda value: None if result.done() else result.set_result(value))
    return await result
