"""Tests of story notes, sequels, titles, name changes and sentence edits."""

import pytest

from c2t.parsing.storyline import Storyline
from tests.support.stories import complete_open_job, get_job_storylines

TEXT = "The sun rose. Mila lived by the sea. A wave took Mila's red hat. Then Tom came."


@pytest.fixture
async def parent(bot_without_worker):
    user = bot_without_worker.create_user()
    await user.send_text("The sun rose. | red hat")
    await complete_open_job(bot_without_worker, TEXT.removeprefix("The sun rose. "))
    await user.click_button("More")
    return user


async def test_notes_are_passed_to_later_parts_and_sequels(bot_without_worker, parent):
    story, notes = parent.chat.last_bot_message, "Mila is five. She has a goat."
    await parent.click_button("Notes")
    assert (
        "The sun rose. Mila lived by the sea. Then Tom came." in parent.chat.last_bot_message.text
    )
    await parent.click_button("Edit the notes")
    await parent.send_text(notes)
    await parent.send_text("go on")
    assert (await complete_open_job(bot_without_worker, "They swam.")).storyline.notes == notes

    await parent.send_text("another story about Mila")
    await parent.click_button("same characters", story)
    assert await get_job_storylines(bot_without_worker) == [
        Storyline("", subject="Mila", notes=notes),
        Storyline("", subject="Mila, Tom", notes=notes),
    ]


async def test_title_and_name_change_apply_to_whole_story(bot_without_worker, parent):
    story = parent.chat.last_bot_message
    await parent.send_text("go on")
    await complete_open_job(bot_without_worker, "Mila thanked Tom.")
    await parent.click_button("Title", story)
    await parent.send_text("Mila & <b>the sea</b>")
    await parent.click_button("Change a name", story)
    await parent.send_text("mila -> zoe")
    await parent.send_text("/stories")
    assert "1. Zoe & <b>the sea</b>" in parent.chat.last_bot_message.text
    await parent.send_text("/export")
    exported_text = parent.chat.last_bot_message.file[1].decode("utf-8-sig")
    assert f"{TEXT}\n\nMila thanked Tom.".replace("Mila", "Zoe") in exported_text


async def test_sentence_edit_retains_other_sentences(bot_without_worker, parent):
    await parent.click_button("Edit a sentence")
    await parent.send_text("2")
    await parent.send_text("Mila lived on a boat")
    text = TEXT.replace("by the sea", "on a boat")
    assert parent.chat.last_bot_message.text.startswith(text)

    for label in ("More", "Edit a sentence", "3", "Reword"):
        await parent.click_button(label)
    request = await complete_open_job(bot_without_worker, "Her red hat flew off.")
    assert request.storyline.phrases == ("red hat",)
    assert parent.chat.last_bot_message.text.startswith(
        text.replace("A wave took Mila's red hat.", "Her red hat flew off.")
    )
    await parent.click_button("Again")
    assert await get_job_storylines(bot_without_worker) == [
        Storyline("The sun rose.", ("red hat",))
    ]


async def test_only_user_written_sentences_are_sent_to_classifier(bot_without_worker, parent):
    await parent.click_button("Edit a sentence")
    await parent.send_text("3")
    await parent.send_text("Mila lost a red hat")
    for label in ("More", "Edit a sentence", "2", "Reword"):
        await parent.click_button(label)
    await complete_open_job(bot_without_worker, "Mila woke up.")
    for label in ("More", "Change a name"):
        await parent.click_button(label)
    await parent.send_text("Mila -> Zoe")
    await parent.send_text("go on")
    (storyline,) = await get_job_storylines(bot_without_worker)
    assert storyline.past == "The sun rose. Zoe woke up. Zoe lost a red hat. Then Tom came."
    assert storyline.typed_past == "Zoe lost a red hat."


async def test_sequel_of_fork_omits_other_authors_text(bot_without_worker):
    author, owner = bot_without_worker.create_user(), bot_without_worker.create_user("Boris")
    group = bot_without_worker.create_group(author, owner)
    await author.send_text("/write The sun rose. | red hat", group)
    await complete_open_job(bot_without_worker, TEXT.removeprefix("The sun rose. "))
    await owner.send_text("| milk", reply_to=group.last_bot_message)
    await complete_open_job(bot_without_worker, "Then Lucy brought milk.")
    for label in ("More", "same characters"):
        await owner.click_button(label, group)
    assert await get_job_storylines(bot_without_worker) == [
        Storyline("", subject="Lucy", notes="Then Lucy brought milk.")
    ]


async def test_private_copy_of_group_story_retains_title_and_notes(bot_without_worker):
    user = bot_without_worker.create_user()
    group = bot_without_worker.create_group(user)
    await user.send_text("/write The sun rose. | red hat", group)
    await complete_open_job(bot_without_worker, "Mila had a red hat.")
    for labels, text in ((("More", "Title"), "Sea Tale"), (("Notes", "Edit the"), "Mila is five.")):
        for label in labels:
            await user.click_button(label, group)
        await user.send_text(text, reply_to=group.last_bot_message)
    await user.send_text("/stories")
    await user.click_button("Sea Tale")
    await user.send_text("/stories")
    assert user.chat.last_bot_message.text.count("Sea Tale") == 2
    await user.send_text("go on")
    (storyline,) = await get_job_storylines(bot_without_worker)
    assert storyline.notes == "Mila is five."


async def test_name_changes_are_rate_limited(bot_without_worker):
    user = bot_without_worker.create_user()
    group = bot_without_worker.create_group(user)
    await user.send_text("/write The sun rose. | red hat", group)
    await complete_open_job(bot_without_worker, "Mila had a red hat.")
    for label in ("More", "Change a name"):
        await user.click_button(label, group)
    prompt = group.last_bot_message
    for text in ("Mila -> Zoe", "Zoe -> Mila") * 2:
        await user.send_text(text, reply_to=prompt)
    assert "a lot of messages" in group.last_bot_message.text
