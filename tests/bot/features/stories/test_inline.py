from tests.support.stories import build_job_result, complete_open_job

REQUEST = "The cat went out. | old fence; first snow"


async def test_chosen_inline_result_is_edited_into_story(bot_with_worker):
    message = await bot_with_worker.create_user().choose_inline_result(REQUEST)
    assert message.text.startswith("The cat went out.")
    assert len(message.bold_texts) == 2
    assert message.keyboard == []


async def test_inline_query_submits_no_job(bot_without_worker):
    user = bot_without_worker.create_user()
    answers = [await user.send_inline_query(REQUEST[:length]) for length in (0, 10, 19, 24, 99)]
    assert [len(answer.get("results", [])) for answer in answers] == [0, 0, 0, 1, 1]
    assert all(answer["is_personal"] for answer in answers)
    assert "|" in answers[0]["button"]["text"]
    assert await bot_without_worker.get_open_job_ids() == []


async def test_oversized_inline_query_reports_limit(bot_without_worker):
    for language in ("ru", "en"):
        for query, limit in [("a |" + "b;" * 21, "20"), ("a |" + "b" * 201, "200")]:
            answer = await bot_without_worker.create_user(language=language).send_inline_query(
                query
            )
            assert limit in answer["button"]["text"].split()


async def test_write_button_submits_one_job_without_inline_feedback(bot_without_worker):
    anna, boris = bot_without_worker.create_user("Anna"), bot_without_worker.create_user("Boris")
    message = await anna.choose_inline_result(REQUEST, feedback=False)
    callback_data = message.buttons[0]["callback_data"]
    assert (await boris.click_button("Write", message)).alert
    await anna.send_callback_query(callback_data, message)
    await anna.send_callback_query(callback_data, message)
    await boris.click_button("Stop", message)
    assert len(await bot_without_worker.get_open_job_ids()) == 1

    await bot_without_worker.fail_jobs()
    await anna.click_button("Write", message)
    await bot_without_worker.finish_jobs(build_job_result("The cat went out.", " Long. " * 900))
    assert message.text.endswith("Long. …")


async def test_inline_query_parses_instructions_and_glossary_and_rejects_unsupported_language(
    bot_without_worker,
):
    user = bot_without_worker.create_user()
    message = await user.choose_inline_result(
        "a funny story about a cat with the words snow — снег; rain"
    )
    request = await complete_open_job(bot_without_worker, "It saw snow and rain.")
    assert (request.storyline.subject, request.options.style) == ("a cat", "funny")
    assert "✅ snow · снег" in message.text

    answer = await user.send_inline_query("Der Hund lief am Morgen in den Wald. | alter Baum")
    assert answer["button"]["text"] == "I write in Russian and English"
