"""Builds generation requests from a game's story and converts the results to text spans."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from operator import attrgetter

from bot.features.games.rules.state import (
    DELETED_AUTHOR,
    PARAGRAPH_SEPARATOR,
    REDACTION_MARKER,
    Game,
    MarkedText,
    Round,
    Submission,
    TextSpan,
)
from c2t.parsing.storyline import Storyline
from c2t.story import Story


@dataclass(frozen=True)
class GenerationPlan:
    """The passages to generate, as (storyline, max_tokens) pairs.

    If `chained`, each passage continues the previous one. Otherwise each continues the story.
    """

    passages: tuple[tuple[Storyline, int], ...]
    chained: bool = False


def build_next_storyline(
    game: Game, entries: Iterable[Submission] = (), *, is_finale: bool = False
) -> Storyline:
    """Build the storyline for `entries`.

    The first passage uses the opening as its prompt, because the opening may end mid-sentence.
    """
    prompt, past = ("", game.story) if game.passages else (game.setup.opening, "")
    phrases = tuple(entry.phrase for entry in entries)
    return Storyline(prompt, phrases, past=past, ends=is_finale, titled=is_finale)


def parse_passage(story: Story, entries: Sequence[Submission] = ()) -> MarkedText:
    """Split the continuation at the phrases of `entries`, and set each entry's `written`."""
    spans, offset = [] if story.prompt else [TextSpan(text=PARAGRAPH_SEPARATOR)], len(story.prompt)
    for placement in sorted(
        (placement for placement in story.phrases if placement.spans), key=attrgetter("spans")
    ):
        unmatched_entries = (
            candidate
            for candidate in entries
            if candidate.phrase == placement.phrase and not candidate.written
        )
        if entry := next(unmatched_entries, None):
            entry.written = story.text[placement.start : placement.end]
            for start, end in placement.spans:
                spans.append(TextSpan(text=story.text[offset:start]))
                spans.append(TextSpan(text=story.text[start:end], author=entry.author))
                offset = end
    return [*spans, TextSpan(text=story.text[offset:])]


def redact_phrases(round: Round) -> None:
    """Redact removed phrases in `round`'s passages, and clear the entries of deleted users."""
    removed_entries = [entry for entry in round.entries if entry.struck]
    for passage in round.passages:
        for span in passage:
            if any(
                span.author == entry.author and span.text in entry.written
                for entry in removed_entries
            ):
                span.text, span.author = REDACTION_MARKER, None
    for entry in round.entries:
        if entry.author == DELETED_AUTHOR:
            entry.phrase, entry.written, entry.passage = REDACTION_MARKER, REDACTION_MARKER, []
