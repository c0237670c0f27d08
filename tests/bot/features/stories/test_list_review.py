"""End-to-end tests of word lists in a chat: confirmations, hints, decks and limits."""

import os
from functools import partial

import pytest

from bot.framework import parsing
from c2t import PhraseHint, Refusal
from c2t.parsing.isolation import run_isolated
from tests.support.stories import complete_open_job, get_job_storylines


async def send_file(harness, user, name, text, **fields):
    document = harness.telegram.upload_document(name, text.encode())
    await user.send_text("", document=document, **fields)


async def test_corrected_list_retains_hints_and_any_order_on_regeneration(bot_without_worker):
    user = bot_without_worker.create_user()
    await user.send_text("Unit 5\ndelay (n) - задержка\numbrela - зонт")
    assert all(text in user.chat.last_bot_message.text for text in ("Unit 5", "→ umbrella"))
    await user.click_button("correct it")
    first_request = await complete_open_job(bot_without_worker, "A delay, and no umbrella.")
    await user.click_button("Again")
    (job,) = await bot_without_worker.get_job_payloads()
    for request in (first_request, job.passages[0]):
        assert request.options.any_order
        assert request.storyline.hints == (
            PhraseHint("delay", "noun", "задержка"),
            PhraseHint("umbrella", sense="зонт"),
        )


async def test_explicit_order_setting_overrides_list_default(bot_without_worker):
    user = bot_without_worker.create_user()
    await user.send_text("/settings any_order=off")
    await user.send_text("owl - сова\nkey - ключ")
    assert not (await complete_open_job(bot_without_worker, "An owl.")).options.any_order


async def test_uncertain_columns_are_shown_before_generation(bot_without_worker):
    user = bot_without_worker.create_user(language="ru")
    await send_file(bot_without_worker, user, "a.csv", "big,large\nsmall,tiny\nfast,quick")
    assert "• big — large" in user.chat.last_bot_message.text
    assert not await bot_without_worker.get_open_job_ids()
    await user.click_button("Всё верно")
    (storyline,) = await get_job_storylines(bot_without_worker)
    assert storyline.phrases == ("big", "small", "fast")


async def test_deck_is_sampled_as_request_and_as_prompt_answer(bot_without_worker):
    user = bot_without_worker.create_user()
    deck = "\n".join(f"item {number}\tпункт {number}" for number in range(400))
    await send_file(bot_without_worker, user, "deck.txt", deck)
    await user.send_text("It rained.")
    await send_file(bot_without_worker, user, "deck.txt", deck)
    assert sum("400 entries" in message.text for message in user.chat.bot_messages) == 2
    storylines = await get_job_storylines(bot_without_worker)
    assert [(storyline.prompt, len(storyline.phrases)) for storyline in storylines] == [
        ("", 8),
        ("It rained.", 8),
    ]


async def test_unsupported_file_with_caption_gets_error_reply(bot_without_worker):
    user = bot_without_worker.create_user()
    group = bot_without_worker.create_group(user)
    await send_file(bot_without_worker, user, "a.pdf", "%PDF", caption="a story with these")
    await send_file(bot_without_worker, user, "a.pdf", "%PDF", chat=group, caption="/write A | b")
    assert ".docx" in user.chat.last_bot_message.text and ".docx" in group.last_bot_message.text


async def test_large_inputs_are_rate_limited(bot_without_worker, monkeypatch):
    monkeypatch.setattr(parsing, "LARGE_INPUTS_PER_MINUTE", 1)
    user = bot_without_worker.create_user()
    for expected_text in ("no phrases", "in one minute"):
        await send_file(bot_without_worker, user, "a.txt", "- " * 30_000)
        assert expected_text in user.chat.last_bot_message.text


def test_crash_of_isolated_parser_raises_refusal():
    assert run_isolated(os.getpid, 30) != os.getpid()
    with pytest.raises(Refusal, match="could not be read"):
        run_isolated(partial(os._exit, 1), 30)
