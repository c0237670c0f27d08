"""`c2t-bot --check`: checks each dependency of the bot and prints a fix for each failure."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack
from typing import Any

import redis.asyncio
from redis import Redis
from redis.exceptions import NoPermissionError

from bot.framework.telegram import FatalError, connect_bot, get_bot_username
from bot.runtime.embedded.server import run_embedded_server
from bot.runtime.embedded.supervisor import FatalErrorCallback
from bot.runtime.embedded.worker import WorkerProcess, wait_for_worker
from bot.runtime.smoke_test import run_smoke_test
from bot.settings import BotSettings
from worker.jobs.check_result import CheckResult
from worker.jobs.connection import (
    RedisUnavailableError,
    check_connection,
    create_async_client,
    create_client,
)
from worker.jobs.job_store import get_live_workers
from worker.jobs.remote_check import check_remote_model
from worker.jobs.schemas import WorkerInfo

_WORKER_INFO_DELAY_SECONDS = 1.2  # workers publish `WorkerInfo` once a second


async def run_checks(settings: BotSettings) -> bool:
    passed = (await _check_token(settings)).print_result()
    # After a failure, the smoke test would fall back to the local models and download them.
    if settings.llm_base_url and not (await check_remote_model(settings)).print_result():
        return False
    errors: list[Exception] = []
    try:
        async with AsyncExitStack() as stack:
            passed &= await _check_redis(settings, stack, errors.append)
            client = await stack.enter_async_context(create_async_client(settings.redis_address))
            check_task = asyncio.create_task(_check_workers(settings, client))
            stack.callback(check_task.cancel)
            while not check_task.done():
                await asyncio.wait([check_task], timeout=0.2)
                if errors:
                    return CheckResult(False, "Workers", str(errors[0])).print_result()
            return check_task.result() and passed
    except (FatalError, RedisUnavailableError) as error:
        return CheckResult(False, "Redis", str(error)).print_result()


async def _check_redis(
    settings: BotSettings, stack: AsyncExitStack, on_fatal: FatalErrorCallback
) -> bool:
    """Check Redis. In embedded mode, start the server and a worker unless a bot runs them."""
    if settings.redis_url:
        check_connection(settings.redis_address)
        with create_client(settings.redis_address) as client:
            pass_flags = [result.print_result() for result in _check_durability(client)]
        return all(pass_flags)
    if await stack.enter_async_context(
        run_embedded_server(settings, on_fatal, reuse_existing=True)
    ):
        await stack.enter_async_context(
            WorkerProcess(auto_restart=False).supervise_process(on_fatal)
        )
    return CheckResult(True, "Redis", f"embedded, on {settings.embedded_socket}").print_result()


async def _check_workers(settings: BotSettings, client: redis.asyncio.Redis) -> bool:
    if settings.redis_url is None:
        await wait_for_worker(client, timeout_seconds=120)
    return all([result.print_result() async for result in _iterate_worker_checks(settings, client)])


async def _iterate_worker_checks(
    settings: BotSettings, client: redis.asyncio.Redis
) -> AsyncIterator[CheckResult]:
    workers = await get_live_workers(client)
    if not workers:
        yield CheckResult(
            False, "Workers", "none is alive. Run c2t-worker with this C2T_REDIS_URL."
        )
        return
    yield CheckResult(True, "Workers", f"{len(workers)} alive")
    for language in settings.languages:
        if any(language in worker_info.pairs for worker_info in workers):
            yield await run_smoke_test(client, language)
        else:
            fix = "no worker has it. Add it to a worker's C2T_LANGUAGES, or drop it here."
            yield CheckResult(False, f"Models for '{language}'", fix)
    await asyncio.sleep(_WORKER_INFO_DELAY_SECONDS)
    for worker_info in await get_live_workers(client):
        for result in _check_worker_info(worker_info):
            yield result


def _check_worker_info(worker_info: WorkerInfo) -> Iterator[CheckResult]:
    if remote := worker_info.remote:
        subject = f"Remote model on {worker_info.host}"
        yield CheckResult(not remote.problem, subject, remote.problem or remote.model)
    yield CheckResult(True, f"Device on {worker_info.host}", worker_info.device or "not yet chosen")
    for language, pair in worker_info.pairs.items():
        detail = pair.problem or f"{pair.lm} with {pair.mlm}: {pair.state}"
        yield CheckResult(
            not pair.problem, f"Models for '{language}' on {worker_info.host}", detail
        )


def _check_durability(client: Redis) -> Iterator[CheckResult]:
    try:
        server_info: Any = client.info()
    except NoPermissionError:
        yield CheckResult(False, "Redis", "its settings cannot be checked. Allow its user `+info`.")
        return
    if server_info.get("maxmemory") and server_info.get("maxmemory_policy") != "noeviction":
        fix = "when full, it would drop requests. Set `maxmemory-policy noeviction`."
        yield CheckResult(False, "Redis", fix)
    if server_info.get("aof_enabled"):
        yield CheckResult(True, "Redis", "answers, and keeps an append-only file")
    else:
        yield CheckResult(False, "Redis", "a crash would lose requests. Set `appendonly yes`.")


async def _check_token(settings: BotSettings) -> CheckResult:
    if settings.bot_token is None:
        fix = "not set. Ask @BotFather in Telegram for one, and put it in C2T_BOT_TOKEN."
        return CheckResult(False, "Token", fix)
    async with connect_bot(settings, settings.bot_token.get_secret_value()) as bot:
        try:
            return CheckResult(
                True, "Token", f"belongs to @{await get_bot_username(bot, retry_timeout=0)}"
            )
        except FatalError as error:
            return CheckResult(False, "Token", str(error))
