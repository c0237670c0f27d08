"""Property test: under random events, every game terminates, scores once and renders."""

from collections import Counter
from random import Random

import pytest

from bot.features.games.callback_data import GameLocation
from bot.features.games.rules import events
from bot.features.games.rules.effects import (
    Acknowledgement,
    RedrawBallot,
    SendPrivatePrompt,
    ShowResult,
    ShowRound,
)
from bot.features.games.rules.events import RuleViolationError
from bot.features.games.rules.modes import RULES_BY_MODE
from bot.features.games.rules.modes.smuggler import CORRECT_GUESS_POINTS, MAX_GUESSES
from bot.features.games.rules.scores import compute_scores
from bot.features.games.rules.state import Game
from bot.features.games.views import results, status
from bot.features.games.views.common import translate
from bot.features.games.views.modes import create_round_view
from bot.features.games.views.page import render_game_page
from tests.bot.features.games.rules_driver import RulesDriver

GAME_COUNT = 40


def apply_random_event(driver: RulesDriver, rng, players):
    game = driver.game
    player = rng.choice(players)
    mover = rng.choice([player, *game.round.seats])
    step = game.step - (rng.random() < 0.2)
    round_number = game.round.number - rng.choice([0, 0, 1])
    option = rng.choice([None, *range(-1, 9), *range(3)])
    phrases = [entry.phrase for entry in (*game.moves.values(), *game.round.entries)]
    weights = {
        lambda: driver.join_players(player): 6,
        lambda: driver.submit_move(mover): 20,
        lambda: driver.apply_event(events.Move(mover, "Name", rng.choice([None, "", *phrases]))): 6,
        lambda: driver.apply_event(events.SelectOption(player, "Name", round_number, option)): 40,
        lambda: driver.apply_event(events.OpenPrivateChat(player)): 2,
        lambda: driver.apply_event(events.ExtendDeadline(player, step)): 2,
        lambda: driver.apply_event(events.RemovePhrase(rng.choice(["1", "2", *phrases]))): 2,
        lambda: driver.apply_event(events.Leave(player)): 1,
        lambda: driver.apply_event(events.DeletePlayer(player)): 1,
        lambda: driver.apply_event(events.ClosePhase(player)): 2,
        lambda: driver.apply_event(events.Ready(player, step, player == 1)): 2,
        lambda: driver.apply_event(events.PhaseDisplayed(step)): 2,
        lambda: driver.apply_event(events.EndGame(1)): 0.2,
        lambda: driver.apply_event(events.PhaseTimeout(step)): 3,
        lambda: driver.apply_event(events.GenerationFinished(step, ())): 1,
    }
    if game.is_writing:
        weights[lambda: driver.finish_generation(missing=phrases[: rng.randrange(2)])] = 40
    rng.choices(list(weights), list(weights.values()))[0]()


def assert_views_render(game: Game, effects):
    for effect in effects:
        match effect:
            case ShowRound() | RedrawBallot():
                assert create_round_view(game, effect.number).render_ballot()[0]
            case ShowResult():
                assert create_round_view(game, effect.number).render_result()
            case SendPrivatePrompt():
                assert status.render_private_prompt(
                    game, effect.player, GameLocation(chat_id=-1, thread_id=1, game="1")
                )
            case Acknowledgement():
                assert translate(game, f"ok-{effect.key}", **effect.details)
    if game.phase in ("collecting", "voting"):
        assert status.render_prompt(game, 0)[0]


def assert_invariants(previous_state: Game, game: Game, effects, result_counts):
    assert game.phase != "voting" or game.round.ballot == "open"
    assert len(game.rounds) <= game.setup.rounds
    assert len(game.round.seats) <= RULES_BY_MODE[game.setup.kind].seat_count

    result_counts.update(effect.number for effect in effects if isinstance(effect, ShowResult))
    assert result_counts == Counter(
        round.number for round in game.rounds if round.ballot == "closed"
    )
    for previous_round, round in zip(previous_state.rounds, game.rounds, strict=False):
        # Only player deletion changes a closed round, and it only removes points.
        if previous_round.ballot == "closed":
            assert round.earned.items() <= previous_round.earned.items()
            assert round.judged.items() <= previous_round.judged.items()
    for round in game.rounds:
        max_picks = MAX_GUESSES if game.setup.kind == "smuggler" else 1
        authors = [entry.author for entry in round.entries if entry.author > 0]
        assert len(authors) == len(set(authors))
        assert round.ballot == "closed" or not (round.earned or round.judged)
        assert all(points <= max_picks * CORRECT_GUESS_POINTS for points in round.judged.values())
        for voter, picked_indices in round.picks.items():
            assert len(picked_indices) == len(set(picked_indices)) <= max_picks
            assert all(round.entries[index].author != voter for index in picked_indices)


@pytest.mark.parametrize("kind", ["relay", "smuggler", "duel"])
def test_random_game_terminates_and_scores_each_round_once(kind):
    end_state_counts = Counter()
    for seed in range(GAME_COUNT):
        rng = Random(seed)
        players = range(1, rng.choice([2, 3, 4, 7, 23]))
        language = rng.choice(["ru", "en"])
        driver = RulesDriver(kind, rounds=rng.randint(1, 3), language=language, seed=seed)
        result_counts = Counter()
        # After `random_event_count` events, timeouts alone must terminate the game.
        random_event_count = rng.randrange(20, 150)
        for event_index in range(random_event_count + 7 * driver.game.setup.rounds):
            previous_state, serialized_state = driver.game, driver.game.model_dump_json()
            if previous_state.phase == "over":
                break
            try:
                apply_random_event(
                    driver, rng, players
                ) if event_index < random_event_count else driver.expire_phase()
            except RuleViolationError as error:
                assert translate(previous_state, f"foul-{error.reason}", **error.details)
                continue
            finally:
                assert previous_state.model_dump_json() == serialized_state, (
                    "apply_event mutated its `game` argument"
                )
            assert_invariants(previous_state, driver.game, driver.effects, result_counts)
            assert_views_render(driver.game, driver.effects)

        game = driver.game
        assert game.phase == "over" and not game.open_ballots, (
            f"game with seed {seed} did not terminate"
        )
        assert Game.model_validate_json(game.model_dump_json()) == game
        assert (
            results.render_finale(game)
            and results.render_final_scores(game)
            and render_game_page(game, 0)
        )
        with pytest.raises(RuleViolationError):
            driver.apply_event(events.EndGame(1))
        end_state_counts[game.ending, any(score.points for score in compute_scores(game))] += 1
    assert end_state_counts["finished", True] >= 5 and len(end_state_counts) >= 5, (
        "too few distinct end states"
    )
