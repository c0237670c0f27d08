import json

import pytest

from bot.text import suggestions
from c2t.parsing.storyline import Storyline
from tests.support.stories import build_job_result, get_job_storylines

REQUEST = "The cat went out. | old fence; first snow"


@pytest.mark.parametrize(
    ("language", "request_text", "again_label"),
    [("en", REQUEST, "Again"), ("ru", "Кот вышел во двор. | старый забор; первый снег", "Ещё раз")],
)
async def test_request_is_answered_with_story(bot_with_worker, language, request_text, again_label):
    user = bot_with_worker.create_user(language=language)
    request_message = await user.send_text(request_text)

    (story,) = user.chat.bot_messages
    prompt, phrases = request_text.split(" | ")
    assert story.text.startswith(prompt)
    assert story.reply_to is request_message
    assert len(story.bold_texts) == 2
    report = story.text.rpartition("\n\n")[2]
    assert all(phrase in report for phrase in phrases.split("; "))

    await user.click_button(again_label)
    assert len(user.chat.bot_messages) == 2
    assert user.chat.last_bot_message.text.startswith(prompt)


async def test_raw_text_requests_match_reference_data(bot_without_worker, reference_data_directory):
    for line in (
        (reference_data_directory / "storylines/typed-requests.jsonl")
        .read_text("utf-8")
        .splitlines()
    ):
        case, user = json.loads(line), bot_without_worker.create_user(language="ru")
        await user.send_text(case["typed"])
        if "refused" in case:
            assert await get_job_storylines(bot_without_worker) == []
            assert len(user.chat.bot_messages) == 1
        else:
            assert await get_job_storylines(bot_without_worker) == [
                Storyline(case["prompt"], tuple(case["phrases"]))
            ]
            await user.send_text("/cancel")


async def test_opening_without_phrases_prompts_for_phrases(bot_without_worker):
    user = bot_without_worker.create_user()
    await user.send_text("The cat went out.")
    assert "Which phrases" in user.chat.last_bot_message.text

    await user.send_text("old fence, first snow")
    assert await get_job_storylines(bot_without_worker) == [
        Storyline("The cat went out.", ("old fence", "first snow"))
    ]

    await user.send_text("Another opening.")
    assert "Which phrases" in user.chat.last_bot_message.text


async def test_standalone_request_overrides_pending_input(bot_without_worker):
    user = bot_without_worker.create_user()
    await user.send_text("A dog barked.")
    await user.send_text(REQUEST)
    assert (await get_job_storylines(bot_without_worker))[0].prompt == "The cat went out."


async def test_help_and_usage_commands_clear_pending_input(bot_without_worker):
    for prompt_trigger in ("A dog barked.", "/outline"):
        for command in ("/start", "/help", "/write"):
            user = bot_without_worker.create_user()
            for text in (prompt_trigger, command, "The cat went out."):
                await user.send_text(text)
            assert "Which phrases" in user.chat.last_bot_message.text
    assert await bot_without_worker.get_open_job_ids() == []


async def test_refused_answer_preserves_pending_input(bot_without_worker):
    user = bot_without_worker.create_user()
    await user.send_text("The cat went out.")
    await user.send_text("word " * 50)
    assert "200" in user.chat.last_bot_message.text
    assert "/cancel" in user.chat.last_bot_message.auto_linked_texts
    await user.send_text("snow")
    assert await get_job_storylines(bot_without_worker) == [
        Storyline("The cat went out.", ("snow",))
    ]


async def test_phrase_prompt_buttons_suggest_phrases_in_opening_language_or_none(
    bot_without_worker,
):
    user = bot_without_worker.create_user(language="en")
    await user.send_text("Кот вышел во двор.")
    await user.click_button("Pick some")
    await user.click_button("No phrases")
    with_phrases, without_phrases = await get_job_storylines(bot_without_worker)
    assert len(with_phrases.phrases) == 3
    assert set(with_phrases.phrases) <= set(suggestions.load_lines("ru", "phrases"))
    assert without_phrases == Storyline("Кот вышел во двор.")


async def test_bedtime_style_uses_bedtime_phrase_suggestions(bot_without_worker):
    user = bot_without_worker.create_user(language="en")
    await user.send_text("/settings style=bedtime")
    await user.send_text("The cat went out.")
    await user.click_button("Pick some")
    [storyline] = await get_job_storylines(bot_without_worker)
    assert set(storyline.phrases) < set(suggestions.load_lines("en", "bedtime_phrases"))


async def test_separator_typo_can_be_corrected_or_retained(bot_without_worker):
    user = bot_without_worker.create_user()
    await user.send_text("The cat went out. / old fence; first snow")
    assert user.chat.last_bot_message.get_entity_texts("code")[-1] == REQUEST
    await user.click_button("Yes")
    await user.click_button("all of it")
    await user.send_text("snow")
    assert list(map(str, await get_job_storylines(bot_without_worker))) == [
        REQUEST,
        "The cat went out. / old fence; first snow | snow",
    ]


@pytest.mark.parametrize(
    ("text", "language"), [("1984 | 42", "ru"), ("The кот | fence", "ru"), (REQUEST, "en")]
)
async def test_job_language_is_detected_from_request_with_locale_fallback(
    bot_without_worker, text, language
):
    await bot_without_worker.create_user(language="ru").send_text(text)
    assert [job.language for job in await bot_without_worker.get_job_payloads()] == [language]


@pytest.mark.parametrize("language", ["ru", "en"])
async def test_refusal_message_includes_limit(bot_without_worker, language):
    user = bot_without_worker.create_user(language=language)
    for text, limit in [
        ("a" * 40_960 + "| b", "10192"),
        ("a" * 4097 + "| b", "4096"),
        ("a |" + "b;" * 5001, "5000"),
        ("a |" + "b" * 2000, "200"),
        ("a |" + ("b" * 190 + ";") * 6, "1000"),
        ("a | ;", "|"),
        ("|", "|"),
        ("/write", "|"),
    ]:
        await user.send_text(text)
        assert limit in user.chat.last_bot_message.text.replace(",", "").replace("\xa0", "")
    assert await bot_without_worker.get_open_job_ids() == []


async def test_unknown_group_command_is_answered_only_with_bot_mention(bot_without_worker):
    anna = bot_without_worker.create_user("Anna")
    group = bot_without_worker.create_group(anna)
    await anna.send_text("/stroy@another_bot Once", group)
    assert group.bot_messages == []
    await anna.send_text("/stroy@story_test_bot Once", group)
    assert "I don't know that command" in group.last_bot_message.text


@pytest.mark.parametrize("privacy", [True, False])
async def test_group_handlers_respond_only_to_commands_and_replies(bot_without_worker, privacy):
    anna, boris = bot_without_worker.create_user("Anna"), bot_without_worker.create_user("Boris")
    group = bot_without_worker.create_group(anna, boris, privacy=privacy)
    unaddressed_message = await anna.send_text(REQUEST, group)
    await boris.send_text("either | or", reply_to=unaddressed_message)
    await boris.send_text(f"/write@another_bot {REQUEST}", group)
    await boris.send_text("/unknown", group)
    assert group.bot_messages == []

    await anna.send_text("/write@story_test_bot The cat went out.", group)
    prompt_message = group.last_bot_message
    await anna.send_text("not an answer", group)
    await anna.send_text("old fence", reply_to=prompt_message)
    await boris.send_text("A dog barked. | bone", reply_to=group.last_bot_message)
    assert list(map(str, await get_job_storylines(bot_without_worker))) == [
        "The cat went out. | old fence",
        "A dog barked. | bone",
    ]


async def test_callbacks_reject_non_owner_and_invalid_data(bot_without_worker):
    anna, boris = bot_without_worker.create_user("Anna"), bot_without_worker.create_user("Boris")
    group = bot_without_worker.create_group(anna, boris)
    await anna.send_text(f"/write {REQUEST}", group)
    assert (await boris.click_button("Stop", group)).alert
    await bot_without_worker.finish_jobs(build_job_result("The cat went out.", " The end."))

    assert (await boris.click_button("Again", group)).alert
    again_data = group.last_bot_message.buttons[0]["callback_data"]
    await anna.send_text("/start")
    for forged in (
        again_data,
        "request:again:nothing",
        "request:fly:1",
        "stop",
        "",
        "settings:main:k=0",
    ):
        assert (
            "no longer" in (await anna.send_callback_query(forged, anna.chat.last_bot_message)).text
        )
    assert await bot_without_worker.get_open_job_ids() == []


async def test_cancel_clears_only_sender_jobs_and_pending_input(bot_without_worker):
    anna, boris = bot_without_worker.create_user("Anna"), bot_without_worker.create_user("Boris")
    group = bot_without_worker.create_group(anna, boris)
    await anna.send_text(f"/write {REQUEST}", group)
    await boris.send_text("/write A dog barked. | bone", group)
    await anna.send_text("/cancel", group)
    assert group.find_bot_message("Cancelled")
    assert list(map(str, await get_job_storylines(bot_without_worker))) == ["A dog barked. | bone"]

    await anna.send_text("An opening.")
    await anna.send_text("/cancel")
    await anna.send_text("/cancel")
    assert [message.text for message in anna.chat.bot_messages[1:]] == [
        "Cancelled.",
        "There is nothing to stop.",
    ]


async def test_report_is_one_line_if_every_phrase_is_exact(anna):
    assert anna.chat.last_bot_message.text.endswith("\n\n✅ old fence  ✅ first snow")


async def test_question_forces_reply_only_in_group(bot_without_worker):
    user = bot_without_worker.create_user()
    for chat in (user.chat, bot_without_worker.create_group(user)):
        for text in ("/write The cat went out.", "/outline"):
            await user.send_text(text, chat)
            assert chat.last_bot_message.force_reply == (chat is not user.chat)
