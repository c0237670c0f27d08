"""The serializable state of a game in progress."""

from random import Random
from typing import Literal

from pydantic import BaseModel

GameMode = Literal["relay", "smuggler", "duel"]
Phase = Literal["collecting", "writing", "voting", "finale", "over"]
EndReason = Literal["finished", "stopped", "idle", "too-few", "failed"]

# Sentinel ids for non-player authors. No user or chat has these ids.
BOT = 0
DECOY = -1
DELETED_AUTHOR = -2

REDACTION_MARKER = "…"  # Replaces a removed phrase in the story text.
PARAGRAPH_SEPARATOR = "\n\n"
DEFAULT_STYLE = "funny"


class TextSpan(BaseModel):
    """A span of story text. `author` is set if the span is a submitted phrase."""

    text: str
    author: int | None = None


MarkedText = list[TextSpan]


def to_plain_text(passage: MarkedText) -> str:
    return "".join(span.text for span in passage)


class Submission(BaseModel):
    """A submitted phrase and its state until the round is scored."""

    author: int
    phrase: str
    borrowed: bool = False  # True if the bot suggested the phrase.
    written: str = ""  # Surface form in the generated text; empty if not inserted.
    struck: bool = False
    passage: MarkedText = []  # In Duel, the continuation generated for this phrase.


class Player(BaseModel):
    name: str
    # False from a missed turn until the next move; phases do not wait for an inactive player.
    awake: bool = True
    left: bool = False
    reachable: bool = False  # True once the player has opened the game's deep link.
    word: str = ""  # The player's secret word in Smuggler.


class Round(BaseModel):
    number: int
    seats: list[int] = []  # Ids of the players who have a turn in this round.
    entries: list[Submission] = []
    passages: list[MarkedText] = []  # Text that this round appended to the story.
    ballot: Literal["none", "open", "closed"] = "none"
    picks: dict[int, list[int]] = {}  # Selected indices into `entries`, by voter id.
    done: list[int] = []  # Ids of the voters who have finished voting.
    winner: int | None = None  # In Duel, the index of the entry appended to the story.
    earned: dict[int, int] = {}  # Points for phrases, by author id.
    judged: dict[int, int] = {}  # Points for votes and guesses, by voter id.

    @property
    def options(self) -> dict[int, Submission]:
        """The selectable submissions, keyed by their index in `entries`."""
        return {index: entry for index, entry in enumerate(self.entries) if not entry.struck}

    def get_voter_ids(self, index: int) -> list[int]:
        return [voter for voter, picked_indices in self.picks.items() if index in picked_indices]


class GameConfig(BaseModel):
    kind: GameMode
    language: str
    opening: str
    rounds: int
    seconds: int
    style: str = DEFAULT_STYLE
    solo: bool = False

    @property
    def name(self) -> str:
        """The mode's name in message keys. Solo Relay has separate messages, under `solo`."""
        return "solo" if self.solo else self.kind


class Game(BaseModel):
    id: str
    setup: GameConfig
    starter: int
    seed: int
    draws: int = 0
    dealt_words: list[str] = []  # In Smuggler, every secret word assigned so far.

    phase: Phase = "collecting"
    # Incremented on each phase change, to detect stale timers, job results and callbacks.
    step: int = 0
    deadline: float = 0
    # Timestamp at which the countdown was paused. It resumes once the phase's messages are
    # delivered.
    paused_at: float | None = None
    # Until this timestamp, a move replaces its author's entry in the round being generated.
    replacement_deadline: float = 0
    extensions: int = 0
    stalls: int = 0  # Consecutive timeouts with too few players or phrases.
    failures: int = 0  # Consecutive generation failures.
    ending: EndReason | None = None

    players: dict[int, Player] = {}
    # Pending submissions by player id, each used on that player's next turn.
    moves: dict[int, Submission] = {}
    banned: list[Submission] = []  # Submissions removed with /strike.
    rounds: list[Round] = []
    finale: MarkedText = []
    title: str = ""  # The model-generated title; empty if there is none.

    @property
    def round(self) -> Round:
        return self.rounds[-1]

    @property
    def is_last_round(self) -> bool:
        return self.round.number == self.setup.rounds

    @property
    def is_writing(self) -> bool:
        return self.phase in ("writing", "finale")

    @property
    def is_waiting_for_new_players(self) -> bool:
        """Whether this is a group game's first round, which never closes automatically."""
        return self.round.number == 1 and not self.setup.solo

    @property
    def present_players(self) -> dict[int, Player]:
        return {player_id: player for player_id, player in self.players.items() if not player.left}

    @property
    def open_ballots(self) -> list[Round]:
        return [round for round in self.rounds if round.ballot == "open"]

    @property
    def passages(self) -> list[MarkedText]:
        passages = [passage for round in self.rounds for passage in round.passages]
        return [*passages, self.finale] if self.finale else passages

    @property
    def used_submissions(self) -> list[Submission]:
        return [*self.banned, *(entry for round in self.rounds for entry in round.entries)]

    @property
    def story(self) -> str:
        return self.setup.opening + "".join(map(to_plain_text, self.passages))

    def get_remaining_seconds(self, now: float) -> float:
        return self.deadline - (now if self.paused_at is None else self.paused_at)

    def count_turns(self, player_id: int) -> int:
        return sum(player_id in round.seats for round in self.rounds)

    def create_rng(self) -> Random:
        """Return an RNG seeded from `seed` and `draws`, so equal events give an equal game."""
        self.draws += 1
        return Random(f"{self.seed}:{self.draws}")
