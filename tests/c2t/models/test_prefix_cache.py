from random import Random

import pytest
import torch
from transformers import AutoModelForCausalLM

from c2t.errors import SettingsError
from c2t.models.causal_lm import CausalLMRunner, forward_without_cache
from c2t.models.prefix_cache import (
    CacheHandle,
    LogitsQuery,
    PrefixCache,
    ScheduledRequest,
    truncate_to_context,
)
from c2t.models.tokenization.vocabulary import Vocabulary
from tests import tiny_models

GQA_CONFIG = {"num_attention_heads": 4, "num_key_value_heads": 2, "intermediate_size": 64}
CONFIG_BY_MODEL_TYPE = {
    "gpt2": {},
    "qwen3": GQA_CONFIG | {"head_dim": 16},
    "gpt_neox": {"intermediate_size": 64},
}
PROMPT_TOKEN_IDS = tuple(range(100, 160))


def load_runner_and_reference(model_directory, kind, config=None, **arguments):
    tiny_models.save_causal_lm(
        model_directory,
        model_type=kind,
        initializer_range=0.2,
        **config or CONFIG_BY_MODEL_TYPE.get(kind, {}),
    )
    model, reference = (
        AutoModelForCausalLM.from_pretrained(model_directory).eval() for _ in range(2)
    )
    vocabulary = Vocabulary.load(model_directory, model.config.vocab_size)
    return CausalLMRunner(model, vocabulary, **arguments), reference


def assert_matches_uncached(logits, reference, queries):
    torch.testing.assert_close(
        logits, forward_without_cache(reference, queries), atol=1e-3, rtol=1e-3
    )


def count_computed_tokens(prefix_cache, cache_handle, *contexts):
    [model_input] = prefix_cache.allocate_slots(
        [ScheduledRequest(cache_handle, [LogitsQuery(context) for context in contexts])]
    )
    return len(model_input.token_ids)


@pytest.mark.parametrize("padded", [False, True], ids=["packed", "padded"])
@pytest.mark.parametrize("kind", CONFIG_BY_MODEL_TYPE)
@torch.inference_mode()
def test_cached_logits_match_uncached_after_fork_backtrack_and_eviction(tmp_path, kind, padded):
    model, reference = load_runner_and_reference(tmp_path, kind, padded=padded)
    assert model.uses_kv_cache
    model._prefix_cache = PrefixCache(capacity=130, max_context_length=256, prefill_chunk_size=20)
    model._kv_cache.fill_(torch.nan)
    random, completed_count = Random(0), 0
    contexts_by_handle = {CacheHandle(): [list(PROMPT_TOKEN_IDS[:30])] for _ in range(3)}
    for _ in range(40):
        requests = []
        for cache_handle in random.sample(list(contexts_by_handle), random.randint(1, 3)):
            queries = []
            for _ in range(random.randint(1, 4)):
                previous_context = random.choice(contexts_by_handle[cache_handle][-6:])
                token_ids = previous_context[
                    : max(1, len(previous_context) - random.randint(0, 3))
                ][:100]
                token_ids += [random.randrange(5, 9) for _ in range(random.randint(0, 6))]
                contexts_by_handle[cache_handle].append(token_ids)
                queries.append(
                    LogitsQuery(token_ids, logits_to_keep=random.randint(1, min(3, len(token_ids))))
                )
            requests.append(ScheduledRequest(cache_handle, queries))
        logits, step_results = model.forward(requests)
        completed = [
            request
            for request, result in zip(requests, step_results, strict=True)
            if result.is_complete
        ]
        if completed:
            assert_matches_uncached(
                logits, reference, [query for request in completed for query in request.queries]
            )
        completed_count += len(completed)
    assert completed_count > 40


@torch.inference_mode()
def test_chunked_prefill_does_not_block_other_requests(tmp_path):
    model, reference = load_runner_and_reference(tmp_path, "gpt2")
    long_query, short_query = LogitsQuery(list(range(5, 245))), LogitsQuery([5, 6])
    requests = [
        ScheduledRequest(CacheHandle(), [long_query]),
        ScheduledRequest(CacheHandle(), [short_query]),
    ]
    assert [step_result.is_complete for step_result in model.forward(requests)[1]] == [False, True]
    assert_matches_uncached(model.forward(requests)[0], reference, [long_query, short_query])


def test_shared_prompt_and_finished_story_are_prefilled_once():
    prefix_cache, first_handle = PrefixCache(400, 256, 1000), CacheHandle()
    requests = [
        ScheduledRequest(cache_handle, [LogitsQuery(PROMPT_TOKEN_IDS + (n,) * 10)])
        for n, cache_handle in enumerate([first_handle, CacheHandle()])
    ]
    assert [
        len(model_input.token_ids) for model_input in prefix_cache.allocate_slots(requests)
    ] == [70, 10]
    story = PROMPT_TOKEN_IDS + (0,) * 10
    for token_id in range(50):
        assert (
            count_computed_tokens(
                prefix_cache, first_handle, (*story, 999), story := (*story, token_id)
            )
            == 2
        )
    assert count_computed_tokens(prefix_cache, CacheHandle(), story + (7,) * 10) == 10


def test_continuation_reuses_cached_prefix(chat_writer, monkeypatch):
    causal_lm, computed_token_ids = chat_writer.load("en").causal_lm, []
    allocate_slots = causal_lm._prefix_cache.allocate_slots

    def record_computed_tokens(requests):
        model_inputs = allocate_slots(requests)
        computed_token_ids.extend(
            token_id
            for model_input in model_inputs
            if model_input
            for token_id in model_input.token_ids
        )
        return model_inputs

    monkeypatch.setattr(causal_lm._prefix_cache, "allocate_slots", record_computed_tokens)
    parts = ["A walrus rang the bell. The door was shut. Nobody came.", "Then it began to snow."]
    [walrus_token_id, *_] = causal_lm.vocabulary.encode_continuation(" walrus")
    for part_count in (1, 2):
        chat_writer.write(
            after=parts[:part_count], ends=False, method="plain", max_tokens=10, seed=0
        )
        assert (walrus_token_id in computed_token_ids[:-10]) == (part_count == 1)
        computed_token_ids.clear()


def test_allocation_defers_request_when_full_and_raises_when_over_capacity():
    prefix_cache = PrefixCache(100, 256, 1000)
    requests = [
        ScheduledRequest(CacheHandle(), [LogitsQuery([token_id] * 60)]) for token_id in (1, 2)
    ]
    assert [model_input is not None for model_input in prefix_cache.allocate_slots(requests)] == [
        True,
        False,
    ]
    assert len(prefix_cache.allocate_slots(requests[1:])[0].token_ids) == 60
    with pytest.raises(SettingsError, match="C2T_CACHE_TOKENS"):
        prefix_cache.allocate_slots([ScheduledRequest(CacheHandle(), [LogitsQuery([3] * 101)])])


@pytest.mark.parametrize("pinned", [0, 60, 128])
def test_truncation_retains_pinned_prefix_and_bounds_cost_per_token(pinned):
    prefix_cache, cache_handle, token_ids, computed_count = (
        PrefixCache(768, 256, 1000),
        CacheHandle(),
        tuple(range(1200)),
        0,
    )
    for end in range(pinned + 1, len(token_ids)):
        query = LogitsQuery(token_ids[:end], pinned_prefix_length=pinned)
        [truncated] = truncate_to_context([query], 256)
        assert min(end, 128 + pinned // 2) <= len(truncated) <= 256
        assert truncated == token_ids[:pinned] + token_ids[end - len(truncated) + pinned : end]
        computed_count += len(
            prefix_cache.allocate_slots([ScheduledRequest(cache_handle, [query])])[0].token_ids
        )
    assert computed_count < 2.1 * len(token_ids)


@torch.inference_mode()
def test_context_is_limited_to_sliding_window(tmp_path):
    model, reference = load_runner_and_reference(
        tmp_path, "mistral", GQA_CONFIG | {"sliding_window": 32}
    )
    query = LogitsQuery(range(5, 100))
    assert model.uses_kv_cache and model.max_context_length == 32
    logits = model.forward([ScheduledRequest(CacheHandle(), [query])])[0]
    assert_matches_uncached(logits, reference, [LogitsQuery(*truncate_to_context([query], 32))])


@pytest.mark.parametrize(
    ("kind", "config"),
    [
        ("bloom", {}),
        ("gemma2", GQA_CONFIG | {"head_dim": 16}),
        ("lfm2", GQA_CONFIG | {"layer_types": ["conv", "full_attention"]}),
    ],
)
@torch.inference_mode()
def test_unsupported_architecture_runs_without_kv_cache(tmp_path, kind, config):
    model, reference = load_runner_and_reference(tmp_path, kind, config)
    assert not model.uses_kv_cache
    assert_matches_uncached(
        model.forward([ScheduledRequest(CacheHandle(), [LogitsQuery([5, 6, 7])])])[0],
        reference,
        [LogitsQuery([5, 6, 7])],
    )
