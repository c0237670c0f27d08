"""Tests of intent dispatch for free-text messages, with stubbed classifier probabilities."""

from c2t.parsing.storyline import Storyline
from tests.support.stories import complete_open_job, get_job_storylines
from worker.jobs.schemas import ClassifyJob, JobResult

FIRST_PART_TEXT = "The cat went out. It climbed the old fence. Then came the first snow."


async def send_with_classifier_result(harness, user, text, probabilities, reply_to=None):
    await harness.register_fake_worker()
    await user.send_text(text, reply_to=reply_to)
    assert await harness.get_job_payloads() == [ClassifyJob(language="en", text=text)]
    await harness.finish_jobs(JobResult(label_probabilities=probabilities))


async def test_question_intent_is_rejected_without_modifying_story(bot_without_worker, anna):
    story = anna.chat.last_bot_message
    await send_with_classifier_result(
        bot_without_worker, anna, "what does fence mean?", {"define": 1}, story
    )
    assert anna.chat.last_bot_message.text.startswith("I can't do that")
    assert not await bot_without_worker.get_open_job_ids()


async def test_direction_is_passed_to_ending_and_retained_on_regeneration(bot_without_worker, anna):
    text = "finish it, and reveal that the brother started the fire"
    await send_with_classifier_result(bot_without_worker, anna, text, {"end": 1})
    expected = Storyline(
        "", past=FIRST_PART_TEXT, titled=True, direction="the brother started the fire"
    )
    assert (await complete_open_job(bot_without_worker, "He confessed.")).storyline == expected
    await anna.send_text("again")
    assert await get_job_storylines(bot_without_worker) == [expected]
    await bot_without_worker.fail_jobs()
    await anna.send_text("undo")
    assert "dropped part 2" in anna.chat.last_bot_message.text


async def test_uncertain_or_failed_classification_prompts_for_intent(bot_without_worker, anna):
    for probabilities in ({}, {"next": 0.5, "fiction": 0.5}):
        await send_with_classifier_result(bot_without_worker, anna, "zebra umbrella", probabilities)
        assert anna.chat.last_bot_message.text == "What shall I do with that?"
        assert not await bot_without_worker.get_open_job_ids()
    await anna.click_button("next part")
    assert await get_job_storylines(bot_without_worker) == [
        Storyline("", past=FIRST_PART_TEXT, ends=False, direction="zebra umbrella")
    ]


async def test_free_text_revision_sets_length(bot_without_worker, anna):
    text = "that's way too short, I need five minutes"
    await send_with_classifier_result(bot_without_worker, anna, text, {"edit": 1})
    request = await complete_open_job(bot_without_worker, "It was long.")
    assert request.options.max_tokens > 500
    assert request.storyline.phrases == ("old fence", "first snow")


async def test_request_after_replace_prompt_starts_new_story(bot_without_worker, anna):
    await anna.click_button("More")
    await anna.click_button("Replace")
    await bot_without_worker.advance_clock(600)
    await anna.send_text("A dog barked. | bone")
    await anna.send_text("Tom woke up late. miss the bus; cold coffee")
    await anna.send_text("news story: The council voted.")
    jobs = await bot_without_worker.get_job_payloads()
    assert [job.passages[0].storyline for job in jobs] == [
        Storyline("A dog barked.", ("bone",)),
        Storyline("Tom woke up late.", ("miss the bus", "cold coffee")),
        Storyline("The council voted."),
    ]
    assert jobs[2].passages[0].options.style == "news"
    await anna.send_text("longer")
    assert "still writing" in anna.chat.last_bot_message.text


async def test_worker_without_chat_model_triggers_intent_prompt(bot_with_worker):
    user = bot_with_worker.create_user()
    await user.send_text("anything with a hedgehog in it")
    assert [message.text for message in user.chat.bot_messages] == ["What shall I do with that?"]
    await user.click_button("opening")
    assert "Which phrases" in user.chat.last_bot_message.text


async def test_classified_message_counts_once_against_rate_limit(bot_without_worker, anna):
    await bot_without_worker.restart(user_rate=2)
    await send_with_classifier_result(bot_without_worker, anna, "zebra umbrella", {"next": 1})
    assert (await complete_open_job(bot_without_worker, "It ran.")).storyline.direction
    await anna.send_text("A dog barked. | bone")
    assert "faster than I can write" in anna.chat.last_bot_message.text
