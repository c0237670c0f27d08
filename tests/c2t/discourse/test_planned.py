import pytest

from c2t import Writer
from c2t.discourse.planning import adapter_filler, adapter_prompt, planned_method
from c2t.languages import get_language
from c2t.languages.text import capitalize_first_word
from c2t.options import Options
from c2t.parsing.storyline import parse_storyline


@pytest.fixture(scope="module")
def writer(tiny_model_env):
    with Writer(**{name[4:].lower(): value for name, value in tiny_model_env.items()}) as writer:
        yield writer


def assert_well_formed(story, language):
    assert [phrase.status == "missing" for phrase in story.phrases] == [False] * len(story.phrases)
    assert get_language(language).is_sentence_end(story.text)
    assert story.text.isprintable()


def test_planned_without_adapter_places_all_phrases(writer):
    story = writer.write("Шёл дождь. | старый зонт; кот", planned=True, max_tokens=20, seed=1)
    assert_well_formed(story, "ru")


@pytest.mark.parametrize("raw_request", ["It rained. | an old fence; 42; the first snow", "| cat"])
def test_adapter_filler_preserves_phrase_order_with_nucleus_first_generation(
    writer, raw_request, monkeypatch
):
    def decode_with_adapter_filler(state):
        yield from planned_method.sample_and_fill_plans(state, adapter_filler.fill_plan)

    # GPT-2's BOS token id is outside the tiny model's vocabulary.
    monkeypatch.setattr(adapter_prompt, "BOS_TOKEN_ID", 1)
    options = Options(max_tokens=30)
    handles = [
        writer.submit(
            parse_storyline(raw_request), options, seed=seed, method=decode_with_adapter_filler
        )
        for seed in range(3)
    ]
    for story in [handle.result() for handle in handles]:
        assert_well_formed(story, "en")
        first_word = story.continuation.split()[0]
        assert first_word == capitalize_first_word(first_word)


def test_adapter_patch_is_returned_only_for_gpt2():
    assert (
        planned_method.load_planning_models("openai-community/gpt2").name
        == planned_method.load_planning_models("gpt2").name
    )
    assert planned_method.load_planning_models("ai-forever/rugpt3large_based_on_gpt2") is None


@pytest.mark.parametrize(
    ("left_context", "leaf_text", "expected"),
    [
        ("It rained.", " we left. and slept", " We left. And slept"),
        ("It rained,", " so Mr. and Mrs. Li left", " so Mr. and Mrs. Li left"),
        ("It rained,", " so wait. what now", " so wait. what now"),
    ],
)
def test_capitalize_sentences_preserves_case_inside_phrase(left_context, leaf_text, expected):
    assert (
        adapter_filler.capitalize_sentences(
            get_language("en"), left_context, leaf_text, "wait. what"
        )
        == expected
    )
