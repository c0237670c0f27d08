import io
import re

import docx
import pytest

from bot.storage.records import DAY
from c2t import languages
from c2t.languages.matching import locate_phrases
from c2t.story import Question, Story
from tests.support.stories import complete_open_job
from worker.jobs.schemas import JobResult

REQUEST = (
    "A reading text for my B1 class, 200 words, with a gap-fill and 2 questions\n"
    "delay - задержка\nsuitcase - чемодан < сундук\nmiss the bus - опоздать на автобус"
)
TEXT = "Delays are common. Tom packed two suitcases. He missed the bus. The delay was long."
QUESTION = Question("Who packed for the trip?", "Tom.", "Tom packed two suitcases.")


@pytest.fixture
async def teacher(bot_without_worker):
    """A user with a generated lesson that has one of the two requested questions."""
    user = bot_without_worker.create_user()
    await user.send_text(REQUEST)
    (job,) = await bot_without_worker.get_job_payloads()
    (passage,) = job.passages
    assert (job.question_count, passage.options.level, passage.storyline.titled) == (2, "B1", True)
    placements = locate_phrases(TEXT, passage.storyline.phrases, languages.get_language("en"))
    story = Story("", TEXT, 1, 1, 0.1, tuple(placements), "The Long Delay", (QUESTION,))
    await bot_without_worker.finish_jobs(JobResult(stories=[story]))
    return user


async def test_lesson_request_sends_exercises_and_handout(teacher, bot_without_worker):
    _, questions, shortage, gap_fill, document, page = teacher.chat.bot_messages
    assert QUESTION.text in questions.text and questions.get_entity_texts("spoiler") == ["1. Tom."]
    assert "only one question" in shortage.text
    assert gap_fill.get_entity_texts("spoiler") == [
        "1. Delays\n2. suitcases\n3. missed the bus\n4. delay"
    ]
    reading, exercise, key = page.file[1].decode().split("<section>")
    assert "<h1>The Long Delay</h1>" in reading and "чемодан &lt; сундук" in reading
    assert QUESTION.text in reading and "Name" in reading and "Name" in exercise
    # The word occurs only in the word bank.
    assert len(re.findall("delay", exercise, re.IGNORECASE)) == 1
    assert "<li>missed the bus</li>" in key and QUESTION.evidence in key
    paragraphs = docx.Document(io.BytesIO(document.file[1])).paragraphs
    assert [item.text for item in paragraphs if item.paragraph_format.page_break_before] == [
        "Exercise",
        "Answers: The Long Delay",
    ]
    assert TEXT in [item.text for item in paragraphs]

    await teacher.click_button("Again")
    (job,) = await bot_without_worker.get_job_payloads()
    assert (job.question_count, job.passages[0].options.level) == (2, "B1")
    await complete_open_job(bot_without_worker, TEXT)
    await teacher.send_text("| milk", reply_to=teacher.chat.find_bot_message(TEXT))
    (job,) = await bot_without_worker.get_job_payloads()
    assert (job.question_count, job.passages[0].options.level) == (0, "B1")


async def test_exercise_answers_are_graded_and_submit_no_job(teacher, bot_without_worker):
    gap_fill = teacher.chat.find_bot_message("Word bank")
    await teacher.send_text("1. delays 2. suitcase 3. delay")
    assert teacher.chat.last_bot_message.text.splitlines() == [
        "1. ✅ delays",
        "2. 🟡 suitcase — the right word, but in the wrong form: suitcases",
        "3. ❌ delay — that belongs in another gap. Here: missed the bus",
        "",
        "1 of 3 right. Not answered yet: 1.",
    ]
    await teacher.send_text("It was Tom", reply_to=teacher.chat.find_bot_message(QUESTION.text))
    assert "1 of 1" in teacher.chat.last_bot_message.text

    keys = await bot_without_worker.redis.keys("c2t:*:exercise:*")
    await bot_without_worker.redis.delete(*keys)  # simulates TTL expiry
    replied = bot_without_worker.telegram.serialize_message(gap_fill) | {
        "entities": gap_fill.entities
    }
    await teacher.send_text("4 delay", reply_to_message=replied)
    assert teacher.chat.last_bot_message.text.startswith("4. ✅")
    assert not await bot_without_worker.get_open_job_ids()


async def test_unrelated_list_after_exercise_submits_story_job(teacher, bot_without_worker):
    await bot_without_worker.advance_clock(DAY)
    await teacher.send_text("delay\nsuitcase\nmiss the bus")
    await teacher.send_text("1. cat\n2. old fence\n3. first snow")
    assert len(await bot_without_worker.get_open_job_ids()) == 2


async def test_auto_linked_answer_stays_inside_spoiler(bot_without_worker):
    user = bot_without_worker.create_user()
    await user.send_text("A day. | shop.com; #summer")
    await complete_open_job(bot_without_worker, "I opened shop.com and typed #summer there.")
    await user.click_button("More")
    await user.click_button("Exercise")
    message = user.chat.last_bot_message
    (key,) = message.get_entity_texts("spoiler")
    assert key.replace("\u2060", "") == "1. shop.com\n2. #summer" and message.text.endswith(key)
    assert not message.auto_linked_texts
    await user.send_text("/export")
    assert user.chat.last_bot_message.file[1].startswith(b"\xef\xbb\xbfA day.")


async def test_exercise_cancels_pending_input(teacher):
    for label in ("More", "Title", "Exercise"):
        await teacher.click_button(label)
    await teacher.send_text("1. delays 2. suitcases")
    assert "2 of 2" in teacher.chat.last_bot_message.text


async def test_request_with_exercise_words_submits_story_job(teacher, bot_without_worker):
    await teacher.send_text("Write an A2 story with these words:\n1. delay\n2. suitcase")
    (job,) = await bot_without_worker.get_job_payloads()
    assert job.passages[0].storyline.phrases == ("delay", "suitcase")


async def test_edits_retain_title_and_questions(teacher, bot_without_worker):
    for label in ("More", "Change a name"):
        await teacher.click_button(label)
    await teacher.send_text("Tom -> Ben")
    for label in ("More", "Edit a sentence", "1"):
        await teacher.click_button(label)
    await teacher.send_text("Delays are rare")
    for label in ("More", "Edit a sentence", "4", "Reword"):
        await teacher.click_button(label)
    (job,) = await bot_without_worker.get_job_payloads()
    assert job.question_count == 0
    await complete_open_job(bot_without_worker, "It was late.")
    assert "It was late." in teacher.chat.last_bot_message.text
    assert "Word bank" not in teacher.chat.last_bot_message.text
    for label in ("More", "Exercise"):
        await teacher.click_button(label)
    assert teacher.chat.find_bot_message(QUESTION.text).get_entity_texts("spoiler") == ["1. Ben."]
    await teacher.send_text("/stories")
    assert "The Long Delay" in teacher.chat.last_bot_message.text


async def test_answers_and_word_commands_share_group_member_quota(bot_without_worker):
    user = bot_without_worker.create_user()
    group = bot_without_worker.create_group(user)
    await user.send_text("/write A day. | delay; suitcase", group)
    await complete_open_job(bot_without_worker, TEXT)
    for label in ("More", "Exercise"):
        await user.click_button(label, group)
    gap_fill = group.last_bot_message
    for command in ("/words", "/quiz") * 3:
        await user.send_text(command, group)
    for expected in ("1 of 1", "a lot of messages"):
        await user.send_text("1. delays", reply_to=gap_fill)
        assert expected in group.last_bot_message.text
