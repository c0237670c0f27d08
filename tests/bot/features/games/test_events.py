import re

import pytest

from tests.bot.features.games.chat_driver import ChatDriver, finish_pending_job
from tests.bot.features.test_privacy import dump_redis
from tests.support.api_limits import build_rate_limit_error
from tests.support.fake_bot_api import InjectedFault
from tests.support.processes import wait_until
from tests.support.stories import build_job_result

PHRASES = ("sesame fence", "first snow", "red button")


async def test_game_and_timer_survive_restart(chat_driver, bot_without_worker):
    await chat_driver.start_game()
    await chat_driver.submit_group_moves(*PHRASES)
    await bot_without_worker.restart()
    await bot_without_worker.advance_clock(60)
    await bot_without_worker.restart()
    await chat_driver.complete_round()
    assert "Round 2 of 5" in chat_driver.status_message.text


@pytest.mark.parametrize("announce", [True, False])
async def test_game_continues_after_supergroup_migration(chat_driver, bot_without_worker, announce):
    anna, boris, _ = chat_driver.players
    await chat_driver.start_game("/duel rounds=1 It began.")
    await chat_driver.submit_private_moves(*PHRASES[:2])
    await bot_without_worker.migrate_to_supergroup(chat_driver.group, announce=announce)
    await anna.send_text("blue bicycle")
    await chat_driver.complete_round()
    ballot = chat_driver.group.find_bot_message("Which one")
    assert (
        "blue bicycle" in ballot.bold_texts and ballot in chat_driver.group.messages_by_id.values()
    )
    await boris.click_button(
        ballot.bold_texts[ballot.bold_texts.index("blue bicycle") - 1][0], ballot
    )
    await chat_driver.end_game()
    await anna.send_text("/top", chat_driver.group)
    assert "Anna — wins: 1 of 1" in chat_driver.group.last_bot_message.text


async def test_migration_resends_open_ballot_and_status_message(chat_driver, bot_without_worker):
    await chat_driver.start_game()
    await chat_driver.submit_group_moves(*PHRASES)
    await chat_driver.complete_round()
    await bot_without_worker.migrate_to_supergroup(chat_driver.group)
    ballot, status = chat_driver.group.bot_messages[-2:]
    assert {ballot, status} <= set(chat_driver.group.messages_by_id.values())
    assert "Your vote" in (await chat_driver.players[0].click_button("first snow", ballot)).text
    assert (
        await chat_driver.players[0].send_text("blue bicycle", reply_to=status)
    ).reaction == "👍"


async def test_failed_round_can_be_retried(chat_driver, bot_without_worker):
    await chat_driver.start_game()
    await chat_driver.submit_group_moves(*PHRASES)
    await bot_without_worker.advance_clock(60)
    await bot_without_worker.fail_jobs()
    assert "Your phrases are kept" in chat_driver.status_message.text
    await chat_driver.players[0].send_text("/go", chat_driver.group)
    await chat_driver.complete_round()
    assert sorted(chat_driver.group.find_bot_message("grey morning").bold_texts) == sorted(PHRASES)


async def test_round_reports_unavailable_models(chat_driver, bot_without_worker):
    await chat_driver.start_game()
    await chat_driver.submit_group_moves(*PHRASES)
    await bot_without_worker.advance_clock(60)
    await bot_without_worker.fail_jobs("unavailable")
    assert "another language" in chat_driver.group.find_bot_message("load the models").text
    assert chat_driver.group.last_bot_message is chat_driver.status_message


async def test_solo_go_command_requests_phrase(bot_without_worker):
    user = bot_without_worker.create_user()
    await user.send_text("/story It rained.")
    await user.send_text("/go")
    assert "Send me a phrase" in user.chat.last_bot_message.text


async def test_games_in_multiple_topics_respect_user_job_limit(bot_without_worker):
    await bot_without_worker.restart(user_jobs=2)
    chat_driver, topics = ChatDriver(bot_without_worker, forum=True), range(1, 6)
    for topic in topics:
        await chat_driver.start_game(f"/story rounds=1 seconds=600 Topic {topic}.", topic=topic)
        await chat_driver.submit_group_moves(*PHRASES[:1], topic=topic)
    await bot_without_worker.advance_clock(600)
    assert chat_driver.group.find_bot_message("as soon as there is room")
    finished_jobs = []
    while jobs := await bot_without_worker.get_job_payloads():
        assert len(jobs) <= 2
        finished_jobs += jobs
        await bot_without_worker.finish_jobs(build_job_result("", "So it went."))
        await bot_without_worker.advance_clock(30)
    assert len(finished_jobs) == 2 * len(topics)  # One round job and one finale job per topic.
    assert {
        message.topic for message in chat_driver.group.bot_messages if "The end!" in message.text
    } == {*topics}


async def test_game_ends_when_language_becomes_unsupported(chat_driver, bot_without_worker):
    await chat_driver.start_game()
    await chat_driver.submit_group_moves(*PHRASES)
    await bot_without_worker.restart(languages="ru")
    for _ in range(2):
        await bot_without_worker.advance_clock(60)
    assert "failed twice" in chat_driver.group.last_bot_message.text


async def test_countdown_pauses_while_429_delays_delivery(chat_driver, bot_without_worker):
    anna = chat_driver.players[0]
    fault = InjectedFault(build_rate_limit_error(1), chat_id=chat_driver.group.id)
    bot_without_worker.telegram.faults.append(fault)
    await anna.send_text("/story It began.", chat_driver.group, wait=False)
    await wait_until(lambda: fault.times == 0)
    await bot_without_worker.advance_clock(100)
    assert (
        "60 s left" in chat_driver.status_message.text
        and "No phrases" not in chat_driver.group.format_transcript()
    )
    await anna.send_text("old fence", reply_to=chat_driver.status_message)
    await bot_without_worker.advance_clock(50)
    assert not await bot_without_worker.get_job_payloads()
    await bot_without_worker.advance_clock(10)
    assert await bot_without_worker.get_job_payloads()


async def test_round_times_out_after_clock_moves_backward(chat_driver, bot_without_worker):
    await chat_driver.start_game()
    await chat_driver.submit_group_moves(*PHRASES)
    bot_without_worker.rewind_wall_clock(3600)
    await bot_without_worker.advance_clock(60)
    assert await bot_without_worker.get_job_payloads()


@pytest.mark.parametrize("is_removed_by_bot", [False, True])
async def test_round_does_not_wait_for_member_removed_from_forum(
    bot_without_worker, is_removed_by_bot
):
    chat_driver = await ChatDriver(bot_without_worker, forum=True).start_game(topic=7)
    await chat_driver.submit_group_moves(*PHRASES, topic=7)
    await chat_driver.complete_round()
    await chat_driver.submit_group_moves("one thing", "another thing", topic=7)
    assert not await bot_without_worker.get_job_payloads()
    remover = (
        bot_without_worker.create_user("Moderator", is_bot=True)
        if is_removed_by_bot
        else chat_driver.players[2]
    )
    await remover.remove_group_member(chat_driver.players[2], chat_driver.group)
    assert len(await bot_without_worker.get_job_payloads()) == 1


async def test_idle_game_ends_and_persists_only_scores(
    chat_driver, bot_without_worker, empty_redis_url
):
    await chat_driver.start_game()
    await chat_driver.submit_group_moves(*PHRASES)
    await chat_driver.complete_round()
    for _ in range(2):
        await bot_without_worker.advance_clock(60)
    await finish_pending_job(bot_without_worker)
    assert "the game is over" in chat_driver.group.last_bot_message.text
    stored_data = dump_redis(empty_redis_url)
    assert {key.split(":")[2] for key in stored_data if stored_data[key][0] == -1} == {
        "retention",
        "scores",
        "scores-in",
    }
    assert not [key for key in stored_data if ":game:" in key and ":message:" not in key]
    assert not [key for key in stored_data if ":timer" in key]


@pytest.mark.parametrize("in_group", [False, True])
async def test_forget_deletes_user_from_all_leaderboards_and_games(
    chat_driver, bot_without_worker, empty_redis_url, in_group
):
    forum_driver = ChatDriver(bot_without_worker, forum=True)
    anna = chat_driver.players[0] = forum_driver.players[0] = bot_without_worker.create_user(
        "Zenobia"
    )
    await chat_driver.start_game()
    await chat_driver.submit_group_moves(*PHRASES)
    await chat_driver.complete_round()
    await chat_driver.end_game()
    await forum_driver.start_game(topic=7)
    await forum_driver.submit_group_moves(*PHRASES, topic=7)
    await forum_driver.complete_round()

    await anna.confirm_forget(chat_driver.group if in_group else None)
    stored_data = dump_redis(empty_redis_url)
    texts = " ".join(text for _, text in stored_data.values())
    assert "Zenobia" not in texts and "sesame" not in texts
    assert not [key for key in stored_data if f"scores-in:{anna.id}" in key]
    await chat_driver.players[1].send_text("/top", chat_driver.group)
    assert "Boris" in chat_driver.group.last_bot_message.text
    assert forum_driver.group.find_bot_message("best phrase").button_labels.count("first snow") == 1


@pytest.mark.parametrize("role", ["starter", "struck", "voter", "alone"])
async def test_forget_deletes_id_and_phrase_from_game_timers_and_job(
    chat_driver, bot_without_worker, empty_redis_url, role
):
    user = bot_without_worker.create_user("Zenobia")
    chat_driver.group.members.append(user)
    if role == "alone":
        await user.send_text("/story It began.")
        await user.send_text("sesame fence")
    else:
        await (user if role == "starter" else chat_driver.players[0]).send_text(
            "/story", chat_driver.group
        )
        await user.click_button("+30", chat_driver.group)
        if role == "struck":
            await user.send_text("/add sesame fence", chat_driver.group)
            await chat_driver.players[0].send_text("/strike sesame fence", chat_driver.group)
        await chat_driver.submit_group_moves("old fence", "first snow")
        await bot_without_worker.advance_clock(90)
        if role == "voter":
            await finish_pending_job(bot_without_worker)
            await user.click_button("old fence", chat_driver.group)

    await user.confirm_forget()
    stored_data = dump_redis(empty_redis_url)
    for key in [key for key in stored_data if not {"usage", "seen", "handled"} & {*key.split(":")}]:
        assert not re.search(
            rf"(?<![0-9a-f.]){user.id}(?![0-9a-f])|sesame", key + stored_data[key][1]
        )
    assert len(await bot_without_worker.get_job_payloads()) == (role in ("starter", "struck"))
