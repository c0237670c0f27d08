import re

import pytest

from bot.features.stories import repository
from bot.features.stories.handlers import story_list
from bot.storage.records import DAY
from tests.support.stories import complete_open_job

GLOSSARY_REQUEST = "A <hard> day.\npull sb's leg\tразыгрывать\nmiss the bus\tопоздать на <автобус>"


async def test_story_list_paginates_reopens_and_deletes_stories(
    bot_without_worker, anna, monkeypatch
):
    monkeypatch.setattr(story_list, "_PAGE_SIZE", 1)
    await anna.send_text("A dog barked. | bone")
    await complete_open_job(bot_without_worker, "It had a bone.")
    await anna.send_text("/stories")
    listing = anna.chat.last_bot_message
    assert "1. A dog barked." in listing.text and "cat" not in listing.text

    await anna.click_button("Older")
    await anna.click_button("The cat")
    reopened = anna.chat.last_bot_message
    assert reopened.bold_texts == ["old fence", "first snow"]
    await anna.send_text("/export")
    assert anna.chat.last_bot_message.file[0] == "the-cat-went-out-it.txt"

    await anna.click_button("🗑", listing)
    await anna.click_button("Delete", listing)
    assert "dog" in listing.text and "Older ›" not in listing.button_labels
    await anna.send_text("| milk", reply_to=reopened)
    assert (
        "no longer kept" in anna.chat.last_bot_message.text
        and not await bot_without_worker.get_open_job_ids()
    )

    await bot_without_worker.advance_clock(1000 * DAY)
    await anna.send_text("/stories")
    assert "dog" in anna.chat.last_bot_message.text


async def test_story_list_is_scoped_to_chat_in_groups_and_complete_in_private(
    bot_without_worker, anna
):
    boris = bot_without_worker.create_user("Boris")
    group = bot_without_worker.create_group(anna, boris)
    await anna.send_text("/write A dog barked. | bone", group)
    await complete_open_job(bot_without_worker, "It had a bone.")
    await anna.send_text("/stories", group)
    assert "dog" in group.last_bot_message.text and "cat" not in group.last_bot_message.text
    assert (await boris.click_button("🗑", group)).alert

    await anna.send_text("/stories")
    await anna.click_button("A dog")
    await anna.send_text("go on")
    assert (
        await complete_open_job(bot_without_worker, "More.")
    ).storyline.past == "A dog barked. It had a bone."
    await anna.send_text("/export", group)
    assert b"More" not in group.last_bot_message.file[1]


async def test_story_count_limit_offers_pruning(bot_without_worker, anna, monkeypatch):
    monkeypatch.setattr(repository, "MAX_STORIES_PER_USER", 2)
    monkeypatch.setattr(story_list, "PRUNE_STORY_COUNT", 1)
    await anna.send_text("A dog barked. | bone")
    await complete_open_job(bot_without_worker, "It had a bone.")
    await anna.send_text("A third. | one")
    assert (
        "You have 2 stories" in anna.chat.last_bot_message.text
        and not await bot_without_worker.get_open_job_ids()
    )
    await anna.click_button("oldest")
    await anna.click_button("Delete")
    assert "dog" in anna.chat.last_bot_message.text and "cat" not in anna.chat.last_bot_message.text
    await anna.send_text("A third. | one")
    assert await bot_without_worker.get_open_job_ids()


async def test_exercise_word_bank_uses_dictionary_forms(bot_without_worker):
    user = bot_without_worker.create_user()
    await user.send_text("A long day. | missed the bus; cold tea")
    await complete_open_job(bot_without_worker, "I missed the bus, and came home to cold tea.")
    await user.click_button("More")
    await user.click_button("Exercise")
    assert "cold tea · miss the bus" in user.chat.last_bot_message.text


async def test_exercise_and_html_export_contain_gaps_word_bank_and_answers(bot_without_worker):
    user = bot_without_worker.create_user()
    await user.send_text(GLOSSARY_REQUEST)
    await complete_open_job(bot_without_worker, "Tom pulled my leg. I missed the bus.")
    assert user.chat.last_bot_message.text.endswith(
        "✅ miss the bus → missed the bus · опоздать на <автобус>"
    )
    await user.click_button("More")
    await user.click_button("Exercise")
    gaps = "Tom (1) ________ my (1) ________. I (2) ________."
    exercise = user.chat.last_bot_message
    assert gaps in exercise.text.replace("\xa0", " ")
    assert "miss the bus · pull sb's leg" in exercise.text
    assert exercise.get_entity_texts("spoiler") == ["1. pulled … leg\n2. missed the bus"]

    await user.click_button("Export")
    page = user.chat.bot_messages[-2].file[1].decode().replace("\xa0", " ")
    assert not re.search(r"src=|href=|url\(|@import|<script|<hard>|<автобус>", page)
    for fragment in (
        gaps.replace("________", "_" * 28),
        "<strong>missed the bus</strong>",
        "<li>missed the bus</li>",
        "разыгрывать",
    ):
        assert fragment in page


@pytest.mark.parametrize(
    ("text", "has_file", "is_visible"),
    [
        ("A long day. | bus; tea", False, False),
        ("A long day.", True, True),
        ("| bus; tea", False, True),
        (GLOSSARY_REQUEST, False, True),
    ],
)
async def test_list_story_shows_exercise_and_export_in_collapsed_keyboard(
    bot_without_worker, text, has_file, is_visible
):
    user = bot_without_worker.create_user()
    document = bot_without_worker.telegram.upload_document("words.txt", b"bus\ntea\n")
    await user.send_text(
        **({"text": "", "caption": text, "document": document} if has_file else {"text": text})
    )
    await complete_open_job(bot_without_worker, "I missed the bus, and drank tea.")
    labels = user.chat.last_bot_message.button_labels
    assert ("🎓 Exercise" in labels, "📄 Export" in labels) == (is_visible, is_visible)
