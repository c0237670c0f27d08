from bot.features.games.rules.transitions import REPLACEMENT_WINDOW_SECONDS
from tests.bot.features.games.chat_driver import ChatDriver, finish_pending_job


def dump_message_history(group):
    messages = [message for message in group.message_history if message.sender is None]
    return str([(message.text, message.edit_history, message.keyboard) for message in messages])


async def test_smuggler_phrases_stay_hidden_until_result(chat_driver, bot_without_worker):
    anna, boris, _ = chat_driver.players
    await chat_driver.start_game("/smuggle It began.")
    await chat_driver.submit_private_moves("Sesame {}", "tiny {}", "{} at sea")
    words = [player.chat.bot_messages[0].bold_texts[-1] for player in chat_driver.players]
    await bot_without_worker.advance_clock(60)
    assert not (await bot_without_worker.get_job_payloads())[0].stream
    assert not any(word in dump_message_history(chat_driver.group) for word in [*words, "sesame"])

    await chat_driver.complete_round()
    ballot = chat_driver.group.find_bot_message("smuggled in")
    options, anna_phrase = ballot.button_labels[:-1], f"sesame {words[0]}"
    assert ballot.bold_texts == ["3 of these were smuggled in by players."]
    assert anna_phrase in options and len(options) == 8 and options == sorted(options)
    assert [button["callback_data"].split(":")[2:] for button in ballot.buttons[:-1]] == [
        ["1", str(number)] for number in range(8)
    ]

    assert "is yours" in (await anna.click_button(anna_phrase, ballot)).text
    assert (
        await boris.click_button(anna_phrase, ballot)
    ).text == f"Your guesses: {anna_phrase}. Left: 1."
    decoy = next(option for option in options if not any(word in option for word in words))
    await boris.click_button(decoy, ballot)
    await bot_without_worker.advance_clock(60)
    result_message = chat_driver.group.find_bot_message("the reveal")
    assert (
        result_message.bold_texts.count(anna_phrase) == 2
        and f"{anna_phrase} — Anna. Caught by: Boris" in result_message.text
    )
    assert "False alarms: Boris" in result_message.text
    assert (
        "Round 2: your turn" in anna.chat.last_bot_message.text
        and words[0] not in anna.chat.last_bot_message.bold_texts
    )


async def test_duel_continuations_are_anonymous_until_ballot_closes(
    chat_driver, bot_without_worker
):
    anna, boris, clara = chat_driver.players
    await chat_driver.start_game("/duel It began.")
    await chat_driver.submit_private_moves("old fence", "first snow")
    await clara.click_button("🤫", chat_driver.group)
    await clara.click_button("Random")
    assert "Your phrase" in clara.chat.last_bot_message.text
    await chat_driver.complete_round()
    ballot = chat_driver.group.find_bot_message("Which one")
    assert ballot.button_labels == ["1", "2", "3"] and "Boris" not in ballot.text

    number = ballot.bold_texts[ballot.bold_texts.index("first snow") - 1][0]
    await anna.click_button(number, ballot)
    await bot_without_worker.advance_clock(60)
    assert chat_driver.group.find_bot_message("goes to Boris").bold_texts[1] == "first snow"
    for player in chat_driver.players:
        await player.send_text(f"phrase of {player.name}")
    (job,) = await bot_without_worker.get_job_payloads()
    assert {passage.storyline.past.count("first snow") for passage in job.passages} == {1}
    assert "old fence" not in job.passages[0].storyline.past
    assert boris.chat.message_history[-2].reaction == "👍"


async def test_private_relay_move_is_anonymous_until_ballot_closes(chat_driver):
    anna, boris, _ = chat_driver.players
    await chat_driver.start_game()
    await chat_driver.submit_private_moves("sesame fence")
    await boris.send_text("/add first snow", chat_driver.group)
    assert "sesame" not in dump_message_history(chat_driver.group)
    await chat_driver.complete_round()
    await boris.click_button("sesame fence", chat_driver.group)
    assert "Round 2: your turn" in anna.chat.last_bot_message.text
    assert "— Anna" not in dump_message_history(chat_driver.group)
    await anna.click_button("first snow", chat_driver.group)
    assert (
        "sesame fence — Anna · 1 vote"
        in chat_driver.group.find_bot_message("phrases of round 1").text
    )


async def test_secret_move_sent_in_group_is_rejected(chat_driver):
    await chat_driver.start_game("/duel It began.")
    await chat_driver.submit_group_moves("old fence")
    assert (
        "secret" in chat_driver.group.last_bot_message.text
        and "Moved" not in chat_driver.status_message.text
    )


async def test_deep_link_rejects_non_player(chat_driver, bot_without_worker):
    await chat_driver.start_game("/smuggle It began.")
    link = (await chat_driver.players[0].click_button("🤫", chat_driver.group)).url
    non_player = bot_without_worker.create_user("Stranger")
    for payload in (link.partition("=")[2], "game_1_x", "game_"):
        await non_player.send_text(f"/start {payload}")
        assert "haven't joined" in non_player.chat.last_bot_message.text
    private_prompt = chat_driver.players[0].chat.last_bot_message
    assert (
        await non_player.send_callback_query(
            private_prompt.buttons[0]["callback_data"], non_player.chat.last_bot_message
        )
    ).alert


async def test_private_move_routes_to_latest_or_replied_game(bot_without_worker):
    first_driver, second_driver = ChatDriver(bot_without_worker), ChatDriver(bot_without_worker)
    anna = second_driver.players[0] = first_driver.players[0]
    private_prompts = []
    for chat_driver in (first_driver, second_driver):
        await chat_driver.start_game("/smuggle It began.")
        await anna.click_button("🤫", chat_driver.group)
        private_prompts.append(anna.chat.last_bot_message)
    assert (await anna.send_text(f"big {private_prompts[1].bold_texts[-1]}")).reaction == "👍"
    assert (
        await anna.send_text(
            f"big {private_prompts[0].bold_texts[-1]}", reply_to=private_prompts[0]
        )
    ).reaction == "👍"


async def test_private_chat_accepts_story_requests_during_and_after_game(
    chat_driver, bot_without_worker
):
    anna = chat_driver.players[0]
    await chat_driver.start_game("/duel It began.")
    await anna.click_button("🤫", chat_driver.group)
    await anna.send_text("It rained. | a cat")
    assert len(await bot_without_worker.get_job_payloads()) == 1
    await anna.send_text("/end", chat_driver.group)
    await anna.send_text("It snowed.")
    assert "Which phrases" in anna.chat.last_bot_message.text


async def test_solo_relay_accepts_plain_text_and_has_no_scores(bot_without_worker):
    user = bot_without_worker.create_user()
    await user.send_text("/duel")
    assert "needs a group" in user.chat.last_bot_message.text
    await user.send_text("/story rounds=2")
    await user.send_text("old fence")
    await bot_without_worker.advance_clock(REPLACEMENT_WINDOW_SECONDS)
    await user.send_text("first snow")  # Sent while the first round is generating.
    for _ in range(3):
        await finish_pending_job(bot_without_worker)
    assert [
        message.bold_texts for message in user.chat.bot_messages if "grey morning" in message.text
    ] == [
        ["old fence"],
        ["first snow"],
    ]
    assert user.chat.bot_messages[-2].file and user.chat.last_bot_message.text == "🏁 The end!"


async def test_plain_text_routes_to_latest_game_or_input_prompt(chat_driver, bot_without_worker):
    anna, solo_user = chat_driver.players[0], bot_without_worker.create_user()
    await chat_driver.start_game("/duel It began.")
    for user, trigger_move_prompt in [
        (anna, lambda: anna.click_button("🤫", chat_driver.group)),
        (solo_user, lambda: solo_user.send_text("/story It began.")),
    ]:
        await user.send_text("Never mind.")
        await trigger_move_prompt()
        assert (await user.send_text("old fence")).reaction == "👍"
        await user.send_text("/write It rained.")
        assert (await user.send_text("a cat")).reaction is None
        assert (
            str((await bot_without_worker.get_job_payloads())[-1].passages[0].storyline)
            == "It rained. | a cat"
        )


async def test_solo_hints_omit_admins_and_cancel_retains_round_job(bot_without_worker):
    user = bot_without_worker.create_user()
    await user.send_text("/go")
    assert user.chat.last_bot_message.auto_linked_texts == ["/story"]
    for text in ("/story", "old fence"):
        await user.send_text(text)
    for command in ("/story", "/cancel"):
        await user.send_text(command)
        assert (
            user.chat.last_bot_message.auto_linked_texts == ["/end"]
            and "admin" not in user.chat.last_bot_message.text
        )
    assert len(await bot_without_worker.get_open_job_ids()) == 1
