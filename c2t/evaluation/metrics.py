"""Story quality metrics that need no model: success rate, repetition and phrase positions."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from c2t.languages import Language
from c2t.languages.text import WORD, normalize_for_matching
from c2t.story import Story

DISTINCT_BIGRAM_WORD_COUNT = 50


def compute_success_rate(story: Story) -> float:
    """Return SR: the fraction of phrases that occur in the continuation, in order."""
    return sum(phrase.status != "missing" for phrase in story.phrases) / len(story.phrases)


def compute_repetition_rate(token_ids: Sequence[int]) -> float:
    """Return Rep: the fraction of 4-grams in `token_ids` that occur more than once."""
    ngram_counts = Counter(
        zip(token_ids, token_ids[1:], token_ids[2:], token_ids[3:], strict=False)
    )
    return (
        1 - sum(count == 1 for count in ngram_counts.values()) / ngram_counts.total()
        if ngram_counts
        else 0.0
    )


def compute_distinct_bigram_ratio(stories: Sequence[Story]) -> float:
    """Return distinct-2 over the first `DISTINCT_BIGRAM_WORD_COUNT` words of each continuation."""
    word_prefixes = (
        WORD.findall(normalize_for_matching(story.continuation))[:DISTINCT_BIGRAM_WORD_COUNT]
        for story in stories
    )
    bigrams = [bigram for words in word_prefixes for bigram in pairwise(words)]
    return len(set(bigrams)) / max(len(bigrams), 1)


def has_other_script_letters(story: Story, language: Language) -> bool:
    """Return whether the continuation has letters of another script that the request lacks."""
    request_text = story.prompt + "".join(phrase.phrase for phrase in story.phrases)
    other_script_letters = re.findall(
        rf"[^\W\d_{language.prompt_templates.allowed_letters}]", story.continuation
    )
    return bool(
        {*map(normalize_for_matching, other_script_letters)}
        - {*normalize_for_matching(request_text)}
    )


def get_phrase_spans(story: Story) -> list[tuple[int, int]]:
    """Return the `(start, end)` offsets of the matched phrases, sorted by `start`."""
    return sorted(
        (placement.start, placement.end)
        for placement in story.phrases
        if placement.start is not None and placement.end is not None
    )


def count_words_before_phrases(story: Story) -> list[int]:
    """Return the word count between each matched phrase and the previous phrase or the prompt."""
    ends = [len(story.prompt), *(end for _, end in get_phrase_spans(story))]
    gaps = zip(ends, get_phrase_spans(story), strict=False)
    return [len(WORD.findall(story.text[end:start])) for end, (start, _) in gaps]


def compute_last_phrase_position(story: Story) -> float:
    """Return the last phrase's start offset as a fraction of the continuation's length."""
    return (get_phrase_spans(story)[-1][0] - len(story.prompt)) / len(story.continuation)


def detect_case_errors(story: Story, language: Language) -> list[bool]:
    """Return, per phrase after a preposition, whether its grammatical case is wrong.

    Phrases without grammatical case are omitted.
    """
    results = (
        language.has_case_mismatch(story.text[start:end], story.text[:start])
        for start, end in get_phrase_spans(story)
    )
    return [result for result in results if result is not None]
