"""Splits a long story into sections, each of which is one chat turn.

Given one instruction for a long story, a small model ends it early and then repeats itself. So each
section has its own plot stage and requests more words than are retained, and only the last
instruction requests an ending.
"""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from c2t.decoding.config import RequestConfig
from c2t.decoding.phrase_hints import format_phrase_list
from c2t.decoding.smooth.phrase_rate import get_sentence_phrase_rate

_MIN_LONG_WORD_COUNT = 130
_MIN_SENTENCES_PER_PHRASE = 2  # A story with fewer sentences per phrase uses control tags instead.
_SECTION_WORD_COUNT = 135
_ENDING_FRACTION, _MIN_ENDING_WORDS, _MAX_ENDING_WORDS = 0.27, 35, 70
# Requested over retained section length, so that a section is truncated before the model concludes
# it.
_REQUESTED_LENGTH_RATIO = 1.5


class Section(NamedTuple):
    stage_instruction: str
    start_offset: int
    end_offset: int
    """The section's end offset in the story, in generated words."""


class SectionPlan(NamedTuple):
    sections: list[Section]
    """The sections before the ending."""
    ending_word_count: int
    """Target word count of the ending, or 0 if `storyline.ends` is False."""
    phrase_deadlines: list[int]
    """For each phrase, the word offset from which it is required."""


def is_long_story(config: RequestConfig) -> bool:
    """Return whether the story is generated in sections, without control tags."""
    options, templates = config.options, config.language.prompt_templates
    phrase_word_count = (
        len(config.storyline.phrases) * _MIN_SENTENCES_PER_PHRASE * templates.words_per_sentence
    )
    word_count = templates.convert_to_words(options.max_tokens)
    return word_count >= max(_MIN_LONG_WORD_COUNT, phrase_word_count) and not options.planned


def plan_sections(config: RequestConfig) -> SectionPlan:
    storyline, templates = config.storyline, config.language.prompt_templates
    word_count = round(templates.convert_to_words(config.options.max_tokens))
    ending_word_count = storyline.ends * round(
        min(max(_ENDING_FRACTION * word_count, _MIN_ENDING_WORDS), _MAX_ENDING_WORDS)
    )
    body_word_count = word_count - ending_word_count
    count = max(round(body_word_count / _SECTION_WORD_COUNT), 1)
    sections = [
        Section(stage, body_word_count * index // count, body_word_count * (index + 1) // count)
        for index, stage in enumerate(_select_stages(config, count))
    ]
    phrase_count, sentence_length = len(storyline.phrases), templates.words_per_sentence
    interval = (
        body_word_count / (phrase_count + 1) / get_sentence_phrase_rate(config.options.lambda0)
    )
    deadlines = [
        math.floor(
            min((index + 1) * interval, body_word_count - (phrase_count - index) * sentence_length)
        )
        for index in range(phrase_count)
    ]
    return SectionPlan(sections, ending_word_count, deadlines)


def select_section_phrases(
    plan: SectionPlan, section: Section, pending_phrases: Mapping[int, str]
) -> list[str]:
    """Return the `pending_phrases` that are due before `section` ends."""
    deadlines = plan.phrase_deadlines[len(plan.phrase_deadlines) - len(pending_phrases) :]
    return [
        phrase
        for phrase, deadline in zip(pending_phrases.values(), deadlines, strict=True)
        if deadline < section.end_offset
    ]


def build_section_instruction(
    config: RequestConfig, section: Section, phrases: Sequence[str]
) -> str:
    templates = config.language.prompt_templates
    word_count = _REQUESTED_LENGTH_RATIO * (section.end_offset - section.start_offset)
    length_instruction = templates.length_instruction.format(words=int(round(word_count, -1)))
    parts = [section.stage_instruction, length_instruction]
    if phrases:
        parts.append(
            templates.ordered_phrases_instruction.format(
                phrases=format_section_phrases(config, phrases)
            )
        )
    return " ".join(parts)


def format_section_phrases(config: RequestConfig, phrases: Sequence[str]) -> str:
    """Format `phrases`, a subset of the storyline's, with their hints."""
    return format_phrase_list(phrases, config.language, config.storyline.hints)


def _select_stages(config: RequestConfig, count: int) -> list[str]:
    """Return `count` stage instructions. The climax is included only if an ending follows."""
    storyline, templates = config.storyline, config.language.prompt_templates
    if config.options.style == "news":
        stages = templates.news_stage_instructions
        return [stages[index % len(stages)] for index in range(count)]
    opening, *developments, climax = templates.stage_instructions
    first = [] if storyline.past else [opening]
    if storyline.direction:  # `direction` replaces the first stage instruction.
        first = [templates.next_event_instruction]
    last = [climax] if storyline.ends and count > len(first) else []
    # Rotated by the length of `past`, so that successive parts get different stages.
    offset = len(storyline.past)
    middle = [
        developments[(offset + index) % len(developments)]
        for index in range(count - len(first) - len(last))
    ]
    return [*first, *middle, *last]
