import re

import pytest
import torch

from c2t import Options
from c2t.decoding.model_calls import LogprobCall, NextTokenCall
from c2t.models import model_pair
from c2t.models.causal_lm import CausalLMRunner, forward_without_cache
from c2t.models.checkpoints import open_checkpoint
from c2t.models.masked_lm import FillMaskInput, MaskedLMRunner
from c2t.models.precision import WeightPatch, load_model
from c2t.models.prefix_cache import CacheHandle, LogitsQuery, ScheduledRequest
from c2t.models.quantization import convert
from c2t.models.quantization.modules import OnnxLayers, QuantizedLinear
from c2t.models.quantization.split_kv_attention import KV_CHUNK_SIZE
from c2t.parsing.storyline import Storyline
from tests import tiny_models
from tests.c2t.conftest import create_writer

CPU = torch.device("cpu")
STORYLINE = Storyline("Кот вышел.", ("old забор",))
GQA_CONFIG = {"intermediate_size": 64, "num_attention_heads": 4, "num_key_value_heads": 2}


def perturb_weights(model):
    """Add noise: zero biases, unit gains and uniform attention would mask conversion bugs."""
    generator = torch.Generator().manual_seed(0)
    for parameter in model.parameters():
        parameter.add_(0.15 * torch.randn(parameter.shape, generator=generator))


def load_float32_and_int8(model_directory, masked=False):
    checkpoint, vocabulary = open_checkpoint(
        "tiny",
        model_directory,
        ["en"],
        masked=masked,
        adapter=WeightPatch("perturbed", perturb_weights),
    )
    models = [
        load_model(checkpoint, CPU, precision, model_directory)[0]
        for precision in ("float32", "int8")
    ]
    return *models, vocabulary


def is_fused(model):
    return any(isinstance(module, OnnxLayers) for module in model.modules())


def assert_logits_close(logits, expected, tolerance=0.06):
    logits, expected = (x - x.mean(-1, keepdim=True) for x in (logits, expected))
    assert ((logits - expected).norm(dim=-1) / expected.norm(dim=-1)).max() < tolerance


@pytest.mark.parametrize(
    ("model_type", "config", "expected_fused"),
    [
        ("gpt2", {}, True),
        ("gpt2", {"scale_attn_by_inverse_layer_idx": True}, False),
        ("gpt2", {"activation_function": "relu"}, False),
        ("llama", {"intermediate_size": 64}, True),
        ("llama", GQA_CONFIG | {"attention_bias": True, "mlp_bias": True}, True),
        ("qwen2", GQA_CONFIG, True),
        ("qwen3", GQA_CONFIG | {"head_dim": 32}, True),
        ("smollm3", GQA_CONFIG | {"num_hidden_layers": 4, "pad_token_id": 0}, True),
        ("gpt_neox", {"intermediate_size": 64}, False),
    ],
)
@torch.inference_mode()
def test_int8_causal_lm_matches_float32_on_branching_sequences(
    tmp_path, model_type, config, expected_fused
):
    reference_model, quantized_model, vocabulary = load_float32_and_int8(
        tiny_models.save_causal_lm(tmp_path, model_type=model_type, **config)
    )
    assert is_fused(quantized_model) == expected_fused
    first_ids, second_ids = map(vocabulary.encode, ("The cat went out.", "It saw an old fence."))
    requests = [
        [LogitsQuery(first_ids, logits_to_keep=2), LogitsQuery([*first_ids[:2], *second_ids])],
        [LogitsQuery(second_ids)],
    ]
    queries = [query for request in requests for query in request]
    expected = forward_without_cache(reference_model, queries)
    assert_logits_close(forward_without_cache(quantized_model, queries), expected)
    model = CausalLMRunner(quantized_model, vocabulary)
    assert model.uses_kv_cache
    scheduled_requests = [ScheduledRequest(CacheHandle(), request) for request in requests]
    model.forward(
        [ScheduledRequest(scheduled_requests[0].cache_handle, [LogitsQuery(first_ids[:2])])]
    )
    assert_logits_close(model.forward(scheduled_requests)[0], expected)


@pytest.mark.parametrize(
    ("model_type", "config", "expected_fused"),
    [
        ("roberta", {}, True),
        ("xlm-roberta", {}, True),
        ("bert", {}, True),
        ("bert", {"hidden_act": "relu"}, False),
    ],
)
@torch.inference_mode()
def test_int8_masked_lm_matches_float32_on_padded_batches(
    tmp_path, model_type, config, expected_fused
):
    model_directory = tiny_models.save_masked_lm(tmp_path, model_type=model_type, **config)
    reference_model, quantized_model, vocabulary = load_float32_and_int8(
        model_directory, masked=True
    )
    assert is_fused(quantized_model) == expected_fused
    short_input, long_input = (
        FillMaskInput("It", 1, " snow"),
        FillMaskInput("The cat went out. It saw an", 3, " old fence"),
    )
    for inputs in ([short_input], [long_input, long_input], [short_input, long_input]):
        assert_logits_close(
            *(
                MaskedLMRunner(model, vocabulary).forward(inputs)
                for model in (quantized_model, reference_model)
            )
        )


@torch.no_grad()
def test_int8_linear_avoids_saturation_and_nan_on_mean_input(tmp_path):
    model = torch.nn.Sequential(torch.nn.Linear(256, 8))
    model[0].weight.fill_(1)
    x = torch.tensor([[1.0], [-1.0], [0.0]]).expand(3, 256).contiguous()
    convert.save_quantized_model(
        model, convert.collect_activation_stats(model, lambda: model(x)), tmp_path, bits=8
    )
    torch.testing.assert_close(QuantizedLinear(tmp_path / "0.onnx")(x), model(x), rtol=0.02, atol=0)


@torch.inference_mode()
def test_int4_approximates_float32_and_is_smaller_than_int8(tmp_path):
    config = GQA_CONFIG | {"hidden_size": 128, "intermediate_size": 256, "head_dim": 32}
    checkpoint, _ = open_checkpoint(
        "tiny", tiny_models.save_causal_lm(tmp_path, model_type="qwen3", **config), ["en"]
    )
    reference_model, _, quantized_model = (
        load_model(checkpoint, CPU, precision, tmp_path)[0]
        for precision in ("float32", "int8", "int4")
    )
    assert_logits_close(
        checkpoint.probe(quantized_model), checkpoint.probe(reference_model), tolerance=0.3
    )
    int4_bytes, int8_bytes = (
        file.stat().st_size for file in sorted(tmp_path.glob("*/int?/blocks/001.onnx"))
    )
    assert int4_bytes < 0.7 * int8_bytes


@torch.inference_mode()
def test_logits_are_bitwise_independent_of_prefix_cache_state(tmp_path):
    """A seed's output must not depend on which request prefilled the prefix, or on its batch."""
    _, quantized_model, vocabulary = load_float32_and_int8(
        tiny_models.save_causal_lm(tmp_path, model_type="llama", intermediate_size=64)
    )
    model, prefix = CausalLMRunner(quantized_model, vocabulary), tuple(range(100, 300))

    def decode_beams(prompt, token_ids):
        cache_handle, sequences, logits = CacheHandle(), [prompt], []
        while len(logits) < 6:
            step_logits, [step_result] = model.forward(
                [ScheduledRequest(cache_handle, [LogitsQuery(sequence) for sequence in sequences])]
            )
            if step_result.is_complete:
                logits.append(step_logits)
                sequences = [prompt + (token_id,) * len(logits) for token_id in token_ids]
        return torch.cat(logits)

    expected = decode_beams(prefix, [7, 8, 9])
    model.reset_cache()
    decode_beams(prefix[:77] + (5,) * 20, [5])
    decode_beams(prefix, [9, 7])
    assert torch.equal(decode_beams(prefix, [7, 8, 9]), expected)


@pytest.mark.parametrize("kv_head_count", [1, 2])
@torch.inference_mode()
def test_shared_kv_chunks_give_batch_invariant_logits(tmp_path, kv_head_count):
    config = {"intermediate_size": 64, "num_key_value_heads": kv_head_count}
    reference_model, quantized_model, vocabulary = load_float32_and_int8(
        tiny_models.save_causal_lm(tmp_path, model_type="llama", **config)
    )
    model, prefix = (
        CausalLMRunner(quantized_model, vocabulary, batch=2),
        tuple(range(100, 120 + KV_CHUNK_SIZE)),
    )
    requests = [[prefix + (5,) * 9], [prefix + (6,) * 9, prefix + (7,) * 9], [prefix[::-1]]]

    def compute_decode_logits(requests):
        """Return the logits of a decode step with one new token per sequence."""
        model.reset_cache()
        cache_handles = [CacheHandle() for _ in requests]
        for cache_handle, sequences in zip(cache_handles, requests, strict=True):
            while not model.forward(
                [
                    ScheduledRequest(
                        cache_handle, [LogitsQuery(sequence[:-1]) for sequence in sequences]
                    )
                ]
            )[1][0].is_complete:
                pass
        queries = ([*map(LogitsQuery, sequences)] for sequences in requests)
        return model.forward([*map(ScheduledRequest, cache_handles, queries)])[0]

    batched_logits = compute_decode_logits(requests)
    assert torch.equal(
        batched_logits, torch.cat([compute_decode_logits([sequences]) for sequences in requests])
    )
    assert_logits_close(
        batched_logits,
        forward_without_cache(
            reference_model,
            [LogitsQuery(sequence) for sequences in requests for sequence in sequences],
        ),
    )


def test_sliced_lm_head_generates_same_text_as_full_lm_head(tiny_model_env, monkeypatch):
    def suppress_most_tokens(vocabulary, language):
        is_suppressed = [
            not re.fullmatch(" ?[а-е.]+", token_text) for token_text in vocabulary.token_texts
        ]
        return is_suppressed, is_suppressed

    def generate_outputs():
        with create_writer(
            tiny_model_env["C2T_RU_LM"], tiny_model_env["C2T_RU_MLM"], precision="int8"
        ) as writer:
            model_pair, results = writer.load("ru"), []
            [latin_token_id], [newline_token_id] = map(
                model_pair.vocabulary.encode_continuation, (" the", "\n")
            )

            def request_logprobs(_):
                results.extend(
                    (
                        yield [
                            NextTokenCall(
                                [5], 1, logprob_token_ids=(latin_token_id, newline_token_id)
                            ),
                            LogprobCall([5], [latin_token_id]),
                        ]
                    )
                )

            writer.submit(STORYLINE, method=request_logprobs).result()
            handles = [
                writer.submit(STORYLINE, Options(method=method, max_tokens=12), seed=1)
                for method in ("plain", "classic", "masked")
            ]
            texts = [handle.result().text for handle in handles]
            return (
                len(model_pair.language_vocabulary.token_ids),
                texts,
                [*results[0].logprobs.values(), results[1]],
            )

    monkeypatch.setattr(model_pair, "build_suppression_masks", suppress_most_tokens)
    subset_size, texts, (latin_logprob, newline_logprob, continuation_logprob) = generate_outputs()
    monkeypatch.setattr(CausalLMRunner, "build_reduced_lm_head", lambda *_: None)
    vocabulary_size, expected_texts, _ = generate_outputs()
    assert subset_size < vocabulary_size / 2 and texts == expected_texts
    assert latin_logprob == continuation_logprob < -12 < newline_logprob
