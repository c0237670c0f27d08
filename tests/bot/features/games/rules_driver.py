"""Drives the game state machine directly, with stub passages instead of a model."""

from dataclasses import replace

from bot.features.games.rules import events, state_machine
from bot.features.games.rules.scores import compute_scores
from bot.features.games.rules.state import Game, GameConfig
from bot.features.games.rules.transitions import build_generation_plan
from c2t.story import Placement, Story

FILLER_TEXTS = {
    "en": [
        " The grey morning brought cold rain to the little town, and nobody saw",
        " near a wooden fence. Heavy clouds hid the northern hills from",
        " on the narrow road, where tired horses pulled an empty cart past",
        " at the village gate. Small children ran into the dark house with",
    ],
    "ru": [
        " Серое утро принесло холодный дождь в маленький город, и никто не видел",
        " у деревянного забора. Тяжёлые тучи скрыли северные холмы и",
        " на узкой дороге, где усталые лошади тянули пустую телегу мимо",
        " у старых ворот. Малые дети вбежали в тёмный дом с",
    ],
}
ENDING_TEXTS = {"en": " in the long night.", "ru": " в долгую ночь."}


def build_story(prompt, phrases, language="en", missing=(), filler_offset=0):
    text, placements = prompt, []
    for index, phrase in enumerate(phrases, filler_offset):
        text += (
            FILLER_TEXTS[language][index % 4]
            if text
            else FILLER_TEXTS[language][index % 4].lstrip()
        )
        if phrase in missing:
            placements.append(Placement(phrase, "missing"))
        else:
            start = len(text) + 1
            text += " " + phrase
            placements.append(Placement(phrase, "exact", False, start, len(text)))
    return Story(prompt, text + ENDING_TEXTS[language], 1, 1, 0.1, tuple(placements))


def build_stories(storylines, language="en", missing=()):
    """Return stub chat-model results for `storylines`. Only a finale has a title."""
    generated_stories = []
    for index, storyline in enumerate(storylines):
        part = build_story(
            storyline.prompt, storyline.phrases, language, missing, filler_offset=3 * index
        )
        generated_stories.append(replace(part, title="The Long Night" if storyline.titled else ""))
    return tuple(generated_stories)


class RulesDriver:
    """Applies events to one game. Player ids are integers starting at 1."""

    def __init__(self, kind, *, rounds=5, language="en", solo=False, seed=1):
        opening = {"en": "It began.", "ru": "Всё началось."}[language]
        config = GameConfig(
            kind=kind, language=language, opening=opening, rounds=rounds, seconds=60, solo=solo
        )
        self.now = 0
        self.game: Game = state_machine.create_game("1", config, starter=1, seed=seed, now=self.now)
        self.generation_plan = None
        self.effects = []

    def apply_event(self, event):
        self.game, self.effects = state_machine.apply_event(self.game, event, self.now)
        if self.game.is_writing:
            self.generation_plan = build_generation_plan(self.game)
        return self.effects

    @property
    def requested_phrases(self):
        """The phrases of each passage in the latest generation plan."""
        return [storyline.phrases for storyline, _ in self.generation_plan.passages]

    def join_players(self, *players):
        for player in players:
            self.apply_event(events.Join(player, f"P{player}"))

    def submit_move(self, player, text=None):
        """Submit `text` for `player`, or a unique valid phrase if `text` is None."""
        if self.game.setup.kind != "relay" and player not in self.game.players:
            self.join_players(player)
        word = self.game.players[player].word if player in self.game.players else ""
        unique_word = "".join(
            "абвгдежзик"[int(digit)] for digit in f"{self.game.step}0{abs(player)}"
        )
        if self.game.setup.language == "en":
            unique_word = unique_word.translate(str.maketrans("абвгдежзик", "abcdefghik"))
        return self.apply_event(
            events.Move(player, f"P{player}", text or f"{unique_word} {word or 'thing'}")
        )

    def expire_phase(self):
        self.now = self.game.deadline
        return self.apply_event(events.PhaseTimeout(self.game.step))

    def finish_generation(self, missing=()):
        storylines = [storyline for storyline, _ in self.generation_plan.passages]
        generated_stories = build_stories(storylines, self.game.setup.language, missing)
        return self.apply_event(events.GenerationFinished(self.game.step, generated_stories))

    def play_round(self, *players):
        """Submit a move for each of `players`, then complete the round's generation."""
        for player in players:
            self.submit_move(player)
        if self.game.phase == "collecting":
            self.expire_phase()
        self.finish_generation()

    @property
    def ballot(self):
        return self.game.open_ballots[-1]

    def get_option_index(self, author):
        return next(index for index, entry in self.ballot.options.items() if entry.author == author)

    def select_option(self, player, author):
        option = None if author is None else self.get_option_index(author)
        return self.apply_event(
            events.SelectOption(player, f"P{player}", self.ballot.number, option)
        )

    @property
    def points(self):
        return {score.player: score.points for score in compute_scores(self.game)}

    @property
    def winners(self):
        return [score.player for score in compute_scores(self.game) if score.is_winner]
