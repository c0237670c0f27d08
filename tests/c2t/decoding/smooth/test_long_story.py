"""Tests of section planning and long story decoding on the smallest pretrained chat model."""

from itertools import pairwise, product

import pytest

from c2t import Options, Storyline, languages
from c2t.decoding.config import RequestConfig
from c2t.decoding.section_plan import is_long_story, plan_sections

ENGLISH = languages.get_language("en")
PHRASES = ("wooden sled", "hot tea", "snow fort")


def build_config(code="en", phrases=PHRASES, past="", ends=True, **options):
    storyline = Storyline("", phrases, past=past, ends=ends)
    return RequestConfig(storyline, Options(**options), languages.get_language(code))


@pytest.mark.parametrize("code", languages.CODES)
def test_sections_cover_length_and_every_phrase(code):
    for max_tokens, lambda0, ends in product(range(200, 1431, 123), (0, 0.3, 5), (True, False)):
        config = build_config(code, ends=ends, max_tokens=max_tokens, lambda0=lambda0)
        sections, ending_word_count, deadlines = plan_sections(config)
        word_count = config.language.prompt_templates.convert_to_words(max_tokens)
        assert sections[-1].end_offset + ending_word_count == round(word_count)
        assert bool(ending_word_count) == ends
        assert all(left.end_offset == right.start_offset for left, right in pairwise(sections))
        assert len({section.stage_instruction for section in sections}) >= min(len(sections), 7)
        assert deadlines == sorted(deadlines) and deadlines[-1] < sections[-1].end_offset


def test_higher_lambda0_gives_earlier_deadlines():
    totals = [
        sum(plan_sections(build_config(max_tokens=500, lambda0=lambda0)).phrase_deadlines)
        for lambda0 in (0, 0.1, 0.3, 1, 2, 5)
    ]
    assert all(left > right for left, right in pairwise(totals))


def test_short_or_dense_story_uses_control_tags():
    assert is_long_story(build_config(max_tokens=250))
    assert not is_long_story(build_config())
    assert not is_long_story(build_config(phrases=PHRASES * 4, max_tokens=250))


def test_long_story_has_target_length_paragraphs_and_all_phrases(chat_writer):
    story = chat_writer.write("It snowed. | wooden sled; hot tea", words=130, best_of=1, seed=1)
    assert len(story.continuation.split()) == pytest.approx(130, rel=0.2), story.text
    assert all(phrase.status != "missing" for phrase in story.phrases)
    assert "\n\n" in story.text and ENGLISH.is_sentence_end(story.text)
    sentences = [story.text[start:end] for start, end in ENGLISH.find_sentence_spans(story.text)]
    assert len(set(sentences)) == len(sentences)


@pytest.mark.parametrize(
    ("code", "calm", "restless"),
    [
        ("en", "Soon she fell asleep.", "Who could sleep now?"),
        ("ru", "И ёжик сладко уснул.", "И тут снова пошёл снег."),
    ],
)
def test_bedtime_ending_requires_sleep_keyword_and_no_exclamation(code, calm, restless):
    templates = languages.get_language(code).prompt_templates
    assert templates.is_valid_bedtime_ending(calm) and not templates.is_valid_bedtime_ending(
        restless
    )
