"""The result types of word list parsing."""

from dataclasses import dataclass
from typing import NamedTuple

MAX_DECK_LENGTH = 5000


class ListEntry(NamedTuple):
    phrase: str
    translation: str = ""
    """A translation or a definition, or "" if the list has none."""
    part_of_speech: str = ""
    """One of `PARTS_OF_SPEECH`, or "" if the list gives none or several."""


@dataclass(frozen=True, slots=True)
class WordList:
    entries: tuple[ListEntry, ...]
    language: str = ""
    """The language code of the phrases."""
    skipped_lines: tuple[str, ...] = ()
    """The lines with text that yielded no entry, such as headings."""
    is_certain: bool = True
    """False if the phrase column was selected heuristically and needs confirmation."""

    @property
    def has_translations(self) -> bool:
        return any(entry.translation for entry in self.entries)
