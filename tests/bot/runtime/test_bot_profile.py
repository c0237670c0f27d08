from bot.features import FEATURES
from bot.runtime.bot_profile import configure_bot_profile
from tests.support.api_limits import ApiError
from tests.support.fake_bot_api import InjectedFault
from tests.support.processes import wait_until


async def test_startup_sets_description_inline_mode_and_operator_menu(
    make_bot_harness, empty_redis_url
):
    telegram = (await make_bot_harness(empty_redis_url, operators="5")).telegram
    await wait_until(lambda: telegram.bot_settings)
    assert telegram.bot_settings == {
        "supports_inline_queries": True,
        "inline_feedback_share_denominator": 1,
        "inline_query_placeholder": "начало | фраза; фраза",
    }
    assert "stories" in telegram.descriptions[None] and "истории" in telegram.descriptions["ru"]
    commands = {entry["command"] for entry in telegram.menus["chat", None]}
    assert {"write", "status", "outline"} <= commands


async def test_operator_description_and_placeholder_are_retained(bot_without_worker):
    telegram = bot_without_worker.telegram
    await wait_until(lambda: telegram.bot_settings)
    telegram.descriptions, telegram.bot_settings = {None: "Our school's bot."}, {}
    telegram.me["supports_inline_queries"] = True
    await configure_bot_profile(bot_without_worker.services, FEATURES)
    assert telegram.descriptions == {None: "Our school's bot."}
    assert "inline_query_placeholder" not in telegram.bot_settings


async def test_method_missing_from_older_server_is_skipped(bot_without_worker):
    telegram = bot_without_worker.telegram
    await wait_until(lambda: telegram.bot_settings)
    telegram.faults.append(fault := InjectedFault(ApiError(404, "Not Found"), "setMySettings"))
    await bot_without_worker.restart()
    await wait_until(lambda: fault.times == 0)
    user = bot_without_worker.create_user()
    await user.send_text("/start")
    assert user.chat.bot_messages
