"""Regression tests for bugs observed in other Telegram bots, one test per bug."""

import asyncio
import itertools

import pytest
from aiogram.types import User

from bot.framework.users import Actor
from tests.support.api_limits import build_rate_limit_error
from tests.support.fake_bot_api import InjectedFault
from tests.support.processes import wait_until
from tests.support.stories import build_job_result

REQUEST = "The cat went out. | old fence"


@pytest.mark.parametrize("prompt", ["a _ b", "2 * 3", "x < y", "<b>bold</b> &amp; `code` {$x}"])
async def test_markup_in_prompt_is_displayed_verbatim(bot_with_worker, prompt):
    user = bot_with_worker.create_user()
    await user.send_text(f"{prompt} | <i>")
    assert user.chat.last_bot_message.text.startswith(prompt)
    assert "<i>" in user.chat.last_bot_message.text.splitlines()[-1]


@pytest.mark.parametrize("in_group", [False, True])
async def test_long_reply_splits_at_sentence_and_preserves_bold(bot_without_worker, in_group):
    user = bot_without_worker.create_user()
    chat = bot_without_worker.create_group(user) if in_group else user.chat
    await user.send_text(f"/write {REQUEST}", chat)
    prompt = "The 🐈 went out. " * 240 + "So."
    phrase = "Stop. Wait by the old fence. Look around"
    await bot_without_worker.finish_jobs(
        build_job_result(prompt, f" {phrase}. It was cold.", phrase)
    )

    first, second = chat.bot_messages
    assert first.text == prompt
    assert second.bold_texts == [phrase]
    assert (bool(first.keyboard), bool(second.keyboard)) == (False, True)


async def test_long_retry_after_blocks_only_affected_chat_and_drops_no_message(bot_without_worker):
    limited_user, other_user = (
        bot_without_worker.create_user("Held"),
        bot_without_worker.create_user("Other"),
    )
    fault = InjectedFault(build_rate_limit_error(200), "sendMessage", limited_user.id)
    bot_without_worker.telegram.faults.append(fault)
    await limited_user.send_text("/start", wait=False)
    await wait_until(lambda: fault.times == 0)
    await other_user.send_text("/start", wait=False)
    await wait_until(lambda: other_user.chat.bot_messages)
    assert limited_user.chat.bot_messages == []

    # Restart instead of waiting out the 200-second `retry_after`.
    await bot_without_worker.restart()
    await bot_without_worker.wait_until_idle()
    assert len(limited_user.chat.bot_messages) == len(other_user.chat.bot_messages) == 1


async def test_edited_message_is_ignored(bot_without_worker):
    user = bot_without_worker.create_user()
    edited = bot_without_worker.telegram.serialize_message(
        user.chat.append_message(REQUEST, sender=user)
    )
    bot_without_worker.telegram.enqueue_raw_update(
        {"update_id": 1, "edited_message": edited | {"edit_date": 2}}
    )
    await bot_without_worker.wait_until_idle()
    assert user.chat.bot_messages == []
    assert await bot_without_worker.get_open_job_ids() == []


@pytest.mark.parametrize("announce", [True, False])
async def test_group_migration_preserves_settings_and_jobs(bot_without_worker, announce):
    admin = bot_without_worker.create_user()
    group = bot_without_worker.create_group(admins=[admin])
    await admin.send_text("/settings k=77", group)
    await admin.send_text(f"/write {REQUEST}", group)
    await bot_without_worker.migrate_to_supergroup(group, announce=announce)
    await bot_without_worker.finish_jobs(build_job_result("The cat went out.", " The end."))
    assert group.last_bot_message.text == "The cat went out. The end."
    assert group.last_bot_message in group.messages_by_id.values()

    await bot_without_worker.restart()
    await admin.click_button("Again", group)
    assert [
        job.passages[0].options.top_k for job in await bot_without_worker.get_job_payloads()
    ] == [77]


@pytest.mark.parametrize(
    "name", ["\u3164", "\u2800\u2800", "\u200b\u202e", "\u200d\ufe0f", "\u0301"]
)
def test_invisible_user_name_falls_back_to_username_or_id(name):
    assert Actor.from_sender(User(id=51234, is_bot=False, first_name=name)).name == "№1234"
    assert (
        Actor.from_sender(User(id=5, is_bot=False, first_name=name, username="vasya")).name
        == "vasya"
    )


@pytest.mark.parametrize("name", ["вася >_<", "👩‍👩‍👧 <b>", "*"])
def test_user_name_with_special_characters_is_preserved(name):
    assert Actor.from_sender(User(id=5, is_bot=False, first_name=name)).name == name


async def test_anonymous_admin_can_change_settings(bot_without_worker):
    admin = bot_without_worker.create_anonymous_admin()
    group = bot_without_worker.create_group(admins=[admin], supergroup=True)
    await admin.send_text("/settings k=77", group)
    assert "(K): 77" in group.last_bot_message.text


async def test_group_streaming_respects_rate_limit(make_bot_harness, empty_redis_url):
    # `speed=60` shortens the one-minute rate limit window to one second.
    bot_with_worker = await make_bot_harness(empty_redis_url, speed=60)
    users = [bot_with_worker.create_user(name) for name in "ABC"]
    group = bot_with_worker.create_group(*users)
    for user in users:
        await user.send_text(f"/write {REQUEST}", group)
    for word_count in itertools.count():
        await bot_with_worker.publish_progress("The cat went out." + " on" * word_count)
        await asyncio.sleep(0.005)
        if bot_with_worker.telegram.calls["editMessageText"] > 15:
            break
    await bot_with_worker.finish_jobs(build_job_result("The cat went out.", " The end."))
    assert [message.text for message in group.bot_messages] == ["The cat went out. The end."] * 3
    assert bot_with_worker.telegram.api_violations == []


async def test_reply_in_non_forum_supergroup_is_answered_in_same_thread(bot_without_worker):
    user = bot_without_worker.create_user()
    group = bot_without_worker.create_group(user, supergroup=True)
    await user.send_text("/help", group)
    await user.send_text(REQUEST, reply_to=group.last_bot_message)
    help_message, status_message = group.bot_messages
    assert status_message.thread_root is help_message
