"""End-to-end tests of behaviour specific to Telegram groups and channels."""

import pytest
from aiogram.exceptions import TelegramRetryAfter

from bot.framework.users import get_chat_role
from bot.text.i18n import Translator
from tests.support.api_limits import ApiError, build_rate_limit_error
from tests.support.fake_bot_api import USERNAME, InjectedFault
from tests.support.stories import build_job_result

REQUEST = "/write The cat went out. | old fence"


async def get_reply_language(user, chat):
    await user.send_text("/cancel", chat)
    return {str(Translator(code)("nothing-to-stop")): code for code in ("ru", "en")}[
        chat.last_bot_message.text
    ]


@pytest.mark.parametrize(("languages", "expected"), [("en", "en"), ("ru,en", "ru")])
async def test_unknown_user_gets_first_configured_language(
    make_bot_harness, empty_redis_url, languages, expected
):
    bot_with_worker = await make_bot_harness(empty_redis_url, languages=languages)
    user = bot_with_worker.create_user(language=None)
    assert await get_reply_language(user, bot_with_worker.create_group(user)) == expected


async def test_missing_language_code_falls_back_to_user_then_chat_language(bot_without_worker):
    anna, boris, unknown_user = (
        bot_without_worker.create_user(language=code) for code in ("en", "ru", None)
    )
    group, other_group = (
        bot_without_worker.create_group(anna, boris, unknown_user),
        bot_without_worker.create_group(anna),
    )
    await boris.send_text("/cancel")
    await anna.send_text("/cancel", group)
    for user in (anna, boris):
        del user.user_json["language_code"]
    assert await get_reply_language(unknown_user, group) == "en"
    assert await get_reply_language(boris, group) == "ru"
    assert await get_reply_language(anna, other_group) == "en"

    await boris.send_text("/settings language=en")
    assert await get_reply_language(boris, other_group) == "en"
    await anna.confirm_forget()
    assert await get_reply_language(anna, other_group) == "ru"


async def test_channel_receives_no_greeting(bot_without_worker):
    channel = bot_without_worker.create_channel()
    await bot_without_worker.create_user().set_bot_status(channel, "member")
    await bot_without_worker.advance_clock(10)
    assert channel.message_history == []


@pytest.mark.parametrize("supergroup", [False, True])
async def test_group_is_greeted_on_join_but_not_on_migration(bot_without_worker, supergroup):
    user = bot_without_worker.create_user()
    group = bot_without_worker.create_group(user, supergroup=supergroup)
    await user.set_bot_status(group, "member")
    if not supergroup:
        await bot_without_worker.migrate_to_supergroup(group)
    await bot_without_worker.advance_clock(100)
    assert len(group.bot_messages) == 1

    for status in ("kicked", "member"):
        await user.set_bot_status(group, status)
    await bot_without_worker.advance_clock(10)
    assert len(group.bot_messages) == 2


@pytest.mark.parametrize("bot_is_admin", [False, True])
async def test_anonymous_admin_callbacks_reject_regular_members(bot_without_worker, bot_is_admin):
    admin, member = bot_without_worker.create_anonymous_admin(), bot_without_worker.create_user()
    group = bot_without_worker.create_group(member, admins=[admin], supergroup=True)
    group.bot_is_admin = bot_is_admin
    await admin.send_text("/settings language=en", group)
    assert (await member.click_button("Wild", group)).alert
    await admin.click_button("Long", group)
    assert "📏 Long ✓" in group.last_bot_message.button_labels

    await admin.send_text(REQUEST, group)
    assert (await member.click_button("Stop", group)).alert
    await admin.click_button("Stop", group)
    assert await bot_without_worker.get_open_job_ids() == []


async def test_settings_panel_rejects_non_member_as_hidden_admin(bot_without_worker):
    admin, member, non_member = (
        bot_without_worker.create_anonymous_admin(),
        bot_without_worker.create_user(),
        bot_without_worker.create_user(),
    )
    group = bot_without_worker.create_group(member, admins=[admin], supergroup=True)
    await member.send_text("/settings", group)
    assert (await non_member.click_button("🎲", group)).alert
    group.public = True
    await admin.send_text("/settings", group)
    assert (await non_member.click_button("🎲", group)).alert


@pytest.mark.parametrize("chat_kind", ["public group", "comments"])
async def test_anonymous_admin_callbacks_reject_non_members(bot_without_worker, chat_kind):
    admin, non_member = (
        bot_without_worker.create_anonymous_admin(),
        bot_without_worker.create_user(),
    )
    group = bot_without_worker.create_group(admins=[admin], supergroup=True)
    group.public = chat_kind == "public group"
    channel_post = (
        bot_without_worker.create_channel_post(group) if chat_kind == "comments" else None
    )
    await admin.send_text(REQUEST, group, reply_to=channel_post)
    assert "anonymously" in (await non_member.click_button("⏹", group)).text
    await bot_without_worker.finish_jobs(build_job_result("The cat went out.", " The end."))
    assert "anonymously" in (await non_member.click_button("🔄", group)).text
    assert await bot_without_worker.get_open_job_ids() == []

    group.bot_is_admin = True
    assert (await non_member.click_button("🔄", group)).alert
    await admin.click_button("🔄", group)
    assert len(await bot_without_worker.get_open_job_ids()) == 1


async def test_channel_sender_owns_callbacks_but_is_not_admin(bot_without_worker):
    owner = bot_without_worker.create_channel_owner()
    group = bot_without_worker.create_group(owner, supergroup=True)
    await owner.send_text("/settings k=2", group)
    assert group.last_bot_message.text == Translator("ru")("settings-admins-only").text
    await owner.send_text(REQUEST, group)
    await owner.click_button("⏹", group)
    assert await bot_without_worker.get_open_job_ids() == []


async def test_admin_check_retries_only_short_transient_errors(bot_without_worker):
    admin, member = bot_without_worker.create_user(), bot_without_worker.create_user()
    group, bot = (
        bot_without_worker.create_group(member, admins=[admin]),
        bot_without_worker.services.bot,
    )

    def inject_faults(*errors):
        bot_without_worker.telegram.faults += [
            InjectedFault(error, "getChatAdministrators") for error in errors
        ]

    inject_faults(ApiError(500, "Error"), build_rate_limit_error(1))
    assert await get_chat_role(bot, group.id, admin.id) == "admin"
    assert await get_chat_role(bot, group.id, member.id) == "member"
    inject_faults(build_rate_limit_error(200))
    with pytest.raises(TelegramRetryAfter):
        await get_chat_role(bot, group.id, admin.id)


async def test_responses_to_comment_stay_in_channel_post_thread(bot_without_worker):
    user = bot_without_worker.create_user()
    group = bot_without_worker.create_group(admins=[user], supergroup=True)
    channel_post = bot_without_worker.create_channel_post(group)
    await user.send_text("/settings", reply_to=channel_post)
    panel = group.last_bot_message
    panel.deleted = True
    await user.click_button("More", panel)
    request_message = await user.send_text(REQUEST, reply_to=channel_post)
    request_message.deleted = group.last_bot_message.deleted = True
    await bot_without_worker.finish_jobs(build_job_result("The cat went out.", " The end."))
    assert [message.thread_root for message in group.bot_messages] == [channel_post, channel_post]


async def test_example_command_includes_bot_mention_only_in_groups(bot_without_worker):
    admin, other_bot = bot_without_worker.create_user(), bot_without_worker.create_user(is_bot=True)
    group = bot_without_worker.create_group(other_bot, admins=[admin])
    await admin.send_text("/settings", group)
    (example,) = group.last_bot_message.get_entity_texts("code")
    assert example.startswith(f"/settings@{USERNAME} ")

    await other_bot.send_text("Mind the rules.", group)
    await admin.send_text("/settings k=2", group)
    assert len(group.bot_messages) == 1
    await admin.send_text(example, group)
    assert "(K): 20" in group.last_bot_message.text

    await admin.send_text("/settings")
    assert admin.chat.last_bot_message.get_entity_texts("code") == [
        example.replace(f"@{USERNAME}", "")
    ]
