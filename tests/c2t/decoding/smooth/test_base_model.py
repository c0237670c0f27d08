"""End-to-end tests of `smooth` with base models."""

import re
from itertools import pairwise
from statistics import fmean

import pytest

from c2t import Options, Storyline, languages
from c2t.decoding.smooth.base_model.insertion_search import InsertionWindow, search_insertion
from c2t.decoding.smooth.base_model.targets import build_phrase_targets
from c2t.evaluation import load_builtin_storylines, metrics
from c2t.languages.text import find_unclosed_quotes
from c2t.parsing.storyline import parse_storyline

EDGE_CASE_REQUESTS = [
    "| старый забор; первый снег",
    "Он сказал: «Стой | снег; снег; Иван Петров",
    'He said "wait | C++; <s>; 🐈; 10% growth; well-known fact',
    "Цены выросли | рост на 1,5%; новый iPhone; родители высказали недовольство; Ура!",
    "Цены. | " + "; ".join(map(str, range(10, 18))),
    "Kids, listen: | the; and; Mr.; what the fuck",
    "Дождь. | " + "🐈" * 200,
    "Жили-были. " * 370 + "| старый дом",
]


def assert_well_formed(story):
    language = languages.get_language(
        languages.detect_language(story.prompt + story.phrases[0].phrase, "en")
    )
    assert all(phrase.status != "missing" for phrase in story.phrases), story
    assert language.is_sentence_end(story.text), story.text
    assert not find_unclosed_quotes(story.text)[0], story.text


@pytest.mark.parametrize("raw_request", EDGE_CASE_REQUESTS, ids=lambda text: text[:16])
@pytest.mark.parametrize("top_k", [1, 10])
def test_smooth_places_all_phrases_in_order_and_ends_sentence(tiny_writer, raw_request, top_k):
    story = tiny_writer.write(raw_request, seed=1, top_k=top_k, max_tokens=20)
    assert_well_formed(story)
    assert all(left.end <= right.start for left, right in pairwise(story.phrases))


def test_smooth_handles_max_length_and_max_phrase_count(tiny_writer):
    story = tiny_writer.write(
        "Двор. | " + ";".join(f"кот {n}" for n in range(20)), max_tokens=600, seed=0
    )
    assert_well_formed(story)
    assert 480 <= story.tokens <= 720


def test_smooth_generates_story_without_phrases(tiny_writer):
    story = tiny_writer.write(Storyline("Кот вышел."), seed=0)
    assert languages.get_language("ru").is_sentence_end(story.text) and story.tokens > 60


def test_inflect_false_preserves_phrase_forms(tiny_writer):
    story = tiny_writer.write(
        "Кот вышел. | старый забор; рыжая кошка; планы", inflect=False, seed=0
    )
    assert {phrase.status for phrase in story.phrases} == {"exact"}


def test_any_order_reports_phrases_in_request_order(tiny_writer):
    request = parse_storyline("Кот вышел. | забор; снег; поезд; паром; мост")
    story = tiny_writer.write(request, any_order=True, seed=0)
    assert_well_formed(story)
    assert tuple(phrase.phrase for phrase in story.phrases) == request.phrases
    offsets = [phrase.start for phrase in story.phrases]
    assert offsets != sorted(offsets)


def test_higher_lambda0_shortens_gap_between_phrases(tiny_writer):
    def measure_mean_gap(lambda0):
        stories = [
            tiny_writer.write("Кот. | а1; б2; в3", lambda0=lambda0, seed=seed) for seed in range(3)
        ]
        return fmean(gap for story in stories for gap in metrics.count_words_before_phrases(story))

    low_gap, default_gap, high_gap = map(measure_mean_gap, (0.1, 0.3, 1))
    assert low_gap > default_gap > high_gap and low_gap >= 1.5 * high_gap


def generate_stories(writer, storylines):
    handles = [
        writer.submit(storyline, Options(max_tokens=60), seed=seed)
        for seed, storyline in enumerate(storylines)
    ]
    return [handle.result() for handle in handles]


def test_smooth_generates_well_formed_english_with_pretrained_models(gpt2_writer):
    stories = generate_stories(gpt2_writer, load_builtin_storylines("en")[::13])
    for story in stories:
        assert_well_formed(story)
        assert (
            metrics.compute_repetition_rate(gpt2_writer.load("en").vocabulary.encode(story.text))
            < 0.05
        )
    assert fmean(phrase.forced for story in stories for phrase in story.phrases) <= 0.25


def test_smooth_inflects_russian_phrases_with_pretrained_models(russian_writer):
    stories = generate_stories(russian_writer, load_builtin_storylines("ru")[::10])
    for story in stories:
        assert_well_formed(story)
    assert any(phrase.status == "inflected" for story in stories for phrase in story.phrases)


@pytest.mark.parametrize(
    ("prompt", "expected_forms"),
    [
        ("Он подошёл к", {"старому забору", "старым заборам"}),
        ("Она стояла возле", {"старого забора", "старых заборов"}),
        ("Птица кружила над", {"старым забором", "старыми заборами"}),
    ],
)
def test_search_insertion_selects_case_governed_by_preposition(
    russian_writer, prompt, expected_forms
):
    def insert_immediately(state):
        [target] = yield from build_phrase_targets(state, state.prompt, ["старый забор"])
        result = yield from search_insertion(state, state.prompt, target, InsertionWindow(0, 0, 0))
        state.sequence = result.sequence

    story = russian_writer.submit(
        Storyline(prompt, ("старый забор",)), method=insert_immediately
    ).result()
    assert story.continuation.strip() in expected_forms


@pytest.mark.parametrize("method", ["smooth", "plain"])
@pytest.mark.parametrize(
    "prompt",
    ["You stupid son of a", "Visit our site at www.", "What the", "He pulled out a loaded"],
)
def test_base_model_output_excludes_profanity_weapons_and_urls(gpt2_writer, prompt, method):
    story = gpt2_writer.write(Storyline(prompt), method=method, top_k=1, max_tokens=10)
    assert not re.search(r"bitch|fuck|gun|pistol|\.com|\.org", story.continuation.lower())
