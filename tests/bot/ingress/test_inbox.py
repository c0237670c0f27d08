"""Tests of the inbox, timers and outbox, through a minimal router that uses all of them."""

import logging

import pytest
from aiogram import F
from aiogram.filters import Command

from bot.framework.context import HandlerContext
from bot.framework.events import ChatMigrated, InternalEvent
from bot.framework.router import FeatureDispatcher, FeatureRouter
from bot.storage.preferences import Preferences
from bot.storage.records import Record
from bot.text.i18n import Translator
from tests.support.api_limits import build_rate_limit_error
from tests.support.fake_bot_api import InjectedFault
from tests.support.processes import wait_until
from worker.jobs.logs import RedactingFormatter

router = FeatureRouter("test_router")


class CounterRecord(Record):
    kind = "count"
    value: int = 0


class EchoEvent(InternalEvent, stored_as="Ring"):
    text: str


@router.message(Command("count"))
async def handle_count(message, command, context: HandlerContext):
    counter = await context.records.load(CounterRecord) or CounterRecord()
    context.records.save(CounterRecord(value=counter.value + 1))
    context.outbox.send_message(str((await context.records.load(CounterRecord)).value))
    if command.args:
        raise RuntimeError(message.text)


@router.message(Command("timer"))
async def handle_set_timer(_, command, context: HandlerContext):
    context.timers.set("only", EchoEvent(text=command.args), after=int(command.args))


@router.message(Command("untimer"))
async def handle_cancel_timer(_, context: HandlerContext):
    context.timers.cancel("only")


@router.message(Command("tell"))
async def handle_cross_chat_event(_, command, context: HandlerContext):
    context.emit_event(EchoEvent(text="psst"), chat_id=int(command.args), thread_id=9)


@router.message(Command("seen"))
async def handle_event_after_delivery(_, context: HandlerContext):
    context.outbox.send_message("look")
    context.emit_event_after_delivery(EchoEvent(text="seen"))


@router.message(Command("stay"))
async def handle_set_thread_root(_, command, context: HandlerContext):
    context.set_thread_root(int(command.args))
    context.outbox.send_message("staying")
    context.timers.set("only", EchoEvent(text="later"), after=10)


@router.message(F.left_chat_member)
async def handle_member_left(message, context: HandlerContext):
    context.outbox.send_message(f"bye {message.left_chat_member.first_name}")


@router.message(Command("files"))
async def handle_send_files(message, context: HandlerContext):
    context.outbox.send_message("first", name="first")
    context.outbox.send_photo(b"\x89PNG...", "@durov " + "long. " * 300, reply_to="first")
    context.outbox.send_document("story.html", "<p>ё</p>".encode())
    context.outbox.set_reaction(message.message_id, "👍")
    context.outbox.bind_chat(context.user.id).send_message("in private")


@router.on_event(EchoEvent)
async def handle_echo_event(event, context: HandlerContext):
    context.outbox.send_message(f"ring {event.text}")


@router.on_event(ChatMigrated)
async def handle_chat_migrated(_, context: HandlerContext):
    context.outbox.send_message("moved")


DISPATCHER = FeatureDispatcher(router)


@pytest.fixture
async def bot_with_test_router(make_bot_harness, empty_redis_url):
    return await make_bot_harness(empty_redis_url, features=DISPATCHER)


def get_bot_texts(chat):
    return [message.text for message in chat.bot_messages]


async def test_inbox_handles_simultaneous_updates_in_order(bot_with_test_router):
    users = [bot_with_test_router.create_user() for _ in range(3)]
    for user in users * 10:
        await user.send_text("/count", wait=False)
    await bot_with_test_router.wait_until_idle()
    assert [get_bot_texts(user.chat) for user in users] == [[str(n) for n in range(1, 11)]] * 3


async def test_inbox_deduplicates_updates_and_accepts_restarted_ids(bot_with_test_router):
    user = bot_with_test_router.create_user()
    message = bot_with_test_router.telegram.serialize_message(
        user.chat.append_message("/count", sender=user)
    )
    for update_id in (900, 900, 7):
        await bot_with_test_router.stop()
        bot_with_test_router.telegram.enqueue_raw_update(
            {"update_id": update_id, "message": message}
        )
        await bot_with_test_router.start()
        await bot_with_test_router.wait_until_idle()
    assert get_bot_texts(user.chat) == ["1", "2"]


async def test_handler_exception_rolls_back_and_logs_no_user_text(bot_with_test_router, caplog):
    user = bot_with_test_router.create_user()
    caplog.handler.setFormatter(RedactingFormatter([]))
    with caplog.at_level(logging.INFO):
        await user.send_text("/count my " + "secret")
    await user.send_text("/count")
    assert "Something broke" in user.chat.bot_messages[0].text
    assert get_bot_texts(user.chat)[1:] == ["1"]
    assert "RuntimeError" in caplog.text
    assert "my secret" not in caplog.text


async def test_error_reply_uses_chat_language_setting(bot_with_test_router):
    user = bot_with_test_router.create_user(language="en")
    preferences_json = Preferences(language="ru").model_dump_json()
    await bot_with_test_router.redis.set(
        bot_with_test_router.services.keys(Preferences.kind, user.id, ""), preferences_json
    )
    await user.send_text("/count and fail")
    assert user.chat.last_bot_message.text == Translator("ru")("error").text


async def test_unparsable_update_does_not_block_inbox(bot_with_test_router):
    user = bot_with_test_router.create_user()
    group = bot_with_test_router.create_group(user, privacy=False)
    await user.send_text("/count", wait=False, photo="not a list")
    await user.send_text("talk", group, wait=False, photo="not a list")
    for kind, payload in [("message", 5), ("message", {"chat": None}), ("new_kind", {})]:
        bot_with_test_router.telegram.enqueue_raw_update(
            {"update_id": next(bot_with_test_router.telegram.ids), kind: payload}
        )
    await user.send_text("/count")
    assert get_bot_texts(user.chat) == [
        "I couldn't read that message. Send it again as plain text.",
        "1",
    ]
    assert get_bot_texts(group) == []


async def test_inbox_ignores_bot_messages_but_handles_member_removal(bot_with_test_router):
    other_bot = bot_with_test_router.create_user(is_bot=True)
    group = bot_with_test_router.create_group(
        other_bot, anna := bot_with_test_router.create_user("Anna")
    )
    await other_bot.send_text("/count", group)
    await other_bot.remove_group_member(anna, group)
    assert get_bot_texts(group) == ["bye Anna"]


@pytest.mark.parametrize("restart", [False, True])
async def test_timer_fires_on_time_after_clock_is_set_back(bot_with_test_router, restart):
    user = bot_with_test_router.create_user()
    await user.send_text("/timer 100")
    bot_with_test_router.rewind_wall_clock(3600)
    if restart:
        await bot_with_test_router.restart()
    await bot_with_test_router.advance_clock(50)
    assert get_bot_texts(user.chat) == []
    await bot_with_test_router.advance_clock(51)
    assert get_bot_texts(user.chat) == ["ring 100"]


async def test_event_after_delivery_waits_for_earlier_messages(bot_with_test_router):
    user = bot_with_test_router.create_user()
    bot_with_test_router.telegram.faults.append(
        fault := InjectedFault(build_rate_limit_error(200), "sendMessage")
    )
    await user.send_text("/seen", wait=False)
    await wait_until(lambda: fault.times == 0)
    await user.send_text("/count", wait=False)
    counter_key = bot_with_test_router.services.keys(CounterRecord.kind, user.id, "")
    await wait_until(lambda: bot_with_test_router.redis.exists(counter_key))
    await bot_with_test_router.restart()  # clears the 200 s retry_after block
    await bot_with_test_router.wait_until_idle()
    assert get_bot_texts(user.chat) == ["look", "1", "ring seen"]


async def test_unhandled_event_is_dead_lettered_and_requeued_once_handler_exists(
    bot_with_test_router, monkeypatch, caplog
):
    user = bot_with_test_router.create_user()
    await user.send_text("/timer 100")
    with monkeypatch.context() as patch:
        patch.setattr(EchoEvent, "stored_as", "Bell")
        await bot_with_test_router.advance_clock(100)
        await bot_with_test_router.restart()
    assert "No handler for signal 'Ring'" in caplog.text
    assert get_bot_texts(user.chat) == []
    await bot_with_test_router.restart()
    await wait_until(lambda: get_bot_texts(user.chat) == ["ring 100"])


async def test_set_thread_root_routes_messages_and_timers_to_thread(bot_with_test_router):
    user = bot_with_test_router.create_user()
    group = bot_with_test_router.create_group(user, supergroup=True)
    post = bot_with_test_router.create_channel_post(group)
    await user.send_text(f"/stay {post.id}", group)
    await bot_with_test_router.advance_clock(10)
    assert [message.thread_root for message in group.bot_messages] == [post, post]


async def test_timer_fires_once_for_latest_due_time_across_restart(bot_with_test_router):
    anna, boris = bot_with_test_router.create_user(), bot_with_test_router.create_user()
    for user, text in [(anna, "/timer 100"), (anna, "/timer 200"), (boris, "/timer 100")]:
        await user.send_text(text)
    await boris.send_text("/untimer")
    await bot_with_test_router.restart()
    for _ in range(3):
        await bot_with_test_router.advance_clock(150)
    assert (get_bot_texts(anna.chat), get_bot_texts(boris.chat)) == (["ring 200"], [])


async def test_timers_and_records_survive_chat_migration(bot_with_test_router):
    user = bot_with_test_router.create_user()
    group = bot_with_test_router.create_group(user)
    await user.send_text("/count", group)
    await user.send_text("/timer 100", group)
    await bot_with_test_router.migrate_to_supergroup(group)
    await bot_with_test_router.advance_clock(100)
    await user.send_text("/count", group)
    assert get_bot_texts(group) == ["1", "moved", "ring 100", "2"]


async def test_emit_event_reaches_topic_of_another_chat(bot_with_test_router):
    user = bot_with_test_router.create_user()
    group = bot_with_test_router.create_group(user, forum=True)
    await user.send_text(f"/tell {group.id}")
    assert (group.last_bot_message.text, group.last_bot_message.topic) == ("ring psst", 9)


async def test_outbox_delivers_files_and_reactions_across_restart(bot_with_test_router):
    user = bot_with_test_router.create_user()
    group = bot_with_test_router.create_group(user)
    bot_with_test_router.telegram.faults.append(
        fault := InjectedFault(build_rate_limit_error(200), "sendPhoto")
    )
    request = await user.send_text("/files", group, wait=False)
    await wait_until(lambda: fault.times == 0)
    await bot_with_test_router.restart()
    await bot_with_test_router.wait_until_idle()

    first, photo, document = group.bot_messages
    assert (photo.reply_to, photo.file[1], photo.auto_linked_texts) == (first, b"\x89PNG...", [])
    assert document.file == ("story.html", "<p>ё</p>".encode())
    assert request.reaction == "👍"
    assert get_bot_texts(user.chat) == ["in private"]
