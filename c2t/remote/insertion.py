"""Plans where the local decoder inserts sentences for the phrases that a draft lacks."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from c2t.decoding.config import RequestConfig
from c2t.languages.text import WORD, normalize_for_matching
from c2t.options import OPTIONS, Options
from c2t.parsing.storyline import MAX_PAST_LENGTH, Storyline
from c2t.story import Placement, join_parts

_STEM_CHARS = 4


class Insertion(NamedTuple):
    offset: int
    """Character offset of the sentence boundary in the draft at which to insert."""
    phrase_indices: list[int]


def plan_insertions(
    config: RequestConfig, text: str, placements: Mapping[int, Placement]
) -> list[Insertion]:
    """Return the insertions that complete `placements`, in text order."""
    storyline, language = config.storyline, config.language
    start = len(storyline.prompt)
    sentence_spans = [span for span in language.find_sentence_spans(text) if span[1] > start]
    boundaries = [end for _, end in sentence_spans]
    if not boundaries or (start and language.is_sentence_start(storyline.prompt)):
        boundaries.insert(0, start)
    elif not start:
        boundaries.insert(0, 0)
    spans = {index: (match.start or 0, match.end or 0) for index, match in placements.items()}
    boundaries = [b for b in boundaries if not any(a < b < end for a, end in spans.values())]
    indices_by_offset: dict[int, list[int]] = {}
    min_offset = 0
    for index, phrase in enumerate(storyline.phrases):
        # A placed phrase that shares a sentence with an earlier missing one is inserted again.
        if index in spans and spans[index][0] >= min_offset:
            min_offset = 0 if config.options.any_order else spans[index][1]
            continue
        later_starts = [span[0] for other, span in spans.items() if other > index]
        max_offset = len(text) if config.options.any_order else min(later_starts, default=len(text))
        candidates = [offset for offset in boundaries if offset >= min_offset]
        candidates = [offset for offset in candidates if offset <= max_offset] or candidates[:1]
        if index in spans:
            candidates = candidates[:1]
        stems = _get_stems(config, language.to_plain_text(phrase))
        shared_stem_counts = {
            end: len(stems & _get_stems(config, text[begin:end])) for begin, end in sentence_spans
        }
        # Prefer to retain the ending, then to follow the sentence that paraphrases the phrase.
        offset = max(
            candidates,
            key=lambda offset: (offset < len(text), shared_stem_counts.get(offset, 0), offset),
        )
        indices_by_offset.setdefault(offset, []).append(index)
        min_offset = 0 if config.options.any_order else offset
    return [Insertion(*item) for item in sorted(indices_by_offset.items())]


def build_insertion_request(
    config: RequestConfig, text: str, insertion: Insertion
) -> tuple[Storyline, Options]:
    """Return the local request for the shortest text that has the phrases of `insertion`."""
    storyline = config.storyline
    insertion_storyline = replace(
        storyline,
        prompt="",
        phrases=tuple(storyline.phrases[index] for index in insertion.phrase_indices),
        past=join_parts([storyline.past, text[: insertion.offset]])[-MAX_PAST_LENGTH:],
        wish="",
        direction="",
        ends=False,
        titled=False,
    )
    options = replace(
        config.options,
        max_tokens=int(OPTIONS["max_tokens"].low),
        lambda0=Options().lambda0,
        any_order=False,
    )
    return insertion_storyline, options


def _get_stems(config: RequestConfig, text: str) -> set[str]:
    words = set(WORD.findall(normalize_for_matching(text))) - config.language.function_words
    return {word[:_STEM_CHARS] for word in words}
