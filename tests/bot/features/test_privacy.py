import asyncio
import zlib
from datetime import date

import pytest
from redis import Redis

from bot.features.stories import repository
from bot.storage.records import DAY
from tests.support.bot_harness import BotHarness
from tests.support.processes import create_valkey_server, wait_until
from tests.support.stories import (
    append_part,
    build_job_result,
    complete_open_job,
    export_story_text,
)


def dump_redis(url):
    """Return `{key: (ttl_seconds, content)}` for every key in the Redis database at `url`."""
    readers = {
        b"string": lambda key: [redis.get(key)],
        b"hash": lambda key: [
            zlib.decompress(value) if name == b"data" else value
            for name, value in redis.hgetall(key).items()
        ],
        b"stream": lambda key: [
            value for _, fields in redis.xrange(key) for value in fields.values()
        ],
    }
    with Redis.from_url(url) as redis:
        return {
            key.decode(): (
                redis.ttl(key),
                b" ".join(readers.get(redis.type(key), lambda _: [])(key)).decode(),
            )
            for key in redis.scan_iter()
        }


async def populate_user_data(bot_with_worker, user, group):
    await user.send_text("/settings k=77")
    await user.send_text("Sesame one. | a")
    await bot_with_worker.finish_jobs(build_job_result("Sesame one.", " The end."))
    await user.send_text("/write Sesame two. | b", group)
    await user.send_text("Sesame three. | c")
    await user.send_text("Sesame four.")
    await user.send_inline_query("Sesame five. | d")


async def test_all_keys_except_settings_and_stories_have_ttl(bot_without_worker, empty_redis_url):
    user = bot_without_worker.create_user()
    await populate_user_data(bot_without_worker, user, bot_without_worker.create_group(user))
    persistent_keys = [key for key, (ttl, _) in dump_redis(empty_redis_url).items() if ttl == -1]
    assert sorted(key.split(":")[2] for key in persistent_keys) == [
        "library",
        "retention",
        "settings",
        "story",
    ]


async def test_forget_deletes_user_text_settings_and_jobs_in_all_chats(
    bot_without_worker, empty_redis_url
):
    anna, boris = bot_without_worker.create_user("Anna"), bot_without_worker.create_user("Boris")
    group = bot_without_worker.create_group(anna, boris)
    await populate_user_data(bot_without_worker, anna, group)
    await boris.send_text("/write Mine. | e", group)

    await anna.confirm_forget()
    stored_text = " ".join(text for _, text in dump_redis(empty_redis_url).values())
    assert "Sesame" not in stored_text
    assert 'top_k":77' not in stored_text
    assert [
        job.passages[0].storyline.prompt for job in await bot_without_worker.get_job_payloads()
    ] == ["Mine."]
    assert not any("Your request is saved" in message.text for message in anna.chat.bot_messages)
    assert [message.reply_to.sender for message in group.bot_messages] == [boris]


async def test_forget_removes_author_parts_from_forked_stories(bot_without_worker, empty_redis_url):
    anna, boris, clara = (
        bot_without_worker.create_user(name) for name in ("Anna", "Boris", "Clara")
    )
    group = bot_without_worker.create_group(anna, boris, clara)
    await anna.send_text("/write A story about Sesame with the words sesame, seed", group)
    await complete_open_job(bot_without_worker, "Sesame was a seed.")
    await boris.send_text("| bone", reply_to=group.last_bot_message)
    await complete_open_job(bot_without_worker, "A dog had a bone.")
    await clara.send_text("| milk", reply_to=group.last_bot_message)

    await anna.confirm_forget()
    assert "sesame" not in str(dump_redis(empty_redis_url)).lower()
    await boris.send_text("/export", group)
    assert group.last_bot_message.file[1].decode("utf-8-sig") == "A dog had a bone.\n"


async def write_story(harness, user, opening, chat=None):
    await user.send_text(f"/write {opening} | seed", chat)
    await complete_open_job(harness, "It saw a seed.")


@pytest.mark.parametrize(
    ("language", "count_text"), [("en", "your 2 stories"), ("ru", "2 истории")]
)
async def test_forget_requests_confirmation_and_offers_export(
    bot_without_worker, language, count_text
):
    anna = bot_without_worker.create_user(language=language)
    await write_story(bot_without_worker, anna, "Sesame one.")
    await write_story(
        bot_without_worker, anna, "Sesame two.", bot_without_worker.create_group(anna)
    )
    await anna.send_text("/forget this story")
    question = anna.chat.last_bot_message
    assert count_text in question.text

    await anna.click_button("📄", question)
    exported_text = anna.chat.last_bot_message.file[1].decode("utf-8-sig")
    assert "Sesame one." in exported_text and "Sesame two." in exported_text
    await anna.click_button("↩️", question)
    assert not question.buttons
    assert await export_story_text(anna) == "Sesame one. It saw a seed."


async def test_forget_confirmation_is_repeated_if_story_count_increased(bot_without_worker):
    anna = bot_without_worker.create_user()
    await anna.send_text("/forget")
    question = anna.chat.last_bot_message
    await write_story(bot_without_worker, anna, "Sesame one.")
    await anna.click_button("🗑", question)
    assert "your story" in question.text and "Sesame" in await export_story_text(anna)


async def test_forget_in_group_accepts_only_requester_and_exports_in_private(bot_without_worker):
    anna, boris = bot_without_worker.create_user("Anna"), bot_without_worker.create_user("Boris")
    group = bot_without_worker.create_group(anna, admins=[boris])
    await write_story(bot_without_worker, anna, "Sesame one.")
    await anna.send_text("/forget", group)
    assert (await boris.click_button("🗑", group)).alert
    await anna.click_button("📄", group)
    await anna.click_button("📄")
    assert b"Sesame" in anna.chat.last_bot_message.file[1]
    assert not any(message.file for message in group.bot_messages)


async def test_forget_retains_dropped_parts_and_latest_story_of_fork_owner(bot_without_worker):
    anna, boris = bot_without_worker.create_user("Anna"), bot_without_worker.create_user("Boris")
    group = bot_without_worker.create_group(anna, boris)
    await write_story(bot_without_worker, anna, "Sesame one.", group)
    for text in ("Boris added a bone.", "Boris dropped this."):
        await append_part(bot_without_worker, boris, text, group)
    await boris.send_text("/undo", group)
    undo_message = group.last_bot_message
    await write_story(bot_without_worker, boris, "The latest.", group)

    await anna.confirm_forget()
    assert await export_story_text(boris, group) == "The latest. It saw a seed."
    await boris.click_button("Bring it back", undo_message)
    assert await export_story_text(boris, group) == "Boris added a bone.\n\nBoris dropped this."


async def test_forget_deletes_all_references_to_fork_owner(bot_without_worker, empty_redis_url):
    anna, boris = bot_without_worker.create_user("Anna"), bot_without_worker.create_user("Boris")
    group = bot_without_worker.create_group(anna, boris)
    await write_story(bot_without_worker, anna, "Sesame one.", group)
    await append_part(bot_without_worker, boris, "Boris added a bone.", group)
    await boris.send_text("/stories")
    await boris.click_button("📖")

    await boris.confirm_forget()
    keys = bot_without_worker.services.keys
    indexed_keys = [
        key
        for index in ("about", "library")
        for key in await bot_without_worker.redis.zrange(keys(index, anna.id), 0, -1)
    ]
    assert not [
        key
        for key in (*dump_redis(empty_redis_url), *indexed_keys)
        if str(boris.id) in key.split(":") or "story-loan" in key
    ]


@pytest.mark.parametrize("via_list", [False, True])
async def test_deletion_from_private_chat_is_not_reverted_by_concurrent_group_handler(
    bot_without_worker, empty_redis_url, monkeypatch, via_list
):
    anna = bot_without_worker.create_user()
    group = bot_without_worker.create_group(anna)
    await write_story(bot_without_worker, anna, "Sesame one.", group)
    is_loaded, can_resume = asyncio.Event(), asyncio.Event()

    async def block_handler(*_):
        is_loaded.set()
        await can_resume.wait()

    await anna.send_text("/stories")
    await anna.click_button("🗑")
    monkeypatch.setattr(repository, "check_no_active_job", block_handler)
    await anna.click_button("Again", group, wait=False)
    await is_loaded.wait()
    if not via_list:
        await anna.send_text("/forget", wait=False)
        await wait_until(lambda: len(anna.chat.bot_messages) == 2)
    question = anna.chat.last_bot_message
    await anna.click_button("🗑", question, wait=False)
    await wait_until(lambda: not question.buttons)
    can_resume.set()
    await bot_without_worker.wait_until_idle()
    assert "Sesame" not in str(dump_redis(empty_redis_url))
    assert len(group.bot_messages) == 1


async def test_stories_and_forget_are_unaffected_by_corrected_clock_jump(
    bot_without_worker, empty_redis_url
):
    anna = bot_without_worker.create_user()
    await write_story(bot_without_worker, anna, "Sesame one.")
    await anna.send_text("Sesame two.")
    bot_without_worker.rewind_wall_clock(-1000 * DAY)
    await anna.send_text("Sesame three.")
    bot_without_worker.rewind_wall_clock(1000 * DAY)

    await anna.send_text("/stories")
    assert "Sesame one." in anna.chat.last_bot_message.text
    await anna.send_text("/export")
    assert str(date.today().year).encode() in anna.chat.bot_messages[-2].file[1]
    await anna.confirm_forget()
    assert "Sesame" not in str(dump_redis(empty_redis_url))


async def test_forget_removes_status_of_solo_game_and_inline_job(bot_without_worker):
    anna = bot_without_worker.create_user()
    inline_message = await anna.choose_inline_result("Sesame one. | seed")
    await anna.send_text("/story Sesame two.")
    await anna.send_text("old fence")
    status_message = anna.chat.last_bot_message
    await anna.confirm_forget()
    assert inline_message.text == "Cancelled."
    assert status_message not in anna.chat.bot_messages


async def test_forget_removes_text_from_append_only_file(tmp_path):
    def has_text_on_disk():
        try:
            return any(b"Sesame" in path.read_bytes() for path in tmp_path.glob("*/*.aof*"))
        except FileNotFoundError:  # The rewrite deleted a file after `glob` listed it.
            return True

    config = {"appendonly": "yes", "aof-use-rdb-preamble": "no"}
    with create_valkey_server(tmp_path, **config) as server:
        async with BotHarness(server.connection_url) as harness:
            anna = harness.create_user()
            await write_story(harness, anna, "Sesame one.")
            assert has_text_on_disk()
            await anna.confirm_forget()
            await wait_until(lambda: not has_text_on_disk(), timeout=10)
