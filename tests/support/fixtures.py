"""Shared fixtures for bot and worker tests. tests/conftest.py registers this module as a plugin."""

import subprocess
import time
from contextlib import AsyncExitStack

import pytest
import redis

from tests.support.processes import DEFAULT_TIMEOUT_SECONDS, Process, create_valkey_server


@pytest.fixture(scope="session")
def redis_url(tmp_path_factory):
    with create_valkey_server(tmp_path_factory.mktemp("valkey")) as server:
        yield server.connection_url


@pytest.fixture
def empty_redis_url(redis_url):
    """URL of an empty Redis database that the session-scoped worker does not use."""
    url = f"{redis_url}/1"
    with redis.Redis.from_url(url) as client:
        client.flushdb()
    return url


@pytest.fixture(scope="session")
def worker(redis_url, tiny_model_env, tmp_path_factory):
    """A real `c2t-worker` with tiny models, and a lease longer than any pause in a test."""
    from worker.jobs.job_store import QueueStats, get_queue_stats

    settings = tiny_model_env | {"C2T_REDIS_URL": redis_url, "C2T_LEASE_SECONDS": 600}
    settings["C2T_WORKER_NICE"] = 0
    working_directory = tmp_path_factory.mktemp("worker")
    with (
        Process(
            "c2t-worker", settings, working_directory, "--child", stdin=subprocess.PIPE
        ) as process,
        redis.Redis.from_url(redis_url) as client,
    ):
        deadline = time.monotonic() + DEFAULT_TIMEOUT_SECONDS
        while not any(
            pair.state == "ready"
            for worker_info in QueueStats.from_reply(
                client.execute_command(*get_queue_stats())
            ).workers
            for pair in worker_info.pairs.values()
        ):
            assert process.popen.poll() is None and time.monotonic() < deadline, process.output
            time.sleep(0.05)
        yield process


@pytest.fixture
async def make_bot_harness():
    """Async factory `(redis_url, worker, **settings)` for a `BotHarness`, closed at teardown."""
    # Imported lazily because aiogram is slow to import.
    from tests.support.bot_harness import BotHarness

    async with AsyncExitStack() as stack:
        yield lambda *args, **kwargs: stack.enter_async_context(BotHarness(*args, **kwargs))


@pytest.fixture
async def bot_with_worker(make_bot_harness, redis_url, worker):
    return await make_bot_harness(redis_url, worker)


@pytest.fixture
async def bot_without_worker(make_bot_harness, empty_redis_url):
    """A harness without a worker. It starts faster, and jobs stay open until the test ends them."""
    return await make_bot_harness(empty_redis_url)
