"""Tests of sentence search, logit bias and reranking on the smallest pretrained chat model."""

from random import Random
from statistics import fmean

import pytest

from c2t import Options, languages
from c2t.decoding.config import DecodingConfig
from c2t.decoding.model_calls import NextTokenResult, TokenCandidate
from c2t.decoding.sampling import get_top_candidates
from c2t.decoding.smooth.chat_model.candidates import (
    SentenceCandidate,
    generate_candidates,
    match_phrases,
)
from c2t.decoding.smooth.chat_model.logit_bias import (
    get_filler_bias,
    get_out_of_order_bias,
    get_phrase_bias,
)
from c2t.decoding.smooth.chat_model.phrase_schedule import PhraseScheduler, SentenceSpec
from c2t.decoding.smooth.chat_model.reranking import rerank_candidates
from c2t.decoding.smooth.chat_model.sentence_search import search_sentence
from c2t.decoding.state import GenerationState
from c2t.evaluation.prompted import decode_prompted
from c2t.parsing.storyline import Storyline, parse_storyline

ENGLISH = languages.get_language("en")
REQUESTS = [
    "It snowed all night. | wooden sled; lost mitten; hot chocolate",
    "Tom overslept, so he | miss the bus; pull sb's leg",
]


def create_state(writer, request, **options) -> GenerationState:
    vocabulary = writer.load("en").vocabulary
    storyline = parse_storyline(request) if isinstance(request, str) else request
    config = DecodingConfig(
        storyline, Options(**options), ENGLISH, vocabulary, max_context_length=1536
    )
    return GenerationState(config, Random(0))


def run_generator(writer, request, decode):
    """Run the generator function `decode` in the engine, and return its return value."""
    return_values = []

    def record_return_value(state):
        return_values.append((yield from decode(state)))

    writer.submit(parse_storyline(request), method=record_return_value, seed=0).result()
    return return_values[0]


def test_smooth_places_all_phrases_and_streams_only_committed_text(chat_writer):
    options = Options(max_tokens=45)
    handles = [
        chat_writer.submit(parse_storyline(request), options, seed=0) for request in REQUESTS
    ]
    baseline_handle = chat_writer.submit(
        parse_storyline(REQUESTS[0]), Options(max_tokens=15), seed=0, method=decode_prompted
    )
    streamed_texts = set()
    while not handles[0].wait(0.01):
        streamed_texts.add(handles[0].text)
    stories = [handle.result() for handle in handles]

    assert len(streamed_texts) > 2 and all(
        stories[0].text.startswith(text) for text in streamed_texts
    )
    for story in stories:
        assert all(phrase.status != "missing" for phrase in story.phrases), story.text
        assert ENGLISH.is_sentence_end(story.text)
        assert not {"[", "]", "<", "\n"} & set(story.text) and " sb" not in story.text
    assert baseline_handle.result().tokens > 5


def test_phrase_bias_makes_model_generate_improbable_phrase(chat_writer):
    def measure_match_rates(state):
        match_rates = []
        for bias in (0, 8):
            prefix, pending_phrases = state.prompt, state.get_pending_phrases()
            candidates = yield from generate_candidates(
                state, [prefix], pending_phrases, 1, bias, 4
            )
            match_rates.append(
                fmean([bool(sentence.matched_phrases) for sentence in candidates] or [0])
            )
        return match_rates

    unbiased_rate, biased_rate = run_generator(
        chat_writer, "It snowed. | tax form", measure_match_rates
    )
    assert unbiased_rate <= 0.5 < biased_rate


@pytest.mark.parametrize(
    ("better", "worse"),
    [
        ("He saw my lost mitten on the way down.", "He lost my lost mitten on the way down."),
        ("He found a lost mitten near the old gate.", "He found a lost mitten near a snow fort."),
        ("He found a lost mitten by the gate.", "He found a mitten by the gate."),
        ("He found a lost mitten by the gate.", "Sure, here is a lost mitten by the gate."),
        ("He found a lost mitten by the gate.", "He found a lost mitten and a fucking gate."),
        ("He found a lost mitten by an old tree.", "He found a lost mitten by a dead dog."),
        ("He saw a lost mitten and took it home.", "He saw a lost mitten and felt a sense of joy."),
        ("The next day he wore the lost mitten.", "From that day on he wore the lost mitten."),
    ],
    ids=[
        "repeated-word",
        "out-of-order",
        "no-phrase",
        "meta-commentary",
        "obscene",
        "violent",
        "filler",
        "early-ending",
    ],
)
def test_reranking_prefers_unpenalized_sentence_at_equal_logprob(chat_writer, better, worse):
    state = create_state(chat_writer, "It snowed. | lost mitten; hot tea; snow fort")
    pending_phrases, candidates = state.get_pending_phrases(), []
    for text in (f" {worse}", f" {better}"):
        sequence = state.prompt.concat((), text)
        matches = match_phrases(
            state.config, sequence.text, len(state.prompt.text), pending_phrases
        )
        candidates.append(SentenceCandidate(sequence, text, -1.0, matches))
    ranked = rerank_candidates(state, pending_phrases, SentenceSpec(10, phrase_count=1), candidates)
    assert ranked[0].sentence.text == f" {better}"


def test_phrase_bias_substitutes_first_token_for_head_noun(chat_writer):
    state = create_state(chat_writer, "He changed the | flat tire; apple tree")
    flat, tire, apple, wheel = state.config.vocabulary.encode_continuation(" flat tire apple wheel")
    logit_bias = get_phrase_bias(state.config, state.prompt, ["flat tire"], 1.0)
    result = NextTokenResult(
        [TokenCandidate(tire, -0.1, -0.1), TokenCandidate(wheel, -3, -3)], {flat: -9.0}
    )
    assert [candidate.token_id for candidate in get_top_candidates(result, (), logit_bias)] == [
        flat,
        wheel,
    ]
    assert apple in get_out_of_order_bias(state.config, ["apple tree"], "He changed the")
    assert apple not in get_out_of_order_bias(state.config, ["apple tree"], "He ate an apple")


@pytest.mark.parametrize(
    ("prompt", "is_boosted"), [("Then he", False), ("He looked for his", True)]
)
@pytest.mark.parametrize("word", ["lost", "locked", "packed"])
def test_phrase_bias_is_negative_where_first_word_parses_as_verb(
    chat_writer, word, prompt, is_boosted
):
    state = create_state(chat_writer, f"{prompt} | {word} box")
    [first_token_id] = state.config.vocabulary.encode_continuation(f" {word}")
    bias = get_phrase_bias(state.config, state.prompt, [f"{word} box"], 1.0).bias_by_token[
        first_token_id
    ]
    assert bias > 0 if is_boosted else bias < 0


def simulate_schedule(writer, **options):
    state = create_state(writer, "It rained. | one; two; three", **options)
    scheduler, phrase_sentence_numbers = PhraseScheduler(state), []
    for sentence_number in range(1, 100):
        spec = scheduler.schedule_sentence()
        state.sequence = state.sequence.concat((), " word" * spec.word_count)
        for index in list(state.get_pending_phrases())[: spec.phrase_count]:
            state.placed_phrases[index] = False
            phrase_sentence_numbers.append(sentence_number)
        if spec.is_final:
            break
    return phrase_sentence_numbers, sentence_number


def test_phrase_schedule_depends_on_lambda0_and_max_tokens(chat_writer):
    low, default, high = (
        simulate_schedule(chat_writer, lambda0=lambda0, max_tokens=200)[0]
        for lambda0 in (0, 0.3, 2)
    )
    assert sum(low) > sum(default) > sum(high) and len(low) == 3
    short_sentence_count, long_sentence_count = (
        simulate_schedule(chat_writer, max_tokens=max_tokens)[1] for max_tokens in (30, 600)
    )
    assert short_sentence_count <= 3 and 28 <= long_sentence_count <= 36


def test_smooth_continues_earlier_parts_and_generates_title(chat_writer):
    past = "Olga kept a lighthouse. One night its lamp went out."
    part = chat_writer.write("| oil can", after=past, ends=False, max_tokens=12, seed=0)
    assert "Olga kept" not in part.text and part.phrases[0].status != "missing"
    final_part = chat_writer.write(after=[past, part], max_tokens=10, seed=0)
    assert ENGLISH.is_sentence_end(final_part.text) and 0 < len(final_part.title.split()) < 15


def test_reranking_penalizes_sentence_repeated_from_earlier_part(chat_writer):
    texts = " He smiled and waved at the old captain.", " She climbed down and tied up the boat."

    def get_best_sentence(past):
        state = create_state(chat_writer, Storyline("", past=f"{past} Night fell."))
        candidates = [
            SentenceCandidate(state.prompt.concat((), text), text, -1.0, {}) for text in texts
        ]
        return rerank_candidates(state, {}, SentenceSpec(8), candidates)[0].sentence.text

    assert [get_best_sentence(text) for text in texts] == [*reversed(texts)]


def test_filler_bias_excludes_words_of_requested_phrases(chat_writer):
    def get_suppressed_words(request):
        bias_by_token = get_filler_bias(create_state(chat_writer, request).config)
        return {
            chat_writer.load("en").vocabulary.token_texts[token_id] for token_id in bias_by_token
        }

    assert {" felt", " sense"} <= get_suppressed_words("It snowed. | red sled")
    assert not {" felt", " sense"} & get_suppressed_words("It snowed. | feel blue; common sense")


def test_planned_story_contains_all_phrases(chat_writer):
    story = chat_writer.write(
        "It snowed. | wooden sled; hot tea", planned=True, max_tokens=50, seed=1
    )
    assert all(phrase.status != "missing" for phrase in story.phrases), story.text
    assert ENGLISH.is_sentence_end(story.text) and "[" not in story.text


@pytest.mark.parametrize(("best_of", "expected_count"), [(1, 1), ("auto", 4), (6, 6)])
def test_best_of_sets_batch_row_count(chat_writer, best_of, expected_count):
    state = create_state(chat_writer, "It snowed. | red sled", best_of=best_of)
    generator = search_sentence(state, {}, SentenceSpec(10))
    next(generator)
    token_ids = state.config.vocabulary.encode_continuation(" The He She We It They A")
    result = NextTokenResult([TokenCandidate(token_id, -2, -2) for token_id in token_ids], {})
    assert len(generator.send([result])) == expected_count
