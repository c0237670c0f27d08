"""Starts and stops all components of the `c2t-bot` command."""

import asyncio
import signal
from collections.abc import Callable
from contextlib import AsyncExitStack

from redis.asyncio import Redis

from bot.features import FEATURES
from bot.framework.services import Services
from bot.framework.telegram import CompatibleBot, connect_bot
from bot.runtime import terminal
from bot.runtime.app import App
from bot.runtime.embedded.server import run_embedded_server
from bot.runtime.embedded.worker import WorkerProcess, wait_for_worker
from bot.settings import BotSettings
from bot.text.i18n import Translator
from worker.jobs.connection import check_connection, create_async_client

_WORKER_START_TIMEOUT_SECONDS = 10


async def run_bot(settings: BotSettings) -> None:
    """Run until SIGINT, SIGTERM, or EOF on the terminal chat's input."""
    stop_event = asyncio.Event()
    errors: list[Exception] = []

    def handle_fatal_error(error: Exception) -> None:
        errors.append(error)
        stop_event.set()

    async with AsyncExitStack() as stack:
        redis = await stack.enter_async_context(create_async_client(settings.redis_address))
        if settings.redis_url is None:
            await stack.enter_async_context(run_embedded_server(settings, handle_fatal_error))
            await stack.enter_async_context(WorkerProcess().supervise_process(handle_fatal_error))
            # Wait for the worker's registration, or the first request could get the "no-worker"
            # status.
            await wait_for_worker(redis, timeout_seconds=_WORKER_START_TIMEOUT_SECONDS)
        else:
            check_connection(settings.redis_address)
        _install_signal_handlers(stop_event.set)

        if settings.bot_token:
            bot = connect_bot(settings, settings.bot_token.get_secret_value())
            services = Services(settings, redis, bot)
        else:
            services = _open_terminal_chat(settings, redis, stack, stop_event)
        stack.push_async_callback(services.bot.session.close)
        await App(services, FEATURES).run(stop_event)
    if errors:
        raise errors[0]


def cancel_on_signals() -> None:
    """Cancel the current task on a termination signal, so that it stops its child processes."""
    task = asyncio.current_task()
    assert task
    _install_signal_handlers(task.cancel)


def _install_signal_handlers(handler: Callable[[], object]) -> None:
    under_nohup = signal.getsignal(signal.SIGHUP) == signal.SIG_IGN
    for signal_number in (signal.SIGINT, signal.SIGTERM, *([] if under_nohup else [signal.SIGHUP])):
        asyncio.get_running_loop().add_signal_handler(signal_number, handler)


def _open_terminal_chat(
    settings: BotSettings, redis: Redis, stack: AsyncExitStack, stop_event: asyncio.Event
) -> Services:
    session = terminal.TerminalSession(settings.data_dir / "files")
    print(Translator(session.language)("no-token"), flush=True)
    # The operator is the only user: no admission limits, higher rate limits and no webhook.
    overrides = {"operators": {terminal.USER_ID}, "telegram_rate": 4, "webhook_url": None}
    services = Services(
        settings.model_copy(update=overrides), redis, CompatibleBot(terminal.TOKEN, session)
    )
    input_task = asyncio.create_task(session.run_input_loop(services))
    input_task.add_done_callback(lambda _: stop_event.set())
    stack.callback(input_task.cancel)
    return services
