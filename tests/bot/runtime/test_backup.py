import gzip
import stat
import tracemalloc

import pytest
from redis import Redis

from bot.framework.telegram import FatalError
from bot.ingress.enqueue import enqueue_updates
from bot.runtime.backup import create_backup, files, restore_backup, snapshot
from bot.settings import BotSettings
from tests.support.processes import create_valkey_server, wait_until
from tests.support.stories import build_job_result


@pytest.fixture
def settings(empty_redis_url, tmp_path):
    return BotSettings(_env_file=None, redis_url=empty_redis_url, data_dir=tmp_path / "data")


@pytest.fixture
def redis(empty_redis_url):
    with Redis.from_url(empty_redis_url) as client:
        yield client


async def test_running_bot_resumes_from_restored_backup(bot_without_worker, settings, tmp_path):
    anna, boris = bot_without_worker.create_user("Anna"), bot_without_worker.create_user("Boris")
    await anna.send_text("/settings k=77")
    await anna.send_text("Queued. | snow")
    await bot_without_worker.stop()
    await boris.send_text("/cancel", wait=False)
    await enqueue_updates(
        bot_without_worker.services, bot_without_worker.telegram.unconfirmed_updates
    )
    await create_backup(settings, tmp_path / "backup")
    await bot_without_worker.start()

    await anna.send_text("/settings k=5")
    await anna.send_text("/cancel")
    assert (await bot_without_worker.get_open_job_ids(), len(boris.chat.bot_messages)) == ([], 1)
    await restore_backup(settings, tmp_path / "backup")

    # The restored inbox update is processed.
    await wait_until(lambda: len(boris.chat.bot_messages) == 2)
    await bot_without_worker.finish_jobs(build_job_result("Queued.", " It saw snow.", "snow"))
    assert anna.chat.find_bot_message("Queued. It saw snow.")
    await anna.send_text("/settings")
    assert "(K): 77" in anna.chat.last_bot_message.text


async def test_backup_round_trips_between_servers_and_restore_is_reversible(
    settings, redis, tmp_path
):
    def read_contents():
        return {
            "text": redis.get("c2t:1:text"),
            "job": redis.hgetall("rq:job:ours"),
            "queue": redis.lrange("rq:queue:c2t-en", 0, -1),
            "set": redis.smembers("c2t:1:about:2"),
            "jobs": redis.zrange("c2t:jobs", 0, -1, withscores=True),
            "inbox": redis.xrange("c2t:1:inbox"),
            "expires": [redis.ttl(key) // 1000 for key in ("c2t:1:text", "c2t:1:about:2")],
        }

    redis.set("c2t:1:text", "Ёж", ex=5500)
    redis.hset("rq:job:ours", mapping={"data": bytes(range(256)), "empty": ""})
    redis.rpush("rq:queue:c2t-en", "b", "a", "b")
    redis.sadd("c2t:1:about:2", "x", "y")
    redis.zadd("c2t:jobs", {"ours": 1799999999.123456})
    for body in "ab":
        redis.xadd("c2t:1:inbox", {"v": 1, "body": body})
    expected, file = read_contents(), tmp_path / "backup"
    await create_backup(settings, file)
    assert stat.S_IMODE(file.stat().st_mode) == 0o600

    embedded = BotSettings(_env_file=None, data_dir=tmp_path / "elsewhere")
    await restore_backup(embedded, file)
    await create_backup(embedded, file)

    redis.flushdb()
    excluded_keys = {
        "theirs": b"1",
        "rq:job:theirs": b"2",
        "c2t:1:leader": b"3",
        "c2t:worker:w": b"4",
    }
    redis.mset(excluded_keys | {"c2t:1:newer": "5"})
    await restore_backup(settings, file)
    assert read_contents() == expected
    assert redis.mget(*excluded_keys, "c2t:1:newer") == [*excluded_keys.values(), None]

    (replaced,) = (settings.data_dir / "replaced").iterdir()
    await restore_backup(settings, replaced)
    assert redis.mget("c2t:1:newer", "c2t:1:text") == [b"5", None]


@pytest.mark.parametrize(
    "corrupt",
    [
        lambda content: content[:-5],
        lambda content: content[:20] + bytes(10) + content[30:],
        lambda content: b"",
        lambda content: b"REDIS0012",
        lambda content: gzip.compress(gzip.decompress(content).replace(b'"v":1', b'"v":2')),
        lambda content: gzip.compress(gzip.decompress(content)[:-2]),
    ],
    ids=["truncated", "zeroed", "empty", "wrong format", "newer version", "no footer"],
)
async def test_restore_rejects_invalid_file_without_changes(settings, redis, tmp_path, corrupt):
    redis.set("c2t:1:text", "old")
    await create_backup(settings, file := tmp_path / "backup")
    redis.set("c2t:1:text", "new")
    file.write_bytes(corrupt(file.read_bytes()))
    with pytest.raises(FatalError, match="Nothing was changed"):
        await restore_backup(settings, file)
    assert redis.get("c2t:1:text") == b"new"


async def test_empty_backup_does_not_overwrite_existing_file(settings, tmp_path):
    (file := tmp_path / "backup").write_text("good")
    with pytest.raises(FatalError, match="C2T_REDIS_URL"):
        await create_backup(settings, file)
    assert file.read_text() == "good"


async def test_backup_is_consistent_while_data_changes_between_batches(
    settings, redis, tmp_path, monkeypatch
):
    def read_contents():
        return {key: redis.dump(key) for key in redis.scan_iter() if key != b"c2t:restored"}

    async def read_keys_then_write(*arguments):
        await read_keys(*arguments)
        if (step := next(steps, None)) is not None:
            with redis.pipeline() as transaction:
                transaction.rename(f"c2t:1:old:{step}", f"c2t:1:new:{step}")
                transaction.incr("c2t:1:counter").zadd("c2t:jobs", {"ours": step})
                transaction.set("c2t:job:ours", step).set("rq:job:ours", step).execute()

    read_keys, steps = snapshot._read_keys, iter(range(10))
    redis.mset({f"c2t:1:old:{index}": index for index in range(1500)})
    monkeypatch.setattr(snapshot, "_read_keys", read_keys_then_write)
    await create_backup(settings, tmp_path / "backup")
    expected = read_contents()
    assert redis.get("c2t:1:counter") == b"10"
    redis.flushdb()
    await restore_backup(settings, tmp_path / "backup")
    assert read_contents() == expected


async def test_backup_and_restore_use_less_memory_than_the_data(settings, redis, tmp_path):
    keys, value = [f"c2t:1:{index}" for index in range(200)], bytes(100_000)
    redis.mset(dict.fromkeys(keys, value))
    tracemalloc.start()
    try:
        await create_backup(settings, tmp_path / "backup")
        await restore_backup(settings, tmp_path / "backup")
        peak_bytes = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert redis.mget(keys) == [value] * len(keys)
    assert peak_bytes < len(keys) * len(value) / 2


@pytest.mark.parametrize("read_bytes", [1, 2, 7, 1000])
async def test_restore_reads_released_format_in_chunks_of_any_size(
    settings, redis, tmp_path, monkeypatch, read_bytes
):
    monkeypatch.setattr(files, "_READ_BYTES", read_bytes)
    content = (
        b'{"v":1,"keys":[["YzJ0OmE=","string",null,[["MQ=="]]],'
        b'["YzJ0OmI=","list",null,[["Mg=="],[""]]]]}'
    )
    (tmp_path / "backup").write_bytes(gzip.compress(content))
    await restore_backup(settings, tmp_path / "backup")
    assert (redis.get("c2t:a"), redis.lrange("c2t:b", 0, -1)) == (b"1", [b"2", b""])


@pytest.mark.parametrize("prefix", [None, b"", b'{"v":1,"keys":['])
async def test_restore_rejects_oversized_file_without_reading_it(
    settings, tmp_path, monkeypatch, prefix
):
    monkeypatch.setattr(files, "_MAX_ENTRY_BYTES", 1000)
    with (file := tmp_path / "backup").open("wb") as stream:
        if prefix is not None:
            stream.write(gzip.compress(prefix + bytes(1 << 22)))
        stream.truncate(1 << 40)
    with pytest.raises(FatalError, match="was not made by"):
        await restore_backup(settings, file)
    file.unlink()


async def test_restore_exceeding_maxmemory_modifies_no_keys(settings, redis, tmp_path):
    redis.set("c2t:1:text", "old")
    await create_backup(settings, tmp_path / "backup")
    with create_valkey_server(tmp_path) as server, Redis.from_url(server.connection_url) as client:
        client.set("c2t:1:text", "new")
        client.config_set("maxmemory", 1)
        full = BotSettings(_env_file=None, redis_url=server.connection_url, data_dir=tmp_path)
        with pytest.raises(FatalError, match="maxmemory"):
            await restore_backup(full, tmp_path / "backup")
        assert client.get("c2t:1:text") == b"new"
