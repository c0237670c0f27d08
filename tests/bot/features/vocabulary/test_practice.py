import csv

import pytest

from bot.features.vocabulary.quiz_items import build_quiz_item, get_hint, grade_quiz_answer
from bot.features.vocabulary.reminder import MAX_IGNORED_REMINDERS
from bot.storage.records import DAY, HOUR
from bot.storage.vocabulary import MAX_SAVED_WORDS, SavedWord, Vocabulary
from tests.support.stories import complete_open_job, get_job_storylines

WORDS = "delay - задержка\nsuitcase - чемодан\nborrow - одолжить"
ANSWERS = {"задержка": "delay", "чемодан": "suitcase", "одолжить": "borrow"}


@pytest.fixture
async def learner(bot_without_worker):
    user = bot_without_worker.create_user()
    await user.send_text(f"/words {WORDS}")
    return user


async def send_and_get_reply(user, text, **fields):
    await user.send_text(text, **fields)
    return user.chat.last_bot_message.text


async def test_words_are_added_removed_and_restored(learner):
    assert "Translations updated: 1" in await send_and_get_reply(learner, "/words Delay - отсрочка")
    text = await send_and_get_reply(learner, "/words remove suitcase, cat")
    assert "Removed: suitcase" in text and "Not among your words: cat" in text
    await learner.click_button("Bring back")
    await learner.click_button("Remove…")
    await learner.click_button("🗑 borrow")
    text = await send_and_get_reply(learner, "/words")
    assert "Your words: 2" in text and "suitcase — чемодан" in text and "borrow" not in text


async def test_words_are_added_from_file(learner, bot_without_worker):
    content = "Word,Translation\ncat,кот\ndog,пёс".encode()
    document = bot_without_worker.telegram.upload_document("list.csv", content)
    text = await send_and_get_reply(learner, "", document=document, caption="/words")
    assert "Saved 2 new words" in text and "cat — кот" in text


async def test_save_callback_saves_pasted_list_for_group_member(bot_without_worker):
    teacher, student = bot_without_worker.create_user(), bot_without_worker.create_user("Boris")
    group = bot_without_worker.create_group(teacher, student)
    await teacher.send_text(f"/write {WORDS}", group)
    await complete_open_job(bot_without_worker, "After a delay I borrowed a suitcase.")
    await student.click_button("Save the words", group)
    assert "borrow — одолжить" in await send_and_get_reply(student, "/words")
    assert "no saved words" in await send_and_get_reply(teacher, "/words")


async def test_save_callback_saves_all_entries_of_sampled_deck(bot_without_worker):
    user = bot_without_worker.create_user()
    await user.send_text("\n".join(f"room {number} - комната {number}" for number in range(120)))
    await user.click_button("Save all 120")
    assert "Saved 120 new words" in user.chat.last_bot_message.text


async def test_quiz_builds_gaps_from_story_and_reports_verdicts(learner, bot_without_worker):
    await learner.click_button("A story with them")
    await complete_open_job(
        bot_without_worker, "Tom hates delays. The <red> suitcase was borrowed."
    )
    assert "Tom hates ______.\nHint: задержка" in await send_and_get_reply(learner, "/quiz")
    assert "wrong form. Here it is delays" in await send_and_get_reply(learner, "delay")
    assert "spelled suitcase" in await send_and_get_reply(learner, "suitkase")
    assert "“suitcase” means “чемодан”" in await send_and_get_reply(learner, "suitcase")
    # "borrow" shares its sentence with "suitcase", so it gets a translation question.
    for answer in ("delays", "suitcase", "Borrow."):
        assert "Once more" in learner.chat.last_bot_message.text
        assert "✅" in await send_and_get_reply(learner, answer)
    assert "0 of 3" in learner.chat.last_bot_message.text

    await learner.send_text("/words")
    await learner.click_button("Anki")
    lines = learner.chat.last_bot_message.file[1].decode().splitlines()
    assert lines[:2] == ["#separator:tab", "#html:true"]
    assert list(csv.reader(lines[3:], delimiter="\t"))[2] == [
        "borrow",
        "одолжить<br><i>The &lt;red&gt; suitcase was <b>borrowed</b>.</i>",
    ]


async def test_scheduler_repeats_incorrectly_answered_word_most_often(learner, bot_without_worker):
    await learner.send_text("/words")
    await learner.click_button("Remind me")
    question_counts = dict.fromkeys(ANSWERS, 0)
    for _ in range(7):
        await bot_without_worker.advance_clock(DAY)
        assert "due for practice" in learner.chat.last_bot_message.text
        await learner.click_button("Quiz")
        while "🏁" not in (text := learner.chat.last_bot_message.text):
            translation = text.splitlines()[-1]
            question_counts[translation] += "Once more" not in text
            await learner.send_text("lend" if translation == "одолжить" else ANSWERS[translation])
    assert question_counts == {"задержка": 2, "чемодан": 2, "одолжить": 7}
    await learner.click_button("Stop reminders")
    await bot_without_worker.advance_clock(2 * DAY)
    assert "No more reminders" in learner.chat.last_bot_message.text


async def test_reminder_is_opt_in_and_stops_when_ignored(learner, bot_without_worker):
    await bot_without_worker.advance_clock(2 * DAY)
    assert len(learner.chat.bot_messages) == 1
    await learner.send_text("/words")
    await learner.click_button("Remind me")
    for _ in range(MAX_IGNORED_REMINDERS + 2):
        await bot_without_worker.advance_clock(DAY + HOUR)
    reminders = [item for item in learner.chat.bot_messages if "due for practice" in item.text]
    assert len(reminders) == MAX_IGNORED_REMINDERS and "last reminder" in reminders[-1].text


async def test_story_request_during_quiz_is_not_an_answer(learner, bot_without_worker):
    await learner.send_text("/quiz")
    await learner.send_text("The cat went out. | old fence")
    assert [item.phrases for item in await get_job_storylines(bot_without_worker)] == [
        ("old fence",)
    ]
    assert "✅" in await send_and_get_reply(learner, "delay")


async def test_forget_deletes_words_progress_and_reminder(learner, bot_without_worker):
    await learner.send_text("/words")
    await learner.click_button("Remind me")
    await learner.send_text("/quiz")
    await learner.send_text("delay")
    await learner.send_text("/words remove borrow")
    await learner.confirm_forget()
    kinds = {
        key.split(":")[2] for key in await bot_without_worker.redis.keys(f"c2t:*:{learner.id}:*")
    }
    assert kinds.isdisjoint({"words", "reviews", "quiz", "reminder", "removed-words", "timer"})
    assert "no saved words" in await send_and_get_reply(learner, "/words")


@pytest.mark.parametrize(
    ("phrase", "language", "answer", "verdict"),
    [
        ("to borrow", "en", "borrow", "correct"),
        ("borrow", "en", "to borrow", "correct"),
        ("run out of sth", "en", "run out of", "correct"),
        ("run out of sth", "en", "run out of something", "correct"),
        ("colour/color", "en", "color", "correct"),
        ("borrow", "en", "borrowed", "form"),
        ("вокза\u0301л", "ru", "Вокзал", "correct"),
        ("вокзал", "ru", "вокзалом", "form"),
        ("вокзал", "ru", "перрон", "wrong"),
    ],
)
def test_translation_question_accepts_saved_form_without_notation(
    phrase, language, answer, verdict
):
    item = build_quiz_item(SavedWord(phrase, "meaning", language), [], 0)
    assert grade_quiz_answer(answer, item) == verdict


def test_definition_does_not_reveal_word():
    item = build_quiz_item(SavedWord("delay", "a wait, when a train is delayed", "en"), [], 0)
    assert get_hint(item) == "a wait, when a train is ~"


def test_add_words_counts_words_rejected_by_limit():
    words = [SavedWord(f"word{index}", "", "en") for index in range(MAX_SAVED_WORDS + 2)]
    assert Vocabulary({}, {}).add_words(words) == (MAX_SAVED_WORDS, 0, 2)
