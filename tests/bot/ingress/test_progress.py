import pytest

from bot.ingress import progress
from tests.support.processes import wait_until
from tests.support.stories import build_job_result
from worker.jobs import job_store

REQUEST = "/write The cat went out. | old fence"


@pytest.mark.parametrize(
    "payload",
    [b"", b"[]", b"\xff\xfe", b'{"job_id": "1"}', b'{"job_id": "1", "address": "", "texts": []}'],
)
async def test_malformed_progress_message_is_ignored(bot_without_worker, payload):
    async def publish_until_displayed():
        await harness.publish_progress("The cat went out. It")
        return user.chat.drafts or harness.running.done()

    harness, user = bot_without_worker, bot_without_worker.create_user()
    await user.send_text(REQUEST)
    channel = job_store.get_progress_channel(harness.services.keys.inbox)
    assert await harness.redis.publish(channel, payload)
    await wait_until(publish_until_displayed, poll_interval=0.05)
    assert not harness.running.done()


async def test_draft_is_renewed_without_new_text_until_job_ends(bot_without_worker, monkeypatch):
    monkeypatch.setattr(progress, "_DRAFT_RENEWAL_SECONDS", 0.05, raising=False)
    harness, user = bot_without_worker, bot_without_worker.create_user()
    group = harness.create_group(member := harness.create_user())
    await user.send_text(REQUEST)
    await member.send_text(REQUEST, group)
    await harness.publish_progress("The cat went out. It")
    await wait_until(lambda: len(user.chat.drafts) >= 3, timeout=10)
    assert {draft.text for draft in user.chat.drafts} == {"The cat went out. It"}
    assert harness.telegram.calls["editMessageText"] == 1
    await harness.finish_jobs(build_job_result("The cat went out.", " The end."))
    assert user.chat.drafts[-1].time < user.chat.last_bot_message.time
