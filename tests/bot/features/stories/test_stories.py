import pytest

from c2t.story import Placement
from tests.support.processes import wait_until
from tests.support.stories import build_job_result, build_placement

REQUEST = "The cat went out. | old fence; first snow"


async def test_phrase_status_lines_distinguish_exact_inflected_forced_and_missing(
    bot_without_worker,
):
    user = bot_without_worker.create_user(language="ru")
    await user.send_text("🐈 Шёл дождь. | кот; старый зонт; луна; чай")
    prompt, continuation = "🐈 Шёл дождь.", " Кот 🐾 кот стоял под старым зонтом. И луна."
    phrases = [
        "кот",
        build_placement(prompt + continuation, "старый зонт", "старым зонтом"),
        build_placement(prompt + continuation, "луна", forced=True),
        Placement("чай", "missing"),
    ]
    await bot_without_worker.finish_jobs(build_job_result(prompt, continuation, *phrases))

    assert user.chat.last_bot_message.bold_texts == ["кот", "старым зонтом", "луна"]
    assert user.chat.last_bot_message.text.splitlines()[2:] == [
        "✅ кот",
        "✅ старый зонт → старым зонтом",
        "⚠️ луна — с натяжкой",
        "❌ чай — вплести не удалось",
    ]


async def test_private_story_streams_as_stoppable_draft(bot_without_worker):
    user = bot_without_worker.create_user()
    await user.send_text(REQUEST)
    await bot_without_worker.publish_progress("The cat went out. It was")
    await wait_until(lambda: user.chat.drafts)
    assert user.chat.drafts[-1].text == "The cat went out. It was"

    await user.stop_draft()
    assert [message.text for message in user.chat.bot_messages] == ["Cancelled."]


async def test_group_story_streams_by_editing_one_message(bot_without_worker):
    user = bot_without_worker.create_user()
    group = bot_without_worker.create_group(user, forum=True)
    await user.send_text(f"/write {REQUEST}", group, topic=7)
    await bot_without_worker.publish_progress("The cat went out. It was")
    await wait_until(lambda: group.last_bot_message.text == "The cat went out. It was …")

    await bot_without_worker.finish_jobs(build_job_result("The cat went out.", " It was cold."))
    (story,) = group.bot_messages
    assert (story.text, story.topic) == ("The cat went out. It was cold.", 7)


async def test_stopped_job_returns_partial_text(bot_with_worker):
    user = bot_with_worker.create_user()
    await user.send_text("/settings length=600 method=classic")
    await user.send_text(REQUEST, wait=False)
    await wait_until(lambda: user.chat.drafts)
    await user.stop_draft()
    assert user.chat.last_bot_message.text.startswith(user.chat.drafts[0].text)
    assert user.chat.last_bot_message.text.endswith("Stopped early.")


async def test_acknowledgement_reports_job_status_and_queue_position(bot_without_worker):
    anna, boris, clara, dmitry = (bot_without_worker.create_user(name) for name in "ABCD")
    await bot_without_worker.register_fake_worker(batch=1)
    for user in (anna, anna, boris, clara):
        await user.send_text(REQUEST)
    await bot_without_worker.register_fake_worker(state="idle")
    await dmitry.send_text(REQUEST)

    assert "Writing" in anna.chat.bot_messages[0].text
    assert "after your previous request" in anna.chat.last_bot_message.text
    assert "number 1 in" in boris.chat.last_bot_message.text
    assert "number 2 in" in clara.chat.last_bot_message.text
    assert "Loading" in dmitry.chat.last_bot_message.text


async def test_queued_job_status_reports_worker_loss_and_job_is_retained(bot_without_worker):
    user = bot_without_worker.create_user()
    await bot_without_worker.register_fake_worker()
    await user.send_text(REQUEST)
    await bot_without_worker.redis.delete("c2t:worker:pretend")
    await bot_without_worker.advance_clock(10)
    assert "No worker" in user.chat.last_bot_message.text

    await bot_without_worker.register_fake_worker(state="loading")
    await bot_without_worker.advance_clock(10)
    assert "Loading" in user.chat.last_bot_message.text
    assert len(await bot_without_worker.get_open_job_ids()) == 1


@pytest.mark.parametrize("language", ["ru", "en"])
async def test_each_failure_reason_has_distinct_message_and_retry_button(
    bot_without_worker, language
):
    user, texts = bot_without_worker.create_user(language=language), set()
    await user.send_text(REQUEST)
    for reason in ("unavailable", "refused", "crashed", "timeout", "expired", "error"):
        await bot_without_worker.fail_jobs(reason)
        texts.add(user.chat.last_bot_message.text)
        await user.click_button("🔄")
    assert len(texts) == 6


async def test_blocking_bot_cancels_user_jobs(bot_without_worker):
    user = bot_without_worker.create_user()
    await user.send_text(REQUEST)
    await user.set_bot_status(user.chat, "kicked")
    assert await bot_without_worker.get_open_job_ids() == []
