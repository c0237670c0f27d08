from bot.features.games.rules import events
from bot.features.games.rules.state import to_plain_text
from tests.bot.features.games.rules_driver import RulesDriver


def create_duel_in_voting(seed=1) -> RulesDriver:
    driver = RulesDriver("duel", seed=seed)
    driver.play_round(1, 2, 3)
    return driver


def test_only_winning_continuation_is_appended_to_story():
    driver = create_duel_in_voting()
    assert not driver.generation_plan.chained and driver.game.story == "It began."
    winning_passage = driver.ballot.entries[driver.get_option_index(2)].passage
    for voter, author in [(1, 2), (2, 3), (99, 2)]:
        driver.select_option(voter, author)
    driver.expire_phase()
    assert driver.game.story == "It began." + to_plain_text(winning_passage)
    assert driver.points == {2: 3, 1: 1, 3: 1}


def test_winner_is_random_among_tied_entries():
    def get_winner_id(seed, votes):
        driver = create_duel_in_voting(seed)
        for voter, author in votes:
            driver.select_option(voter, author)
        driver.expire_phase()
        round = driver.game.rounds[0]
        return round.entries[round.winner].author

    assert {get_winner_id(seed, [(1, 2), (2, 1)]) for seed in range(15)} == {1, 2}
    assert {get_winner_id(seed, []) for seed in range(15)} == {1, 2, 3}


def test_option_order_is_independent_of_move_order():
    assert {create_duel_in_voting(seed).get_option_index(1) for seed in range(15)} == {0, 1, 2}


def test_ballot_waits_for_non_player_who_voted_in_previous_round():
    driver = create_duel_in_voting()
    driver.select_option(99, 1)
    driver.expire_phase()
    driver.play_round(1, 2, 3)
    for voter, author in [(1, 2), (2, 3), (3, 1), (99, 1)]:
        assert driver.game.phase == "voting"
        driver.select_option(voter, author)
    assert driver.game.round.number == 3


def test_story_is_unchanged_when_all_options_are_removed():
    driver = create_duel_in_voting()
    for number in "123":
        driver.apply_event(events.RemovePhrase(number))
    driver.expire_phase()
    assert (driver.game.story, driver.game.round.number) == ("It began.", 2)
