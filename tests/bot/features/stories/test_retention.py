"""Tests that stories, dropped parts and edited versions persist until their owner deletes them."""

import itertools

import pytest

from bot.features.stories import repository
from bot.storage import stories
from bot.storage.records import DAY
from tests.support.stories import (
    append_part,
    complete_open_job,
    export_story_text,
    get_job_storylines,
)

FIRST_PART_TEXT = "The cat went out. It climbed the old fence. Then came the first snow."


async def get_story_ttl(harness):
    (key,) = await harness.redis.keys(harness.services.keys("story", "*"))
    return await harness.redis.ttl(key)


@pytest.mark.parametrize("restore_order", [(2, 1, 0), (0,)])
async def test_all_dropped_parts_are_restored_in_story_order(
    bot_without_worker, anna, restore_order
):
    texts, undo_messages = ["Second.", "Third.", "Fourth."], []
    for text in texts:
        await append_part(bot_without_worker, anna, text)
    for _ in texts:
        await anna.send_text("/undo")
        undo_messages.append(anna.chat.last_bot_message)
    for index in restore_order:
        await anna.click_button("Bring it back", undo_messages[index])
    assert await export_story_text(anna) == "\n\n".join([FIRST_PART_TEXT, *texts])


async def test_dropped_part_is_restorable_after_new_part(bot_without_worker, anna):
    await append_part(bot_without_worker, anna, "Dropped.")
    await anna.send_text("/undo")
    await append_part(bot_without_worker, anna, "Added.")
    await anna.click_button("Bring it back")
    assert await export_story_text(anna) == f"{FIRST_PART_TEXT}\n\nAdded.\n\nDropped."


async def test_version_limit_retains_user_edited_and_selected_versions(
    bot_without_worker, anna, monkeypatch
):
    monkeypatch.setattr(stories, "MAX_PART_VERSIONS", 3)
    first = anna.chat.last_bot_message
    await anna.click_button("More")
    await anna.click_button("Replace")
    await anna.send_text("My own text.", reply_to=anna.chat.last_bot_message)
    typed = anna.chat.last_bot_message
    for number in range(3):
        await anna.click_button("Again")
        await complete_open_job(bot_without_worker, f"Try {number}.")
    assert (await anna.click_button("Again", first)).alert
    await anna.click_button("◀️")
    await anna.click_button("Try 1 of 3")
    assert await export_story_text(anna) == typed.text.partition("\n")[0] == "My own text."


async def test_story_has_ttl_only_if_story_days_is_set(bot_without_worker, anna):
    assert await get_story_ttl(bot_without_worker) == -1
    await bot_without_worker.restart(story_days=30)
    await anna.send_text("/stories")
    assert "30 days" in anna.chat.last_bot_message.text
    assert 29 * DAY < await get_story_ttl(bot_without_worker) <= 30 * DAY

    (key,) = await bot_without_worker.redis.keys(bot_without_worker.services.keys("story", "*"))
    await anna.click_button("📖")
    for label in ("Export", "Exercise"):
        await bot_without_worker.redis.expire(key, DAY)
        await anna.click_button(label)
        assert await get_story_ttl(bot_without_worker) > 29 * DAY

    await bot_without_worker.restart(story_days=None)
    await anna.send_text("/stories")
    assert "days" not in anna.chat.last_bot_message.text
    assert await get_story_ttl(bot_without_worker) == -1


async def test_channel_story_is_deleted_only_by_reply_from_channel(bot_without_worker):
    author, boris = bot_without_worker.create_channel_owner(), bot_without_worker.create_user()
    group = bot_without_worker.create_group(author, boris, supergroup=True)
    await author.send_text("/write A dog barked. | bone", group)
    await complete_open_job(bot_without_worker, "It had a bone.")
    await author.send_text("/undo", group)
    await boris.click_button("🗑", group)
    question = group.last_bot_message
    await boris.send_text("delete", reply_to=question)
    await author.send_text("no", reply_to=question)
    assert await export_story_text(author, group) == "A dog barked. It had a bone."

    await author.send_text("Delete!", reply_to=question)
    assert "no stories" in group.last_bot_message.text


async def test_version_selection_writes_no_story_text(bot_without_worker, anna):
    await anna.click_button("Again")
    await complete_open_job(bot_without_worker, "Second.")
    story_prefix = bot_without_worker.services.keys("story", "")
    async with bot_without_worker.redis.monitor() as monitor:
        await anna.click_button("◀️")
        await bot_without_worker.redis.echo("done")
        commands = []
        while (command := (await monitor.next_command())["command"]) != "ECHO done":
            commands.append(command)
    story_commands = " ".join(command for command in commands if story_prefix in command)
    assert "chosen" in story_commands
    assert "Second." not in story_commands and "climbed" not in story_commands


async def test_regenerated_version_over_length_limit_is_stored_but_not_selected(
    bot_without_worker, anna, monkeypatch
):
    monkeypatch.setattr(repository, "MAX_STORY_LENGTH", 100)
    await anna.click_button("Again")
    await complete_open_job(bot_without_worker, "It walked on. " * 10)
    message = anna.chat.last_bot_message
    assert "It walked on." in message.text and "100 characters" in message.text
    assert await export_story_text(anna) == FIRST_PART_TEXT


async def test_story_stored_over_length_limit_can_be_finished(bot_without_worker, anna):
    await append_part(bot_without_worker, anna, "It walked on. " * 4500)
    await anna.click_button("Finish")
    (storyline,) = await get_job_storylines(bot_without_worker)
    assert storyline.ends and storyline.past.endswith("It walked on.")


@pytest.mark.parametrize("label", ["Export", "Exercise"])
async def test_export_and_exercise_use_at_most_half_of_group_rate_limit(bot_without_worker, label):
    members = [bot_without_worker.create_user() for _ in range(3)]
    group = bot_without_worker.create_group(*members)
    await members[0].send_text("/write A dog barked. | bone", group)
    await complete_open_job(bot_without_worker, "It had a bone.")
    story = group.last_bot_message
    await members[0].click_button("More", story)

    answers = [await members[0].click_button(label, story) for _ in range(8)]
    assert "seconds" in answers[-1].text and len(group.bot_messages) <= 1 + 6
    assert not (await members[1].click_button(label, story)).alert
    for member, _ in itertools.product(members[1:], range(4)):
        await member.click_button(label, story)
    assert len(group.bot_messages) <= 1 + 10
    await bot_without_worker.advance_clock(61)
    assert not (await members[0].click_button(label, story)).alert
