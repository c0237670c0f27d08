"""Tests that a queued job's status message is updated with its queue position."""

import pytest

from worker.jobs import job_store
from worker.jobs.schemas import JobResult

REQUEST = "The cat went out. | old fence"


async def fill_queue(harness, job_count):
    await harness.register_fake_worker()
    for _ in range(job_count):
        await harness.create_user().send_text(REQUEST, wait=False)
    await harness.wait_until_idle()


async def finish_first_job(harness):
    queue_key = job_store.get_rq_queue("en").key
    job_id = await harness.redis.lindex(queue_key, 0)
    await harness.redis.execute_command(*job_store.finish_job(job_id, JobResult(stopped=True)))


@pytest.mark.parametrize("destination", ["private", "group", "inline"])
async def test_position_is_updated_only_when_it_changes(bot_without_worker, destination):
    harness, user = bot_without_worker, bot_without_worker.create_user()
    await fill_queue(harness, 3)
    if destination == "inline":
        message = await user.choose_inline_result(REQUEST)
    else:
        chat = harness.create_group(user) if destination == "group" else user.chat
        await user.send_text(f"/write {REQUEST}", chat)
        message = chat.last_bot_message
    initial_text, initial_edit_count = message.text, len(message.edit_history)
    assert "number 3 in" in initial_text
    for position in (2, 1):
        await finish_first_job(harness)
        await harness.advance_clock(20)
        assert message.text == initial_text.replace("number 3", f"number {position}")
        await harness.advance_clock(20)
    assert len(message.edit_history) == initial_edit_count + 2
    assert message.buttons

    await finish_first_job(harness)
    await harness.advance_clock(20)
    # Outside a private chat, a status edit would overwrite the partial story text.
    assert ("Writing" in message.text) == (destination == "private")


async def test_high_queue_position_has_longer_refresh_interval(bot_without_worker):
    harness, user = bot_without_worker, bot_without_worker.create_user()
    await fill_queue(harness, 24)
    await user.send_text(REQUEST)
    await finish_first_job(harness)
    await harness.advance_clock(20)
    assert "number 24 in" in user.chat.last_bot_message.text
    await harness.advance_clock(20)
    assert "number 23 in" in user.chat.last_bot_message.text


async def test_malformed_worker_record_is_ignored(bot_without_worker):
    user = bot_without_worker.create_user()
    await bot_without_worker.register_fake_worker()
    await bot_without_worker.redis.set("c2t:worker:pretend", "{")
    await user.send_text(REQUEST)
    assert "No worker" in user.chat.last_bot_message.text
