"""A user's saved words and their review schedule. Both are stored in the user's private chat."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, Self

from pydantic import Field

from bot.storage.records import HOUR, Record, RecordStore
from c2t.languages.text import normalize_for_matching
from c2t.parsing.lists.entries import MAX_DECK_LENGTH, ListEntry

MAX_SAVED_WORDS = MAX_DECK_LENGTH
# A word becomes due this many seconds early, so that a quiz at an earlier time of day includes it.
_DUE_TOLERANCE_SECONDS = 6 * HOUR


class SavedWord(NamedTuple):
    phrase: str
    translation: str
    language: str
    part_of_speech: str = ""

    @classmethod
    def from_entry(cls, entry: ListEntry, language: str) -> Self:
        return cls(entry.phrase, entry.translation, language, entry.part_of_speech)

    @property
    def key(self) -> str:
        return normalize_for_matching(self.phrase)


class ReviewState(NamedTuple):
    """A word's FSRS memory state. The times are Unix timestamps."""

    stability: float
    difficulty: float
    reviewed_at: float
    due_at: float
    review_count: int


class SavedWords(Record):
    kind = "words"
    ttl_seconds = None

    words: list[SavedWord] = Field(default_factory=list)


class ReviewSchedule(Record):
    """The `ReviewState` of each word. Separate from `SavedWords`, to keep writes small."""

    kind = "reviews"
    ttl_seconds = None

    states: dict[str, ReviewState] = Field(default_factory=dict)  # by `SavedWord.key`


class PastedList(Record):
    """All entries of a user's latest sampled word list. Stored under the user's id."""

    kind = "pasted-list"

    checksum: int  # identifies the list that a `SaveWordsCallback` refers to
    words: list[SavedWord]


class AddResult(NamedTuple):
    added_count: int
    updated_count: int
    rejected_count: int
    """Number of words rejected because of `MAX_SAVED_WORDS`."""


@dataclass
class Vocabulary:
    """A user's saved words by key, in insertion order, and their review states."""

    words: dict[str, SavedWord]
    states: dict[str, ReviewState]

    @classmethod
    async def load(cls, records: RecordStore) -> Self:
        saved = await records.load(SavedWords) or SavedWords()
        schedule = await records.load(ReviewSchedule) or ReviewSchedule()
        return cls({word.key: word for word in saved.words}, schedule.states)

    def save_words(self, records: RecordStore) -> None:
        if self.words:
            records.save(SavedWords.model_construct(words=list(self.words.values())))
        else:
            records.delete(SavedWords)

    def save_schedule(self, records: RecordStore) -> None:
        if self.states:
            records.save(ReviewSchedule.model_construct(states=self.states))
        else:
            records.delete(ReviewSchedule)

    def add_words(self, words: Iterable[SavedWord]) -> AddResult:
        """Add `words`. An existing word retains its schedule; a nonempty translation updates it."""
        added_count = updated_count = rejected_count = 0
        for word in words:
            if saved := self.words.get(word.key):
                if word.translation and word.translation != saved.translation:
                    self.words[word.key] = word
                    updated_count += 1
            elif len(self.words) < MAX_SAVED_WORDS:
                self.words[word.key] = word
                added_count += 1
            else:
                rejected_count += 1
        return AddResult(added_count, updated_count, rejected_count)

    def get_due_words(self, now: float) -> list[SavedWord]:
        """Return the due words in order of due time, then the words that have no review state."""
        due_times = {
            key: state.due_at
            for key, state in self.states.items()
            if state.due_at <= now + _DUE_TOLERANCE_SECONDS
        }
        new_keys = (key for key in self.words if key not in self.states)
        return [
            self.words[key] for key in (*sorted(due_times, key=due_times.__getitem__), *new_keys)
        ]
