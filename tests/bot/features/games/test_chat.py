from tests.bot.features.games.chat_driver import ChatDriver, finish_pending_job
from tests.support.stories import build_job_result

PHRASES = ("old fence", "first snow", "red button")


async def test_relay_runs_from_rules_message_to_rematch(chat_driver, bot_without_worker):
    anna, boris, clara = chat_driver.players
    await chat_driver.start_game("/story rounds=1 seconds=45 style=mystery It began.")
    rules = chat_driver.group.bot_messages[0].text
    assert [line[:2] for line in rules.splitlines()[1:4]] == ["1.", "2.", "3."]

    move = await anna.send_text("old fence", reply_to=chat_driver.status_message)
    await boris.send_text("/add first snow", chat_driver.group)
    suggested_phrase = (
        (await clara.click_button("Random", chat_driver.group)).text.split("“")[1].rstrip("”")
    )
    assert move.reaction == "👍"
    await bot_without_worker.advance_clock(10)
    assert (
        "35 s left" in chat_driver.status_message.text
        and "Anna, Boris, Clara" in chat_driver.status_message.text
    )

    await clara.click_button("Everyone's in", chat_driver.group)
    await finish_pending_job(bot_without_worker)
    assert sorted(chat_driver.group.find_bot_message("grey morning").bold_texts) == sorted(
        [*PHRASES[:2], suggested_phrase]
    )
    assert "Anna" not in repr(chat_driver.group.find_bot_message("best phrase of round 1"))
    assert "yourself" in (await anna.click_button("old fence", chat_driver.group)).text
    await boris.click_button("old fence", chat_driver.group)
    await clara.click_button("old fence", chat_driver.group)
    assert "Not everyone" in (await boris.click_button("Show the result", chat_driver.group)).text
    await anna.click_button("Show the result", chat_driver.group)
    assert (
        "🏅 old fence — Anna · 2 votes"
        in chat_driver.group.find_bot_message("phrases of round 1").text
    )
    assert (
        "To finish without it" in chat_driver.group.last_bot_message.text
    )  # No worker is running.
    await finish_pending_job(bot_without_worker)
    finale, page, _ = chat_driver.group.bot_messages[-3:]
    assert (
        finale.bold_texts == page.bold_texts == ["The Long Night"] and "long night." in finale.text
    )
    assert b"<h1>The Long Night</h1>" in page.file[1]
    assert "Anna wins!" in chat_driver.group.last_bot_message.text

    await boris.send_text("/top", chat_driver.group)
    assert (
        chat_driver.group.last_bot_message.text.splitlines()[1]
        == "🥇 Anna — wins: 1 of 1, points: 2"
    )
    await boris.click_button("Rematch", chat_driver.group)
    assert "1 round of 45 s · 🎭 Mystery" in chat_driver.group.bot_messages[-2].text
    assert "already on" in (await clara.click_button("Rematch", chat_driver.group)).text


async def test_off_topic_messages_are_ignored_during_and_after_game(bot_without_worker):
    chat_driver = await ChatDriver(bot_without_worker, privacy=False).start_game()
    anna = chat_driver.players[0]
    await chat_driver.submit_group_moves(*PHRASES)
    await chat_driver.complete_round()
    for has_ended in (False, True):
        messages = chat_driver.group.bot_messages
        await anna.send_text("blue bicycle", chat_driver.group)
        for message in messages if has_ended else messages[:-1]:
            assert (await anna.send_text("ha ha | nice", reply_to=message)).reaction is None
        assert (
            chat_driver.group.bot_messages == messages
            and not await bot_without_worker.get_job_payloads()
        )
        await chat_driver.end_game()


async def test_job_uses_opening_language_and_chat_settings(bot_without_worker):
    admin = bot_without_worker.create_user("Admin")
    chat_driver = ChatDriver(bot_without_worker, admins=[admin])
    await admin.send_text("/settings k=3 method=classic", chat_driver.group)
    await chat_driver.start_game("/story Шёл дождь.")
    await chat_driver.submit_group_moves("рыжий кот")
    await bot_without_worker.advance_clock(60)
    (job,) = await bot_without_worker.get_job_payloads()
    options = job.passages[0].options
    assert (job.language, job.stream, options.top_k, options.method) == ("ru", False, 3, "smooth")
    assert options.style == "funny"
    assert "писать некому" in chat_driver.group.find_bot_message("Раунд 1 из 5").text


async def test_story_continues_beyond_max_prompt_length(bot_without_worker):
    user = bot_without_worker.create_user()
    await user.send_text("/story " + "It began. " * 100)
    for number in range(6):
        if number < 5:
            await user.send_text(f"phrase {number}")
        (job,) = await bot_without_worker.get_job_payloads()
        storyline = job.passages[0].storyline
        assert (storyline.prompt or storyline.past).startswith("It began.")
        assert not number or storyline.past.endswith(f"End {number - 1}.")
        await bot_without_worker.finish_jobs(
            build_job_result(storyline.prompt, " More." * 200 + f" End {number}.")
        )
    page = user.chat.bot_messages[-2].file[1].decode()
    assert page.count("It began.") == 100 and page.count("More.") == 1200


async def test_control_commands_require_starter_or_admin_including_anonymous(bot_without_worker):
    admin = bot_without_worker.create_user("Admin")
    chat_driver = await ChatDriver(bot_without_worker, admins=[admin], supergroup=True).start_game()
    await chat_driver.submit_group_moves(*PHRASES)
    move = await chat_driver.players[1].send_text("/add rude words", chat_driver.group)
    for command in ("/go", "/end"):
        await chat_driver.players[1].send_text(command, chat_driver.group)
        assert "Only whoever started" in chat_driver.group.last_bot_message.text

    await admin.send_text("/strike", reply_to=move)
    assert "Boris, please give another" in chat_driver.group.last_bot_message.text
    anonymous = bot_without_worker.create_anonymous_admin()
    await anonymous.send_text("/go", chat_driver.group)
    (job,) = await bot_without_worker.get_job_payloads()
    assert "rude words" not in job.passages[0].storyline.phrases
    await anonymous.send_text("/end", chat_driver.group)
    assert "stopped" in chat_driver.group.last_bot_message.text


async def test_strike_after_round_removes_phrase_from_passage_and_ballot(chat_driver):
    await chat_driver.start_game()
    await chat_driver.submit_group_moves("old fence", "rude words", "red button")
    await chat_driver.complete_round()
    await chat_driver.players[0].send_text("/strike rude words", chat_driver.group)
    assert not [message for message in chat_driver.group.bot_messages if "rude" in repr(message)]


async def test_end_command_records_points_but_no_win(chat_driver):
    await chat_driver.start_game()
    await chat_driver.submit_group_moves(*PHRASES)
    await chat_driver.complete_round()
    for voter in chat_driver.players[1:]:
        await voter.click_button("old fence", chat_driver.group)
    await chat_driver.end_game()
    await chat_driver.players[0].send_text("/top", chat_driver.group)
    assert "Anna — wins: 0 of 1, points: 2" in chat_driver.group.last_bot_message.text


async def test_burst_of_moves_callbacks_and_errors_sends_few_messages(
    chat_driver, bot_without_worker
):
    await chat_driver.start_game()
    anna, status, calls = (
        chat_driver.players[0],
        chat_driver.status_message,
        bot_without_worker.telegram.calls,
    )
    initial_call_count = calls["sendMessage"] + calls["editMessageText"]
    for number in range(12):
        await anna.send_text(f"/add phrase {number}", chat_driver.group, wait=False)
        await anna.send_callback_query(status.buttons[1]["callback_data"], status, wait=False)
        await anna.send_callback_query(status.buttons[3]["callback_data"], status, wait=False)
        invalid_move = await anna.send_text("/add one; two", chat_driver.group, wait=False)
    await bot_without_worker.wait_until_idle()
    assert calls["sendMessage"] + calls["editMessageText"] - initial_call_count <= 6
    assert invalid_move.reaction == "🤨"


async def test_concurrent_moves_are_accepted_unless_duplicate(chat_driver, bot_without_worker):
    await chat_driver.start_game()
    phrases = ("old fence", "first snow", "old fence")
    moves = [
        await player.send_text(f"/add {phrase}", chat_driver.group, wait=False)
        for player, phrase in zip(chat_driver.players, phrases, strict=True)
    ]
    await bot_without_worker.wait_until_idle()
    assert [move.reaction for move in moves] == ["👍", "👍", None]
    assert (
        chat_driver.group.last_bot_message.reply_to is moves[2]
        and "come up" in chat_driver.group.last_bot_message.text
    )


async def test_stale_callbacks_are_rejected_and_do_not_affect_later_game(
    chat_driver, bot_without_worker
):
    anna = chat_driver.players[0]
    await chat_driver.start_game()
    first_status = chat_driver.status_message
    await chat_driver.submit_group_moves(*PHRASES)
    await chat_driver.complete_round()
    ballot = chat_driver.group.find_bot_message("best phrase")
    vote, extend = ballot.buttons[0]["callback_data"], "game:{}:extend:1"
    game_id = vote.split(":")[1]
    assert (
        "no longer works"
        in (await anna.send_callback_query(extend.format(game_id), first_status)).text
    )
    assert (await anna.send_callback_query(f"ballot:{game_id}:1:99", ballot)).alert

    await chat_driver.end_game()
    await chat_driver.start_game()
    assert "over" in (await anna.send_callback_query(vote, ballot)).text
    assert (await anna.send_callback_query("rematch:relay:en:999:1", ballot)).alert


async def test_legacy_rematch_callback_uses_chat_style(bot_without_worker):
    user = bot_without_worker.create_user()
    await user.send_text("/settings style=bedtime")
    await user.send_callback_query("rematch:relay:en:3:60", user.chat.last_bot_message)
    await user.send_text("old fence")
    (job,) = await bot_without_worker.get_job_payloads()
    assert user.chat.find_bot_message("3 rounds") and job.passages[0].options.style == "bedtime"


async def test_anonymous_admin_can_use_ready_button_in_own_game(bot_without_worker):
    anonymous = bot_without_worker.create_anonymous_admin()
    chat_driver = ChatDriver(bot_without_worker, admins=[anonymous], supergroup=True)
    await anonymous.send_text("/story It began.", chat_driver.group)
    await chat_driver.submit_group_moves("old fence")
    assert (await chat_driver.players[1].click_button("Everyone's in", chat_driver.group)).alert
    assert not (await anonymous.click_button("Everyone's in", chat_driver.group)).alert
    assert await bot_without_worker.get_job_payloads()


async def test_game_started_in_channel_comments_stays_in_thread(bot_without_worker):
    chat_driver = ChatDriver(bot_without_worker, supergroup=True)
    channel_post = bot_without_worker.create_channel_post(chat_driver.group)
    await chat_driver.start_game("/story rounds=1 It began.", reply_to=channel_post)
    await chat_driver.submit_group_moves(*PHRASES)  # Sent from outside the comment thread.
    await chat_driver.complete_round()
    await chat_driver.end_game()
    assert len(chat_driver.group.bot_messages) == 6
    assert {message.thread_root for message in chat_driver.group.bot_messages} == {channel_post}


async def test_prompted_move_methods_work_after_other_bot_message(bot_without_worker):
    chat_driver = await ChatDriver(bot_without_worker).start_game()
    anna, boris, clara = chat_driver.players
    (example_command,) = chat_driver.status_message.get_entity_texts("code")
    chat_driver.group.append_message(
        "Mind the rules.", sender=bot_without_worker.create_user("Moderator", is_bot=True)
    )
    moves = [
        await anna.send_text(
            example_command.replace("your phrase", "old fence"), chat_driver.group
        ),
        await boris.send_text("first snow", reply_to=chat_driver.status_message),
        await clara.send_text("/add red button", chat_driver.group),
    ]
    assert [move.reaction for move in moves] == ["👍", "👍", None]


async def test_topics_have_independent_games(bot_without_worker):
    chat_driver = ChatDriver(bot_without_worker, forum=True)
    await chat_driver.start_game(topic=7)
    await chat_driver.start_game("/duel It began.", topic=8)
    await chat_driver.start_game(topic=7)
    assert "already on" in chat_driver.group.last_bot_message.text
    await chat_driver.submit_group_moves("old fence", topic=9)
    assert "No game" in chat_driver.group.last_bot_message.text

    await chat_driver.submit_group_moves(*PHRASES, topic=7)
    await chat_driver.complete_round()
    assert chat_driver.group.find_bot_message("grey morning").topic == 7
    assert chat_driver.group.find_bot_message("at least two").topic == 8


async def test_player_names_are_sanitized_and_input_is_not_auto_linked(bot_without_worker):
    chat_driver = ChatDriver(bot_without_worker, "вася >_<", "\u3164\u200b", "@everyone <b>")
    await chat_driver.start_game("/story rounds=1 See evil.com, @someone.")
    await chat_driver.submit_group_moves("<i>x</i> & _y_", "@somebody /help", "go to spam.com")
    await chat_driver.complete_round()
    await chat_driver.players[0].click_button("spam", chat_driver.group)
    await chat_driver.end_game()
    await chat_driver.players[0].send_text("/top", chat_driver.group)

    credits = chat_driver.group.find_bot_message("phrases of round").text
    assert "<i>x</i> & _y_ — вася >_<" in credits and "/help — №" in credits
    assert [
        entity for message in chat_driver.group.bot_messages for entity in message.auto_linked_texts
    ] == []


async def test_cancel_stops_user_job_or_suggests_end_command(chat_driver, bot_without_worker):
    anna = (await chat_driver.start_game()).players[0]
    await anna.send_text("/write It rained. | a cat", chat_driver.group)
    await anna.send_text("/cancel", chat_driver.group)
    assert chat_driver.group.last_bot_message.text == "Cancelled."
    await anna.send_text("/cancel", chat_driver.group)
    assert chat_driver.group.last_bot_message.auto_linked_texts == ["/end"]


async def test_new_game_error_shows_original_command(bot_without_worker):
    for command_text in ("/duel 3", "/smuggle rounds=0", "/duel seconds=1"):
        chat_driver = await ChatDriver(bot_without_worker, "Anna").start_game(command_text)
        assert (
            chat_driver.group.last_bot_message.get_entity_texts("code")[-1].split("@")[0]
            == command_text.split()[0]
        )


async def test_tied_players_share_rank_in_final_scores_and_leaderboard(chat_driver):
    anna, boris, _ = (await chat_driver.start_game("/story rounds=1 It began.")).players
    await chat_driver.submit_group_moves(*PHRASES)
    await chat_driver.complete_round()
    await anna.click_button("first snow", chat_driver.group)
    await boris.click_button("old fence", chat_driver.group)
    await chat_driver.harness.advance_clock(60)
    await finish_pending_job(chat_driver.harness)
    assert "shared by Anna and Boris" in chat_driver.group.last_bot_message.text
    await anna.send_text("/top", chat_driver.group)
    assert [row.split()[0] for row in chat_driver.group.last_bot_message.text.splitlines()[1:]] == [
        "🥇",
        "🥇",
        "3.",
    ]


async def test_second_phrase_in_solo_game_replaces_queued_job(bot_without_worker):
    user = bot_without_worker.create_user()
    for text in ("/story It began.", "old fense", "old fence"):
        await user.send_text(text)
    (job,) = await bot_without_worker.get_job_payloads()
    assert job.passages[0].storyline.phrases == ("old fence",)
