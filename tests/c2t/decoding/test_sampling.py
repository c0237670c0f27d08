import math
import re
from collections import Counter
from random import Random

from pytest import approx

from c2t.decoding.model_calls import TokenCandidate
from c2t.decoding.sampling import has_new_match, sample_token

CANDIDATES = [
    TokenCandidate(token_id, math.log(probability), 0)
    for token_id, probability in enumerate([0.4, 0.3, 0.1, 0.1, 0.1])
]
SAMPLE_COUNT = 4000


def measure_frequencies(top_k, is_allowed):
    random = Random(0)
    counts = Counter(
        sample_token(CANDIDATES, top_k, random, is_allowed).token_id for _ in range(SAMPLE_COUNT)
    )
    return {token_id: count / SAMPLE_COUNT for token_id, count in counts.items()}


def test_sample_token_follows_top_k_distribution():
    frequencies = measure_frequencies(3, lambda _: True)
    assert frequencies == approx({0: 0.5, 1: 0.375, 2: 0.125}, abs=0.03)


def test_sample_token_renormalizes_over_allowed_tokens():
    frequencies = measure_frequencies(3, lambda token_id: token_id != 0)
    assert frequencies == approx({1: 0.75, 2: 0.25}, abs=0.03)


def test_sample_token_falls_back_to_next_candidate_when_top_k_are_rejected():
    assert measure_frequencies(2, lambda token_id: token_id > 1) == {2: 1}


def test_has_new_match_detects_match_across_tokens_and_ignores_existing_match():
    pattern = re.compile(r"shit|\bass\b")
    assert has_new_match(pattern, "oh sh", "it")
    assert not has_new_match(pattern, "oh shit", " happens")
    assert not has_new_match(pattern, "the cl", "ass")
