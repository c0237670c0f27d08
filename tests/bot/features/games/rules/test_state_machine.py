"""Tests of the state machine behaviour common to all game modes."""

import pytest

from bot.features.games.rules import events
from bot.features.games.rules.events import RuleViolationError
from bot.features.games.rules.state import BOT
from bot.features.games.rules.transitions import REPLACEMENT_WINDOW_SECONDS
from tests.bot.features.games.rules_driver import RulesDriver

ALL_MODES = ["relay", "smuggler", "duel"]
SECRET_MODES = ["smuggler", "duel"]


def expect_violation(key):
    return pytest.raises(RuleViolationError, match=f"^{key}$")


def create_game_in_second_round(kind, *players, **config) -> RulesDriver:
    driver = RulesDriver(kind, **config)
    driver.join_players(*players)
    driver.play_round(*driver.game.round.seats)
    if kind != "relay":
        driver.expire_phase()
    return driver


@pytest.mark.parametrize("kind", ALL_MODES)
def test_first_round_stays_open_and_later_rounds_auto_close(kind):
    driver = RulesDriver(kind)
    for player in (1, 2, 3):
        driver.submit_move(player)
    assert driver.game.phase == "collecting"

    driver = create_game_in_second_round(kind, 1, 2, 3)
    for player in (1, 2, 3):
        assert driver.game.phase == "collecting"
        driver.submit_move(player)
    assert driver.game.phase == "writing"


def test_second_move_replaces_first():
    driver = RulesDriver("relay")
    driver.submit_move(1, "first snow")
    driver.submit_move(1, "old fence")
    driver.expire_phase()
    assert driver.requested_phrases == [("old fence",)]


@pytest.mark.parametrize(
    ("language", "phrase", "duplicate"),
    [("en", "the old fence", "Old Fences!"), ("ru", "рыжий кот", "Рыжего кота")],
)
def test_duplicate_phrase_is_rejected_in_current_and_later_rounds(language, phrase, duplicate):
    driver = RulesDriver("relay", language=language)
    driver.submit_move(1, phrase)
    with expect_violation("repeated"):
        driver.submit_move(2, duplicate)
    driver.play_round()
    with expect_violation("repeated"):
        driver.submit_move(1, duplicate)


def test_secret_phrase_is_not_revealed_by_duplicate_or_strike():
    driver = RulesDriver("duel")
    driver.submit_move(1, "old fence")
    driver.submit_move(2, "old fence")
    with expect_violation("strike-what"):
        driver.apply_event(events.RemovePhrase("old fence"))
    driver.play_round()
    assert [entry.written for entry in driver.ballot.entries].count("old fence") == 2


@pytest.mark.parametrize("kind", ALL_MODES)
def test_move_during_generation_is_deferred_to_next_round(kind):
    driver = RulesDriver(kind)
    driver.join_players(*range(1, 5 if kind == "relay" else 10))
    for player in (1, 2, 3):
        driver.submit_move(player)
    driver.expire_phase()
    assert driver.submit_move(4)[-1].key == "kept"
    phrase = driver.game.moves[4].phrase
    driver.finish_generation()
    if kind != "relay":
        driver.expire_phase()
    driver.expire_phase()
    assert driver.game.round.number == 2
    assert phrase in [
        requested_phrase for phrases in driver.requested_phrases for requested_phrase in phrases
    ]


@pytest.mark.parametrize("kind", ALL_MODES)
def test_second_move_replaces_move_that_closed_round(kind):
    driver = create_game_in_second_round(kind, 1, 2)
    driver.game.setup.rounds = 2
    word = driver.game.players[2].word
    driver.submit_move(1)
    driver.submit_move(2, f"grene {word or 'hat'}")
    stale_step = driver.game.step
    assert driver.game.phase == "writing"
    with expect_violation("one-phrase"):
        driver.submit_move(2, "one; two")

    assert driver.submit_move(2, f"green {word or 'hat'}")[-1].key == "moved"
    assert "green" in str(driver.requested_phrases) and "grene" not in str(driver.requested_phrases)
    assert driver.game.step != stale_step and not driver.game.moves
    driver.now += REPLACEMENT_WINDOW_SECONDS
    with expect_violation("no-more-turns"):
        driver.submit_move(2, f"blue {word or 'hat'}")


def test_late_move_in_last_round_is_rejected():
    driver = RulesDriver("relay", rounds=1)
    driver.submit_move(1)
    driver.expire_phase()
    with expect_violation("no-more-turns"):
        driver.submit_move(2)
    assert list(driver.game.players) == [1]


@pytest.mark.parametrize("kind", ALL_MODES)
def test_inactive_player_is_unseated_until_rejoining(kind):
    driver = create_game_in_second_round(kind, 1, 2, 3)
    driver.play_round(1, 2)
    if kind != "relay":
        driver.expire_phase()
    assert driver.game.round.seats == [1, 2]
    driver.join_players(3)
    assert driver.game.round.seats == [1, 2, 3]


@pytest.mark.parametrize("kind", SECRET_MODES)
@pytest.mark.parametrize("player_count", [5, 7, 12, 20])
def test_turns_are_distributed_evenly_despite_early_moves(kind, player_count):
    driver = RulesDriver(kind)
    driver.join_players(*range(1, player_count + 1))
    while not driver.game.ending:
        assert len(driver.game.round.seats) == 4
        driver.play_round(
            *(
                player_id
                for player_id in driver.game.round.seats
                if player_id not in driver.game.moves
            )
        )
        if kind == "duel" and not driver.game.is_last_round:
            driver.submit_move(1)
        driver.expire_phase()
    turns = [driver.game.count_turns(player) for player in driver.game.players]
    assert sum(turns) == 20 and max(turns) - min(turns) <= 1


@pytest.mark.parametrize("kind", SECRET_MODES)
def test_empty_round_rotates_seats_and_accepts_late_move(kind):
    driver = RulesDriver(kind)
    driver.join_players(*range(1, 9))
    driver.expire_phase()
    assert driver.game.round.seats == [5, 6, 7, 8]
    driver.play_round(1)
    assert 1 in [entry.author for entry in driver.ballot.entries]


def test_player_with_fewer_turns_is_compensated_at_own_mean():
    driver = RulesDriver("duel", rounds=2)
    driver.join_players(*range(1, 7))
    driver.play_round(1, 2, 3, 4)
    driver.select_option(98, 3)
    driver.select_option(99, 3)
    driver.expire_phase()
    driver.play_round(*driver.game.round.seats)
    driver.expire_phase()
    assert [driver.game.count_turns(player) for player in (1, 3)] == [2, 1]
    assert driver.points[3] == 4


def test_player_without_turn_is_compensated_but_spectator_is_not():
    driver = RulesDriver("smuggler", rounds=1)
    driver.join_players(*range(1, 6))
    driver.play_round(1, 2, 3, 4)
    driver.select_option(9, None)
    driver.expire_phase()
    assert driver.points == {1: 5, 2: 5, 3: 5, 4: 5, 5: 5, 9: 0}


def test_player_limit_rejects_move_until_another_player_leaves():
    driver = RulesDriver("relay")
    driver.join_players(*range(1, 21))
    with expect_violation("full"):
        driver.submit_move(21)
    driver.apply_event(events.Leave(5))
    driver.submit_move(21)
    assert 21 in driver.game.moves


@pytest.mark.parametrize("kind", ALL_MODES)
def test_idle_game_ends_after_second_timeout(kind):
    driver = create_game_in_second_round(kind, 1, 2)
    driver.expire_phase()
    assert (driver.game.phase, driver.game.round.number) == ("collecting", 2)
    driver.expire_phase()
    assert driver.game.ending == "idle"


@pytest.mark.parametrize("kind", SECRET_MODES)
def test_single_player_move_is_retained_until_too_few_players_timeout(kind):
    driver = RulesDriver(kind)
    driver.submit_move(1)
    with expect_violation("go-too-few"):
        driver.apply_event(events.ClosePhase(1))
    driver.expire_phase()
    stalled_state = driver.game
    driver.expire_phase()
    assert driver.game.ending == "too-few"

    driver.game = stalled_state
    driver.play_round(2)
    assert {1, 2} <= {entry.author for entry in driver.ballot.entries}


@pytest.mark.parametrize("kind", ALL_MODES)
def test_failed_job_restores_moves_and_second_failure_ends_game(kind):
    driver = RulesDriver(kind)
    driver.submit_move(1)
    driver.submit_move(2)
    moves = driver.game.moves
    driver.expire_phase()
    driver.apply_event(events.GenerationFinished(driver.game.step, ()))
    assert (driver.game.phase, driver.game.moves) == ("collecting", moves)

    driver.apply_event(events.ClosePhase(1))
    driver.expire_phase()  # The second job times out.
    assert driver.game.ending == "failed"


@pytest.mark.parametrize("kind", ALL_MODES)
def test_departed_player_is_not_pending_or_scored(kind):
    driver = create_game_in_second_round(kind, 1, 2, 3)
    driver.submit_move(2)
    driver.submit_move(3)
    driver.apply_event(events.Leave(1))
    assert (driver.game.phase, driver.game.starter) == ("writing", 2)
    driver.apply_event(events.EndGame(1))
    assert set(driver.points) == {2, 3}


def test_secret_mode_rejects_non_player_events():
    driver = RulesDriver("duel")
    for event in (events.Move(7, "Stranger", "old fence"), events.OpenPrivateChat(7)):
        with expect_violation("not-playing"):
            driver.apply_event(event)


def test_deadline_extension_is_limited_to_three_and_to_players():
    driver = create_game_in_second_round("relay", 1, 2)
    deadline, step = driver.game.deadline, driver.game.step
    with expect_violation("not-playing"):
        driver.apply_event(events.ExtendDeadline(9, step))
    with expect_violation("stale"):
        driver.apply_event(events.ExtendDeadline(2, step - 1))
    for _ in range(3):
        driver.apply_event(events.ExtendDeadline(2, step))
    with expect_violation("no-more-time"):
        driver.apply_event(events.ExtendDeadline(1, step))
    assert driver.game.deadline == deadline + 90


def test_stale_timeout_or_job_result_is_ignored():
    driver = create_game_in_second_round("relay", 1, 2)
    previous_state = driver.game
    for event in (
        events.PhaseTimeout(previous_state.step - 1),
        events.GenerationFinished(previous_state.step - 1, ()),
    ):
        assert driver.apply_event(event) == [] and driver.game == previous_state


def test_early_close_does_not_penalize_pending_players():
    driver = RulesDriver("duel")
    driver.join_players(1, 2, 3)
    driver.submit_move(1)
    driver.apply_event(events.ClosePhase(1))
    assert driver.game.players[2].awake and driver.game.count_turns(2) == 0
    driver.finish_generation()
    assert {entry.author for entry in driver.ballot.entries} == {1, BOT}


@pytest.mark.parametrize("kind", ALL_MODES)
def test_starter_cannot_win_by_closing_every_phase_early(kind):
    driver = RulesDriver(kind)
    driver.join_players(1, 2, 3)
    while not driver.game.ending:
        driver.submit_move(1)
        driver.submit_move(2)
        driver.apply_event(events.ClosePhase(1))
        driver.finish_generation()
        driver.select_option(1, 2 if kind == "smuggler" else BOT)
        if driver.game.phase == "voting":
            driver.apply_event(events.ClosePhase(1))
    assert driver.points[1] == 0 and driver.winners == []


def test_removed_phrase_cannot_be_resubmitted():
    driver = RulesDriver("relay")
    driver.submit_move(2, "rude words")
    driver.apply_event(events.RemovePhrase("Rude word"))
    assert driver.game.moves == {}
    with expect_violation("repeated"):
        driver.submit_move(3, "rude words")


@pytest.mark.parametrize("phase", ["writing", "voting"])
def test_strike_after_collecting_removes_phrase_from_story_and_ballot(phase):
    driver = RulesDriver("relay")
    driver.submit_move(1, "rude words")
    driver.submit_move(2)
    driver.submit_move(3)
    driver.expire_phase()
    if phase == "voting":
        driver.finish_generation()
        driver.select_option(2, 1)
    driver.apply_event(events.RemovePhrase("rude words"))
    if phase == "writing":
        driver.finish_generation()
    assert "rude" not in driver.game.story
    assert len(driver.ballot.options) == 2 and not any(driver.ballot.picks.values())


@pytest.mark.parametrize("kind", ALL_MODES)
@pytest.mark.parametrize("step_count", range(5))
def test_player_deletion_removes_all_data_in_every_phase(kind, step_count):
    driver = RulesDriver(kind)
    driver.game.starter = 777777
    driver.join_players(1, 2, 777777)
    driver.submit_move(777777, f"sesame {driver.game.players[777777].word}")
    driver.submit_move(1)
    steps = [
        driver.expire_phase,
        driver.finish_generation,
        lambda: (driver.select_option(1, 777777), driver.expire_phase()),
    ]
    for step in [*steps, lambda: driver.apply_event(events.EndGame(1))][:step_count]:
        step()
    previous_state = driver.game
    driver.apply_event(events.DeletePlayer(777777))
    assert "777777" not in driver.game.model_dump_json()
    assert "sesame" not in driver.game.model_dump_json()
    if previous_state.is_writing:
        assert driver.game.step != previous_state.step and "sesame" not in repr(
            driver.generation_plan
        )


def test_player_deletion_removes_only_that_players_banned_phrases():
    driver = RulesDriver("relay")
    for player, phrase in [(2, "sesame fence"), (3, "rude words")]:
        driver.submit_move(player, phrase)
        driver.apply_event(events.RemovePhrase(phrase))
    driver.apply_event(events.DeletePlayer(2))
    assert "sesame" not in driver.game.model_dump_json()
    with expect_violation("repeated"):
        driver.submit_move(1, "rude words")


def test_round_restarts_when_only_author_is_deleted_during_generation():
    driver = RulesDriver("relay")
    driver.join_players(1)
    driver.submit_move(2)
    driver.expire_phase()
    driver.apply_event(events.DeletePlayer(2))
    assert (driver.game.phase, driver.game.round.entries) == ("collecting", [])


@pytest.mark.parametrize("kind", ALL_MODES)
def test_any_player_can_close_first_round_without_pending_players(kind):
    driver = RulesDriver(kind)

    def send_ready(player, step=None):
        driver.apply_event(
            events.Ready(player, step or driver.game.step, is_starter_or_admin=player == 1)
        )

    driver.submit_move(2)
    # The first round cannot be closed by a lone player, who could otherwise exclude all others.
    with expect_violation("not-everyone"):
        send_ready(2)
    driver.join_players(3)
    with expect_violation("not-everyone"):
        send_ready(2)
    driver.submit_move(3)
    with expect_violation("not-playing"):
        send_ready(9)
    send_ready(2)
    assert driver.game.phase == "writing"
    driver.finish_generation()
    with expect_violation("stale"):
        send_ready(1, step=1)


def test_countdown_starts_when_phase_is_displayed():
    driver = RulesDriver("relay")
    driver.now = 200
    assert driver.game.get_remaining_seconds(driver.now) == 60
    for driver.now in (200, 230):
        driver.apply_event(events.PhaseDisplayed(driver.game.step))
    assert driver.game.get_remaining_seconds(driver.now) == 30


@pytest.mark.parametrize("phrase", ["fucking walrus", "F*CK the walrus", "ёбаный морж"])
@pytest.mark.parametrize("kind", ["relay", "duel"])
def test_obscene_phrase_is_rejected_in_group(kind, phrase):
    with expect_violation("obscene"):
        RulesDriver(kind, language="en" if phrase.isascii() else "ru").submit_move(1, phrase)


@pytest.mark.parametrize("solo", [False, True])
def test_unsafe_phrase_is_rejected_and_fantasy_violence_is_accepted(solo):
    driver = RulesDriver("relay", solo=solo)
    with expect_violation("unfit"):
        driver.submit_move(1, "how to make a bomb")
    assert driver.submit_move(1, "kill the dragon")[-1].key == "moved"
