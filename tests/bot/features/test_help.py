import pytest

from tests.support.processes import wait_until


@pytest.mark.parametrize(("language", "letter"), [("ru", "я"), ("en", "e")])
@pytest.mark.parametrize("command", ["/start", "/help"])
async def test_example_button_submits_example_request(
    bot_without_worker, command, language, letter
):
    user = bot_without_worker.create_user(language=language)
    await user.send_text(command)
    example = max(user.chat.last_bot_message.get_entity_texts("code"), key=len)
    await user.click_button("▶️")
    (job,) = await bot_without_worker.get_job_payloads()
    assert str(job.passages[0].storyline) == example
    assert job.language == language
    assert letter in user.chat.bot_messages[0].text


async def test_example_uses_supported_language(make_bot_harness, empty_redis_url):
    bot_with_worker = await make_bot_harness(empty_redis_url, languages="en")
    user = bot_with_worker.create_user(language="ru")
    await user.send_text("/start")
    await user.click_button("▶️")
    assert [job.language for job in await bot_with_worker.get_job_payloads()] == ["en"]

    await user.send_text("Кот вышел. | забор")
    assert "не пишет по-русски" in user.chat.last_bot_message.text


async def test_group_greeting_contains_working_group_command(bot_without_worker):
    user = bot_without_worker.create_user()
    group = bot_without_worker.create_group(user)
    await user.set_bot_status(group, "member")
    await user.send_text(max(group.last_bot_message.get_entity_texts("code"), key=len), group)
    assert len(await bot_without_worker.get_open_job_ids()) == 1

    await user.send_text("/help", group)
    assert "stay out of all other talk" in group.last_bot_message.text
    assert {"/write", "/settings", "/forget"} <= set(group.last_bot_message.auto_linked_texts)


async def test_command_menu_is_registered_for_both_locales(bot_without_worker):
    menus = bot_without_worker.telegram.menus
    await wait_until(lambda: len(menus) == 4)
    private_commands = {entry["command"]: entry["description"] for entry in menus["default", "ru"]}
    assert {"write", "settings", "help", "cancel", "forget"} <= private_commands.keys()
    assert not {"status", "outline"} & {
        entry["command"] for menu in menus.values() for entry in menu
    }
    assert private_commands["help"] == "Как это работает"
    assert menus["all_group_chats", None][0]["command"] == "write"


async def test_unsupported_private_message_gets_help_hint(bot_without_worker):
    user = bot_without_worker.create_user()
    await user.send_text("/fly")
    await user.send_text("", dice={"emoji": "🎲", "value": 3})
    await user.send_text("", message_auto_delete_timer_changed={"message_auto_delete_time": 1})
    assert [message.auto_linked_texts for message in user.chat.bot_messages] == [
        ["/help"],
        ["/help"],
    ]
