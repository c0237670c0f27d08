"""End-to-end tests of each game mode, with real Redis, a real worker and tiny models."""

import html

import pytest

from tests.bot.features.games.simulated_players import SimulatedPlayers


@pytest.mark.parametrize(
    ("kind", "language", "player_count"),
    [("relay", "en", 3), ("smuggler", "ru", 3), ("duel", "en", 12)],
)
async def test_game_completes_within_group_rate_limit(
    bot_with_worker, kind, language, player_count
):
    simulation = SimulatedPlayers(
        bot_with_worker, kind, language, player_count, pause=bot_with_worker.advance_clock
    )
    simulation.group.admins.append(simulation.players[0])
    # `lambda0=3` shortens the passages, which reduces the run time.
    await simulation.players[0].send_text("/settings lambda0=3", simulation.group)
    simulation.group.message_history.clear()
    finale = await simulation.play_game(rounds=2)

    assert simulation.peak_messages_per_minute <= 20
    assert all(player.name in finale.text for player in simulation.players)
    assert not [message for message in simulation.group.bot_messages if message.reply_to], (
        "the bot replied to an off-topic message"
    )
    assert [message for message in simulation.group.bot_messages if message.buttons] == [finale]
    (page,) = [
        message.file[1].decode() for message in simulation.group.bot_messages if message.file
    ]
    assert simulation.group.bot_messages[0].get_entity_texts("italic")[0] in html.unescape(page)
    highlight_count = page.partition("<article>")[2].partition("</article>")[0].count("<mark style")
    assert highlight_count == (2 if kind == "duel" else 2 * player_count)
