"""Backward compatibility tests for the data stored in Redis.

Each formats-N.json is a Redis dump with every kind of work in progress, which later releases must
be able to resume. Never regenerate a released dump. When a format changes, add a new one:

`python -m tests.bot.test_formats > tests/bot/formats-N.json`
"""

import asyncio
import json
import tempfile
import time
import zlib
from contextlib import asynccontextmanager
from pathlib import Path

import pytest
from redis import Redis

from bot.framework.events import EventEnvelope, InternalEvent
from bot.ingress.enqueue import enqueue_updates
from bot.storage.outbox_entries import OutboxEntry
from bot.storage.records import Record
from tests.support.api_limits import build_rate_limit_error
from tests.support.bot_harness import BotHarness
from tests.support.fake_bot_api import InjectedFault
from tests.support.processes import create_valkey_server, wait_until
from tests.support.stories import build_job_result, complete_open_job
from worker.jobs import job_store

DUMP_PATHS = sorted(Path(__file__).parent.glob("formats-*.json"))
BOT_ID = 7


def create_users_and_groups(bot_with_worker):
    anna, boris, clara = (bot_with_worker.create_user(name) for name in ("Anna", "Boris", "Clara"))
    return (
        anna,
        boris,
        clara,
        bot_with_worker.create_group(boris, admins=[anna]),
        bot_with_worker.create_group(anna, boris),
    )


async def create_in_progress_state(bot_with_worker):
    anna, boris, clara, migrated_group, game_group = create_users_and_groups(bot_with_worker)
    await anna.send_text("/settings k=77 language=en")
    await anna.send_text("Finished. | snow")
    await bot_with_worker.finish_jobs(build_job_result("Finished.", " It saw snow.", "snow"))
    await anna.send_text("/write Kept. | rain", game_group)
    await complete_open_job(bot_with_worker, "A first try in the rain.")
    await anna.click_button("Again", game_group)
    await complete_open_job(bot_with_worker, "It saw rain.")
    await boris.send_text("| bone", reply_to=(first_part := game_group.last_bot_message))
    await complete_open_job(bot_with_worker, "Boris added a bone.")
    for text in ("It found milk.", "It lost the milk."):
        await anna.send_text("| milk", reply_to=first_part)
        await complete_open_job(bot_with_worker, text)
    await anna.send_text("/undo", game_group)
    await clara.send_text("| snow; rain")
    await complete_open_job(bot_with_worker, "Snow fell, and then rain.")
    await clara.click_button("Save")
    await clara.click_button("Exercise")
    await anna.send_text("Asked.")
    await anna.send_inline_query("Typed. | snow")

    await anna.send_text("/story Played.", game_group)
    await anna.send_text("/add old fence", game_group)
    await boris.send_text("/add first snow", game_group)
    await anna.send_text("/go", game_group)
    job_result = build_job_result(
        "Played.", " An old fence stood in the first snow.", "old fence", "first snow"
    )
    await bot_with_worker.finish_jobs(job_result)
    await anna.click_button("first snow", game_group)
    await anna.send_text("/end", game_group)
    await complete_open_job(bot_with_worker, "And that was all.", title="The Fence")
    await anna.send_text("/story Playing.", game_group)
    await boris.send_text("/add cold tea", game_group)
    await anna.send_text("/strike cold tea", game_group)
    await boris.send_text("/add warm milk", game_group)

    await bot_with_worker.migrate_to_supergroup(migrated_group)
    await boris.send_text("/write Written. | snow", migrated_group)
    await boris.send_text("Queued. | snow")
    bot_with_worker.telegram.faults.append(
        fault := InjectedFault(build_rate_limit_error(200), chat_id=clara.id)
    )
    await clara.send_text("/cancel", wait=False)
    await wait_until(lambda: fault.times == 0)
    await bot_with_worker.stop()

    finished_job_id = (await bot_with_worker.get_open_job_ids())[0]
    await bot_with_worker.redis.execute_command(
        *job_store.finish_job(finished_job_id, build_job_result("Written.", " The end."))
    )
    await clara.send_text("/settings", wait=False)
    await enqueue_updates(bot_with_worker.services, bot_with_worker.telegram.unconfirmed_updates)


def dump_redis(redis):
    def decode_value(value):
        return value.decode()

    def decode_fields(mapping):
        return {
            decode_value(name): decode_value(zlib.decompress(value) if name == b"data" else value)
            for name, value in mapping.items()
        }

    readers = {
        "string": lambda key: decode_value(redis.get(key)),
        "hash": lambda key: decode_fields(redis.hgetall(key)),
        "list": lambda key: [*map(decode_value, redis.lrange(key, 0, -1))],
        "set": lambda key: sorted(map(decode_value, redis.smembers(key))),
        "zset": lambda key: [*map(decode_value, redis.zrange(key, 0, -1))],
        "stream": lambda key: [decode_fields(entry) for _, entry in redis.xrange(key)],
    }
    transient_kinds = ("compaction", "clock", "seen", "handled", "leader", "usage")
    keys = sorted(
        key
        for key in map(decode_value, redis.keys())
        if not set(key.split(":")) & {*transient_kinds}
    )
    return {key: {(kind := decode_value(redis.type(key))): readers[kind](key)} for key in keys}


def restore_redis(redis, redis_dump):
    """Write `redis_dump` to `redis`. Sorted set scores are timestamps, reset to now + 600 s."""
    writers = {
        "string": redis.set,
        "hash": lambda key, fields: redis.hset(key, mapping=fields),
        "list": lambda key, items: redis.rpush(key, *items),
        "set": lambda key, items: redis.sadd(key, *items),
        "zset": lambda key, items: redis.zadd(key, dict.fromkeys(items, time.time() + 600)),
        "stream": lambda key, entries: [redis.xadd(key, entry) for entry in entries],
    }
    for key, typed_value in redis_dump.items():
        ((kind, value),) = typed_value.items()
        writers[kind](key, value)


def get_subclasses(base):
    return [
        subclass for child in base.__subclasses__() for subclass in (child, *get_subclasses(child))
    ]


@pytest.mark.parametrize("path", DUMP_PATHS, ids=lambda path: path.stem)
def test_every_stored_record_deserializes(path):
    record_classes = {model.kind: model for model in get_subclasses(Record)}
    event_classes = {model.stored_as: model for model in get_subclasses(InternalEvent)}
    for key, typed_value in json.loads(path.read_text("utf-8")).items():
        kind = key.split(":")[2] if key.startswith(f"c2t:{BOT_ID}:") else None
        if kind == "timer":
            envelope = EventEnvelope.model_validate_json(typed_value["string"])
            event_classes[envelope.signal].model_validate(envelope.fields)
        elif kind == "outbox":
            assert [
                OutboxEntry.model_validate_json(entry["body"]) for entry in typed_value["stream"]
            ]
        elif kind == "story":
            assert record_classes[kind].from_stored_value(*typed_value.values()).parts
        elif kind and "string" in typed_value:
            assert "v" in json.loads(typed_value["string"])
            record_classes[kind].model_validate_json(typed_value["string"])


@asynccontextmanager
async def start_bot_from_dump(path, redis_url):
    with Redis.from_url(redis_url) as redis:
        restore_redis(redis, json.loads(path.read_text("utf-8")))
    bot_with_worker = BotHarness(redis_url, bot_id=BOT_ID)
    anna, boris, clara, migrated_group, game_group = create_users_and_groups(bot_with_worker)
    migrated_group.id = -(10**12) + migrated_group.id
    bot_with_worker.telegram.chats[migrated_group.id] = migrated_group
    for chat in (anna.chat, boris.chat, migrated_group, game_group) * 60:
        chat.append_message("An earlier message.")
    async with bot_with_worker:
        await bot_with_worker.wait_until_idle()
        yield bot_with_worker, anna, boris, clara, migrated_group, game_group


@pytest.mark.parametrize("path", DUMP_PATHS[1:], ids=lambda path: path.stem)
async def test_restored_story_retains_parts_versions_and_source_authors(path, empty_redis_url):
    async with start_bot_from_dump(path, empty_redis_url) as (_, anna, boris, _, _, game_group):
        await anna.send_text("/export", game_group)
        assert (
            game_group.last_bot_message.file[1].decode("utf-8-sig")
            == "Kept. It saw rain.\n\nIt found milk.\n"
        )
        await anna.send_text("/undo", game_group)
        story_id = game_group.last_bot_message.buttons[0]["callback_data"].split(":")[2]
        await anna.send_callback_query(f"story:restore:{story_id}:2:4", game_group.last_bot_message)
        assert game_group.last_bot_message.text.startswith("Part 3\n\nIt lost the milk.")
        for _ in range(2):
            await anna.send_text("/undo", game_group)
        await anna.send_text("/stories", game_group)
        await anna.click_button("Kept", game_group)
        await anna.click_button("◀️", game_group)
        assert game_group.find_bot_message("A first try in the rain.")

        await anna.confirm_forget()
        await boris.send_text("/export", game_group)
        assert game_group.last_bot_message.file[1].decode("utf-8-sig") == "Boris added a bone.\n"


@pytest.mark.parametrize("path", DUMP_PATHS, ids=lambda path: path.stem)
async def test_restored_stories_have_no_ttl_and_are_reindexed(path, empty_redis_url):
    """A forward clock jump made earlier releases remove stories from the `about` index."""
    redis_dump = json.loads(path.read_text("utf-8"))
    with Redis.from_url(empty_redis_url) as redis:
        restore_redis(redis, {key: redis_dump[key] for key in redis_dump if ":story:" in key})
        restore_redis(redis, {key: redis_dump[key] for key in redis_dump if ":request:" in key})
        for key in redis.scan_iter():
            redis.expire(key, 600)
        async with BotHarness(empty_redis_url, bot_id=BOT_ID) as harness:
            anna = harness.create_user()
            await anna.send_text("/stories")
            assert "Finished. It saw snow." in anna.chat.last_bot_message.text
        assert {redis.ttl(key) for key in redis.keys(f"c2t:{BOT_ID}:story:*")} == {-1}


@pytest.mark.parametrize("path", DUMP_PATHS, ids=lambda path: path.stem)
async def test_in_progress_work_resumes_after_restore(path, empty_redis_url):
    async with start_bot_from_dump(path, empty_redis_url) as (
        bot_with_worker,
        anna,
        boris,
        clara,
        migrated_group,
        game_group,
    ):
        assert migrated_group.find_bot_message("Written. The end.")
        assert [message.text[:5] for message in clara.chat.bot_messages] == ["There", "🎭 Sty"]

        await anna.send_text("rain")
        requests = [job.passages[0] for job in await bot_with_worker.get_job_payloads()]
        assert {str(request.storyline): request.options.top_k for request in requests} == {
            "Queued. | snow": 10,
            "Asked. | rain": 77,
        }
        await bot_with_worker.finish_jobs(build_job_result("Queued.", " The end."))
        assert boris.chat.find_bot_message("Queued. The end.")

        await anna.send_text("/top", game_group)
        assert "Boris" in game_group.last_bot_message.text
        await anna.send_text("/end", game_group)
        assert await bot_with_worker.redis.keys(bot_with_worker.services.keys("game", "*")) == []


async def _make_dump():
    with (
        tempfile.TemporaryDirectory() as data_directory,
        create_valkey_server(data_directory) as server,
    ):
        bot_with_worker = await BotHarness(server.connection_url, bot_id=BOT_ID).__aenter__()
        await create_in_progress_state(bot_with_worker)
        print(
            json.dumps(
                dump_redis(Redis.from_url(server.connection_url)), indent=1, ensure_ascii=False
            )
        )


if __name__ == "__main__":
    asyncio.run(_make_dump())
