"""Runs the parsers of `c2t.parsing` off the event loop.

Short text is parsed in a thread within milliseconds. Parsing a file or a long text in a thread
would stall the event loop through GIL contention, so each runs in a subprocess.
"""

import asyncio
import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib import import_module

from bot.framework.context import HandlerContext
from bot.framework.jobs import RateLimitWindow
from bot.storage.records import MINUTE
from c2t.errors import Refusal
from c2t.parsing.isolation import run_isolated

MAX_SHORT_TEXT_LENGTH = 400
LARGE_INPUTS_PER_MINUTE = 12
_TIMEOUT_SECONDS = 30

_short_text_executor = ThreadPoolExecutor(1, "parser")  # One thread, to limit GIL contention.
_process_executor = ThreadPoolExecutor(8, "parser-process")


def start_preloading() -> None:
    """Preload the dictionaries in the parser thread, to reduce the first message's latency."""
    _short_text_executor.submit(import_module, "c2t.parsing.preload")


async def run_parser[**P, T](
    context: HandlerContext, parser: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs
) -> T:
    """Return `parser(*args, **kwargs)`: `await run_parser(context, parse_message, text)`.

    `parser` must be a module-level function of `c2t`, with picklable arguments and result. Raises
    its exceptions, and `Refusal` if the user exceeds `LARGE_INPUTS_PER_MINUTE`.
    """
    call, loop = partial(parser, *args, **kwargs), asyncio.get_running_loop()
    if not any(map(_is_large_input, (*args, *kwargs.values()))):
        return await loop.run_in_executor(_short_text_executor, call)
    await count_large_input(context)
    return await loop.run_in_executor(_process_executor, run_isolated, call, _TIMEOUT_SECONDS)


async def count_large_input(context: HandlerContext) -> None:
    """Count the event once against `LARGE_INPUTS_PER_MINUTE`, or raise `Refusal` above it."""
    if context.is_operator or context.is_large_input_counted:
        return
    name = f"parse{context.user.id}"
    window = await context.records.load(RateLimitWindow, name, chat_id=0) or RateLimitWindow()
    times = [time for time in window.times if time > context.now - MINUTE]
    if len(times) >= LARGE_INPUTS_PER_MINUTE:
        raise Refusal("parse-rate", seconds=math.ceil(times[0] + MINUTE - context.now))
    context.records.save(RateLimitWindow(times=(*times, context.now)), name, chat_id=0)
    context.is_large_input_counted = True


def _is_large_input(argument: object) -> bool:
    return isinstance(argument, bytes) or (
        isinstance(argument, str) and len(argument) > MAX_SHORT_TEXT_LENGTH
    )
