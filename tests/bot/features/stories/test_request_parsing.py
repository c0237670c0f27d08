"""End-to-end tests of request parsing through chat messages and documents."""

import json
from dataclasses import replace

from c2t.parsing import MAX_FILE_SIZE
from c2t.parsing.storyline import Storyline
from c2t.story import Story
from tests.support.api_limits import build_bad_request_error
from tests.support.fake_bot_api import InjectedFault
from tests.support.stories import complete_open_job, get_job_storylines
from worker.jobs.schemas import JobFailure, JobResult

CSV = "word,translation\r\ngive up,сдаваться\r\nborrow,одолжить\r\n"


async def test_natural_language_requests_match_reference_data(
    bot_without_worker, reference_data_directory
):
    for line in (
        (reference_data_directory / "storylines/spoken-requests.jsonl")
        .read_text("utf-8")
        .splitlines()
    ):
        case, user = json.loads(line), bot_without_worker.create_user()
        await user.send_text(case["typed"])
        if "phrases" in case:
            (job,) = await bot_without_worker.get_job_payloads()
            request = job.passages[0]
            assert job.language == case["language"]
            assert request.options.style == case.get("style", "auto")
            assert replace(request.storyline, hints=()) == Storyline(
                case["prompt"], tuple(case["phrases"]), subject=case.get("about", "")
            )
        else:
            (answer,) = user.chat.bot_messages
            assert ("Russian and English" in answer.text) == ("language" in case)
        await user.send_text("/cancel")
        assert ("nothing to stop" in user.chat.last_bot_message.text) == ("phrases" not in case)


async def test_small_talk_preserves_pending_input(bot_without_worker):
    user = bot_without_worker.create_user(language="ru")
    for text in ("Кот вышел.", "спасибо", "забор"):
        await user.send_text(text)
    assert await get_job_storylines(bot_without_worker) == [Storyline("Кот вышел.", ("забор",))]


async def test_ambiguous_message_offers_button_per_interpretation(bot_without_worker):
    user = bot_without_worker.create_user()
    await user.send_text("old fence, first snow")
    await user.click_button("Yes")
    await user.click_button("opening")
    await user.send_text("rain")
    assert list(map(str, await get_job_storylines(bot_without_worker))) == [
        "| old fence; first snow",
        "old fence, first snow | rain",
    ]


async def test_long_phrase_list_is_split_into_parts_and_resumes_after_stop(bot_without_worker):
    user, words = bot_without_worker.create_user(), [f"word{number}" for number in range(25)]
    await user.send_text("It began. | " + "; ".join(words))
    assert not await bot_without_worker.get_open_job_ids()
    await user.click_button("in 3 parts")
    (job,) = await bot_without_worker.get_job_payloads()
    part_storylines = [part.storyline for part in job.passages]
    assert job.chained and [word for part in part_storylines for word in part.phrases] == words
    assert [part.ends for part in part_storylines] == [False, False, True]

    completed_parts = [
        Story("It began.", "It began. One.", 1, 1, 0, ()),
        Story("", "Two.", 1, 1, 0, ()),
    ]
    await bot_without_worker.finish_jobs(JobResult(stories=completed_parts, stopped=True))
    assert user.chat.last_bot_message.text == "Part 2\n\nTwo.\n\n⏹ Stopped early."
    await user.click_button("remaining")
    assert await get_job_storylines(bot_without_worker) == [
        Storyline("", part_storylines[2].phrases, past="It began. One.\n\nTwo.", titled=True)
    ]


async def test_list_document_is_accepted_alone_with_caption_or_as_prompt_answer(bot_without_worker):
    user = bot_without_worker.create_user()
    group = bot_without_worker.create_group(user)
    file = bot_without_worker.telegram.upload_document("Unit 3.CSV", CSV.encode("utf-8-sig"))
    await user.send_text("", document=file)
    assert (await complete_open_job(bot_without_worker, "Never give up.")).storyline.prompt == ""
    assert "✅ give up · сдаваться" in user.chat.last_bot_message.text

    await user.send_text("", document=file, reply_to=user.chat.last_bot_message)
    await user.send_text("Кот устал.")
    await user.send_text("", document=file)
    await user.send_text("", group, document=file, caption="/write It was late.")
    storylines = await get_job_storylines(bot_without_worker)
    assert [replace(storyline, hints=()) for storyline in storylines] == [
        Storyline("", ("give up", "borrow"), past="Never give up.", ends=False),
        Storyline("Кот устал.", ("сдаваться", "одолжить")),
        Storyline("It was late.", ("give up", "borrow")),
    ]


async def test_unreadable_document_reports_reason(bot_without_worker):
    user = bot_without_worker.create_user()
    bot_without_worker.telegram.faults.append(
        InjectedFault(build_bad_request_error("invalid file_id"), "getFile")
    )
    for name, content, expected_reason in [
        ("a.txt", b"snow", "couldn't get"),
        ("a.txt", b"a" * (MAX_FILE_SIZE + 1), "4 MB"),
        ("a.xlsx", b"PK\x03\x04", "damaged"),
        ("a.txt", b"\n", "no phrases"),
    ]:
        await user.send_text(
            "", document=bot_without_worker.telegram.upload_document(name, content)
        )
        assert expected_reason in user.chat.last_bot_message.text
    assert not await bot_without_worker.get_open_job_ids()


async def test_unsafe_request_gets_same_refusal_at_every_entry_point(bot_without_worker, anna):
    story, unsafe_text = anna.chat.last_bot_message, "write a porn story"
    await anna.send_text(unsafe_text)
    await anna.send_text("make it a porn story", reply_to=story)
    await anna.click_button("Again", story)
    failure = JobFailure(reason="refused", refusal="unfit-request")
    await bot_without_worker.finish_jobs(JobResult(failure=failure))
    expected_text = "Sorry, I don't write about that, but I'd gladly write you another story."
    assert [(message.text, message.keyboard) for message in anna.chat.bot_messages[1:]] == [
        (expected_text, [])
    ] * 3
    assert "Sorry" in (await anna.send_inline_query(f"{unsafe_text} | snow"))["button"]["text"]
