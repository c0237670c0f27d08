from itertools import cycle

import pytest

from bot.features.stories import repository
from c2t.parsing.storyline import Storyline
from tests.support.stories import build_job_result, complete_open_job, get_job_storylines

FIRST_PART_TEXT = "The cat went out. It climbed the old fence. Then came the first snow."
USER_SENTENCE = "Irene drew her pistol."


async def test_continuation_accepts_sentences_phrases_both_or_neither(bot_without_worker, anna):
    story = anna.chat.last_bot_message
    assert len(story.buttons) == 4
    cases = [
        (f"{USER_SENTENCE} | empty room", USER_SENTENCE, ("empty room",)),
        (USER_SENTENCE, USER_SENTENCE, ()),
        ("Next day, using a rope, he climbed up the wall.",) * 2 + ((),),
        ("She ran, and the door shut! |", "She ran, and the door shut!", ()),
        ("| warm milk, big dog", "", ("warm milk", "big dog")),
        ("warm milk, big dog", "", ("warm milk", "big dog")),
        ("continue with the words milk and dog", "", ("milk", "dog")),
        (f"{USER_SENTENCE} Use the words milk, dog", USER_SENTENCE, ("milk", "dog")),
        ("try on; no idea", "", ("try on", "no idea")),
    ]
    scenarios = [(cases[0], True), *zip(cases, cycle((False, True)))]
    for (raw_text, prompt, phrases), via_button in scenarios:
        if via_button:
            await anna.click_button("Continue", story)
        await anna.send_text(raw_text, reply_to=None if via_button else story)
        expected = Storyline(prompt, phrases, past=FIRST_PART_TEXT, ends=False)
        assert await get_job_storylines(bot_without_worker) == [expected], raw_text
        await bot_without_worker.fail_jobs()
        await bot_without_worker.advance_clock(60)

    await anna.click_button("Continue", story)
    await anna.click_button("Just go on")
    assert await get_job_storylines(bot_without_worker) == [
        Storyline("", past=FIRST_PART_TEXT, ends=False)
    ]


async def test_ambiguous_reply_prompts_user_and_instruction_starts_new_story(
    bot_without_worker, anna
):
    story = anna.chat.last_bot_message
    await anna.send_text("a dragon comes", reply_to=story)
    assert (
        len(anna.chat.last_bot_message.buttons) == 5
        and not await bot_without_worker.get_open_job_ids()
    )
    await anna.click_button("wish")
    await anna.send_text("Write a story about a dog with the words bone, kennel", reply_to=story)
    assert await get_job_storylines(bot_without_worker) == [
        Storyline("The cat went out.", ("old fence", "first snow"), wish="a dragon comes"),
        Storyline("", ("bone", "kennel"), subject="a dog"),
    ]


async def test_multipart_story_retains_context_and_style_until_ending(bot_without_worker):
    user, texts = bot_without_worker.create_user(), ["Long ago." + " It rained." * 300]
    await user.send_text("Write a funny story about a cat with the words rain, long")
    await complete_open_job(bot_without_worker, texts[0])
    for number in (2, 3):
        await user.send_text("go on")
        texts.append(f"Day {number} came." + " It snowed." * 200)
        await complete_open_job(bot_without_worker, texts[-1])
        assert user.chat.last_bot_message.text.startswith(f"Part {number}\n\nDay {number} came.")

    await user.send_text("Finish it!")
    last_request = await complete_open_job(bot_without_worker, "All was well.", title="The Wet Cat")
    assert last_request.storyline == Storyline(
        "", subject="a cat", past="\n\n".join(texts), titled=True
    )
    assert last_request.options.style == "funny"
    assert "The Wet Cat" in user.chat.last_bot_message.bold_texts
    assert "All was well.\n\n🏁" in user.chat.last_bot_message.text


async def test_finish_button_is_shown_until_story_has_ending(bot_without_worker, anna):
    await anna.click_button("More")
    await anna.click_button("Finish")
    await complete_open_job(bot_without_worker, "All was well.")
    await anna.click_button("More")
    assert (
        "📄 Export" in anna.chat.last_bot_message.button_labels
        and "🏁 Finish" not in anna.chat.last_bot_message.button_labels
    )
    await anna.send_text("/undo")
    await anna.click_button("More")
    assert "🏁 Finish" in anna.chat.last_bot_message.button_labels


async def test_revisions_regenerate_part_with_same_phrases_and_accumulate(bot_without_worker, anna):
    requests = []
    for revision, is_reply in [("longer", True), ("funnier", False), ("let it end well", True)]:
        await anna.send_text(revision, reply_to=anna.chat.last_bot_message if is_reply else None)
        if revision == "let it end well":
            await anna.click_button("wish")
        requests.append(
            await complete_open_job(bot_without_worker, "An old fence stood in the first snow.")
        )
    assert {request.storyline.phrases for request in requests} == {("old fence", "first snow")}
    assert [(request.options.style, request.storyline.wish) for request in requests] == [
        ("auto", ""),
        ("funny", ""),
        ("funny", "let it end well"),
    ]
    assert all(request.options.max_tokens > 150 for request in requests)
    assert "◀️ Try 3 of 4" in anna.chat.last_bot_message.button_labels


async def test_story_allows_one_active_job_and_retains_failed_request(bot_without_worker, anna):
    story = anna.chat.last_bot_message
    await anna.send_text(USER_SENTENCE, reply_to=story)
    assert "still writing" in (await anna.click_button("Again", story)).text
    await bot_without_worker.fail_jobs()
    await anna.click_button("Again")
    assert await get_job_storylines(bot_without_worker) == [
        Storyline(USER_SENTENCE, past=FIRST_PART_TEXT, ends=False)
    ]


async def test_reply_resolves_story_after_message_name_expires(bot_without_worker, anna):
    keys = bot_without_worker.services.keys
    await bot_without_worker.redis.delete(
        *await bot_without_worker.redis.keys(keys("message", "*"))
    )
    await anna.send_text("| milk", reply_to=anna.chat.last_bot_message)
    assert [storyline.past for storyline in await get_job_storylines(bot_without_worker)] == [
        FIRST_PART_TEXT
    ]


async def test_story_at_length_limit_accepts_only_ending(bot_without_worker, anna, monkeypatch):
    monkeypatch.setattr(repository, "MAX_STORY_LENGTH", 100)
    await anna.send_text("| milk", reply_to=anna.chat.last_bot_message)
    await complete_open_job(bot_without_worker, "It found some milk, and drank all of it.")
    assert "up to 100 characters" in (await anna.click_button("Continue")).text
    await anna.click_button("Finish")
    await complete_open_job(bot_without_worker, "The end.")
    assert "up to 100 characters" in (await anna.click_button("Finish")).text


async def test_reply_from_non_owner_in_group_forks_story(bot_without_worker):
    anna, boris = bot_without_worker.create_user("Anna"), bot_without_worker.create_user("Boris")
    group = bot_without_worker.create_group(anna, boris)
    await anna.send_text("/write The cat went out. | snow", group)
    await complete_open_job(bot_without_worker, "It saw snow.")
    story = group.last_bot_message
    await boris.click_button("More", story)
    for label in ("Again", "Continue", "Finish", "Replace", "Rewrite"):
        assert (await boris.click_button(label, story)).alert
    for text in ("longer", "/undo", USER_SENTENCE):
        await boris.send_text(text, reply_to=story)
        assert "Only its owner" in group.last_bot_message.text

    await boris.send_text("| bone", reply_to=story)
    await complete_open_job(bot_without_worker, "A dog had a bone.")
    for user, text in ((anna, ""), (boris, "\n\nA dog had a bone.")):
        await user.send_text("/export", group)
        assert (
            group.last_bot_message.file[1].decode("utf-8-sig")
            == f"The cat went out. It saw snow.{text}\n"
        )


@pytest.mark.parametrize("via_button", [True, False])
async def test_legacy_story_can_be_continued(bot_without_worker, via_button):
    user, keys = bot_without_worker.create_user(), bot_without_worker.services.keys
    message = user.chat.append_message("Finished. It saw snow.")
    stored = {
        keys("request", user.id, "old-0-1"): f'{{"v":1,"owner":{user.id},"prompt":"Finished.",'
        '"phrases":["snow"],"continued":false,"story":"Finished. It saw snow."}',
        keys("message", user.id, f"#{user.id}/{message.id}"): '{"v":1,"name":"result:old-0-1",'
        f'"telegram_chat_id":{user.id},"message_id":{message.id}}}',
    }
    await bot_without_worker.redis.mset(stored)
    await bot_without_worker.redis.zadd(
        keys("about", user.id), dict.fromkeys(stored, bot_without_worker.get_clock_time() + 99)
    )
    await user.send_text("/stories")
    assert "1. Finished. It saw snow." in user.chat.last_bot_message.text
    if via_button:
        await user.send_callback_query("request:continue:old-0-1", message)
    await user.send_text("| rain", reply_to=None if via_button else message)
    assert (
        await complete_open_job(bot_without_worker, "Then rain.")
    ).storyline.past == message.text
    await user.send_text("/export")
    assert (
        user.chat.last_bot_message.file[1].decode("utf-8-sig")
        == "Finished. It saw snow.\n\nThen rain.\n"
    )


async def test_legacy_queued_continuation_retains_full_prompt(bot_without_worker):
    user, full_prompt = bot_without_worker.create_user(), "First." + " Then more." * 500
    await user.send_text("Queued. | snow")
    (key,) = await bot_without_worker.redis.keys(bot_without_worker.services.keys("request", "*"))
    request = (
        f'{{"v":1,"owner":{user.id},"prompt":"{full_prompt}","phrases":["snow"],"continued":true}}'
    )
    await bot_without_worker.redis.set(key, request)
    await bot_without_worker.finish_jobs(
        build_job_result(Storyline.continuing(full_prompt).prompt, " At last, snow.", "snow")
    )
    assert (
        user.chat.last_bot_message.text.startswith("…")
        and len(user.chat.last_bot_message.text) < 200
    )
    assert user.chat.last_bot_message.bold_texts == ["snow"]
    await user.send_text("/export")
    assert (
        user.chat.last_bot_message.file[1].decode("utf-8-sig") == f"{full_prompt} At last, snow.\n"
    )
