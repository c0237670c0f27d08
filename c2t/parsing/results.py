"""Result types of the message parser."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

from c2t.options import OPTIONS, Options
from c2t.parsing.lists.entries import WordList
from c2t.parsing.storyline import Storyline

MAX_MULTIPART_LENGTH = 100
"""Maximum phrase count of a multipart request. A longer list is randomly sampled."""
LONGER_LENGTH_FACTOR = 1.8
SHORTER_LENGTH_FACTOR = 0.55


@dataclass(frozen=True, slots=True, kw_only=True)
class OptionOverrides:
    """Style and length overrides parsed from a message. The defaults override nothing."""

    style: str = ""
    length_factor: float = 1.0
    """Multiplier for `max_tokens`."""
    token_count: int = 0
    """Value for `max_tokens`, converted from a length in words or minutes."""
    lesson_options: dict[str, Any] = field(default_factory=dict, hash=False)
    """Values of the options `level`, `gap_fill` and `questions`."""

    def apply_to(self, base: Options) -> Options:
        """Return a copy of `base` with the overrides applied."""
        base = replace(base, **self.lesson_options)
        token_count = self.token_count or base.max_tokens * self.length_factor
        max_tokens_option = OPTIONS["max_tokens"]
        token_count = min(max(token_count, max_tokens_option.low), max_tokens_option.high)
        return replace(base, style=self.style or base.style, max_tokens=round(token_count))


@dataclass(frozen=True, slots=True)
class ParsedRequest(OptionOverrides):
    storyline: Storyline
    language: str
    translations: tuple[str, ...] = ()
    """One per phrase, or "" if the phrase has none."""
    word_list: WordList | None = None
    """The whole list that the phrases come from."""
    corrections: tuple[tuple[str, str], ...] = ()
    """`(phrase, corrected_phrase)` for each probable misspelling."""
    prefers_any_order: bool = False
    """Whether `any_order` is on unless the user sets it, as it is for a vocabulary list."""

    @property
    def parts(self) -> tuple["ParsedRequest", ...]:
        return (self,)

    @property
    def deck_size(self) -> int:
        """The length of `word_list` if the phrases are a sample of it, and otherwise 0."""
        entry_count = len(self.word_list.entries) if self.word_list else 0
        return entry_count if entry_count > MAX_MULTIPART_LENGTH else 0

    def apply_to(self, base: Options) -> Options:
        options = OptionOverrides.apply_to(self, base)
        return replace(options, any_order=options.any_order or self.prefers_any_order)


@dataclass(frozen=True, slots=True)
class IncompleteRequest:
    request: ParsedRequest


@dataclass(frozen=True, slots=True)
class MultipartRequest:
    """A request split into parts. Only the first has a prompt, and only the last has `ends` set.

    Generate each part with the text of the preceding parts as `Storyline.past`.
    """

    parts: tuple[ParsedRequest, ...]

    @property
    def phrase_count(self) -> int:
        return sum(len(part.storyline.phrases) for part in self.parts)


@dataclass(frozen=True, slots=True)
class UnsupportedLanguage:
    language: str


UnambiguousResult = ParsedRequest | IncompleteRequest | MultipartRequest | UnsupportedLanguage


@dataclass(frozen=True, slots=True)
class AmbiguousRequest:
    """A message that parses both as a story prompt and as the form named by `ambiguity`.

    `slip` is a request with a mistyped `|`, `order` is a natural-language instruction, and `list`
    is a phrase list without a leading `|`.
    """

    ambiguity: Literal["slip", "order", "list"]
    as_intended: UnambiguousResult
    as_prompt: UnambiguousResult


@dataclass(frozen=True, slots=True)
class SmallTalk:
    kind: str


ParseResult = UnambiguousResult | AmbiguousRequest | SmallTalk


@dataclass(frozen=True, slots=True)
class RevisionRequest(OptionOverrides):
    """A reply that requests a change to a story, as opposed to supplying its next sentence."""

    text: str = ""
    """The value for `Storyline.wish`. Empty if `style` and `length_factor` cover the reply."""
    is_continuation: bool = False
    """Whether the reply explicitly requests the next part: "go on", «а что дальше?»."""
