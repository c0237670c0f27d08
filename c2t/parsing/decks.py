"""Attaches a word list to a request: as one story, as several parts, or as a random sample."""

import math
from collections.abc import Sequence
from dataclasses import replace
from random import Random

from c2t import safety
from c2t.errors import Refusal
from c2t.parsing.lists.entries import MAX_DECK_LENGTH, ListEntry, WordList
from c2t.parsing.results import MultipartRequest, ParsedRequest
from c2t.parsing.spelling import suggest_corrections
from c2t.parsing.storyline import MAX_PHRASES, MAX_PHRASES_LENGTH, PhraseHint

PHRASES_PER_PART = 10
SAMPLE_SIZE = 8
_MAX_SAMPLE_ATTEMPTS = 20


def attach_word_list(
    request: ParsedRequest, word_list: WordList
) -> ParsedRequest | MultipartRequest:
    entries = word_list.entries
    if len(entries) > MAX_DECK_LENGTH:
        raise Refusal("list-too-long", count=len(entries), limit=MAX_DECK_LENGTH)
    request = replace(request, word_list=word_list)
    if request.deck_size:
        return resample_deck(request, None)
    part_count = 1 if len(entries) <= MAX_PHRASES else math.ceil(len(entries) / PHRASES_PER_PART)
    request = replace(request, token_count=request.token_count // part_count)
    parts = []
    for index in range(part_count):
        start, end = (offset * len(entries) // part_count for offset in (index, index + 1))
        storyline = replace(
            request.storyline,
            prompt="" if index else request.storyline.prompt,
            ends=request.storyline.ends and index == part_count - 1,
        )
        part = _attach_entries(replace(request, storyline=storyline), entries[start:end])
        parts.append(replace(part, corrections=suggest_corrections(entries[start:end])))
    return parts[0] if part_count == 1 else MultipartRequest(tuple(parts))


def resample_deck(request: ParsedRequest, seed: int | None) -> ParsedRequest:
    """Return `request` with a sample of its deck drawn with `seed`. Other requests are unchanged.

    A sample that fails the safety filter is redrawn, so one entry cannot block a deck.
    """
    if not request.word_list or not request.deck_size:
        return request
    random = Random(seed)
    max_length = MAX_PHRASES_LENGTH // SAMPLE_SIZE
    entries = [entry for entry in request.word_list.entries if len(entry.phrase) <= max_length]
    if len(entries) < SAMPLE_SIZE:
        entries = list(request.word_list.entries)
    for _ in range(_MAX_SAMPLE_ATTEMPTS - 1):
        try:
            return _attach_entries(request, random.sample(entries, SAMPLE_SIZE))
        except Refusal:
            continue
    return _attach_entries(request, random.sample(entries, SAMPLE_SIZE))


def _attach_entries(request: ParsedRequest, entries: Sequence[ListEntry]) -> ParsedRequest:
    phrases, translations, _ = zip(*entries, strict=True)
    hints = tuple(
        PhraseHint(entry.phrase, entry.part_of_speech, entry.translation)
        for entry in entries
        if entry.part_of_speech or entry.translation
    )
    storyline = replace(request.storyline, phrases=phrases, hints=hints)
    safety.check_request_safety(storyline)
    return replace(request, storyline=storyline, translations=translations)
