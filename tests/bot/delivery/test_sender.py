import asyncio
import time

import pytest

from bot.delivery import sender
from bot.framework.telegram import FatalError
from tests.support.api_limits import ApiError, build_bad_request_error, build_rate_limit_error
from tests.support.fake_bot_api import NO_RESPONSE, InjectedFault, RawResponse
from tests.support.processes import wait_until
from tests.support.stories import build_job_result
from worker.jobs.schemas import JobResult

REQUEST = "/write The cat went out. | old fence"
STORY = build_job_result("The cat went out.", " The end.")


TRANSIENT_RESPONSES = {
    "429": build_rate_limit_error(1),
    "429 without retry_after": ApiError(429, "Wait"),
    "500": ApiError(500, "Error"),
    "502 in HTML": ApiError(502, ""),
    "503 with no description": RawResponse(503, b'{"ok": false}'),
    "a page that is not UTF-8": RawResponse(200, "Доступ ограничен".encode("cp1251")),
    "no response": NO_RESPONSE,
}


@pytest.mark.parametrize("error_response", TRANSIENT_RESPONSES.values(), ids=TRANSIENT_RESPONSES)
async def test_sender_delivers_once_and_in_order_after_transient_error(
    make_bot_harness, empty_redis_url, error_response
):
    harness = await make_bot_harness(
        empty_redis_url, telegram_timeout=2 if error_response == NO_RESPONSE else 20
    )
    user = harness.create_user()
    harness.telegram.faults.append(InjectedFault(error_response, "sendMessage"))
    await user.send_text("/start", wait=False)
    await user.send_text("/cancel")
    assert [message.text[:7] for message in user.chat.bot_messages] == ["I write", "There i"]


async def test_sender_does_not_resend_immediately_deleted_message(bot_without_worker):
    user = bot_without_worker.create_user()
    description = (
        "Internal Server Error: sent message was immediately deleted and can't be returned"
    )
    bot_without_worker.telegram.faults.append(
        InjectedFault(ApiError(500, description), "sendMessage")
    )
    await user.send_text("/start")
    await user.send_text("/cancel")
    assert [message.text[:7] for message in user.chat.bot_messages] == ["There i"]


@pytest.mark.parametrize("in_group", [False, True])
async def test_story_is_delivered_intact_after_long_outage_with_error_500(
    bot_without_worker, monkeypatch, in_group
):
    monkeypatch.setattr(sender, "_HTTP_500_TIMEOUT_SECONDS", 0)
    user = bot_without_worker.create_user()
    chat = bot_without_worker.create_group(user) if in_group else user.chat
    await user.send_text(REQUEST, chat)
    # Inject HTTP 500 for the first attempt, then for one retry of the story and of both
    # substitutes.
    bot_without_worker.telegram.faults += [
        InjectedFault(ApiError(500, "Error"), "editMessageText"),
        InjectedFault(ApiError(500, "Error"), "sendMessage", times=4),
    ]
    await bot_without_worker.finish_jobs(STORY)
    assert chat.find_bot_message("The cat went out. The end.").buttons


@pytest.mark.parametrize("status", [400, 500])
@pytest.mark.parametrize(
    ("rejected_content", "language", "expected_text"),
    [
        ("inline_keyboard", "en", "The cat went out. Ask @durov."),
        ("The cat", "en", "Telegram didn't accept"),
        ("The cat", "ru", "Telegram не принял"),
    ],
)
async def test_permanently_rejected_story_is_simplified_or_reported(
    bot_without_worker, monkeypatch, status, rejected_content, language, expected_text
):
    async def reject_or_send_message(params):
        if rejected_content in str(params):
            raise ApiError(status, "Error", is_violation=False)
        return await send_message(params)

    monkeypatch.setattr(sender, "_HTTP_500_TIMEOUT_SECONDS", 0)
    user, telegram = bot_without_worker.create_user(language=language), bot_without_worker.telegram
    await user.send_text(REQUEST)
    send_message, telegram._sendMessage = telegram._sendMessage, reject_or_send_message
    await bot_without_worker.finish_jobs(build_job_result("The cat went out.", " Ask @durov."))
    (message,) = user.chat.bot_messages
    assert message.text.startswith(expected_text)
    assert "@durov" not in message.auto_linked_texts


async def test_malformed_outbox_entry_is_skipped(bot_without_worker):
    user = bot_without_worker.create_user()
    await bot_without_worker.redis.xadd(bot_without_worker.services.keys.outbox, {"v": 1})
    await user.send_text("/cancel", wait=False)
    await wait_until(lambda: user.chat.bot_messages or bot_without_worker.running.done())
    assert user.chat.bot_messages


async def test_sender_drops_entries_when_user_blocked_bot(bot_without_worker):
    user = bot_without_worker.create_user()
    await user.send_text(REQUEST)
    user.chat.blocked = True
    await bot_without_worker.finish_jobs(STORY)
    user.chat.blocked = False
    await user.send_text("/cancel")
    assert user.chat.last_bot_message.text == "There is nothing to stop."


@pytest.mark.parametrize("in_group", [False, True])
async def test_result_is_delivered_after_status_message_deletion(bot_without_worker, in_group):
    user = bot_without_worker.create_user()
    chat = bot_without_worker.create_group(user) if in_group else user.chat
    request = await user.send_text(REQUEST, chat)
    chat.last_bot_message.deleted = True
    del chat.messages_by_id[request.id]
    await bot_without_worker.finish_jobs(STORY)
    assert [message.text for message in chat.bot_messages] == ["The cat went out. The end."]


async def test_result_for_deleted_topic_falls_back_to_group(bot_without_worker):
    user = bot_without_worker.create_user()
    group = bot_without_worker.create_group(user, forum=True)
    await user.send_text(REQUEST, group, topic=5)
    group.last_bot_message.deleted = True
    bot_without_worker.telegram.faults.append(
        InjectedFault(build_bad_request_error("message thread not found"), "sendMessage")
    )
    await bot_without_worker.finish_jobs(STORY)
    assert [message.topic for message in group.bot_messages] == [None]


async def test_revoked_token_stops_bot_and_retains_outbox(bot_without_worker):
    user = bot_without_worker.create_user()
    bot_without_worker.telegram.faults.append(
        InjectedFault(ApiError(401, "Unauthorized"), "sendMessage")
    )
    await user.send_text("/start", wait=False)
    await wait_until(bot_without_worker.running.done)
    with pytest.raises(FatalError, match="C2T_BOT_TOKEN"):
        await bot_without_worker.stop()

    await bot_without_worker.start()
    await bot_without_worker.wait_until_idle()
    assert len(user.chat.bot_messages) == 1


async def test_sender_coalesces_queued_edits(bot_without_worker):
    user = bot_without_worker.create_user()
    await user.send_text("/settings")
    bot_without_worker.telegram.faults.append(
        InjectedFault(build_rate_limit_error(200), "editMessageText")
    )
    for label in ("Wild", "Low", "Long"):
        await user.click_button(label, wait=False)
    await wait_until(lambda: len(bot_without_worker.telegram.answers) == 3)
    await bot_without_worker.restart()
    await bot_without_worker.wait_until_idle()
    assert len(user.chat.last_bot_message.edit_history) == 1
    assert {"🎲 Low ✓", "📏 Long ✓"} <= set(user.chat.last_bot_message.button_labels)


async def test_late_progress_does_not_overwrite_result(bot_without_worker):
    user = bot_without_worker.create_user()
    group = bot_without_worker.create_group(user)
    await user.send_text(REQUEST, group)
    await bot_without_worker.publish_progress("The cat went out. The")
    await bot_without_worker.finish_jobs(STORY)
    await user.send_text("/status", group)
    assert group.bot_messages[0].text == "The cat went out. The end."


async def test_slow_preview_does_not_overwrite_result(bot_without_worker, monkeypatch):
    user, telegram, delayed_tasks = (
        bot_without_worker.create_user(),
        bot_without_worker.telegram,
        [],
    )
    original_edit = telegram._editMessageText

    async def edit_after_delay(params):
        await asyncio.sleep(0.2)
        return await original_edit(params)

    async def delay_first_edit(params):
        if delayed_tasks:
            return await original_edit(params)
        delayed_tasks.append(asyncio.create_task(edit_after_delay(params)))
        # The server completes the edit even if the client disconnects.
        return await asyncio.shield(delayed_tasks[0])

    monkeypatch.setattr(sender, "_DRAFT_TIMEOUT_SECONDS", 0.05)
    monkeypatch.setattr(telegram, "_editMessageText", delay_first_edit)
    group = bot_without_worker.create_group(user)
    await user.send_text(REQUEST, group)
    await bot_without_worker.publish_progress("The cat went out. The")
    await wait_until(lambda: delayed_tasks)
    await bot_without_worker.finish_jobs(STORY)
    await delayed_tasks[0]
    assert group.last_bot_message.text == "The cat went out. The end."


async def test_callback_query_is_answered_despite_redis_clock_skew(bot_without_worker, monkeypatch):
    user, original_time = bot_without_worker.create_user(), time.time
    await user.send_text("/settings")
    monkeypatch.setattr(time, "time", lambda: original_time() + 600)
    assert (await user.send_callback_query("unknown", user.chat.last_bot_message)).alert


@pytest.mark.parametrize(
    "error_response",
    [
        build_bad_request_error("not enough rights to send photos to the chat"),
        ApiError(413, "Request Entity Too Large"),
        RawResponse(413, b"<html>Too Large</html>"),
    ],
    ids=["forbidden in the group", "too large", "too large for a gateway"],
)
async def test_rejected_photo_falls_back_to_text_message(bot_without_worker, error_response):
    user = bot_without_worker.create_user()
    group = bot_without_worker.create_group(admins=[user])
    await user.send_text("/settings language=ru", group)
    await user.send_text("/outline Some text.", group)
    bot_without_worker.telegram.faults.append(InjectedFault(error_response, "sendPhoto"))
    await bot_without_worker.finish_jobs(JobResult(pictures=[b"\x89PNG"]))
    assert "Попросите администратора" in group.last_bot_message.text


async def test_sender_sends_nothing_after_leadership_loss(bot_without_worker, caplog):
    user = bot_without_worker.create_user()
    await bot_without_worker.redis.set(
        bot_without_worker.services.keys("leader"), "another process"
    )
    await user.send_text("/start", wait=False)
    await wait_until(lambda: "taken over" in caplog.text)
    assert user.chat.bot_messages == []
