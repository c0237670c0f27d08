import io

import pytest
from huggingface_hub import try_to_load_from_cache
from PIL import Image

from tests.support.stories import build_job_result
from worker.jobs.schemas import JobResult, OutlineJob

TEXT = "The cat went out because it was hungry. However, the shops were closed."
PNG = b"\x89PNG page"


async def test_outline_uses_argument_or_replied_message(bot_without_worker):
    anna, boris = bot_without_worker.create_user(language="ru"), bot_without_worker.create_user()
    group = bot_without_worker.create_group(anna, boris)
    await anna.send_text(f"/outline {TEXT}")
    await boris.send_text("/outline", reply_to=await anna.send_text(TEXT, group))
    assert await bot_without_worker.get_job_payloads() == [
        OutlineJob(text=TEXT, labels=language) for language in ("ru", "en")
    ]

    await bot_without_worker.finish_jobs(JobResult(pictures=[PNG, PNG + b" two"]))
    for chat in (anna.chat, group):
        assert [message.file[1] for message in chat.bot_messages] == [PNG, PNG + b" two"]


async def test_outline_of_story_excludes_phrase_status_lines(bot_without_worker):
    user = bot_without_worker.create_user()
    await user.send_text("The cat went out. | snow")
    await bot_without_worker.finish_jobs(
        build_job_result("The cat went out.", " It saw snow.", "snow")
    )
    await user.send_text("/outline", reply_to=user.chat.last_bot_message)
    assert [job.text for job in await bot_without_worker.get_job_payloads()] == [
        "The cat went out. It saw snow."
    ]

    await bot_without_worker.fail_jobs("unavailable")
    assert "model that reads texts" in user.chat.last_bot_message.text


async def test_outline_rejects_empty_and_oversized_text_without_job(bot_without_worker):
    user = bot_without_worker.create_user()
    for text, expected_text in [("", "in reply"), ("?!", "in reply"), ("word " * 9000, "shorten")]:
        await user.send_text(f"/outline {text}")
        assert expected_text in user.chat.last_bot_message.text
    assert await bot_without_worker.get_open_job_ids() == []


async def test_outline_without_argument_consumes_next_message_only(bot_without_worker):
    user = bot_without_worker.create_user()
    group = bot_without_worker.create_group(user)
    await user.send_text("/outline")
    await user.send_text(TEXT)
    await user.send_text("/outline", group)
    await user.send_text(TEXT, reply_to=group.last_bot_message)
    await user.send_text("An opening.")
    assert "Which phrases" in user.chat.last_bot_message.text
    assert await bot_without_worker.get_job_payloads() == [OutlineJob(text=TEXT, labels="en")] * 2


async def test_outline_job_returns_tree_image(bot_with_worker):
    if not try_to_load_from_cache("FacebookAI/xlm-roberta-base", "model.safetensors"):
        pytest.skip("xlm-roberta-base is not cached; the first /outline request downloads it")
    user = bot_with_worker.create_user()
    await user.send_text(f"/outline {TEXT}")
    (image_message,) = user.chat.bot_messages
    assert Image.open(io.BytesIO(image_message.file[1])).width == 1080
