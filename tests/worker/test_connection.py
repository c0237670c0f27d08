import asyncio
import socket

import pytest
from redis import Redis
from redis.exceptions import ResponseError, WatchError

from tests.support.processes import create_valkey_server, wait_until
from worker.jobs import job_store
from worker.jobs.connection import (
    RedisUnavailableError,
    check_connection,
    create_async_client,
    create_client,
    execute_command,
    wait_to_retry_transaction,
)
from worker.jobs.settings import ServiceSettings


def test_execute_caches_script_and_reloads_it_after_flush(empty_redis_url):
    client, command = create_client(empty_redis_url), job_store.is_job_active("job")
    client.script_flush()
    assert execute_command(client, command) == 0
    initial_input_bytes = client.info("stats")["total_net_input_bytes"]
    assert [execute_command(client, command) for _ in range(20)] == [0] * 20
    assert client.info("stats")["total_net_input_bytes"] - initial_input_bytes < 10 * len(
        command[1]
    )


@pytest.mark.parametrize(
    ("server_info", "expected_message"),
    [({"redis_version": "6.0.16"}, "6.2 or later"), ({"cluster_enabled": 1}, "single server")],
)
def test_check_connection_rejects_unsupported_server(
    monkeypatch, redis_url, server_info, expected_message
):
    check_connection(redis_url)
    monkeypatch.setattr(Redis, "info", lambda _: {"redis_version": "10.0.1"} | server_info)
    with pytest.raises(RedisUnavailableError, match=expected_message):
        check_connection(redis_url)


@pytest.mark.parametrize(
    "url",
    ["redis://:p%40ss@host", "rediss://me:p%40ss@host/1", "unix:///socket?db=1&password=p%40ss"],
)
def test_secrets_include_password_from_userinfo_or_query(url):
    assert ServiceSettings(_env_file=None, redis_url=url).secrets == ["p%40ss", "p@ss"]


async def test_transaction_is_cancellable_while_server_is_down(tmp_path):
    async def watch_key(client):
        async with client.pipeline() as transaction:
            await transaction.watch("key")
            watching.set()
            await asyncio.Future()

    watching = asyncio.Event()
    with create_valkey_server(tmp_path) as server:
        client = create_async_client(server.connection_url)
        task = asyncio.create_task(watch_key(client))
        await watching.wait()
    await asyncio.sleep(0.05)  # lets the client detect the closed connection
    task.cancel()
    await wait_until(task.done, timeout=20)
    await client.aclose()


@pytest.mark.parametrize("cause", ["disk", "memory", "script"])
async def test_client_logs_and_retries_rejected_writes(tmp_path, caplog, cause):
    async def commit_increment():
        while True:
            try:
                async with client.pipeline() as transaction:
                    await transaction.watch("key")
                    transaction.multi()
                    return await transaction.incr("key").execute()
            except WatchError as error:
                await wait_to_retry_transaction(error)

    with (
        create_valkey_server(tmp_path) as server,
        Redis.from_url(server.connection_url) as admin_client,
    ):
        if cause == "disk":
            (tmp_path / "dump.rdb").mkdir()  # makes BGSAVE fail, as a full disk would
            admin_client.config_set("save", "3600 1", "stop-writes-on-bgsave-error", "yes")
            admin_client.bgsave()
            await wait_until(lambda: admin_client.info()["rdb_last_bgsave_status"] == "err")
        elif cause == "memory":
            admin_client.config_set("maxmemory", 1)
        else:
            admin_client.config_set("busy-reply-threshold", 1)
            with socket.create_connection(("127.0.0.1", server.port)) as connection:
                connection.sendall(b'EVAL "while true do end" 0\r\n')
                await asyncio.sleep(0.05)
        async with create_async_client(server.connection_url) as client:
            script = ("EVAL", "return redis.call('INCR', 'other')", 0)
            writes = asyncio.gather(
                commit_increment(),
                asyncio.to_thread(execute_command, create_client(server.connection_url), script),
            )
            await asyncio.wait([writes], timeout=0.3)
            if cause == "script":
                await wait_until(lambda: caplog.messages)
                admin_client.script_kill()
            else:
                admin_client.config_set("maxmemory", 0, "save", "")
            assert await writes == [[1], 1]
    assert [cause in message for message in caplog.messages] in ([True], [True, True])


@pytest.mark.parametrize("is_watching", [False, True])
@pytest.mark.parametrize("command", [("SADD", "key", ": -OOM "), ("GET", "key", ": -OOM ")])
async def test_permanent_error_in_transaction_is_raised_not_retried(
    empty_redis_url, command, is_watching
):
    async with create_async_client(empty_redis_url) as client, client.pipeline() as transaction:
        await client.set("key", "text")
        if is_watching:
            await transaction.watch("key")
            transaction.multi()
        with pytest.raises(ResponseError):
            try:
                await transaction.execute_command(*command).execute()
            except WatchError as error:
                await wait_to_retry_transaction(error)
