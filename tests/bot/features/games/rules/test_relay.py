import pytest

from bot.features.games.rules import events
from bot.features.games.rules.events import RuleViolationError
from bot.features.games.rules.state import BOT
from tests.bot.features.games.rules_driver import RulesDriver


@pytest.mark.parametrize(
    ("player_count", "expected_sizes"), [(3, [3]), (5, [5]), (7, [3, 4]), (10, [5, 5])]
)
def test_phrases_are_split_evenly_into_passages(player_count, expected_sizes):
    driver = RulesDriver("relay")
    driver.play_round(*range(1, player_count + 1))
    assert (
        driver.generation_plan.chained and [*map(len, driver.requested_phrases)] == expected_sizes
    )
    authors = [span.author for passage in driver.game.passages for span in passage if span.author]
    assert sorted(authors) == list(range(1, player_count + 1))


def test_moves_beyond_seat_count_are_deferred():
    driver = RulesDriver("relay", rounds=2)
    driver.play_round(*range(1, 14))
    assert sorted(driver.game.moves) == [11, 12, 13]
    driver.play_round(*range(1, 8))
    assert {entry.author for entry in driver.ballot.entries} == {*range(1, 8), 11, 12, 13}


def test_next_round_opens_while_previous_ballot_is_open():
    driver = RulesDriver("relay")
    driver.play_round(1, 2, 3)
    assert (driver.game.phase, driver.game.round.number) == ("collecting", 2)
    with pytest.raises(RuleViolationError, match="own-vote"):
        driver.select_option(1, 1)
    for voter, author in [(1, 3), (1, 2), (1, 2), (3, 2), (2, 1)]:
        driver.select_option(voter, author)
    assert driver.points == {2: 3, 1: 2, 3: 1}
    with pytest.raises(RuleViolationError, match="vote-closed"):
        driver.apply_event(events.SelectOption(1, "P1", 1, 0))


def test_completed_round_does_not_close_previous_ballot():
    driver = RulesDriver("relay")
    driver.play_round(1, 2, 3)
    driver.play_round(1, 2, 3)
    assert [round.number for round in driver.game.open_ballots] == [1, 2]


def test_abstaining_never_increases_point_lead():
    def compute_point_lead(casts_vote):
        driver = RulesDriver("relay", rounds=1)
        driver.play_round(1, 2)
        driver.select_option(2, 1)
        if casts_vote:
            driver.select_option(1, 2)
        driver.expire_phase()
        return driver.points[1] - driver.points[2]

    assert compute_point_lead(casts_vote=True) >= compute_point_lead(casts_vote=False)


def test_two_player_round_adds_bot_phrase():
    driver = RulesDriver("relay")
    driver.play_round(1, 2)
    assert {entry.author for entry in driver.ballot.entries} == {1, 2, BOT}


@pytest.mark.parametrize(("votes", "winners"), [([], []), ([(1, 2), (2, 1)], [1, 2])])
def test_winners_are_empty_without_votes_and_shared_on_tie(votes, winners):
    driver = RulesDriver("relay", rounds=1)
    driver.play_round(1, 2, 3)
    for voter, author in votes:
        driver.select_option(voter, author)
    driver.expire_phase()
    assert (driver.game.ending, driver.winners) == ("finished", winners)


def test_anonymous_admin_can_move_but_is_not_scored():
    driver = RulesDriver("relay", rounds=1)
    driver.play_round(-500, 1, 2)
    driver.select_option(9, -500)
    driver.expire_phase()
    assert driver.points == {1: 0, 2: 0}


def test_solo_move_starts_generation_immediately_without_scores():
    driver = RulesDriver("relay", rounds=2, solo=True)
    for _ in range(2):
        driver.submit_move(1)
        assert [*map(len, driver.requested_phrases)] == [1]
        driver.finish_generation()
    assert (driver.game.ending, driver.points) == ("finished", {})
