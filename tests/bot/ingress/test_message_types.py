"""Tests of non-text message types, and of channel direct messages chats."""

import pytest

from tests.support.stories import build_job_result

FILE = {"file_id": "1", "file_unique_id": "1", "width": 1, "height": 1}


def build_paragraph(*texts):
    return {"type": "paragraph", "text": list(texts)}


def build_list(*texts):
    items = [{"label": "•", "blocks": [build_paragraph(text)]} for text in texts]
    return {"type": "list", "items": items}


def build_table(*rows):
    cells = [[{"align": "left", "valign": "top", "text": text} for text in row] for row in rows]
    return {"type": "table", "cells": cells}


BOLD_FENCE = {"type": "bold", "text": ["old ", {"type": "italic", "text": "fence"}]}
TASKS = [{"id": 1, "text": "old fence"}, {"id": 2, "text": "milk"}]


@pytest.mark.parametrize(
    ("blocks", "expected_prompt"),
    [
        ([build_paragraph("It rained. | ", BOLD_FENCE, "; milk")], "It rained."),
        ([build_paragraph("It rained."), build_list(BOLD_FENCE, "milk")], "It rained."),
        ([{"type": "blockquote", "blocks": [build_list("old fence", "milk")]}], ""),
        ([{"type": "future_block"}, build_table(["old fence", "забор"], ["milk", "молоко"])], ""),
        ([build_paragraph({"type": "bot_command", "text": "/write"}, " | old fence; milk")], ""),
    ],
)
async def test_rich_message_is_converted_to_text(bot_without_worker, blocks, expected_prompt):
    await bot_without_worker.create_user().send_text("", rich_message={"blocks": blocks})
    (job,) = await bot_without_worker.get_job_payloads()
    storyline = job.passages[0].storyline
    assert (storyline.prompt, storyline.phrases) == (expected_prompt, ("old fence", "milk"))


async def test_checklist_is_parsed_as_word_list(bot_without_worker):
    checklist = {"title": "Unit 5", "tasks": TASKS}
    await bot_without_worker.create_user().send_text("", checklist=checklist)
    (job,) = await bot_without_worker.get_job_payloads()
    assert job.passages[0].storyline.phrases == ("old fence", "milk")


@pytest.mark.parametrize(
    "fields",
    [
        {"live_photo": FILE | {"duration": 1}, "photo": [FILE]},
        {"paid_media": {"star_count": 1, "paid_media": []}},
        {"rich_message": {"blocks": [{"type": "photo", "photo": [FILE]}]}},
        {"future_content": {}},
    ],
    ids=lambda fields: next(iter(fields)),
)
async def test_message_without_text_gets_reply_only_in_private(bot_without_worker, fields):
    user = bot_without_worker.create_user()
    group = bot_without_worker.create_group(user, privacy=False)
    for chat in (user.chat, group):
        await user.send_text("", chat, **fields)
    assert "only read text" in user.chat.last_bot_message.text
    assert group.bot_messages == []


async def test_channel_direct_message_reply_is_sent_to_subscriber_topic(bot_without_worker):
    anna, boris = bot_without_worker.create_user("Anna"), bot_without_worker.create_user("Boris")
    chat = bot_without_worker.create_direct_messages_chat(anna, boris)
    await anna.send_text("/write The cat went out. | old fence", chat)
    await boris.send_text("/help", chat)
    await bot_without_worker.finish_jobs(build_job_result("The cat went out.", " The end."))
    await anna.click_button("Again", chat.find_bot_message("The end."))
    await anna.send_text("/export", chat)
    topics = [message.topic for message in chat.bot_messages]
    assert topics[:2] == [anna.id, boris.id]
    assert set(topics[2:]) == {anna.id}
    assert chat.last_bot_message.file
