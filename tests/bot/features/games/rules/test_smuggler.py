import pytest

from bot.features.games.rules import events
from bot.features.games.rules.events import RuleViolationError
from bot.features.games.rules.modes.smuggler import (
    CORRECT_GUESS_POINTS,
    WRONG_GUESS_POINTS,
    Smuggler,
    load_secret_words,
)
from bot.features.games.rules.phrases import parse_phrase
from bot.features.games.rules.state import BOT, DECOY
from bot.features.games.rules.transitions import REPLACEMENT_WINDOW_SECONDS
from tests.bot.features.games.rules_driver import RulesDriver


def create_game_with_word(word, language="en") -> RulesDriver:
    driver = RulesDriver("smuggler", language=language)
    driver.join_players(1, 2)
    driver.game.players[1].word = word
    return driver


@pytest.mark.parametrize("language", ["ru", "en"])
def test_bot_phrases_pass_player_validation(language):
    game = create_game_with_word("", language).game
    for word, phrases in load_secret_words(language).items():
        game.players[1].word = word
        assert [len(phrase.split()) for phrase in phrases] == [2, 3]
        for phrase in phrases:
            assert Smuggler().validate_phrase(game, 1, parse_phrase(phrase, language)) == phrase


@pytest.mark.parametrize(
    ("word", "language", "raw_text", "expected"),
    [
        ("walrus", "en", "Two walruses.", "two walruses"),
        ("walrus", "en", "A FAT WALRUS", "a fat walrus"),
        ("walrus", "en", "Walrus from London", "walrus from London"),
        ("catapult", "en", "catapulted into", "catapulted into"),
        ("catapult", "en", "catapulting cats", "catapulting cats"),
        ("cactus", "en", "three cacti", "three cacti"),
        ("llama", "en", "the llama's hat", "the llama's hat"),
        ("ёжик", "ru", "Чай с ежиком", "чай с ежиком"),
    ],
)
def test_validation_accepts_inflections_and_normalizes_case(word, language, raw_text, expected):
    driver = create_game_with_word(word, language)
    driver.submit_move(1, raw_text)
    assert driver.game.moves[1].phrase == expected


@pytest.mark.parametrize(
    ("raw_text", "error_key"),
    [
        ("fat seal", "word-missing"),
        ("walruslike seal", "word-missing"),
        ("walrus", "wrong-shape"),
        ("a very fat walrus", "wrong-shape"),
        ("fat, fat walrus", "wrong-shape"),
        ("2 walruses", "wrong-shape"),
        ("walrus 🦭", "wrong-shape"),
    ],
)
def test_validation_rejects_missing_word_or_invalid_structure(raw_text, error_key):
    with pytest.raises(RuleViolationError, match=error_key):
        create_game_with_word("walrus").submit_move(1, raw_text)


def test_secret_word_is_single_use_and_unique():
    driver = RulesDriver("smuggler")
    driver.submit_move(1)
    driver.submit_move(2)
    words = [player.word for player in driver.game.players.values()]
    driver.expire_phase()
    driver.now += REPLACEMENT_WINDOW_SECONDS
    with pytest.raises(RuleViolationError, match="no-word"):
        driver.submit_move(1)
    driver.finish_generation()
    driver.expire_phase()
    words += [player.word for player in driver.game.players.values()]
    assert len(set(words)) == 4


@pytest.mark.parametrize("language", ["ru", "en"])
@pytest.mark.parametrize("player_count", [2, 3, 4])
def test_ballot_has_eight_sorted_options_from_passage(language, player_count):
    driver = RulesDriver("smuggler", language=language)
    driver.play_round(*range(1, player_count + 1))
    entries = driver.ballot.entries
    labels = [entry.written.lower().replace("ё", "е") for entry in entries]
    assert labels == sorted(set(labels)) and len(labels) == 8
    assert all(entry.written in driver.game.story for entry in entries)
    assert {len(label.split()) for label in labels} <= {2, 3}
    assert BOT in [entry.author for entry in entries]
    assert player_count * CORRECT_GUESS_POINTS + (8 - player_count) * WRONG_GUESS_POINTS <= 0, (
        "random guessing has a positive expected score"
    )


def test_scoring_counts_correct_incorrect_and_missed_guesses():
    driver = RulesDriver("smuggler")
    driver.play_round(1, 2, 3)
    with pytest.raises(RuleViolationError, match="own-guess"):
        driver.select_option(1, 1)
    for voter, author in [(1, 2), (1, 3), (2, BOT), (2, 3), (9, DECOY)]:
        driver.select_option(voter, author)
    driver.expire_phase()
    assert driver.points == {1: 4 + 3, 2: 0 + 2, 3: 1, 9: -2}


def test_guesses_are_limited_reversible_and_unscored_until_close():
    driver = RulesDriver("smuggler")
    driver.play_round(1, 2, 3, 4)
    acknowledgements = [driver.select_option(9, author)[-1] for author in (1, BOT, DECOY)]
    assert {acknowledgement.key for acknowledgement in acknowledgements} == {"guessed"}
    with pytest.raises(RuleViolationError, match="no-guesses-left"):
        driver.select_option(9, 2)
    driver.select_option(9, DECOY)
    driver.select_option(9, 2)
    assert driver.points == {}
    driver.expire_phase()
    assert driver.points[9] == 2


def test_early_ballot_close_awards_no_author_points():
    driver = RulesDriver("smuggler")
    driver.play_round(1, 2, 3)
    driver.apply_event(events.ClosePhase(1))
    assert driver.points == {1: 0, 2: 0, 3: 0}


def test_suggested_phrase_scores_half_even_if_resubmitted_as_text():
    driver = RulesDriver("smuggler")
    driver.join_players(1, 2, 3)
    driver.apply_event(events.Move(1, "P1", None))
    driver.submit_move(1, driver.game.moves[1].phrase)
    driver.play_round(2, 3)
    driver.expire_phase()
    assert driver.points == {1: 1, 2: 2, 3: 2}


def test_missing_phrase_is_excluded_from_ballot_and_scores_zero():
    driver = RulesDriver("smuggler")
    for player in (1, 2, 3):
        driver.submit_move(player)
    missing_phrase = driver.game.moves[1].phrase
    driver.expire_phase()
    driver.finish_generation(missing=[missing_phrase])
    assert len(driver.ballot.entries) == 8
    driver.expire_phase()
    assert driver.points == {1: 0, 2: 2, 3: 2}


@pytest.mark.parametrize("language", ["ru", "en"])
def test_longest_game_assigns_no_word_twice(language):
    word_by_phrase = {
        phrase: word for word, phrases in load_secret_words(language).items() for phrase in phrases
    }
    driver, words = RulesDriver("smuggler", rounds=20, language=language), []
    driver.join_players(1, 2, 3, 4)
    for _ in range(20):
        for player in (1, 2, 3, 4):
            driver.apply_event(events.Move(player, "", None))
        if driver.game.phase == "collecting":
            driver.expire_phase()
        words += [word_by_phrase[entry.phrase] for entry in driver.game.round.entries]
        driver.finish_generation()
        driver.expire_phase()
    assert len(set(words)) == len(words) == 20 * 6
