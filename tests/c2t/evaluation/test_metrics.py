import json
import math

import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from c2t import Story, languages
from c2t.evaluation import metrics
from c2t.evaluation.perplexity import PerplexityScorer
from c2t.languages.matching import locate_phrases
from c2t.models.tokenization.vocabulary import Vocabulary


def build_story(prompt, text, phrases):
    language = languages.get_language(languages.detect_language(text, "en"))
    return Story(prompt, text, 0, 0, 0, tuple(locate_phrases(text, phrases, language, len(prompt))))


@pytest.fixture(scope="module")
def authors_outputs(reference_data_directory):
    lines = (
        (reference_data_directory / "storylines/authors-outputs.jsonl")
        .read_text("utf-8")
        .splitlines()
    )
    return [json.loads(line) for line in lines]


def test_repetition_rate_counts_every_repeated_ngram():
    assert metrics.compute_repetition_rate([1, 2, 3, 4, 1, 2, 3, 4]) == pytest.approx(2 / 5)
    assert metrics.compute_repetition_rate([1, 2]) == 0


def test_phrase_and_bigram_metrics_match_expected_values():
    story = build_story("Go.", "Go. a b c d e", ["c", "e", "z"])
    assert metrics.compute_distinct_bigram_ratio(
        [story, build_story("Go.", "Go. a b x", ["x"])]
    ) == pytest.approx(5 / 6)
    assert metrics.count_words_before_phrases(story) == [2, 1]
    assert metrics.compute_success_rate(story) == pytest.approx(2 / 3)
    assert metrics.compute_last_phrase_position(story) == 0.9


def test_repetition_rate_matches_authors_logs(reference_data_directory, authors_outputs):
    vocabulary = Vocabulary.load(reference_data_directory / "models/rugpt3-large", 50257)
    actual = [
        metrics.compute_repetition_rate(vocabulary.encode(entry["text"]))
        for entry in authors_outputs
    ]
    assert actual == pytest.approx([entry["rep"] for entry in authors_outputs], abs=1e-4)


def test_success_rate_matches_authors_logs_except_substrings_and_inflections(authors_outputs):
    for entry in authors_outputs:
        story = build_story(entry["prompt"], entry["text"], entry["phrases"])
        inflected_count = sum(phrase.status == "inflected" for phrase in story.phrases)
        substring_count = sum(
            phrase.status != "exact" and phrase.phrase.lower() in story.continuation.lower()
            for phrase in story.phrases
        )
        adjusted_rate = metrics.compute_success_rate(story) + (
            substring_count - inflected_count
        ) / len(story.phrases)
        assert adjusted_rate == pytest.approx(entry["sr"], abs=0.01), entry


def test_perplexity_scorer_conditions_continuation_on_prompt(tiny_model_env):
    model_directory = tiny_model_env["C2T_EN_LM"]
    story = build_story("The cat went out.", "The cat went out. It saw an old fence", ["old fence"])
    tokenizer = AutoTokenizer.from_pretrained(model_directory)
    token_ids = torch.tensor([tokenizer.encode(story.text)])

    def compute_suffix_loss(text):
        labels = token_ids.clone()
        labels[0, : len(tokenizer.encode(text))] = -100
        loss = AutoModelForCausalLM.from_pretrained(model_directory)(
            token_ids, labels=labels
        ).loss.item()
        return loss, (labels >= 0).sum().item()

    result = PerplexityScorer(model_directory)(story)
    assert result.perplexity == pytest.approx(
        math.exp(compute_suffix_loss(story.prompt)[0]), rel=1e-4
    )
    assert result.phrase_surprisals == pytest.approx(
        [math.prod(compute_suffix_loss("The cat went out. It saw an"))]
    )
