from c2t.parsing.storyline import Storyline
from tests.support.stories import complete_open_job, export_story_text, get_job_storylines

FIRST_PART_TEXT = "The cat went out. It climbed the old fence. Then came the first snow."


async def test_regeneration_retains_earlier_versions_for_selection_and_continuation(
    bot_without_worker, anna
):
    first = anna.chat.last_bot_message
    await anna.click_button("Again")
    await complete_open_job(bot_without_worker, "Second.")
    second = anna.chat.last_bot_message
    assert await export_story_text(anna) == "The cat went out. Second."

    await anna.click_button("Try 1 of 2", second)
    assert second.text == first.text and await export_story_text(anna) == FIRST_PART_TEXT
    await anna.click_button("Try 2 of 2", second)
    await anna.send_text("| milk", reply_to=first)
    assert [storyline.past for storyline in await get_job_storylines(bot_without_worker)] == [
        FIRST_PART_TEXT
    ]


async def test_undo_removes_last_part_and_restore_reverts_it(bot_without_worker, anna):
    await anna.send_text("| milk", reply_to=anna.chat.last_bot_message)
    await complete_open_job(bot_without_worker, "It found milk.")
    removed_part = anna.chat.last_bot_message
    await anna.send_text("/undo")
    assert await export_story_text(anna) == FIRST_PART_TEXT
    assert "no longer in the story" in (await anna.click_button("Again", removed_part)).text

    await anna.send_text("/undo")
    assert "only one part" in anna.chat.last_bot_message.text
    await anna.click_button("Bring it back")
    assert await export_story_text(anna) == f"{FIRST_PART_TEXT}\n\nIt found milk."
    assert (await anna.click_button("Bring it back")).alert


async def test_part_replacement_recomputes_phrase_placements(bot_without_worker, anna):
    first = anna.chat.last_bot_message
    await anna.send_text("| milk; dog", reply_to=first)
    await complete_open_job(bot_without_worker, "It found milk, and a dog.")
    await anna.click_button("More", first)
    await anna.click_button("Replace", first)
    await anna.send_text("The first snow fell on <b>two</b> old fences.")
    assert anna.chat.last_bot_message.bold_texts == ["first snow", "old fences"]
    assert anna.chat.last_bot_message.text.endswith("✅ old fence → old fences\n✅ first snow")

    await anna.click_button("More")
    await anna.click_button("Part 2")
    await anna.click_button("Replace")
    await anna.send_text("It found milk.")
    assert anna.chat.last_bot_message.text.endswith("✅ milk\n❌ dog — didn't make it")
    assert (
        await export_story_text(anna)
        == "The first snow fell on <b>two</b> old fences.\n\nIt found milk."
    )


async def test_rewrite_from_sentence_requests_only_remaining_phrases(bot_without_worker, anna):
    await anna.click_button("More")
    await anna.click_button("Rewrite")
    await anna.send_text("4")
    assert "from 1 to 3" in anna.chat.last_bot_message.text
    await anna.click_button("3")
    expected = Storyline("The cat went out. It climbed the old fence.", ("first snow",))
    assert (
        await complete_open_job(bot_without_worker, "It had never seen first snow.")
    ).storyline == expected
    assert anna.chat.last_bot_message.bold_texts == ["old fence", "first snow"]

    await anna.send_text("try again")
    assert await get_job_storylines(bot_without_worker) == [expected]
