async def test_status_reports_queue_workers_and_models(bot_without_worker):
    user = bot_without_worker.create_user()
    await user.send_text("a | b")
    await user.send_text("/status")
    assert "1 waiting; yours: 1" in user.chat.last_bot_message.text
    assert "No worker" in user.chat.last_bot_message.text

    await bot_without_worker.register_fake_worker(batch=8)
    await user.send_text("/status")
    assert "up to 8 at once" in user.chat.last_bot_message.text
    assert "Russian: causal + masked (ready)" in user.chat.last_bot_message.text


async def test_status_shows_hosts_paths_and_errors_only_to_operators(bot_without_worker):
    operator, regular_user = (
        bot_without_worker.create_user(language="ru"),
        bot_without_worker.create_user(),
    )
    await bot_without_worker.restart(operators=[operator.id])
    await bot_without_worker.register_fake_worker(state="unavailable", problem="The disk is full.")
    for user in (operator, regular_user):
        await user.send_text("/status")
    for detail in ("gpu-box", "/models/causal", "The disk is full."):
        assert detail in operator.chat.last_bot_message.text
        assert detail not in regular_user.chat.last_bot_message.text
