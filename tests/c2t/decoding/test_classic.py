"""These tests drive the method's generator directly, with scripted tokens instead of an engine."""

from random import Random

import pytest

from c2t import Options, Writer, languages
from c2t.decoding.classic import decode_classic, decode_masked, decode_plain
from c2t.decoding.config import DecodingConfig
from c2t.decoding.model_calls import NextTokenCall, NextTokenResult, TokenCandidate
from c2t.decoding.state import GenerationState
from c2t.parsing.storyline import parse_storyline


def decode_scripted_text(
    writer: Writer, method, request: str, text: str
) -> tuple[GenerationState, list[NextTokenCall]]:
    """Run `method` with the tokens of `text` as the only candidates. Return its state and calls."""
    vocabulary = writer.load("ru").vocabulary
    config = DecodingConfig(
        parse_storyline(request), Options(), languages.get_language("ru"), vocabulary
    )
    state = GenerationState(config, Random(0))
    generator = method(state)
    calls = list(next(generator))
    for token_id in vocabulary.encode_continuation(text):
        calls += generator.send([NextTokenResult([TokenCandidate(token_id, 0, 0)], {})])
    return state, calls


def test_classic_inserts_full_phrase_when_first_token_is_sampled(tiny_writer):
    request = "Кот вышел. | старый забор; снег"
    state, calls = decode_scripted_text(tiny_writer, decode_classic, request, " Там старый")
    assert state.sequence.text == "Кот вышел. Там старый забор"
    assert calls[-1].requires_word_boundary
    assert calls[-1].guidance_terms[0].query.phrase == " снег"


def test_classic_replaces_word_with_matching_lemma_by_phrase(tiny_writer):
    request = "Кот вышел. | городская площадь"
    state, _ = decode_scripted_text(tiny_writer, decode_classic, request, " Там городской и")
    assert state.sequence.text.startswith("Кот вышел. Там городская площадь")


def test_shift_strength_increases_per_step_and_resets_after_phrase(tiny_writer):
    request = "Кот вышел. | старый забор; снег"
    _, calls = decode_scripted_text(tiny_writer, decode_classic, request, " и на старый")
    assert [call.shift.strength for call in calls] == pytest.approx([0.3, 0.6, 0.9, 0.3])


def test_classic_disables_guidance_and_shift_after_last_phrase(tiny_writer):
    _, calls = decode_scripted_text(
        tiny_writer, decode_classic, "Кот вышел. | старый забор", " старый"
    )
    assert (calls[-1].guidance_terms, calls[-1].shift) == ((), None)


def test_masked_disables_shift_and_plain_also_disables_guidance(tiny_writer):
    masked_call: NextTokenCall
    plain_call: NextTokenCall
    [masked_call] = decode_scripted_text(tiny_writer, decode_masked, "Кот вышел. | снег", "")[1]
    [plain_call] = decode_scripted_text(tiny_writer, decode_plain, "Кот вышел. | снег", "")[1]
    assert masked_call.guidance_terms and not masked_call.shift
    assert not plain_call.guidance_terms and not plain_call.shift
