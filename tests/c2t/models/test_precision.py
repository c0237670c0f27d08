import builtins
import logging
import os
from pathlib import Path
from unittest.mock import MagicMock

import pytest
import torch
from transformers import AutoModelForCausalLM
from transformers.pytorch_utils import Conv1D

from c2t.models import precision
from c2t.models.checkpoints import open_checkpoint
from c2t.models.download import fetch_models
from c2t.models.precision import compute_kl_divergence, load_model
from c2t.models.quantization import runtime
from c2t.models.quantization.disk_cache import QuantizedModelCache
from tests import tiny_models
from tests.c2t.conftest import create_writer

CPU = torch.device("cpu")


@pytest.fixture
def checkpoint(tmp_path):
    return open_checkpoint("tiny", tiny_models.save_causal_lm(tmp_path / "lm"), ["en"])[0]


def test_auto_precision_is_validated_once_and_cached(checkpoint, tmp_path, caplog):
    caplog.set_level(logging.INFO, "c2t")
    for _ in range(2):
        model, selected_precision = load_model(checkpoint, CPU, "auto", tmp_path / "cache")
        assert selected_precision == "int8"
        assert not any(isinstance(module, Conv1D | torch.nn.Linear) for module in model.modules())
    assert caplog.text.count("nats from float32") == 1
    assert caplog.text.count("tiny runs in int8") == 2


def test_auto_precision_falls_back_above_max_divergence(checkpoint, tmp_path, monkeypatch):
    monkeypatch.setattr(precision, "MAX_DIVERGENCE", -1)
    assert load_model(checkpoint, CPU, "auto", tmp_path / "cache")[1] == "float32"
    assert not list((tmp_path / "cache").rglob("*.onnx"))


def test_auto_precision_skips_int8_for_unsupported_model(tmp_path):
    checkpoint, _ = open_checkpoint(
        "tiny", tiny_models.save_causal_lm(tmp_path, model_type="mamba"), ["en"]
    )
    assert load_model(checkpoint, CPU, "auto", tmp_path / "cache")[1] != "int8"


def test_interrupted_conversion_is_restarted(checkpoint, tmp_path):
    load_model(checkpoint, CPU, "auto", tmp_path / "cache")
    int8_directory = next((tmp_path / "cache").glob("*/int8"))
    partial_directory = int8_directory.rename(int8_directory.with_suffix(".new"))
    assert load_model(checkpoint, CPU, "auto", tmp_path / "cache")[1] == "int8"
    assert not partial_directory.exists()


@pytest.mark.parametrize("precision_name", ["int8", "bfloat16"])
def test_writer_generates_in_reduced_precision(tiny_model_env, precision_name):
    writer = create_writer(
        tiny_model_env["C2T_EN_LM"], tiny_model_env["C2T_EN_MLM"], precision=precision_name
    )
    story = writer.write("The cat. | old fence", max_tokens=10, inflect=False)
    assert story.phrases[0].status == "exact"
    assert writer.load("en").precisions == (precision_name, precision_name)


@pytest.mark.parametrize("masked", [False, True], ids=["causal", "masked"])
@torch.inference_mode()
def test_english_int8_models_are_within_divergence_limit(gpt2_writer, masked):
    gpt2_writer.load("en")
    name = gpt2_writer.settings.get_model_names("en")[masked]
    checkpoint, _ = open_checkpoint(name, fetch_models([name])[0], ["en"], masked=masked)
    cache_directory = gpt2_writer.settings.data_dir / "models"
    reference_model, quantized_model = (
        load_model(checkpoint, CPU, precision_name, cache_directory)[0]
        for precision_name in ("float32", "int8")
    )
    assert (
        compute_kl_divergence(checkpoint.probe(reference_model), checkpoint.probe(quantized_model))
        <= 0.03
    )


def zero_middle_bytes(file):
    data = file.read_bytes()
    file.write_bytes(data[: len(data) // 2] + bytes(64) + data[len(data) // 2 + 64 :])


@torch.inference_mode()
def test_corrupt_cache_files_are_regenerated(checkpoint, tmp_path):
    def compute_logits():
        return checkpoint.probe(load_model(checkpoint, CPU, "auto", tmp_path / "cache")[0])

    expected = compute_logits()
    for pattern, corrupt_file in [
        ("choice.json", lambda file: file.write_bytes(b"\xff\0")),
        ("choice.json", lambda file: file.write_text('{"precision": "int3"}')),
        ("origin.json", lambda file: file.write_text("[]")),
        ("int8/checksums.json", Path.unlink),
        ("int8/blocks/001.onnx", zero_middle_bytes),
        ("int8/blocks/002.onnx", Path.unlink),
        ("int8/rest.safetensors", lambda file: file.write_bytes(b"")),
    ]:
        corrupt_file(next((tmp_path / "cache").glob(f"*/{pattern}")))
        assert torch.equal(compute_logits(), expected), pattern


def test_disk_cache_removes_only_stale_directories(tmp_path):
    def lock_cache_and_list_entries(name):
        with QuantizedModelCache(tmp_path / "cache", name, [tmp_path / name], None).lock():
            return sorted(entry.name.partition("-")[0] for entry in (tmp_path / "cache").iterdir())

    for name in ("kept", "changed", "deleted", "last"):
        (tmp_path / name).write_text("weights")
        lock_cache_and_list_entries(name)
    (tmp_path / "changed").write_text("other weights")
    (tmp_path / "deleted").unlink()
    (tmp_path / "cache/notes").mkdir()
    (old_format_directory := tmp_path / "cache/gpt2-0123456789ab").mkdir()
    (old_format_directory / "choice.json").write_text('{"format": 2, "precision": "int8"}')
    assert lock_cache_and_list_entries("last") == ["kept", "last", "notes"]


@pytest.mark.parametrize("model_type", ["gpt2", "qwen3"])
@torch.inference_mode()
def test_reference_model_loads_weights_lazily_and_matches_float32(tmp_path, model_type):
    tiny_models.save_causal_lm(
        tmp_path / "unsharded", model_type=model_type, intermediate_size=64, num_key_value_heads=1
    )
    model = AutoModelForCausalLM.from_pretrained(tmp_path / "unsharded", dtype=torch.bfloat16)
    model.save_pretrained(tmp_path, max_shard_size="50KB")
    tiny_models.save_tokenizer(tmp_path)
    checkpoint, _ = open_checkpoint("tiny", tmp_path, ["en"])
    lazy_model = checkpoint.load_reference_model()
    assert not any(isinstance(module, Conv1D | torch.nn.Linear) for module in lazy_model.modules())
    torch.testing.assert_close(checkpoint.probe(lazy_model), checkpoint.probe(checkpoint.load()))


def test_telemetry_is_disabled_before_onnxruntime_import(monkeypatch):
    values_at_import = []

    def record_import(name, *args, original_import=builtins.__import__):
        if name == "onnxruntime":
            values_at_import.append(os.environ.get("ORT_DISABLE_TELEMETRY"))
            return MagicMock()
        return original_import(name, *args)

    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    monkeypatch.setattr(builtins, "__import__", record_import)
    runtime._get_session_factory.__wrapped__()
    assert values_at_import == ["1"]
