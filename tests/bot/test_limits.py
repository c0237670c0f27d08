"""End-to-end tests of queue fairness, rate limits and the allowlist."""

import pytest

REQUEST = "/write The cat went out. | old fence"


async def test_queue_holds_one_job_per_user_and_appends_next_at_tail(bot_without_worker):
    flooder, other = (
        bot_without_worker.create_user("Flooder"),
        bot_without_worker.create_user("Other"),
    )
    for _ in range(5):
        await flooder.send_text(REQUEST)
    await other.send_text(REQUEST)
    assert "already have 3 requests" in flooder.chat.last_bot_message.text

    first_job_id, second_job_id, _, other_user_job_id = await bot_without_worker.get_open_job_ids()
    assert await bot_without_worker.redis.lrange("rq:queue:c2t-en", 0, -1) == [
        first_job_id,
        other_user_job_id,
    ]
    await flooder.click_button("Stop", flooder.chat.bot_messages[0])
    assert await bot_without_worker.redis.lrange("rq:queue:c2t-en", 0, -1) == [
        other_user_job_id,
        second_job_id,
    ]


async def test_user_rate_limit_reports_retry_delay(make_bot_harness, empty_redis_url):
    bot_with_worker = await make_bot_harness(empty_redis_url, user_rate=2, user_jobs=9)
    user = bot_with_worker.create_user(language="ru")
    for _ in range(2):
        await user.send_text(REQUEST)
    await user.confirm_forget()
    await bot_with_worker.advance_clock(20)
    await user.send_text(REQUEST)
    seconds = int(user.chat.last_bot_message.text.split()[-2])
    assert 0 < seconds <= 40

    await bot_with_worker.advance_clock(seconds)
    await user.send_text(REQUEST)
    assert len(await bot_with_worker.get_open_job_ids()) == 1


async def test_user_rate_limit_expires_after_clock_rollback(make_bot_harness, empty_redis_url):
    bot_with_worker = await make_bot_harness(empty_redis_url, user_rate=1)
    user = bot_with_worker.create_user()
    await user.send_text(REQUEST)
    bot_with_worker.rewind_wall_clock(3600)
    await bot_with_worker.advance_clock(61)
    await user.send_text(REQUEST)
    assert len(await bot_with_worker.get_open_job_ids()) == 2


@pytest.mark.parametrize("limit", ["user_rate", "user_jobs"])
async def test_user_limits_apply_to_concurrent_requests_across_chats(
    make_bot_harness, empty_redis_url, limit
):
    bot_with_worker = await make_bot_harness(empty_redis_url, **{"user_jobs": 99, limit: 2})
    user = bot_with_worker.create_user()
    for _ in range(12):
        await user.send_text(REQUEST, bot_with_worker.create_group(user), wait=False)
    await bot_with_worker.wait_until_idle()
    assert len(await bot_with_worker.get_open_job_ids()) == 2


async def test_chat_and_global_queue_limits_reject_requests(make_bot_harness, empty_redis_url):
    bot_with_worker = await make_bot_harness(
        empty_redis_url, chat_jobs=2, chat_rate=2, queue_limit=3
    )
    users = [bot_with_worker.create_user(name) for name in "ABCD"]
    group = bot_with_worker.create_group(*users)
    for user in users[:3]:
        await user.send_text(REQUEST, group)
    assert "This chat already has 2" in group.last_bot_message.text

    for user in users[2:]:
        await user.send_text(REQUEST)
    assert "queue is full" in users[3].chat.last_bot_message.text

    await bot_with_worker.fail_jobs()
    await users[3].send_text(REQUEST, group)
    assert "in the last minute" in group.last_bot_message.text


async def test_repeated_rejections_in_group_use_reactions_instead_of_messages(bot_without_worker):
    user = bot_without_worker.create_user()
    group = bot_without_worker.create_group(user)
    request_messages = [await user.send_text(REQUEST, group) for _ in range(8)]
    assert len(group.bot_messages) == 4
    assert [message.reaction for message in request_messages[4:]] == ["😴"] * 4


async def test_allowlist_admits_listed_users_groups_and_operators(bot_without_worker):
    allowed_user, member, unlisted_user, operator = (
        bot_without_worker.create_user(name) for name in "ABCD"
    )
    allowed_group, unlisted_group = (
        bot_without_worker.create_group(member),
        bot_without_worker.create_group(unlisted_user, privacy=False),
    )
    await bot_without_worker.restart(
        allowed=f"{allowed_user.id}, {allowed_group.id}", operators=[operator.id], user_jobs=1
    )
    await unlisted_user.send_text(REQUEST)
    await unlisted_user.send_text("just talk", unlisted_group)
    assert unlisted_user.chat.last_bot_message.get_entity_texts("code") == [str(unlisted_user.id)]
    assert unlisted_group.bot_messages == []

    await member.send_text("/help", allowed_group)
    await member.send_text(REQUEST)
    assert "only in the chats" in member.chat.last_bot_message.text
    assert await bot_without_worker.get_open_job_ids() == []

    await member.send_text(REQUEST, allowed_group)
    for user in (allowed_user, operator, operator):
        await user.send_text(REQUEST)
    assert len(await bot_without_worker.get_open_job_ids()) == 4


async def test_menu_quota_reserves_group_capacity_for_other_members(bot_without_worker):
    anna, boris = bot_without_worker.create_user("Anna"), bot_without_worker.create_user("Boris")
    group = bot_without_worker.create_group(anna, boris)
    messages = [await anna.send_text(text, group) for text in ("/stories", "/settings") * 6]
    assert len(group.bot_messages) == 8 + 1 and "Try again in" in group.last_bot_message.text
    assert messages[-1].reaction == "😴"
    await boris.send_text("/stories", group)
    assert "no stories" in group.last_bot_message.text
