"""Tests of story continuity across rounds, the finale and the title."""

import json
from pathlib import Path

import pytest

from bot.features.games.records import StoredGame
from bot.features.games.rules import events
from bot.features.games.rules.events import RuleViolationError
from bot.features.games.rules.state import Submission
from bot.features.games.rules.text import parse_passage
from bot.features.games.views.common import get_title, highlight_phrases
from c2t.story import Placement, Story
from tests.bot.features.games.rules_driver import RulesDriver, build_story

ALL_MODES = ["relay", "smuggler", "duel"]
# Mid-round games in the version 1 storage format, each with its job's phrases.
VERSION_1_GAMES = json.loads(Path(__file__).with_name("games-1.json").read_text("utf-8"))


def create_game_in_finale(kind="relay") -> RulesDriver:
    driver = RulesDriver(kind, rounds=1)
    driver.play_round(1, 2, 3)
    driver.expire_phase()
    return driver


@pytest.mark.parametrize("kind", ALL_MODES)
def test_rounds_continue_full_story_and_only_finale_ends_it(kind):
    driver, request_fields = RulesDriver(kind, rounds=2), []
    for _ in range(2):
        previous_story = driver.game.story
        driver.play_round(1, 2, 3)
        storyline, _ = driver.generation_plan.passages[0]
        request_fields.append(
            (storyline.prompt, storyline.past == previous_story, storyline.ends, storyline.titled)
        )
        if driver.game.phase == "voting":
            driver.expire_phase()
    assert request_fields == [("It began.", False, False, False), ("", True, False, False)]

    ((storyline, _),) = driver.generation_plan.passages
    assert (storyline.past, storyline.phrases, storyline.ends, storyline.titled) == (
        driver.game.story,
        (),
        True,
        True,
    )
    driver.finish_generation()
    assert (driver.game.phase, get_title(driver.game)) == ("over", "The Long Night")
    assert driver.game.story.count("\n\n") == 2 and driver.game.story.startswith(storyline.past)


@pytest.mark.parametrize("event", ["failure", "time", "end"])
def test_missing_finale_still_finishes_game(event):
    driver = create_game_in_finale()
    with pytest.raises(RuleViolationError, match="finale"):
        driver.submit_move(1)
    step = driver.game.step
    events_by_name = {
        "failure": events.GenerationFinished(step, ()),
        "time": events.PhaseTimeout(step),
        "end": events.EndGame(1),
    }
    driver.apply_event(events_by_name[event])
    assert (driver.game.phase, driver.game.ending, driver.game.finale) == ("over", "finished", [])


def test_stopped_game_has_finale_only_if_it_has_passages():
    driver_with_story, driver_without_story = RulesDriver("relay"), RulesDriver("relay")
    driver_with_story.play_round(1, 2)
    for driver in (driver_with_story, driver_without_story):
        driver.apply_event(events.EndGame(1))
    assert (driver_with_story.game.phase, driver_without_story.game.phase) == ("finale", "over")


@pytest.mark.parametrize(
    ("opening", "expected"),
    [
        ("The elevator did not go up. It went sideways.", "The elevator did not go up"),
        ("Once upon a time", "Once upon a time"),
        ("...", "..."),
        ("word " * 50, "word " * 15 + "word…"),
    ],
)
def test_title_falls_back_to_opening(opening, expected):
    driver = create_game_in_finale()
    driver.game.setup.opening = opening
    assert get_title(driver.game) == expected


def test_generated_words_inside_phrase_are_not_bold():
    entry = Submission(author=1, phrase="pull sb's leg")
    placement = Placement(entry.phrase, "inflected", False, 4, 18, ((10, 15),))
    text = highlight_phrases(
        parse_passage(Story("", "She pulled his leg.", 1, 1, 0, (placement,)), [entry])
    )
    assert [text.text[start:end] for _, start, end in text.spans] == ["pulled", "leg"]
    assert entry.written == "pulled his leg"


@pytest.mark.parametrize("kind", ALL_MODES)
def test_version_1_game_continues_to_finale(kind):
    driver, stored = RulesDriver(kind), VERSION_1_GAMES[kind]
    driver.game = StoredGame.model_validate({"v": 1, "game": stored["game"]}).game
    game = driver.game
    if stored["job"]:
        generated_stories = tuple(
            build_story(game.story, phrases, game.setup.language) for phrases in stored["job"]
        )
        driver.apply_event(events.GenerationFinished(game.step, generated_stories))
        assert all(phrase in driver.game.story for phrases in stored["job"] for phrase in phrases)
    driver.expire_phase()
    if not driver.game.ending:
        driver.play_round(1, 2, 3)
        driver.expire_phase()
    driver.finish_generation()
    assert (driver.game.ending, driver.game.title) == ("finished", "The Long Night")
    assert driver.game.story.startswith(game.story) and driver.points


def test_version_1_banned_phrase_persists_until_player_deletion():
    driver = RulesDriver("relay")
    driver.game = StoredGame.model_validate({"v": 1, "game": VERSION_1_GAMES["relay"]["game"]}).game
    assert [entry.phrase for entry in driver.game.banned] == ["rude words"]
    driver.apply_event(events.DeletePlayer(2))
    assert "rude" not in driver.game.model_dump_json()
