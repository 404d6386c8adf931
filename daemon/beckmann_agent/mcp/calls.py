"""Runs blocking work for a tool: off the event loop, with progress, and with errors that a model can read."""

from collections.abc import Callable
from itertools import count
from typing import Any, TypeVar

import anyio
import anyio.to_thread
from mcp.server.mcpserver.context import Context
from mcp.server.mcpserver.exceptions import ToolError

from beckmann_agent.errors import BeckmannError
from beckmann_agent.models.protocol import OnText

T = TypeVar("T")
PROGRESS_INTERVAL = 1.0


async def call(work: Callable[[], T]) -> T:
    """If the client cancels, the work still ends in its thread, and an answer still reaches the outbox."""
    try:
        return await anyio.to_thread.run_sync(work, abandon_on_cancel=True)
    except (BeckmannError, OSError) as error:
        raise ToolError(str(error)) from None


async def call_with_progress(context: Context[Any, Any], work: Callable[[OnText], T]) -> T:
    """Reports steadily even while the model is silent, because some clients time out on silence."""
    pieces: list[str] = []

    async def report() -> None:
        for step in count(1):
            words = len("".join(pieces).split())
            await context.report_progress(step, message=f"{words} words written" if words else "Reading")
            await anyio.sleep(PROGRESS_INTERVAL)

    async with anyio.create_task_group() as group:
        group.start_soon(report)
        try:
            return await call(lambda: work(pieces.append))
        except ToolError as error:
            failure = error  # raised below: inside, the task group would wrap it
        finally:
            group.cancel_scope.cancel()
    raise failure
