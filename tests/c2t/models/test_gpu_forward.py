"""Tests of the GPU forward path's components that also run on a CPU."""

from unittest.mock import Mock

import pytest
import torch
from torch import nn
from transformers import AutoModelForCausalLM, AutoModelForMaskedLM

from c2t import DeviceUnusable
from c2t.models import causal_lm
from c2t.models.causal_lm import forward_without_cache
from c2t.models.devices.batch_layouts import PaddedBatch, PagedBatch
from c2t.models.masked_lm import FillMaskInput, MaskedLMRunner
from c2t.models.precision import fuse_rms_norms
from c2t.models.prefix_cache import CacheHandle, LogitsQuery, PrefixCache, ScheduledRequest
from c2t.models.tokenization.vocabulary import Vocabulary
from tests import tiny_models
from tests.c2t.models.test_prefix_cache import (
    GQA_CONFIG,
    assert_matches_uncached,
    load_runner_and_reference,
)


@pytest.mark.parametrize(("model_type", "norm_count"), [("qwen3", 9), ("smollm3", 5), ("gemma", 0)])
def test_fused_rms_norms_preserve_logits(tmp_path, model_type, norm_count):
    tiny_models.save_causal_lm(tmp_path, model_type=model_type, pad_token_id=0, **GQA_CONFIG)
    model, queries = AutoModelForCausalLM.from_pretrained(tmp_path), [LogitsQuery(range(5, 20))]
    for parameter in model.parameters():
        nn.init.normal_(parameter, std=0.3)
    expected = forward_without_cache(model, queries)
    fuse_rms_norms(model)
    assert sum(isinstance(module, nn.RMSNorm) for module in model.modules()) == norm_count
    torch.testing.assert_close(forward_without_cache(model, queries), expected)


@pytest.mark.parametrize("model_type", ["gpt2", "qwen3"])
@torch.inference_mode()
def test_causal_lm_head_outside_graph_preserves_logits(tmp_path, model_type):
    runner, reference = load_runner_and_reference(tmp_path, model_type, padded=True)
    runner.gpu_forward.graph_runner = runner.gpu_forward._compute_hidden_states
    queries = [LogitsQuery(range(5, 30), logits_to_keep=3), LogitsQuery([5, 6, 9])]
    logits, _ = runner.forward([ScheduledRequest(CacheHandle(), queries)])
    assert_matches_uncached(logits, reference, queries)


@pytest.mark.parametrize(
    ("family", "model_type"), [("sentencepiece", "xlm-roberta"), ("wordpiece", "bert")]
)
@torch.inference_mode()
def test_masked_lm_head_outside_graph_preserves_logits(tmp_path, family, model_type):
    tiny_models.save_masked_lm(tmp_path, family, model_type)
    model = AutoModelForMaskedLM.from_pretrained(tmp_path)
    vocabulary = Vocabulary.load(tmp_path, model.config.vocab_size)
    runner = MaskedLMRunner(model, vocabulary, graphs=True)
    runner.graph_runner = runner._compute_hidden_states
    model_inputs = [FillMaskInput("The cat " * count, count, " snow") for count in range(1, 6)]
    expected = MaskedLMRunner(model, vocabulary).forward(model_inputs)
    torch.testing.assert_close(runner.forward(model_inputs), expected)


@pytest.mark.parametrize(("layout_class", "max_shape_count"), [(PagedBatch, 1), (PaddedBatch, 4)])
def test_long_prefill_does_not_pad_other_requests_and_shapes_are_bucketed(
    layout_class, max_shape_count
):
    def build_batch(decode_request_count):
        requests = [
            ScheduledRequest(CacheHandle(), [LogitsQuery(range(5, 5 + length))])
            for length in [200, *[1] * decode_request_count]
        ]
        model_inputs = PrefixCache(512, 256, 512).allocate_slots(requests)
        return layout_class.from_inputs(model_inputs, 512, torch.device("cpu"))

    assert build_batch(31).token_ids.numel() == 256
    shapes = {tuple(tensor.shape for tensor in build_batch(count)) for count in range(32)}
    assert len(shapes) <= max_shape_count


def test_cache_check_logs_error_and_raises_if_device_is_unusable(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(PaddedBatch, "attend", Mock(side_effect=RuntimeError("illegal address")))
    runner, _ = load_runner_and_reference(tmp_path, "gpt2", padded=True)
    logged_errors = [str(record.exc_info[1]) for record in caplog.records if record.exc_info]
    assert not runner.uses_kv_cache and logged_errors == ["illegal address"]
    monkeypatch.setattr(causal_lm, "check_device", Mock(side_effect=DeviceUnusable("broken")))
    with pytest.raises(DeviceUnusable):
        load_runner_and_reference(tmp_path, "gpt2", padded=True)
